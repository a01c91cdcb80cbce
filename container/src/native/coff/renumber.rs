//! Updating every index in a COFF object after records have come or gone.

use super::{Aux, CoffSection, CoffSymbol, File};
use crate::error::{Result, refused};
use crate::native::index_table::IndexTable;
use crate::native::renumbering::{Renumbering, still_needed};
use bstr::ByteSlice;
use object::{Endianness, LittleEndian as LE, pe};

/// Sections that hold indexes in layouts that we do not decode.
const OPAQUE_TABLES: [&[u8]; 2] = [b".impcall", b".retplne"];

impl CoffSection<'_> {
    /// Returns the contents with every symbol index mapped, or `None` if they hold no indexes.
    pub(super) fn map_symbols(
        &self,
        map: impl FnMut(u32) -> Result<Option<u32>>,
    ) -> Result<Option<Vec<u8>>> {
        let table = match self.name.split_str("$").next().unwrap_or_default() {
            b".llvm_addrsig" => IndexTable::ADDRESS_SIGNIFICANCE,
            b".llvm.call-graph-profile" => IndexTable::CALL_GRAPH,
            // Exception handlers, and the targets of Control Flow Guard.
            b".sxdata" | b".gfids" | b".giats" | b".gljmp" | b".gehcont" => IndexTable::WORDS,
            // An Arm64EC function, its thunk, and the kind of thunk.
            b".hybmp" => IndexTable::Records { words: 3, indexes: 2 },
            _ => return Ok(None),
        };
        table.map(self.original, Endianness::Little, map).map(Some)
    }
}

impl File<'_> {
    pub(super) fn renumber(&mut self) -> Result<()> {
        let records = |symbol: &CoffSymbol| match symbol.removed {
            true => 0,
            false => 1 + u32::from(self.aux_count(symbol)),
        };
        let symbols = Renumbering::with_widths("symbol", self.symbols.iter().map(records));
        let kept = (0..self.sections.len()).filter(|&index| !self.sections[index].removed);
        let sections = Renumbering::new("section", self.sections.len(), kept);

        if self.has_opaque_indexes() {
            let is_stable = |(old, symbol): (u32, &CoffSymbol)| {
                symbol.removed || symbols.get(old).is_ok_and(|new| new == Some(old))
            };
            if sections.removes_any() || !(0..).zip(&self.symbols).all(is_stable) {
                return Err(refused!(
                    "cannot renumber symbols, because records of an unknown layout refer to them"
                ));
            }
        }
        self.renumber_symbols(&symbols)?;
        self.renumber_sections(&sections)?;
        self.symbols.retain(|symbol| !symbol.removed);
        Ok(())
    }

    fn has_opaque_indexes(&self) -> bool {
        let is_table = |section: &CoffSection| OPAQUE_TABLES.contains(&&*section.name);
        let is_chained = |symbol: &CoffSymbol| {
            matches!(symbol.aux, Aux::Unknown(_))
                && matches!(
                    symbol.class,
                    pe::IMAGE_SYM_CLASS_FUNCTION | pe::IMAGE_SYM_CLASS_CLR_TOKEN
                )
        };
        self.sections.iter().any(|section| !section.removed && is_table(section))
            || self.symbols.iter().any(|symbol| !symbol.removed && is_chained(symbol))
    }

    fn renumber_symbols(&mut self, numbers: &Renumbering) -> Result<()> {
        for section in self.sections.iter_mut().filter(|section| !section.removed) {
            if let Some(data) = section.map_symbols(|old| numbers.get(old))? {
                section.replacement = Some(data.into());
            }
            for relocation in section.relocations.to_mut() {
                let old = relocation.symbol_table_index.get(LE);
                let new = numbers
                    .get(old)?
                    .ok_or_else(|| still_needed(&self.symbols[old as usize].name, &section.name))?;
                relocation.symbol_table_index.set(LE, new);
            }
        }
        for index in 0..self.symbols.len() {
            let symbol = &self.symbols[index];
            self.symbols[index].aux = match symbol.aux {
                _ if symbol.removed => continue,
                Aux::Weak { default, search } => {
                    let missing =
                        || still_needed(&self.symbols[default as usize].name, &symbol.name);
                    Aux::Weak { default: numbers.get(default)?.ok_or_else(missing)?, search }
                }
                Aux::Function(mut aux) => {
                    for link in [&mut aux.tag_index, &mut aux.pointer_to_next_function] {
                        link.set(LE, numbers.get(link.get(LE))?.unwrap_or(0));
                    }
                    aux.pointer_to_linenumber.set(LE, 0);
                    Aux::Function(aux)
                }
                _ => continue,
            };
        }
        Ok(())
    }

    /// Also refreshes the copy of each section's size that its symbol holds.
    fn renumber_sections(&mut self, numbers: &Renumbering) -> Result<()> {
        let number =
            |position: usize| numbers.get(position as u32).map(|new| new.map_or(0, |new| new + 1));
        for index in 0..self.sections.len() {
            let (section, parent) = (&self.sections[index], self.parent(index));
            let Some(Aux::Section(aux)) = section.definition.map(|at| &mut self.symbols[at].aux)
            else {
                continue;
            };
            if let Some(parent) = parent.map(number).transpose()? {
                aux.number.set(LE, parent as u16);
                aux.high_number.set(LE, (parent >> 16) as u16);
            }
            if let Some(data) =
                section.replacement.as_deref().filter(|&data| data != section.original)
            {
                aux.length.set(LE, data.len() as u32);
                aux.check_sum.set(LE, 0);
            }
            aux.number_of_linenumbers.set(LE, 0);
        }
        for symbol in &mut self.symbols {
            if let Some(section) = symbol.section() {
                symbol.section_number = pe::SymbolSection(number(section)? as i32);
            }
        }
        self.sections.retain(|section| !section.removed);
        Ok(())
    }
}
