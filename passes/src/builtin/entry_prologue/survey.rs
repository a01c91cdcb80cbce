//! What must be known of a module before prologues are added to only some of it.

use bitsmith_bitcode::Module;
use bitsmith_bitcode::collections::ListTable;
use bitsmith_bitcode::ir::*;
use foldhash::HashSet;

use super::Prologue;
use crate::side_effects::Target;
use crate::{Error, Result};

/// Who calls whom, and which functions have the prologue already.
#[derive(Default)]
pub(super) struct Survey {
    callees: ListTable<GlobalId, GlobalId>,
    callers: ListTable<GlobalId, GlobalId>,
    /// Those that call through a pointer or an ifunc, and so may call anything.
    indirect_callers: Vec<GlobalId>,
    pub existing: Vec<Prologue>,
}

impl Survey {
    pub fn of(module: &Module, hook: Option<GlobalId>) -> Result<Self> {
        let found = module.inspect_bodies(|function| {
            let calls =
                function.body.instructions().filter_map(|id| function.body[id].op.as_call());
            let mut targets: Vec<_> = calls.map(|call| Target::of(*function, call)).collect();
            targets.sort_unstable();
            targets.dedup();
            let prologue = hook.and_then(|hook| find_prologue(function, hook));
            Ok::<_, Error>((function.id, targets, prologue))
        })?;

        let mut survey = Self::default();
        let mut edges = Vec::new();
        for (function, targets, prologue) in found {
            survey.existing.extend(prologue);
            for target in targets {
                match target {
                    Target::Known(callee) => edges.push((function, callee)),
                    Target::Unknown => survey.indirect_callers.push(function),
                    Target::Assembly => {}
                }
            }
        }
        edges.iter().for_each(|&(caller, callee)| survey.callees.push(caller, callee));
        edges.sort_unstable_by_key(|&(caller, callee)| (callee, caller));
        edges.iter().for_each(|&(caller, callee)| survey.callers.push(callee, caller));
        Ok(survey)
    }

    /// Some functions and all that they call by name.
    pub fn reached_from(&self, functions: Vec<GlobalId>) -> HashSet<GlobalId> {
        closure(&self.callees, functions)
    }

    /// Some functions and all that may call them.
    pub fn reaching(&self, functions: &[GlobalId]) -> HashSet<GlobalId> {
        closure(&self.callers, [functions, &self.indirect_callers].concat())
    }
}

fn closure(edges: &ListTable<GlobalId, GlobalId>, mut pending: Vec<GlobalId>) -> HashSet<GlobalId> {
    let mut reached = HashSet::default();
    while let Some(function) = pending.pop() {
        if reached.insert(function) {
            pending.extend(edges.get(function));
        }
    }
    reached
}

/// The functions that resolve ifuncs.
pub(super) fn resolvers(module: &Module) -> Result<Vec<GlobalId>> {
    let ifuncs =
        module.globals().values().filter(|global| matches!(global.kind, GlobalKind::Ifunc(_)));
    let mut resolvers = Vec::new();
    for resolver in ifuncs.filter_map(Global::operand) {
        resolvers.extend(module.view()?.base_global(resolver));
    }
    Ok(resolvers)
}

/// Whether an instruction of the entry block would stop working, or work worse, in any other.
pub(super) fn stays_in_entry(function: FunctionView<'_>, id: InstructionId) -> bool {
    match &function.body[id].op {
        // Elsewhere it would be allocated at run time, and never be promoted to a register.
        Op::Alloca { count, options, .. } => {
            !options.in_alloca && function.integer(*count).is_some()
        }
        Op::Call(call) => function.callee(call).is_some_and(|(_, callee)| {
            callee.name() == "llvm.localescape"
                || callee.name() == "llvm.experimental.convergence.entry"
        }),
        _ => false,
    }
}

/// Looks through the prologues at the start of a function, of this hook and of others.
fn find_prologue(function: FunctionView<'_>, hook: GlobalId) -> Option<Prologue> {
    let body = function.body;
    let mut block = body.entry()?;
    for _ in 0..body.block_count() {
        let mut rest = body.instructions_of(block).skip_while(|&id| stays_in_entry(function, id));
        let (call, exit) = (rest.next()?, rest.next()?);
        let (Op::Call(called), &Op::Branch { target }) = (&body[call].op, &body[exit].op) else {
            return None;
        };
        if function.callee(called)?.0 == hook {
            return Some(Prologue {
                function: function.id,
                call,
                result: body[call].ty.map(|_| call.into()),
                start: target,
            });
        }
        block = target;
    }
    None
}
