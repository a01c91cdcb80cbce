//! Applying a plan to an ELF file.

use super::groups::Group;
use super::references::SHT_LLVM_ADDRSIG;
use super::{ElfSection, File};
use crate::error::{Cause, Result, refused};
use crate::native::tables::{Renumbering, mark, out_of_range, still_needed};
use crate::native::{Binding, Plan, Strip, Visibility};
use bstr::ByteSlice;
use object::elf;

impl<'a> File<'a> {
    pub(super) fn apply(mut self, plan: &'a Plan) -> Result<Option<Vec<u8>>> {
        let mut groups = self.groups()?;
        self.edit_symbols(plan);
        self.detach_edited_comdats(&mut groups, plan);
        for &(index, bytes) in &plan.replaced_sections {
            self.replace_section(index, bytes)?;
        }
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

    fn replace_section(&mut self, index: usize, bytes: &'a [u8]) -> Result<()> {
        if self.sections.iter().any(|s| s.is_relocations() && s.header.sh_info as usize == index) {
            return Err(refused!(
                "cannot replace `{}`, which has relocations",
                self.sections[index].name.as_bstr()
            ));
        }
        let size = bytes.len() as u64;
        for symbol in self.symbols.iter_mut().filter(|symbol| symbol.section() == Some(index)) {
            let entry = &mut symbol.entry;
            entry.st_value = entry.st_value.min(size);
            if entry.st_size != 0 {
                entry.st_size = size - entry.st_value;
            }
        }
        self.sections[index].replacement = Some(bytes.into());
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
        self.symbols
            .iter_mut()
            .zip(stripped)
            .for_each(|(symbol, stripped)| symbol.removed |= stripped);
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
        let fixed = self
            .sections
            .iter()
            .rposition(|section| self.is_loaded(section))
            .map_or(0, |last| last + 1);
        match self.sections[..fixed].iter().find(|s| s.removed || s.replacement.is_some()) {
            Some(section) => Err(refused!(
                "cannot change `{}`, which is among the loaded sections of a linked file",
                section.name.as_bstr()
            )),
            None => Ok(()),
        }
    }

    pub(super) fn symbol_still_needed(&self, symbol: usize, user: &ElfSection) -> Cause {
        still_needed(self.name_of(&self.symbols[symbol]), user.name)
    }

    /// Drops what was removed, puts local symbols first, and updates every index.
    fn renumber(&mut self, groups: &[Group]) -> Result<()> {
        let kept = (0..self.sections.len()).filter(|&index| !self.sections[index].removed);
        let sections = Renumbering::new("section", self.sections.len(), kept);
        let mut order: Vec<_> =
            (0..self.symbols.len()).filter(|&i| !self.symbols[i].removed).collect();
        order.sort_by_key(|&index| index != 0 && !self.symbols[index].is_local());
        let symbols = Renumbering::new("symbol", self.symbols.len(), order.iter().copied());

        if !symbols.is_identity() {
            for index in 1..self.sections.len() {
                let section = &self.sections[index];
                if self.uses_symtab(section)
                    && let Some(data) = self.map_symbols(section, |old| symbols.get(old))?
                {
                    self.sections[index].replacement = Some(data.into());
                }
            }
        }
        for group in groups {
            let section = &self.sections[group.section];
            if !section.removed {
                let signature = symbols.get(group.signature as u32)?;
                let signature =
                    signature.ok_or_else(|| self.symbol_still_needed(group.signature, section))?;
                let data = self.encode_group(group, &sections)?;
                let section = &mut self.sections[group.section];
                (section.header.sh_info, section.replacement) = (signature, Some(data.into()));
            }
        }
        self.symbols = order.into_iter().map(|index| self.symbols[index].clone()).collect();
        if sections.removes_any() {
            self.renumber_sections(&sections)?;
        }
        Ok(())
    }

    fn renumber_sections(&mut self, sections: &Renumbering) -> Result<()> {
        let names: Vec<_> = self.sections.iter().map(|section| section.name).collect();
        let follow = |index: &mut u32, user: &[u8]| -> Result<()> {
            *index =
                sections.get(*index)?.ok_or_else(|| still_needed(names[*index as usize], user))?;
            Ok(())
        };
        follow(&mut self.layout.shstrtab_index, b"the file header")?;
        self.sections.retain(|section| !section.removed);
        for section in self.sections.iter_mut().skip(1) {
            follow(&mut section.header.sh_link, section.name)?;
            if section.info_is_section() {
                follow(&mut section.header.sh_info, section.name)?;
            }
        }
        for symbol in &mut self.symbols {
            if let Some(section) = &mut symbol.entry.section {
                follow(section, symbol.name)?;
            }
        }
        let symtab = self.symtab.map(|index| sections.get(index as u32)).transpose()?;
        self.symtab = symtab.flatten().map(|index| index as usize);
        Ok(())
    }
}
