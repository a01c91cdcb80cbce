//! The sections whose contents refer to symbols by index.

use super::{ElfSection, File};
use crate::error::{OrMalformed, Result, malformed, refused};
use crate::native::encoding::{push_sleb, push_uleb};
use crate::native::index_table::IndexTable;
use bstr::ByteSlice;
use object::read::elf::CrelIterator;
use object::{Endian, elf};

pub(super) const SHT_LLVM_ADDRSIG: elf::SectionType = elf::SectionType(0x6FFF_4C03);
/// The call-graph profile before LLVM 13, which holds symbol indexes.
const SHT_LLVM_CALL_GRAPH_PROFILE_V0: elf::SectionType = elf::SectionType(0x6FFF_4C02);
/// Its successor, which refers to symbols through relocations.
const SHT_LLVM_CALL_GRAPH_PROFILE: elf::SectionType = elf::SectionType(0x6FFF_4C09);

impl File<'_> {
    /// Whether the section survives, may refer to the symbol table, and is ours to change.
    pub(super) fn uses_symtab(&self, section: &ElfSection) -> bool {
        !section.removed
            && Some(section.header.sh_link as usize) == self.symtab
            && !self.is_loaded(section)
    }

    /// Returns the contents with every symbol index mapped, or `None` if they hold no indexes.
    /// `map` gives `None` for a removed symbol, which only hints can do without.
    pub(super) fn map_symbols(
        &self,
        section: &ElfSection,
        mut map: impl FnMut(u32) -> Result<Option<u32>>,
    ) -> Result<Option<Vec<u8>>> {
        let (data, endian) = (section.data(), self.encoder.endian());
        let required =
            |old| map(old)?.ok_or_else(|| self.symbol_still_needed(old as usize, section));
        let mapped = match section.header.sh_type {
            elf::SHT_REL => self.map_relocations(data, false, required),
            elf::SHT_RELA => self.map_relocations(data, true, required),
            elf::SHT_CREL => map_compact_relocations(data, required),
            SHT_LLVM_ADDRSIG => IndexTable::ADDRESS_SIGNIFICANCE.map(data, endian, map),
            SHT_LLVM_CALL_GRAPH_PROFILE_V0 => IndexTable::CALL_GRAPH.map(data, endian, map),
            elf::SHT_GROUP | elf::SHT_SYMTAB_SHNDX | SHT_LLVM_CALL_GRAPH_PROFILE => {
                return Ok(None);
            }
            other => Err(refused!(
                "cannot renumber symbols, because `{}` refers to them \
                 and its type {:#x} is unknown",
                section.name.as_bstr(),
                other.0
            )),
        };
        mapped.map(Some)
    }

    fn map_relocations(
        &self,
        data: &[u8],
        is_rela: bool,
        mut map: impl FnMut(u32) -> Result<u32>,
    ) -> Result<Vec<u8>> {
        let (encoder, endian) = (self.encoder, self.encoder.endian());
        let entry_size = encoder.rel_size(is_rela) as usize;
        if !data.len().is_multiple_of(entry_size) {
            return Err(malformed!("a relocation section ends within an entry"));
        }
        // The word of `r_info` that holds the symbol, and how many of its bits hold the type.
        let (word, type_bits) = match encoder.is_64() {
            false => (1, 8),
            true if endian.is_big_endian() || encoder.is_mips64el() => (2, 0),
            true => (3, 0),
        };
        let mut data = data.to_vec();
        for entry in data.chunks_mut(entry_size) {
            let field = &mut entry.as_chunks_mut::<4>().0[word];
            let info = endian.read_u32(*field);
            let info = (map(info >> type_bits)? << type_bits) | (info & ((1 << type_bits) - 1));
            *field = endian.write_u32(info);
        }
        Ok(data)
    }
}

/// CREL stores each field as a difference from the previous entry, so it must be encoded afresh.
fn map_compact_relocations(
    data: &[u8],
    mut map: impl FnMut(u32) -> Result<u32>,
) -> Result<Vec<u8>> {
    const SHIFT_MASK: u8 = 0b11;
    const MORE: u8 = 0x80;

    let entries = CrelIterator::new(data).or_malformed()?;
    let flag_bits = if entries.is_rela() { 3 } else { 2 };
    let offset_shift = data[0] & SHIFT_MASK;
    let header_size = data.iter().take_while(|&&byte| byte & MORE != 0).count() + 1;

    let mut out = data[..header_size].to_vec();
    let (mut offset, mut previous) = (0, [0; 3]);
    for entry in entries {
        let entry = entry.or_malformed()?;
        let fields = [map(entry.r_sym)?.into(), entry.r_type.0.into(), entry.r_addend];
        let mut deltas: [i64; 3] = std::array::from_fn(|i| fields[i].wrapping_sub(previous[i]));
        // Symbol and type wrap at 32 bits.
        deltas[..2].iter_mut().for_each(|delta| *delta = (*delta as i32).into());
        let flags =
            deltas.iter().rev().fold(0, |flags, &delta| (flags << 1) | u8::from(delta != 0));

        let advance = entry.r_offset.wrapping_sub(offset) >> offset_shift;
        let first = (((advance as u8) << flag_bits) | flags) & !MORE;
        let rest = advance >> (7 - flag_bits);
        out.push(if rest == 0 { first } else { first | MORE });
        if rest != 0 {
            push_uleb(&mut out, rest);
        }
        deltas.into_iter().filter(|&delta| delta != 0).for_each(|delta| push_sleb(&mut out, delta));
        (offset, previous) = (entry.r_offset, fields);
    }
    Ok(out)
}
