//! Withdrawing the attributes that a call of the hook makes untrue.

use bitsmith_bitcode::collections::SideTable;
use bitsmith_bitcode::ir::*;
use bitsmith_bitcode::{FunctionEditor, Module};
use foldhash::HashSet;

use crate::Result;

/// With these, the optimiser would delete or move calls, and the hook's with them.
const ALWAYS_UNTRUE: [AttributeKind; 8] = [
    AttributeKind::MEMORY,
    AttributeKind::READ_NONE,
    AttributeKind::READ_ONLY,
    AttributeKind::WRITE_ONLY,
    AttributeKind::ARGUMENT_MEMORY_ONLY,
    AttributeKind::INACCESSIBLE_MEMORY_ONLY,
    AttributeKind::INACCESSIBLE_OR_ARGUMENT_MEMORY_ONLY,
    AttributeKind::SPECULATABLE,
];

/// These stay true only if the hook has them too.
const UP_TO_THE_HOOK: [AttributeKind; 5] = [
    AttributeKind::NO_SYNC,
    AttributeKind::NO_FREE,
    AttributeKind::WILL_RETURN,
    AttributeKind::NO_RECURSE,
    AttributeKind::NO_CALLBACK,
];

/// The functions that now call the hook, directly or not, and the lists that their calls need.
pub(super) struct Corrections {
    affected: HashSet<GlobalId>,
    /// For each list that holds an untrue attribute, the list without it.
    lists: SideTable<AttributesId, Option<AttributesId>>,
}

impl Corrections {
    /// Corrects the functions themselves.
    pub fn apply(module: &mut Module, hook: GlobalId, affected: HashSet<GlobalId>) -> Result<Self> {
        let attributes = module.attributes()?;
        let of_hook: Vec<_> =
            attributes.at(module.globals()[hook].attributes, Slot::Function).cloned().collect();
        let is_untrue = |attribute: &Attribute| match attribute {
            Attribute::Text { key, .. } => {
                key.starts_with(b"amdgpu-no-") && !of_hook.contains(attribute)
            }
            _ => attribute.kind().is_some_and(|kind| {
                ALWAYS_UNTRUE.contains(&kind)
                    || (UP_TO_THE_HOOK.contains(&kind) && !of_hook.contains(attribute))
            }),
        };
        let untrue: Vec<_> = attributes
            .ids()
            .filter(|&list| attributes.at(Some(list), Slot::Function).any(is_untrue))
            .collect();
        let mut lists = SideTable::default();
        for list in untrue {
            let correct =
                |attributes: &mut Vec<_>| attributes.retain(|attribute| !is_untrue(attribute));
            lists
                .insert(list, module.attributes_mut()?.edited(Some(list), Slot::Function, correct));
        }
        for &function in &affected {
            if let Some(&corrected) =
                module.globals()[function].attributes.and_then(|list| lists.get(list))
            {
                module.global_mut(function).attributes = corrected;
            }
        }
        Ok(Self { affected, lists })
    }

    pub fn affects(&self, function: GlobalId) -> bool {
        self.affected.contains(&function)
    }

    /// Corrects the call sites in a function that may reach the hook.
    pub fn correct_calls(&self, function: &mut FunctionEditor<'_>) {
        let view = function.view();
        let correction = |id| {
            let call = view.body[id].op.as_call()?;
            let corrected = *self.lists.get(call.attributes?)?;
            let may_reach_hook = match view.callee(call) {
                Some((callee, _)) => {
                    view.aliasee_object(callee).is_some_and(|callee| self.affects(callee))
                }
                None => !matches!(call.callee, Value::Constant(_)),
            };
            may_reach_hook.then_some((id, corrected))
        };
        for (id, corrected) in view.body.instructions().filter_map(correction).collect::<Vec<_>>() {
            function.body_mut()[id].op.as_call_mut().expect("only calls were chosen").attributes =
                corrected;
        }
    }
}
