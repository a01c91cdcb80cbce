//! Working out what a summary must say of one definition.

use foldhash::{HashMap, HashSet};

use crate::ir::*;

/// What a definition, as it is now, does with other globals.
#[derive(Default)]
pub(crate) struct Facts {
    /// In the order in which they are met, with repeats.
    references: Vec<(GlobalId, Access)>,
    calls: Vec<GlobalId>,
    flags: FunctionFlags,
    /// For a body: its size, and whether it can be entered.
    code: Option<(u32, bool)>,
    /// The constants already looked into, for each kind of access.
    seen: [HashSet<ConstantId>; 3],
}

impl Facts {
    pub fn of(function: FunctionView<'_>) -> Self {
        let body = function.body;
        let mut facts = Self::default();
        for instruction in body.instructions.values() {
            match &instruction.op {
                Op::Load { pointer, volatile: false, .. } => {
                    facts.mention(*function, *pointer, Access::ReadOnly)
                }
                Op::Store { pointer, value, volatile: false, .. } => {
                    facts.mention(*function, *pointer, Access::WriteOnly);
                    facts.mention(*function, *value, Access::Any);
                }
                op => facts.note(*function, op),
            }
        }
        let first_exit = body.entry().and_then(|entry| body.terminator(entry));
        let is_reachable = first_exit.is_none_or(|exit| body[exit].op != Op::Unreachable);
        Self {
            code: Some((body.instruction_count() as u32, is_reachable)),
            seen: Default::default(),
            ..facts
        }
    }

    fn note(&mut self, view: View<'_>, op: &Op) {
        let Some(call) = op.as_call() else {
            if let Op::Resume { .. }
            | Op::CleanupReturn { unwind: None, .. }
            | Op::CatchSwitch { unwind: None, .. } = op
            {
                self.flags |= FunctionFlags::MAY_THROW;
            }
            return op.for_each_value(|operand| self.mention(view, operand, Access::Any));
        };
        call.arguments.for_each_value(|argument| self.mention(view, argument, Access::Any));
        call.bundles.for_each_value(|input| self.mention(view, input, Access::Any));
        let callee = view.callee(call);
        match callee {
            Some((_, global)) if global.is_reserved() => {}
            Some((id, Global { kind: GlobalKind::Function(_) | GlobalKind::Alias(_), .. })) => {
                self.calls.push(id)
            }
            _ => {
                self.flags |= FunctionFlags::HAS_UNKNOWN_CALL;
                self.mention(view, call.callee, Access::Any);
            }
        }
        let is_nounwind =
            |list| view.attributes.has(list, Slot::Function, AttributeKind::NO_UNWIND);
        if matches!(op, Op::Call(_))
            && !self.flags.contains(FunctionFlags::MAY_THROW)
            && !is_nounwind(call.attributes)
            && !callee.is_some_and(|(_, callee)| is_nounwind(callee.attributes))
        {
            self.flags |= FunctionFlags::MAY_THROW;
        }
    }

    #[inline]
    pub(super) fn mention(&mut self, view: View<'_>, value: Value, access: Access) {
        if let Value::Global(_) | Value::Constant(_) = value {
            view.for_each_global_in(value, &mut self.seen[access as usize], |id| {
                // A summary's reader has no numbers for ifuncs.
                let kind = view.globals().get(id).map(|global| &global.kind);
                if !matches!(kind, None | Some(GlobalKind::Ifunc(_))) {
                    self.references.push((id, access));
                }
            });
        }
    }

    pub(super) fn merge_into(&self, entry: &mut SummaryEntry) {
        if matches!(entry.kind, EntryKind::Alias(_)) {
            return;
        }
        let targets = entry.references.iter().map(|known| known.target);
        let mut places: HashMap<_, _> = targets.zip(0..).collect();
        for &(id, access) in &self.references {
            let target = SummaryTarget::Global(id);
            let place = *places.entry(target).or_insert_with(|| {
                entry.references.push(SummaryReference { target, access: Access::Any });
                entry.references.len() - 1
            });
            if entry.references[place].access != access {
                entry.references[place].access = Access::Any;
            }
        }
        entry.references.sort_by_key(|reference| reference.access);

        let (EntryKind::Function(function), Some((size, is_reachable))) =
            (&mut entry.kind, self.code)
        else {
            return;
        };
        let mut known: HashSet<_> = function.calls.iter().map(|call| call.callee).collect();
        let callees = self.calls.iter().copied().map(SummaryTarget::Global);
        let new = callees.filter(|&callee| known.insert(callee));
        function.calls.extend(new.map(|callee| CallEdge { callee, weight: 0 }));
        function.flags |= self.flags;
        // Stack-safety analysis would trust it for accesses that it has never seen.
        function.details.retain(|detail| !matches!(detail, SummaryDetail::ParameterAccess(_)));
        if is_reachable {
            function.flags.remove(FunctionFlags::MUST_BE_UNREACHABLE);
        }
        if function.instruction_count == 0 {
            function.instruction_count = size;
        }
    }
}
