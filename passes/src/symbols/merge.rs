//! Making one global of two that have come to be the same symbol.

use bitsmith_bitcode::Module;
use bitsmith_bitcode::ir::*;

use crate::Result;

/// What callers must respect, if either declaration says so.
const OBLIGATIONS: [AttributeKind; 5] = [
    AttributeKind::CONVERGENT,
    AttributeKind::NO_BUILTIN,
    AttributeKind::NO_DUPLICATE,
    AttributeKind::NO_MERGE,
    AttributeKind::RETURNS_TWICE,
];

/// These say how values are passed, and promise nothing.
const PASSING: [AttributeKind; 12] = [
    AttributeKind::BY_REF,
    AttributeKind::BY_VAL,
    AttributeKind::IN_ALLOCA,
    AttributeKind::IN_REG,
    AttributeKind::NEST,
    AttributeKind::PREALLOCATED,
    AttributeKind::SIGN_EXTEND,
    AttributeKind::STRUCT_RETURN,
    AttributeKind::SWIFT_ASYNC,
    AttributeKind::SWIFT_ERROR,
    AttributeKind::SWIFT_SELF,
    AttributeKind::ZERO_EXTEND,
];

/// Replaces the first global of each pair by the second, which then promises only what both did.
/// Gives the globals that were removed.
pub(crate) fn merge_globals(
    module: &mut Module,
    pairs: &[(GlobalId, GlobalId)],
) -> Result<Vec<Global>> {
    module.replace_all_uses(pairs.iter().map(|&(merged, kept)| (merged.into(), kept.into())))?;
    let merge = |&(merged, kept)| {
        let merged = module.remove_global(merged)?.expect("each global is merged at most once");
        reconcile(module, &merged, kept)?;
        Ok(merged)
    };
    pairs.iter().map(merge).collect()
}

fn reconcile(module: &mut Module, merged: &Global, id: GlobalId) -> Result<()> {
    let kept = module.global_mut(id);
    // A body that is only for inlining often calls the other spelling, and would now call itself.
    if kept.linkage == Linkage::AvailableExternally && kept.as_function().is_some() {
        module.set_body(id, None);
    }
    let kept = module.global_mut(id);
    if kept.unnamed_address != merged.unnamed_address {
        kept.unnamed_address = UnnamedAddress::Nowhere;
    }
    // What a definition says of itself is true under any name.
    let is_declaration = kept.is_declaration();
    if is_declaration {
        kept.align = kept.align.min(merged.align);
        if let GlobalKind::Variable(variable) = &mut kept.kind {
            variable.constant &= merged.as_variable().is_some_and(|other| other.constant);
        }
    }
    if kept.as_function().is_some() && kept.attributes != merged.attributes {
        let own = kept.attributes;
        module.global_mut(id).attributes =
            shared_attributes(module.attributes_mut()?, own, merged.attributes, is_declaration);
    }
    Ok(())
}

fn shared_attributes(
    attributes: &mut Attributes,
    own: Option<AttributesId>,
    other: Option<AttributesId>,
    is_declaration: bool,
) -> Option<AttributesId> {
    // Text attributes, such as WebAssembly's import names, say where a declaration is found.
    let carries_over = |attribute: &Attribute| {
        attribute.kind().map_or(is_declaration, |kind| OBLIGATIONS.contains(&kind))
    };
    let is_promise = |attribute: &Attribute| {
        is_declaration
            && attribute.kind().is_some_and(|kind| !PASSING.contains(&kind))
            && !carries_over(attribute)
    };
    let slots: Vec<_> =
        attributes.groups(own).map(|group| group.slot).chain([Slot::Function]).collect();
    slots.into_iter().fold(own, |list, slot| {
        let others: Vec<_> = attributes.at(other, slot).cloned().collect();
        attributes.edited(list, slot, |own| {
            own.retain(|attribute| !is_promise(attribute) || others.contains(attribute));
            for attribute in others.into_iter().filter(carries_over) {
                if slot == Slot::Function && !own.iter().any(|own| own.has_same_key(&attribute)) {
                    own.push(attribute);
                }
            }
        })
    })
}
