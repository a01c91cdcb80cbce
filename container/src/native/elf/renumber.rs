//! Updating every index in an ELF file after symbols or sections have moved or gone.

use super::groups::Group;
use super::{ElfSection, File};
use crate::error::{Cause, Result};
use crate::native::renumbering::{Renumbering, still_needed};

impl File<'_> {
    pub(super) fn symbol_still_needed(&self, symbol: usize, user: &ElfSection) -> Cause {
        still_needed(self.name_of(&self.symbols[symbol]), user.name)
    }

    /// Drops what was removed, puts local symbols first, and updates every index.
    pub(super) fn renumber(&mut self, groups: &[Group]) -> Result<()> {
        let kept = (0..self.sections.len()).filter(|&index| !self.sections[index].removed);
        let sections = Renumbering::new("section", self.sections.len(), kept);
        let mut order: Vec<_> =
            (0..self.symbols.len()).filter(|&index| !self.symbols[index].removed).collect();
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
