//! What `strip` and `objcopy -R` do, for machine code and for the bitcode that will become some.

use super::Document;
use crate::Result;
use crate::bitcode::Module;
use crate::bitcode::ir::Linkage;
use crate::bitcode::symbols::Binding;
use crate::container::{Edits, Kind, Strip};
use crate::error::InFile;
use crate::passes::builtin::StripDebug;
use crate::passes::symbols::Inventory;
use crate::passes::{self, Pass, PassReport, Patterns};

/// Sections that code generation makes up, and that no edit of bitcode can keep it from making.
const GENERATED_SECTIONS: [&str; 7] =
    [".text", ".data", ".rodata", ".bss", ".eh_frame", "__TEXT,__text", "__DATA,__data"];
const DEBUG_SECTIONS: [&str; 2] = [".debug_info", "__DWARF,__debug_info"];

impl Document {
    /// Removes debug info, and the symbols that `strip` says are not needed.
    pub fn strip(&mut self, strip: Strip) -> Result<()> {
        self.for_each_member(|_, member, leaf| {
            if member.is_native() {
                leaf.edit(&Edits { strip, ..Edits::default() })?;
            }
            let path = member.path.clone();
            member.modules_mut().try_for_each(|module| strip_module(module, strip)).in_file(&path)
        })?;
        Ok(())
    }

    /// Removes sections by name. Bitcode loses its debug info for `.debug_info` and its producer's
    /// name for `.comment`, and is refused if code or data would have to go.
    pub fn remove_sections(&mut self, names: &Patterns) -> Result<()> {
        self.for_each_member(|_, member, leaf| {
            if member.is_native() {
                // Edits so far must not be lost with a section that stays, nor come back with one
                // that goes.
                member.store(leaf)?;
                leaf.edit(&Edits {
                    remove_sections: Some(&|name| names.contains(name)),
                    ..Edits::default()
                })?;
                *member = super::Member::open(leaf)?;
            }
            let (path, is_bitcode) = (member.path.clone(), member.kind == Kind::Bitcode);
            let outcome = member
                .modules_mut()
                .try_for_each(|module| remove_from_module(module, names, is_bitcode));
            outcome.in_file(&path)
        })?;
        Ok(())
    }
}

fn strip_module(module: &mut Module, strip: Strip) -> passes::Result<()> {
    StripDebug.run(module, &mut PassReport::new(StripDebug.name()))?;
    if !strip.locals && !strip.unneeded {
        return Ok(());
    }
    // A private global gets no symbol. One that assembly mentions must keep its name.
    let pinned: std::collections::HashSet<_> =
        Inventory::of_bitcode(0, std::slice::from_ref(module))?.pinned.into_iter().collect();
    let locals = module
        .symbols()?
        .into_iter()
        .filter(|symbol| symbol.binding == Binding::Local && !pinned.contains(&symbol.name));
    for id in locals.filter_map(|symbol| symbol.global) {
        // COFF finds a comdat by its leader's symbol.
        if module.globals()[id].comdat.is_none() {
            module.global_mut(id).linkage = Linkage::Private;
        }
    }
    Ok(())
}

fn remove_from_module(module: &mut Module, names: &Patterns, is_alone: bool) -> passes::Result<()> {
    let explicit = module.header().sections.iter().map(|(_, name)| &name[..]);
    let generated = GENERATED_SECTIONS.iter().map(|name| name.as_bytes());
    if let Some(name) = explicit.chain(generated).find(|name| names.contains(name)) {
        let (name, what) = (
            crate::bitcode::Name::escape(name),
            if is_alone { "bitcode" } else { "its embedded bitcode" },
        );
        return Err(passes::Error::Refused(format!(
            "the section `{name}` cannot be removed from {what}, where it is not made yet"
        )));
    }
    if DEBUG_SECTIONS.iter().any(|name| names.contains(name.as_bytes())) {
        strip_module(module, Strip { debug: true, ..Strip::default() })?;
    }
    if names.contains(b".comment") && module.has_named_metadata(&["llvm.ident"])? {
        module.metadata_mut()?.set_named("llvm.ident", Vec::new());
        module.remove_unused()?;
    }
    Ok(())
}
