//! Shrinking everything outside the bodies.

use bitsmith_bitcode::ir::*;
use bitsmith_bitcode::{Header, Module};
use bitsmith_passes::builtin::StripDebug;
use bitsmith_passes::{Pass, PassReport};
use foldhash::HashSet;

use super::steps::Selection;
use crate::error::{Miss, Outcome};

const COMPILE_UNITS: &str = "llvm.dbg.cu";

/// Removes what a step has left without a user or without a meaning.
pub(super) fn tidy(module: &mut Module) -> Outcome {
    forget_lost_blocks(module)?;
    module.remove_unused()?;
    let used: HashSet<_> = module.globals().values().filter_map(|global| global.comdat).collect();
    module.comdats_mut().retain(|comdat, _| used.contains(&comdat));
    Ok(())
}

/// A table of labels can outlive the blocks that it lists.
fn forget_lost_blocks(module: &mut Module) -> Outcome {
    let mut lost = Vec::new();
    for (id, constant) in module.constants()?.iter() {
        if let ConstantKind::BlockAddress(BlockAddress { function: Value::Global(owner), block }) =
            constant.kind
            && module.body(owner)?.is_none_or(|function| !function.body.has_block(block))
        {
            lost.push(id);
        }
    }
    for id in lost {
        module.constants_mut()?[id].kind = ConstantKind::Null;
    }
    Ok(())
}

pub(super) fn drop_summary(module: &mut Module, selection: &mut Selection) -> Outcome {
    if module.summary_kind().is_some() && selection.takes() {
        module.drop_summary();
    }
    Ok(())
}

pub(super) fn strip_debug_info(module: &mut Module, selection: &mut Selection) -> Outcome {
    if module.has_named_metadata(&[COMPILE_UNITS])? && selection.takes() {
        let report = &mut PassReport::new(StripDebug.name());
        StripDebug.run(module, report).map_err(|_| Miss::Spoiled)?;
    }
    Ok(())
}

pub(super) fn drop_bodies(module: &mut Module, selection: &mut Selection) -> Outcome {
    let functions = selection.among(module.defined_functions());
    undefine(module, functions)
}

pub(super) fn drop_initializers(module: &mut Module, selection: &mut Selection) -> Outcome {
    let has_operand = |global: &Global| {
        global.as_function().is_none() && !global.is_declaration() && !global.is_reserved()
    };
    let globals = selection.among(module.globals().ids_where(has_operand));
    undefine(module, globals)
}

/// Turns definitions into declarations, and with them their aliases and ifuncs.
fn undefine(module: &mut Module, mut globals: Vec<GlobalId>) -> Outcome {
    while !globals.is_empty() {
        globals.into_iter().try_for_each(|id| declare(module, id))?;
        let view = module.view()?;
        let is_orphan = |global: &Global| match global.kind {
            GlobalKind::Alias(target) | GlobalKind::Ifunc(target) => {
                view.base_global(target).is_some_and(|target| view[target].is_declaration())
            }
            _ => false,
        };
        globals = view.globals().ids_where(is_orphan);
    }
    Ok(())
}

fn declare(module: &mut Module, id: GlobalId) -> Outcome {
    if module.globals()[id].as_function().is_some() {
        module.set_body(id, None);
        return Ok(());
    }
    let is_code = module.types()?.signature(module.globals()[id].value_type).is_some();
    let global = module.global_mut(id);
    (global.linkage, global.comdat) = (Linkage::External, None);
    match &mut global.kind {
        GlobalKind::Variable(own) => own.initializer = None,
        kind if is_code => *kind = GlobalKind::Function(Function::default()),
        kind => *kind = GlobalKind::Variable(Variable::default()),
    }
    Ok(())
}

pub(super) fn remove_unused(module: &mut Module, selection: &mut Selection) -> Outcome {
    let used = module.remove_unused()?;
    // The steps before have found that the functions with a body are needed.
    let is_spare = |id, global: &Global| {
        !used.contains(&id) && (global.is_declaration() || global.as_function().is_none())
    };
    let spare = module.globals().iter().filter(|&(id, global)| is_spare(id, global));
    for id in selection.among(spare.map(|(id, _)| id)) {
        module.metadata_mut()?.attachments.remove(id);
        module.remove_global(id)?;
    }
    Ok(())
}

/// Removes the nodes of named lists, and what is attached to variables and declarations.
pub(super) fn remove_metadata(module: &mut Module, selection: &mut Selection) -> Outcome {
    let view = module.view()?;
    // Debug info goes as a whole: without its units or its version, LLVM discards the rest.
    let has_debug_info = view.metadata.named(COMPILE_UNITS).next().is_some();
    let is_version = |node| {
        let key = view.tuple(node).and_then(|flag| view.string((*flag.get(1)?)?));
        key.is_some_and(|key| key == "Debug Info Version")
    };
    let mut named = view.metadata.named.clone();
    for list in named.iter_mut().filter(|list| list.name != COMPILE_UNITS) {
        list.nodes.retain(|&node| (has_debug_info && is_version(node)) || !selection.takes());
    }
    named.retain(|list| !list.nodes.is_empty());
    let owners = view.globals().ids().filter(|&id| !view.metadata.attachments.get(id).is_empty());
    let owners = selection.among(owners);

    let metadata = module.metadata_mut()?;
    metadata.named = named;
    owners.into_iter().for_each(|id| metadata.attachments.remove(id));
    Ok(())
}

pub(super) fn clear_keywords(module: &mut Module, selection: &mut Selection) -> Outcome {
    const CLEARINGS: [fn(&mut Global); 6] = [
        |global| global.comdat = None,
        |global| (global.section, global.partition) = (None, None),
        |global| (global.align, global.unnamed_address) = (None, UnnamedAddress::Nowhere),
        |global| {
            (global.visibility, global.dll_storage) = (Visibility::Default, DllStorage::Default)
        },
        |global| {
            (global.linkage, global.dso_local) =
                (Linkage::External, global.visibility != Visibility::Default)
        },
        |global| global.as_function_mut().into_iter().for_each(|own| own.personality = None),
    ];
    for id in module.globals().ids_where(|global| !global.is_reserved()) {
        clear(module.global_mut(id), &CLEARINGS, selection);
    }
    Ok(())
}

pub(super) fn clear_header(module: &mut Module, selection: &mut Selection) -> Outcome {
    const CLEARINGS: [fn(&mut Header); 3] = [
        |header| header.assembly.clear(),
        |header| header.dependent_libraries.clear(),
        // Without any name, LLVM would show that of the file.
        |header| header.source_filename.iter_mut().for_each(|name| *name = "-".into()),
    ];
    clear(module.header_mut(), &CLEARINGS, selection);
    Ok(())
}

/// Offers each clearing that would change something.
fn clear<T: Clone + PartialEq>(
    subject: &mut T,
    clearings: &[fn(&mut T)],
    selection: &mut Selection,
) {
    let original = subject.clone();
    for clearing in clearings {
        let mut cleared = original.clone();
        clearing(&mut cleared);
        if cleared != original && selection.takes() {
            clearing(subject);
        }
    }
}

pub(super) fn compact(module: &mut Module, selection: &mut Selection) -> Outcome {
    if selection.takes() {
        module.compact()?;
    }
    Ok(())
}
