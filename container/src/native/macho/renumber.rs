//! Updating every index in a Mach-O object after symbols or sections have moved or gone.

use super::File;
use crate::error::Result;
use crate::native::index_table::IndexTable;
use crate::native::renumbering::{Renumbering, still_needed};
use object::Endianness;
use object::macho::{self, RelocationInfo};

const CALL_GRAPH_SECTION: &[u8] = b"__LLVM,__cg_profile";

/// What a relocation refers to by number.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Target {
    Symbol(u32),
    /// A position in [`File::sections`].
    Section(u32),
}

impl File<'_> {
    /// Decodes a relocation, unless it has no number that names a symbol or a section.
    pub(super) fn decode(
        &self,
        relocation: macho::Relocation<Endianness>,
    ) -> Option<(RelocationInfo, Target)> {
        let (endian, cpu) = (self.encoder.endian(), self.header.cputype);
        if relocation.r_scattered(endian, cpu) {
            return None;
        }
        let info = relocation.info(endian);
        let holds_operand = match cpu {
            macho::CPU_TYPE_X86_64 => false,
            macho::CPU_TYPE_ARM64 | macho::CPU_TYPE_ARM64_32 => {
                info.r_type == macho::ARM64_RELOC_ADDEND
            }
            _ => info.r_type == macho::GENERIC_RELOC_PAIR,
        };
        match info.r_extern {
            _ if holds_operand => None,
            true => Some((info, Target::Symbol(info.r_symbolnum))),
            false => Some((info, Target::Section(info.r_symbolnum.checked_sub(1)?))),
        }
    }

    /// Drops what was removed, sorts the symbols as `LC_DYSYMTAB` requires, and updates indexes.
    pub(super) fn renumber(&mut self) -> Result<()> {
        let kept = (0..self.sections.len()).filter(|&index| !self.sections[index].removed);
        let sections = Renumbering::new("section", self.sections.len(), kept);
        let mut order: Vec<_> =
            (0..self.symbols.len()).filter(|&index| !self.symbols[index].removed).collect();
        order.sort_by_key(|&index| {
            let symbol = &self.symbols[index];
            (symbol.run(), (!symbol.is_local()).then_some(symbol.name))
        });
        let symbols = Renumbering::new("symbol", self.symbols.len(), order.iter().copied());

        if sections.removes_any() || !symbols.is_identity() {
            for index in 0..self.sections.len() {
                self.renumber_section(index, &symbols, &sections)?;
            }
        }
        for entry in &mut self.indirect_symbols {
            if let Some(old) = entry.index() {
                let missing =
                    || still_needed(self.symbols[old as usize].name, b"the indirect symbol table");
                entry.0 = symbols.get(old)?.ok_or_else(missing)?;
            }
        }
        self.symbols = order.into_iter().map(|index| self.symbols[index].clone()).collect();
        for symbol in &mut self.symbols {
            if let Some(old) = symbol.section() {
                symbol.entry.n_sect = sections.get(old as u32)?.map_or(0, |new| new as u8 + 1);
            }
        }
        self.sections.retain(|section| !section.removed);
        Ok(())
    }

    fn renumber_section(
        &mut self,
        index: usize,
        symbols: &Renumbering,
        sections: &Renumbering,
    ) -> Result<()> {
        let (section, endian) = (&self.sections[index], self.encoder.endian());
        if section.removed {
            return Ok(());
        }
        let mut relocations = section.relocations.to_vec();
        for relocation in &mut relocations {
            let Some((mut info, target)) = self.decode(*relocation) else { continue };
            let missing = |name| still_needed(name, &section.name);
            info.r_symbolnum = match target {
                Target::Symbol(old) => {
                    symbols.get(old)?.ok_or_else(|| missing(self.symbols[old as usize].name))?
                }
                Target::Section(old) => {
                    let new = sections.get(old)?;
                    1 + new.ok_or_else(|| missing(&self.sections[old as usize].name))?
                }
            };
            *relocation = info.relocation(endian);
        }
        let section = &mut self.sections[index];
        section.relocations = relocations.into();
        if section.name == CALL_GRAPH_SECTION {
            let data =
                IndexTable::CALL_GRAPH.map(section.original, endian, |old| symbols.get(old))?;
            section.header.size = data.len() as u64;
            section.replacement = Some(data.into());
        }
        Ok(())
    }
}
