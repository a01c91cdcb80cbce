//! Withdrawing the attributes that instrumentation, such as the call of a hook, makes untrue.

use bitsmith_bitcode::collections::SideTable;
use bitsmith_bitcode::ir::*;
use bitsmith_bitcode::{FunctionEditor, Module};
use foldhash::HashSet;

use crate::{Error, Result};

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

/// Withdraws, from every function that a module defines and from the calls that may reach one, the
/// promises that instrumentation breaks: which memory is touched, `nosync`, `willreturn` and their
/// like. Otherwise the optimiser may delete a call along with what was added to its callee.
///
/// `nounwind` stays, so the added code must not unwind.
pub fn allow_side_effects(module: &mut Module) -> Result<()> {
    let corrections = Corrections::apply(module, None, module.defined_functions().collect())?;
    let correct = |function: &mut FunctionEditor<'_>| {
        corrections.correct_calls(function);
        Ok::<_, Error>(())
    };
    module.edit_bodies(|_| true, correct).map(drop)
}

/// Whether it says that an AMD GPU need not set something up for a function.
fn is_amdgpu_waiver(key: &[u8]) -> bool {
    key.starts_with(b"amdgpu-no-") || key == b"amdgpu-agpr-alloc"
}

/// What a call runs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Target {
    /// This function, perhaps through an alias.
    Known(GlobalId),
    /// Whatever a pointer or an ifunc leads to.
    Unknown,
    Assembly,
}

impl Target {
    pub fn of(view: View<'_>, call: &Call) -> Self {
        let object = view.base_global(call.callee).and_then(|id| view.aliasee_object(id));
        match (object, view.as_constant(call.callee)) {
            (Some(id), _) if view[id].as_function().is_some() => Self::Known(id),
            (_, Some(Constant { kind: ConstantKind::InlineAsm(_), .. })) => Self::Assembly,
            _ => Self::Unknown,
        }
    }
}

/// The functions that now call the hook, directly or not, and the lists that their calls need.
pub(crate) struct Corrections {
    affected: HashSet<GlobalId>,
    /// For each list that holds an untrue attribute, the list without it.
    lists: SideTable<AttributesId, Option<AttributesId>>,
}

impl Corrections {
    /// Corrects the functions themselves. Without a hook, no promise is taken to be kept.
    pub fn apply(
        module: &mut Module,
        hook: Option<GlobalId>,
        affected: HashSet<GlobalId>,
    ) -> Result<Self> {
        let attributes = module.attributes()?;
        let of_hook = hook.and_then(|hook| module.globals()[hook].attributes);
        let of_hook: Vec<_> = attributes.at(of_hook, Slot::Function).cloned().collect();
        let is_untrue = |attribute: &Attribute| match attribute {
            Attribute::Text { key, .. } => is_amdgpu_waiver(key) && !of_hook.contains(attribute),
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
            let corrected = module.attributes_mut()?.edited(Some(list), Slot::Function, correct);
            lists.insert(list, corrected);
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
            let may_reach_hook = match Target::of(*view, call) {
                Target::Known(callee) => self.affects(callee),
                Target::Unknown => true,
                Target::Assembly => false,
            };
            may_reach_hook.then_some((id, corrected))
        };
        for (id, corrected) in view.body.instructions().filter_map(correction).collect::<Vec<_>>() {
            function.body_mut()[id].op.as_call_mut().expect("only calls were chosen").attributes =
                corrected;
        }
    }
}
