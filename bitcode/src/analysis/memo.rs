//! Remembering answers about what many users share, so that each is worked out once.

use std::hash::Hash;

use foldhash::HashMap;
use smallvec::SmallVec;

use crate::ir::{BlockId, ConstantId, GlobalId, MetadataId, TypeId};

/// What an answer is about.
pub(crate) trait Subject: Copy + Eq + Hash {
    /// Whether the same id means something else in the next function.
    fn is_local(self) -> bool;
}

impl Subject for MetadataId {
    fn is_local(self) -> bool {
        MetadataId::is_local(self)
    }
}

impl Subject for ConstantId {
    fn is_local(self) -> bool {
        ConstantId::is_local(self)
    }
}

impl Subject for BlockId {
    fn is_local(self) -> bool {
        true
    }
}

impl Subject for GlobalId {
    fn is_local(self) -> bool {
        false
    }
}

impl Subject for TypeId {
    fn is_local(self) -> bool {
        false
    }
}

/// A subject, and a detail of the question.
impl<S: Subject, D: Copy + Eq + Hash> Subject for (S, D) {
    fn is_local(self) -> bool {
        self.0.is_local()
    }
}

/// The answers to one question, for the items of a module and of its current function.
pub(crate) struct Memo<S, A> {
    /// Each with the function that it was given in, which spares clearing this between functions.
    answers: HashMap<S, (u64, A)>,
    function: u64,
}

/// A chain leads back into itself.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Cycle;

/// A [`Memo`] whose answers depend on the whole chain that starts at their subject.
pub(crate) type ChainMemo<S, A> = Memo<S, Result<A, Cycle>>;

impl<S, A> Default for Memo<S, A> {
    fn default() -> Self {
        Self { answers: HashMap::default(), function: 0 }
    }
}

impl<S: Subject, A: Clone> Memo<S, A> {
    /// Forgets the previous function's own items.
    pub fn start_function(&mut self) {
        self.function += 1;
    }

    #[inline]
    pub fn get(&self, subject: S) -> Option<A> {
        let (function, answer) = self.answers.get(&subject)?;
        (*function == self.function || !subject.is_local()).then(|| answer.clone())
    }

    pub fn insert(&mut self, subject: S, answer: A) {
        self.answers.insert(subject, (self.function, answer));
    }

    #[inline]
    pub fn get_or_insert_with(&mut self, subject: S, work_out: impl FnOnce() -> A) -> A {
        self.get(subject).unwrap_or_else(|| {
            let answer = work_out();
            self.insert(subject, answer.clone());
            answer
        })
    }
}

impl<S: Subject, A: Copy> ChainMemo<S, A> {
    /// Follows `next` from `start`, past no link twice however many chains share it.
    ///
    /// `answer` gets a link, and the answer for the following link if there is one.
    #[inline]
    pub fn follow(
        &mut self,
        start: S,
        next: impl Fn(S) -> Option<S>,
        answer: impl Fn(S, Option<A>) -> A,
    ) -> Result<A, Cycle> {
        let (mut chain, mut at) = (SmallVec::<[S; 16]>::new(), Some(start));
        let mut rest = loop {
            let Some(link) = at else { break Ok(None) };
            if let Some(known) = self.get(link) {
                break known.map(Some);
            }
            // In a cycle, some link equals the one that is half as far along.
            if chain.get(chain.len() / 2) == Some(&link) {
                break Err(Cycle);
            }
            chain.push(link);
            at = next(link);
        };
        while let Some(link) = chain.pop() {
            let own = rest.map(|rest| answer(link, rest));
            self.insert(link, own);
            rest = own.map(Some);
        }
        rest.map(|first| first.expect("a chain has its start"))
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;
    use crate::collections::Id;

    const LINKS: usize = 100;

    #[test]
    fn chains_that_share_links_follow_each_once() {
        let (mut lengths, steps) = (ChainMemo::<MetadataId, usize>::default(), Cell::new(0));
        let previous = |link: MetadataId| {
            steps.set(steps.get() + 1);
            link.index().checked_sub(1).map(Id::from_index)
        };
        for start in (LINKS / 2..LINKS).chain(0..LINKS / 2) {
            let count = |_, rest: Option<usize>| rest.unwrap_or(0) + 1;
            assert!(lengths.follow(Id::from_index(start), previous, count) == Ok(start + 1));
        }
        assert_eq!(steps.get(), LINKS);
    }

    #[test]
    fn a_cycle_is_found_wherever_it_closes() {
        for first_of_cycle in 0..LINKS {
            let next = |link: MetadataId| match link.index() + 1 {
                LINKS => Some(Id::from_index(first_of_cycle)),
                next => Some(Id::from_index(next)),
            };
            let mut ends = ChainMemo::default();
            assert!(ends.follow(Id::from_index(0), next, |_, _| ()) == Err(Cycle));
        }
    }
}
