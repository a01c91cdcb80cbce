//! A section for each function and each variable.
//!
//! LLVM already gives each member of a comdat a section of its own, so every global gets a comdat
//! that is never deduplicated. Naming the sections instead would mean second-guessing LLVM's choice
//! of kind for each target, and would leave the jump tables of dead functions to keep them alive.

use std::collections::HashSet;

use super::triple::{ObjectFormat, Triple};
use crate::Options;
use crate::llvm::api::{Global, Linkage, Module};
use crate::llvm::worker::Failure;

pub fn separate(module: &Module<'_>, triple: &Triple, options: &Options) -> Result<(), Failure> {
    if !options.function_sections && !options.data_sections {
        return Ok(());
    }
    let format = triple.object_format();
    match format {
        ObjectFormat::Elf | ObjectFormat::Coff => {}
        // Their linkers already work symbol by symbol.
        ObjectFormat::MachO | ObjectFormat::Wasm | ObjectFormat::None => return Ok(()),
        ObjectFormat::Goff | ObjectFormat::Xcoff => {
            return Err(Failure::Unsupported(format!(
                "LLVM's C API cannot give function or data sections for {}",
                triple.as_str()
            )));
        }
    }

    let functions = || module.functions().map(|function| *function);
    let taken: HashSet<_> =
        functions().chain(module.variables()).filter_map(Global::comdat).collect();
    let chosen = (functions().filter(|_| options.function_sections))
        .chain(module.variables().filter(|_| options.data_sections));
    for global in chosen.filter(|&global| can_move(global, format)) {
        if global.name().is_empty() {
            global.set_name("unnamed");
        }
        let comdat = module.comdat(&global.name());
        if !taken.contains(&comdat) {
            comdat.forbid_deduplication();
            global.set_comdat(comdat);
        }
    }
    Ok(())
}

fn can_move(global: Global<'_>, format: ObjectFormat) -> bool {
    let name = global.name();
    let is_private = global.has_linkage(Linkage::Private);
    let can_be_named = if name.is_empty() {
        is_private || global.has_linkage(Linkage::Internal)
    } else {
        !name.contains(&0) && !name.starts_with(b"llvm.")
    };
    global.is_defined()
        && can_be_named
        && global.comdat().is_none()
        && !global.has_section()
        && !global.has_linkage(Linkage::Common)
        // A COFF comdat needs a symbol, and a private global has none.
        && !(is_private && format == ObjectFormat::Coff)
}
