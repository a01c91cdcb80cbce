//! Which funclets lie within which.

use std::ops::Range;

use foldhash::HashMap;

use crate::ir::{Body, Op, Value};

/// The pads of a body, ranked so that each is followed by all that lie within it.
pub(super) struct Funclets {
    /// The ranks of a pad and of those within it. Empty if its parents never come to an end.
    ranks: HashMap<Value, Range<usize>>,
}

impl Funclets {
    pub fn of(body: &Body) -> Self {
        let mut ranks = HashMap::default();
        let mut children = HashMap::<_, Vec<_>>::default();
        for id in body.instructions() {
            if let Some(parent) = parent_of(&body[id].op) {
                ranks.insert(Value::from(id), 0..0);
                children.entry(parent).or_default().push(Value::from(id));
            }
        }
        // Each pad is met twice: to be entered, and once those within it are ranked.
        let outermost = children.iter().filter(|(parent, _)| !ranks.contains_key(*parent));
        let mut pending: Vec<_> =
            outermost.flat_map(|(_, pads)| pads).map(|&pad| (pad, None)).collect();
        let mut next_rank = 0;
        while let Some((pad, rank)) = pending.pop() {
            if let Some(rank) = rank {
                ranks.insert(pad, rank..next_rank);
            } else {
                pending.push((pad, Some(next_rank)));
                pending
                    .extend(children.get(&pad).into_iter().flatten().map(|&inner| (inner, None)));
                next_rank += 1;
            }
        }
        Self { ranks }
    }

    /// Whether both are pads, and `inner` is `outer` or lies within it.
    pub fn holds(&self, outer: Value, inner: Value) -> bool {
        let both = self.ranks.get(&outer).zip(self.ranks.get(&inner));
        both.is_some_and(|(outer, inner)| !inner.is_empty() && outer.contains(&inner.start))
    }

    /// Whether it is a pad whose parents lead into a cycle.
    pub fn is_in_cycle(&self, pad: Value) -> bool {
        self.ranks.get(&pad).is_some_and(Range::is_empty)
    }
}

/// What the pad of a funclet lies within.
#[inline]
pub(super) fn parent_of(op: &Op) -> Option<Value> {
    match *op {
        Op::CatchSwitch { parent, .. }
        | Op::CatchPad { parent, .. }
        | Op::CleanupPad { parent, .. } => Some(parent),
        _ => None,
    }
}
