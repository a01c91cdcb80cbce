//! Applying a plan to an ELF file.

use super::groups::Group;
use super::references::SHT_LLVM_ADDRSIG;
use super::{ElfSection, File};
use crate::error::{Result, refused};
use crate::native::renumbering::{mark, out_of_range};
use crate::native::{Binding, Plan, Replacements, Strip, Visibility};
use bstr::ByteSlice;
use object::elf;

impl<'a> File<'a> {
    pub(super) fn apply(mut self, plan: &'a Plan) -> Result<Option<Vec<u8>>> {
        let mut groups = self.groups()?;
        self.edit_symbols(plan);
        self.detach_edited_comdats(&mut groups, plan);
        self.replace_sections(&plan.replaced_sections)?;
        self.remove_sections(&plan.removed_sections, &groups);
        self.strip_symbols(plan.strip, &groups)?;
        if !plan.has_changes() && !self.symbols.iter().any(|symbol| symbol.removed) {
            return Ok(None);
        }
        self.check_loaded_sections_stay()?;
        self.renumber(&groups)?;
        self.write().map(Some)
    }

    fn edit_symbols(&mut self, plan: &'a Plan) {
        for (index, edit) in &plan.symbols {
            let symbol = &mut self.symbols[*index];
            symbol.name = edit.name.as_deref().unwrap_or(symbol.name);
            if let Some(binding) = edit.binding {
                symbol.bind(match binding {
                    Binding::Local => elf::STB_LOCAL,
                    Binding::Global => elf::STB_GLOBAL,
                    Binding::Weak => elf::STB_WEAK,
                });
            }
            if let Some(visibility) = edit.visibility {
                symbol.entry.st_other = symbol.entry.st_other.with_visibility(match visibility {
                    Visibility::Default => elf::STV_DEFAULT,
                    Visibility::Protected => elf::STV_PROTECTED,
                    Visibility::Hidden => elf::STV_HIDDEN,
                    Visibility::Internal => elf::STV_INTERNAL,
                });
            }
        }
    }

    fn replace_sections(&mut self, replacements: &Replacements<'a>) -> Result<()> {
        let relocations = self.sections.iter().filter(|section| section.is_relocations());
        let mut relocated = relocations.map(|section| section.header.sh_info as usize);
        if let Some(index) = relocated.find(|index| replacements.contains_key(index)) {
            let name = self.sections[index].name.as_bstr();
            return Err(refused!("cannot replace `{name}`, which has relocations"));
        }
        for symbol in &mut self.symbols {
            if let Some(bytes) = symbol.section().and_then(|index| replacements.get(&index)) {
                let (entry, size) = (&mut symbol.entry, bytes.len() as u64);
                entry.st_value = entry.st_value.min(size);
                if entry.st_size != 0 {
                    entry.st_size = size - entry.st_value;
                }
            }
        }
        for (&index, &bytes) in replacements {
            self.sections[index].replacement = Some(bytes.into());
        }
        Ok(())
    }

    /// Removes sections along with their relocations and the symbols in them.
    fn remove_sections(&mut self, indexes: &[usize], groups: &[Group]) {
        indexes.iter().for_each(|&index| self.sections[index].removed = true);
        for index in 0..self.sections.len() {
            let section = &self.sections[index];
            if section.is_relocations() && self.sections[section.header.sh_info as usize].removed {
                self.sections[index].removed = true;
            }
        }
        self.prune_groups(groups);
        for symbol in self.symbols.iter_mut().skip(1) {
            symbol.removed = symbol.section().is_some_and(|index| self.sections[index].removed);
        }
    }

    fn strip_symbols(&mut self, strip: Strip, groups: &[Group]) -> Result<()> {
        if !strip.is_requested() {
            return Ok(());
        }
        let used = self.used_symbols(groups)?;
        let mut stripped = vec![false; self.symbols.len()];
        for (index, symbol) in self.symbols.iter().enumerate().skip(1) {
            stripped[index] = !used[index]
                && match symbol.entry.st_info.st_type() {
                    _ if strip.unneeded && !self.is_relocatable() => true,
                    elf::STT_SECTION => false,
                    elf::STT_FILE => strip.debug || strip.unneeded,
                    _ if self.is_mapping_symbol(symbol) => false,
                    _ => strip.takes_unused(symbol.is_local(), symbol.is_undefined()),
                };
        }
        self.drop_incomplete_address_significance(&stripped)?;
        for (symbol, stripped) in self.symbols.iter_mut().zip(stripped) {
            symbol.removed |= stripped;
        }
        Ok(())
    }

    fn used_symbols(&self, groups: &[Group]) -> Result<Vec<bool>> {
        let mut used = vec![false; self.symbols.len()];
        for section in self.sections.iter().filter(|s| s.is_relocations() && self.uses_symtab(s)) {
            self.map_symbols(section, |symbol| mark(&mut used, symbol).map(Some))?;
        }
        for group in groups.iter().filter(|group| !self.sections[group.section].removed) {
            used[group.signature] = true;
        }
        Ok(used)
    }

    /// A linker may fold whatever the table omits, whereas without a table it assumes the worst.
    fn drop_incomplete_address_significance(&mut self, stripped: &[bool]) -> Result<()> {
        for index in 0..self.sections.len() {
            let section = &self.sections[index];
            if section.header.sh_type == SHT_LLVM_ADDRSIG && self.uses_symtab(section) {
                let mut is_incomplete = false;
                self.map_symbols(section, |symbol| {
                    let is_stripped = stripped.get(symbol as usize);
                    is_incomplete |= *is_stripped.ok_or_else(|| out_of_range("symbol", symbol))?;
                    Ok(Some(symbol))
                })?;
                self.sections[index].removed = is_incomplete;
            }
        }
        Ok(())
    }

    /// Whether the section is part of a linked file's memory image, which cannot move.
    pub(super) fn is_loaded(&self, section: &ElfSection) -> bool {
        !self.is_relocatable() && section.has(elf::SHF_ALLOC)
    }

    fn check_loaded_sections_stay(&self) -> Result<()> {
        // Dynamic symbols hold section indexes, so nothing before a loaded section may go either.
        let last_loaded = self.sections.iter().rposition(|section| self.is_loaded(section));
        let fixed = last_loaded.map_or(0, |last| last + 1);
        match self.sections[..fixed].iter().find(|s| s.removed || s.replacement.is_some()) {
            Some(section) => Err(refused!(
                "cannot change `{}`, which is among the loaded sections of a linked file",
                section.name.as_bstr()
            )),
            None => Ok(()),
        }
    }
}
