//! Landing pads, funclets, and the edges that may lead to them.

use super::body::BodyChecker;
use super::checker::{Verdict, fail, require};
use super::types::POINTER;
use crate::ir::*;
use crate::limits;

/// The types with which a function first caught and first resumed an exception.
#[derive(Default)]
pub(super) struct ExceptionTypes {
    caught: Option<TypeId>,
    resumed: Option<TypeId>,
}

impl BodyChecker<'_> {
    /// Checks an instruction that takes part in handling exceptions. Any other passes.
    #[inline]
    pub(super) fn check_exceptions(
        &self,
        id: InstructionId,
        op: &Op,
        follows_only_phis: bool,
        types: &mut ExceptionTypes,
    ) -> Verdict {
        match *op {
            Op::Invoke(ref invoke) => {
                require!(self.pad_of(invoke.unwind).is_some(), "`invoke` must unwind to a pad");
                Ok(())
            }
            Op::Resume { exception } => {
                self.require_personality()?;
                let ty = *types.resumed.get_or_insert(self.ty(exception));
                self.expect_type("the exception", exception, ty)
            }
            Op::CatchReturn { pad, .. } => {
                let is_catch = matches!(self.definition(pad), Some(Op::CatchPad { .. }));
                require!(is_catch, "`catchret` must leave a `catchpad`");
                Ok(())
            }
            Op::CleanupReturn { pad, unwind } => {
                let is_cleanup = matches!(self.definition(pad), Some(Op::CleanupPad { .. }));
                require!(is_cleanup, "`cleanupret` must leave a `cleanuppad`");
                self.check_funclet_target(unwind)
            }
            _ if is_pad(op) => {
                require!(follows_only_phis, "only phis may precede a pad in its block");
                self.require_personality()?;
                self.check_pad(op, types)?;
                self.check_ways_in(id, op)
            }
            _ => Ok(()),
        }
    }

    fn require_personality(&self) -> Verdict {
        let personality = self.global.as_function().and_then(|function| function.personality);
        require!(personality.is_some(), "the function needs a personality to handle exceptions");
        Ok(())
    }

    fn check_pad(&self, pad: &Op, types: &mut ExceptionTypes) -> Verdict {
        match *pad {
            Op::LandingPad { ty, cleanup, ref clauses } => {
                require!(
                    cleanup || !clauses.is_empty(),
                    "a landing pad needs `cleanup` or a clause"
                );
                let first = *types.caught.get_or_insert(ty);
                require!(
                    self.is_same_type(first, ty),
                    "an earlier landing pad has type `{}`",
                    self.show(first)
                );
                clauses.iter().try_for_each(|clause| self.check_clause(clause))
            }
            Op::CatchPad { parent, .. } => {
                let is_switch = matches!(self.definition(parent), Some(Op::CatchSwitch { .. }));
                require!(is_switch, "a `catchpad` must lie within a `catchswitch`");
                Ok(())
            }
            Op::CatchSwitch { parent, ref handlers, unwind } => {
                let catches = |&block| matches!(self.pad_of(block), Some(Op::CatchPad { .. }));
                require!(
                    !handlers.is_empty() && handlers.iter().all(catches),
                    "a `catchswitch` needs handlers, and each must start with a `catchpad`"
                );
                self.check_funclet_target(unwind)?;
                self.check_parent(parent)
            }
            Op::CleanupPad { parent, .. } => self.check_parent(parent),
            _ => Ok(()),
        }
    }

    fn check_clause(&self, &Clause { kind, value }: &Clause) -> Verdict {
        require!(
            matches!(value, Value::Global(_) | Value::Constant(_)),
            "a clause must be constant"
        );
        match kind {
            ClauseKind::Catch => self.expect("what is caught", value, POINTER),
            ClauseKind::Filter => {
                self.expect("a filter", value, ("an array", |ty| matches!(ty, Type::Array { .. })))
            }
        }
    }

    fn check_parent(&self, parent: Value) -> Verdict {
        let fits = match self.as_constant(parent) {
            Some(constant) => {
                constant.kind == ConstantKind::Null && self[constant.ty] == Type::Token
            }
            None => {
                matches!(self.definition(parent), Some(Op::CatchPad { .. } | Op::CleanupPad { .. }))
            }
        };
        require!(fits, "the parent must be `none`, a `catchpad` or a `cleanuppad`");
        Ok(())
    }

    fn check_funclet_target(&self, unwind: Option<BlockId>) -> Verdict {
        let is_funclet = |block| self.pad_of(block).is_some_and(|pad| parent_of(pad).is_some());
        require!(
            unwind.is_none_or(is_funclet),
            "a funclet must unwind to a pad other than a landing pad"
        );
        Ok(())
    }

    fn check_ways_in(&self, id: InstructionId, pad: &Op) -> Verdict {
        let block = self.body.block_of(id);
        require!(self.body.entry() != Some(block), "the entry block cannot be a pad");
        for &source in self.dominators.control_flow().predecessors(block) {
            let Some(last) = self.body.terminator(source) else { continue };
            let edge = &self.body[last].op;
            let unwinds = match *edge {
                Op::Invoke(ref invoke) => invoke.normal != block,
                Op::CatchSwitch { unwind, .. } | Op::CleanupReturn { unwind, .. } => {
                    unwind == Some(block)
                }
                _ => false,
            };
            let fits = match *pad {
                Op::LandingPad { .. } => unwinds && matches!(edge, Op::Invoke(_)),
                Op::CatchPad { parent, .. } => !unwinds && parent == last.into(),
                _ => unwinds,
            };
            require!(fits, "this pad cannot be entered by the edge from {}", self.show(source));
            if let Op::CleanupPad { parent, .. } | Op::CatchSwitch { parent, .. } = *pad {
                self.check_unwind_edge(last, id, parent)?;
            }
        }
        Ok(())
    }

    /// An exception may leave any number of funclets, and then enters exactly one.
    fn check_unwind_edge(&self, edge: InstructionId, pad: InstructionId, parent: Value) -> Verdict {
        let mut inside = match self.body[edge].op {
            // Intrinsics that cannot unwind are invoked only to mark a scope.
            Op::Invoke(ref invoke)
                if self.as_function(invoke.call.callee).is_some_and(Global::is_reserved) =>
            {
                return Ok(());
            }
            Op::Invoke(ref invoke) => {
                let funclet = self.header().bundle_tags.find("funclet");
                let bundle = invoke.call.bundles.iter().find(|bundle| Some(bundle.tag) == funclet);
                bundle.and_then(|bundle| bundle.inputs.first().copied())
            }
            Op::CleanupReturn { pad: left, .. } => {
                require!(left != parent, "`cleanupret` must unwind out of its own funclet");
                Some(left)
            }
            _ => Some(edge.into()),
        };
        for _ in 0..limits::CHAIN.most {
            let Some((funclet, op)) =
                inside.and_then(|value| Some((value, self.definition(value)?)))
            else {
                require!(
                    self.definition(parent).is_none(),
                    "an exception cannot enter two funclets at once"
                );
                return Ok(());
            };
            require!(
                funclet != pad.into(),
                "a pad cannot handle an exception that is raised within it"
            );
            if funclet == parent {
                return Ok(());
            }
            inside = parent_of(op);
        }
        fail!("the funclets that lead here lie within one another in a cycle")
    }

    /// The pad that a block starts with, after its phis.
    fn pad_of(&self, block: BlockId) -> Option<&Op> {
        let mut ops = self.body.instructions_of(block).map(|id| &self.body[id].op);
        ops.find(|op| !matches!(op, Op::Phi { .. })).filter(|op| is_pad(op))
    }
}

#[inline]
fn is_pad(op: &Op) -> bool {
    matches!(op, Op::LandingPad { .. }) || parent_of(op).is_some()
}

/// What the pad of a funclet lies within.
#[inline]
fn parent_of(op: &Op) -> Option<Value> {
    match *op {
        Op::CatchSwitch { parent, .. }
        | Op::CatchPad { parent, .. }
        | Op::CleanupPad { parent, .. } => Some(parent),
        _ => None,
    }
}
