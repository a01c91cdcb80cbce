//! What is refused of a module or a global as a whole, since ignoring it changes the program.

use std::cell::LazyCell;

use bitsmith_bitcode::ir::*;
use bitsmith_bitcode::target::{Mangling, Triple};
use bitsmith_bitcode::{Module, Name};
use foldhash::HashSet;

use super::{is_defined_here, plain_symbol};
use crate::error::unsupported;
use crate::target::Target;
use crate::{Result, x86_64};

/// Integer flags that ask for other code, or for notes and tables, unless they are zero.
const REFUSED_FLAGS: [&str; 8] = [
    "cf-protection-branch",
    "cf-protection-return",
    "Cross-DSO CFI",
    "kcfi",
    "override-stack-alignment",
    "function_return_thunk_extern",
    "indirect_branch_cs_prefix",
    "SkipRaxSetup",
];

/// Lists of metadata that become sections which a linker or a tool relies on.
const REFUSED_LISTS: [&str; 5] = [
    "llvm.linker.options",
    "llvm.dependent-libraries",
    "llvm.commandline",
    "llvm.pseudo_probe_desc",
    "llvm.embedded.objects",
];

/// Metadata on a global that changes its section, or adds data to it.
const REFUSED_ATTACHMENTS: [&str; 6] = [
    "absolute_symbol",
    "associated",
    "elf_section_properties",
    "exclude",
    "func_sanitize",
    "pcsections",
];

pub fn select_target(module: &Module) -> Result<&'static dyn Target> {
    let name = &module.header().triple;
    let triple = Triple(name);
    let is_x86_64 = match name.is_empty() {
        true => cfg!(all(target_arch = "x86_64", target_os = "linux")),
        // The other systems differ in thread-local storage, stack guards or the size of a pointer.
        false => {
            triple.has_architecture(&["x86_64", "amd64"])
                && triple.mentions(&["linux"])
                && !triple.mentions(&["android", "ohos", "gnux32", "muslx32"])
        }
    };
    if !is_x86_64 || triple.mangling() != Mangling::Elf {
        unsupported!("the target \"{name}\", only x86-64 Linux");
    }
    Ok(&x86_64::SystemV)
}

pub fn check_module(view: View<'_>) -> Result<()> {
    check_code_model(view.code_model())?;
    for (key, value) in view.module_flags() {
        let is_refused = REFUSED_FLAGS.iter().any(|flag| key == flag) && value.unwrap_or(0) != 0;
        if is_refused || key.starts_with(b"stack-protector-guard") {
            unsupported!("the module flag \"{key}\"");
        }
    }
    if let Some(list) = REFUSED_LISTS.iter().find(|list| view.metadata.named(list).next().is_some())
    {
        unsupported!("the metadata !{list}");
    }
    Ok(())
}

fn check_code_model(model: Option<CodeModel>) -> Result<()> {
    if !matches!(model, None | Some(CodeModel::TINY | CodeModel::SMALL)) {
        unsupported!("any code model but the small one");
    }
    Ok(())
}

/// The symbols that module-level assembly declares, which must be all that it does. libstdc++ makes
/// every user of `<iostream>` depend on its initialiser in this way.
pub fn symbols_declared_by_assembly(module: &Module) -> Result<Vec<Name>> {
    let pieces = module.header().assembly.iter();
    let lines =
        pieces.flat_map(|piece| piece.text.split(|&byte| byte == b'\n')).map(<[u8]>::trim_ascii);
    let known: LazyCell<HashSet<_>, _> =
        LazyCell::new(|| module.globals().values().map(plain_symbol).collect());
    let declared = |line: &[u8]| {
        let name = str::from_utf8(line).ok()?.strip_prefix(".globl ")?;
        let is_plain = name.starts_with('_')
            && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
        // For a global of the module, the directive would change its linkage.
        (is_plain && !known.contains(name.as_bytes())).then(|| Name::from(name.as_bytes().to_vec()))
    };
    let names = lines.filter(|line| !line.is_empty()).map(declared).collect::<Option<_>>();
    names.ok_or_else(|| crate::Error::unsupported("module-level assembly"))
}

pub fn check_global(view: View<'_>, id: GlobalId, global: &Global) -> Result<()> {
    if global.address_space != 0 {
        unsupported!("address space {}", global.address_space);
    }
    if global.partition.as_ref().is_some_and(|partition| !partition.is_empty()) {
        unsupported!("partitions");
    }
    check_attachments(view, view.metadata.attachments.get(id))?;
    match &global.kind {
        GlobalKind::Variable(variable) => {
            check_code_model(variable.own_code_model())?;
            if let Some(attribute) = section_pragma(view, global) {
                unsupported!("the attribute \"{attribute}\"");
            }
        }
        GlobalKind::Function(function) if is_defined_here(global) => {
            if function.prefix.is_some() || function.prologue.is_some() {
                unsupported!("prefix or prologue data");
            }
            if function.collector.is_some() {
                unsupported!("garbage collection");
            }
        }
        _ => {}
    }
    Ok(())
}

pub fn check_attachments(view: View<'_>, attachments: &[Attachment]) -> Result<()> {
    let mut kinds =
        attachments.iter().filter_map(|attachment| view.header().kinds.get(attachment.kind));
    match kinds.find(|&kind| REFUSED_ATTACHMENTS.iter().any(|refused| kind == refused)) {
        Some(kind) => unsupported!("the metadata !{kind}"),
        None => Ok(()),
    }
}

/// What `#pragma clang section` leaves on a variable.
fn section_pragma(view: View<'_>, global: &Global) -> Option<&'static str> {
    let list = Some(global.attributes?);
    let pragmas = ["bss-section", "data-section", "rodata-section", "relro-section"];
    pragmas.into_iter().find(|pragma| view.attributes.text(list, pragma).is_some())
}
