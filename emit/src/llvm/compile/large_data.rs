//! The large data threshold of x86-64's medium and large code models.
//!
//! The C API fixes the threshold at zero, which would put every variable beyond the reach of
//! objects that clang compiled. But LLVM takes a variable in an ordinary named section to be small.

use std::collections::HashSet;

use super::triple::{Arch, ObjectFormat, Triple};
use crate::llvm::api::{CodeModel, Global, Linkage, MachineSettings, Module, Value};
use crate::{Options, RelocationModel};

/// Symbols that the linker defines can be anywhere, whatever their declared size.
const LINKER_SYMBOLS: [&[u8]; 3] = [b"__start_", b"__stop_", b"__ehdr_start"];

pub fn keep_small_data_near(
    module: &Module<'_>,
    triple: &Triple,
    settings: &MachineSettings,
    options: &Options,
) {
    let applies = triple.arch == Arch::X86_64
        && triple.object_format() == ObjectFormat::Elf
        && matches!(settings.code_model, CodeModel::Medium | CodeModel::Large);
    let Some(threshold) = module.integer_flag("Large Data Threshold").filter(|_| applies) else {
        return;
    };
    for variable in module.variables() {
        let name = variable.name();
        let is_small = module.size_of(variable).is_some_and(|size| (1..=threshold).contains(&size));
        let is_placed = variable.has_section()
            || variable.is_thread_local()
            || variable.has_linkage(Linkage::Common)
            || name.starts_with(b"llvm.")
            || LINKER_SYMBOLS.iter().any(|prefix| name.starts_with(prefix));
        if is_small && !is_placed {
            let mut section =
                small_section(variable, settings.relocation_model).as_bytes().to_vec();
            if options.data_sections || variable.comdat().is_some() {
                section.push(b'.');
                section.extend(name);
            }
            variable.set_section(section);
        }
    }
}

fn small_section(variable: Global<'_>, model: RelocationModel) -> &'static str {
    match variable.initializer() {
        Some(value) if variable.is_constant() => {
            let is_relocated = model != RelocationModel::Static && holds_address(value);
            if is_relocated { ".data.rel.ro" } else { ".rodata" }
        }
        Some(value) if value.is_null() || value.is_undef() => ".bss",
        _ => ".data",
    }
}

fn holds_address(constant: Value<'_>) -> bool {
    let (mut pending, mut seen) = (vec![constant], HashSet::new());
    while let Some(constant) = pending.pop() {
        if constant.is_symbol() {
            return true;
        }
        pending.extend(constant.operands().filter(|&operand| seen.insert(operand)));
    }
    false
}
