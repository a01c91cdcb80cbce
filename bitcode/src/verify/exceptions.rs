//! Landing pads, funclets, and the edges that may lead to them.

use std::cell::OnceCell;

use super::body::BodyChecker;
use super::checker::{Verdict, require};
use super::funclets::{Funclets, parent_of};
use super::types::POINTER;
use crate::ir::*;

/// What is known of how one function handles exceptions.
#[derive(Default)]
pub(super) struct Handling {
    /// The type with which it first caught one.
    caught: Option<TypeId>,
    /// The type with which it first resumed one.
    resumed: Option<TypeId>,
    funclets: OnceCell<Funclets>,
}

impl BodyChecker<'_> {
    /// Checks an instruction that takes part in handling exceptions. Any other passes.
    #[inline]
    pub(super) fn check_exceptions(
        &self,
        id: InstructionId,
        op: &Op,
        follows_only_phis: bool,
        handling: &mut Handling,
    ) -> Verdict {
        match *op {
            Op::Invoke(ref invoke) => {
                require!(self.pad_of(invoke.unwind).is_some(), "`invoke` must unwind to a pad");
                Ok(())
            }
            Op::Resume { exception } => {
                self.require_personality()?;
                let ty = *handling.resumed.get_or_insert(self.ty(exception));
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
                self.check_pad(op, handling)?;
                self.check_ways_in(id, op, handling)
            }
            _ => Ok(()),
        }
    }

    fn require_personality(&self) -> Verdict {
        let personality = self.global.as_function().and_then(|function| function.personality);
        require!(personality.is_some(), "the function needs a personality to handle exceptions");
        Ok(())
    }

    fn check_pad(&self, pad: &Op, handling: &mut Handling) -> Verdict {
        match *pad {
            Op::LandingPad { ty, cleanup, ref clauses } => {
                require!(
                    cleanup || !clauses.is_empty(),
                    "a landing pad needs `cleanup` or a clause"
                );
                let first = *handling.caught.get_or_insert(ty);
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

    fn check_ways_in(&self, id: InstructionId, pad: &Op, handling: &Handling) -> Verdict {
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
                let funclets = handling.funclets.get_or_init(|| Funclets::of(self.body));
                self.check_unwind_edge(last, id, parent, funclets)?;
            }
        }
        Ok(())
    }

    /// An exception may leave any number of funclets, and then enters exactly one.
    fn check_unwind_edge(
        &self,
        edge: InstructionId,
        pad: InstructionId,
        parent: Value,
        funclets: &Funclets,
    ) -> Verdict {
        let inside = match self.body[edge].op {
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
        require!(
            inside.is_none_or(|inside| !funclets.is_in_cycle(inside)),
            "the funclets that lead here lie within one another in a cycle"
        );
        let is_within = |outer| inside.is_some_and(|inside| funclets.holds(outer, inside));
        require!(
            !is_within(pad.into()),
            "a pad cannot handle an exception that is raised within it"
        );
        require!(
            self.definition(parent).is_none() || is_within(parent),
            "an exception cannot enter two funclets at once"
        );
        Ok(())
    }

    /// The pad that a block starts with, after its phis.
    fn pad_of(&self, block: BlockId) -> Option<&Op> {
        let is_phi = |id: &InstructionId| matches!(self.body[*id].op, Op::Phi { .. });
        let find = || self.body.instructions_of(block).find(|id| !is_phi(id));
        let edges = self.dominators.control_flow().predecessors(block).len();
        let first = self.memory.past_phis.ask(block, edges, find)?;
        Some(&self.body[first].op).filter(|op| is_pad(op))
    }
}

#[inline]
fn is_pad(op: &Op) -> bool {
    matches!(op, Op::LandingPad { .. }) || parent_of(op).is_some()
}
