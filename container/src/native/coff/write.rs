//! Encoding an edited and renumbered COFF object.

use super::{Aux, CoffSection, CoffSymbol, File};
use crate::error::{Result, fit_u32};
use crate::native::strings::string_table;
use bytes::BufMut;
use object::{LittleEndian as LE, bytes_of, pe};

/// Longer names go to the string table.
const INLINE_NAME: usize = pe::IMAGE_SIZEOF_SHORT_NAME;

impl File<'_> {
    pub(super) fn write(&self) -> Result<Vec<u8>> {
        let names =
            self.sections.iter().map(|s| &*s.name).chain(self.symbols.iter().map(|s| &*s.name));
        // In a section's header, a slash starts an offset.
        let fits = |name: &[u8]| name.len() <= INLINE_NAME && !name.starts_with(b"/");
        let long_names = names.map(|name| if fits(name) { &[] } else { name });
        let (mut strings, mut offsets) = string_table(&[0; 4], &Vec::from_iter(long_names))?;
        // Spelled inline, an empty name would be taken for an offset, so it gets a real one.
        let empty_name = fit_u32(strings.len())?;
        for (symbol, offset) in self.symbols.iter().zip(&mut offsets[self.sections.len()..]) {
            if symbol.name.is_empty() {
                *offset = empty_name;
                strings.resize(empty_name as usize + 1, 0);
            }
        }
        let strings_size = fit_u32(strings.len())?;
        strings.as_mut_slice().put_u32_le(strings_size);
        let (section_names, symbol_names) = offsets.split_at(self.sections.len());

        // The contents come first, so that the headers can say where they went.
        let mut out = Vec::with_capacity(self.data.len());
        out.resize(
            self.header.len() + self.sections.len() * size_of::<pe::ImageSectionHeader>(),
            0,
        );
        let mut front = self.header.to_vec();
        for (section, &name_offset) in self.sections.iter().zip(section_names) {
            front.extend(bytes_of(&write_section(&mut out, section, name_offset)?));
        }
        let symbols_start = out.len();
        for (symbol, &name_offset) in self.symbols.iter().zip(symbol_names) {
            self.write_symbol(&mut out, symbol, name_offset);
        }
        let records = (out.len() - symbols_start) / self.record_size();
        out.extend(strings);

        self.update_header(&mut front, fit_u32(symbols_start)?, fit_u32(records)?);
        out[..front.len()].copy_from_slice(&front);
        Ok(out)
    }

    fn update_header(&self, header: &mut [u8], symbols_start: u32, records: u32) {
        const WAS_PARSED: &str = "the header was read from these bytes";
        if self.is_big {
            let (header, _) =
                object::from_bytes_mut::<pe::AnonObjectHeaderBigobj>(header).expect(WAS_PARSED);
            header.number_of_sections.set(LE, self.sections.len() as u32);
            header.pointer_to_symbol_table.set(LE, symbols_start);
            header.number_of_symbols.set(LE, records);
        } else {
            let (header, _) =
                object::from_bytes_mut::<pe::ImageFileHeader>(header).expect(WAS_PARSED);
            header.number_of_sections.set(LE, self.sections.len() as u16);
            header.pointer_to_symbol_table.set(LE, symbols_start);
            header.number_of_symbols.set(LE, records);
        }
    }

    pub(super) fn aux_count(&self, symbol: &CoffSymbol) -> u8 {
        match symbol.aux {
            Aux::None => 0,
            Aux::File(bytes) | Aux::Unknown(bytes) => {
                bytes.len().div_ceil(self.record_size()).try_into().unwrap_or(u8::MAX)
            }
            Aux::Function(_) | Aux::Section(_) | Aux::Weak { .. } => 1,
        }
    }

    fn write_symbol(&self, out: &mut Vec<u8>, symbol: &CoffSymbol, name_offset: u32) {
        let aux_count = self.aux_count(symbol);
        let end = out.len() + (1 + usize::from(aux_count)) * self.record_size();
        if name_offset == 0 {
            out.extend(inline_name(&symbol.name));
        } else {
            out.put_u32_le(0);
            out.put_u32_le(name_offset);
        }
        out.put_u32_le(symbol.value);
        out.put_int_le(symbol.section_number.0.into(), if self.is_big { 4 } else { 2 });
        out.put_u16_le(symbol.typ.0);
        out.extend([symbol.class.0, aux_count]);
        match &symbol.aux {
            Aux::None => {}
            Aux::File(bytes) | Aux::Unknown(bytes) => out.extend(*bytes),
            Aux::Function(aux) => out.extend(bytes_of(aux)),
            Aux::Section(aux) => out.extend(bytes_of(aux)),
            Aux::Weak { default, search } => {
                out.put_u32_le(*default);
                out.put_u32_le(search.0);
            }
        }
        out.resize(end, 0);
    }
}

/// Writes a section's contents and relocations, and returns its header.
fn write_section(
    out: &mut Vec<u8>,
    section: &CoffSection,
    name_offset: u32,
) -> Result<pe::ImageSectionHeader> {
    let mut header = section.header;
    header.name =
        if name_offset == 0 { inline_name(&section.name) } else { long_section_name(name_offset) };
    header.pointer_to_linenumbers.set(LE, 0);
    header.number_of_linenumbers.set(LE, 0);

    let data = section.data();
    header.pointer_to_raw_data.set(LE, if data.is_empty() { 0 } else { fit_u32(out.len())? });
    if section.replacement.is_some() {
        header.size_of_raw_data.set(LE, fit_u32(data.len())?);
    }
    out.extend(data);

    // No edit changes the number of relocations. Where it overflows the header, it comes first.
    let overflows = section.has(pe::IMAGE_SCN_LNK_NRELOC_OVFL)
        && header.number_of_relocations.get(LE) == u16::MAX;
    let start = if section.relocations.is_empty() { 0 } else { fit_u32(out.len())? };
    header.pointer_to_relocations.set(LE, start);
    if overflows {
        out.put_u32_le(fit_u32(section.relocations.len() + 1)?);
        out.put_bytes(0, size_of::<pe::ImageRelocation>() - size_of::<u32>());
    }
    out.extend(object::bytes_of_slice(&section.relocations));
    Ok(header)
}

fn inline_name(name: &[u8]) -> [u8; INLINE_NAME] {
    std::array::from_fn(|at| name.get(at).copied().unwrap_or(0))
}

/// A slash and the offset in decimal, or where that is too long, two slashes and base 64.
fn long_section_name(offset: u32) -> [u8; INLINE_NAME] {
    const DIGITS: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    let decimal = format!("/{offset}");
    if decimal.len() <= INLINE_NAME {
        return inline_name(decimal.as_bytes());
    }
    let digit =
        |at: usize| DIGITS[(offset >> (6 * (INLINE_NAME - 1 - at))) as usize % DIGITS.len()];
    std::array::from_fn(|at| if at < 2 { b'/' } else { digit(at) })
}
