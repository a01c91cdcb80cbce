//! Reading a COFF file into its model.

use super::{Aux, CoffSection, CoffSymbol, File};
use crate::error::{OrMalformed, Result, malformed};
use crate::names::NameBudget;
use crate::native::check_disjoint;
use crate::native::renumbering::out_of_range;
use bstr::ByteSlice;
use object::read::coff::{CoffHeader, Symbol as _, SymbolTable};
use object::{FileKind, LittleEndian as LE, Object as _, SymbolIndex, pe};

impl<'a> File<'a> {
    pub fn parse(data: &'a [u8]) -> Result<Self> {
        let mut file = match FileKind::parse(data).or_malformed()? {
            FileKind::Coff => Self::read::<pe::ImageFileHeader>(data, 0)?,
            FileKind::CoffBig => Self::read::<pe::AnonObjectHeaderBigobj>(data, 0)?,
            _ => {
                let signature = pe::ImageDosHeader::parse(data).or_malformed()?.nt_headers_offset();
                let header = u64::from(signature) + size_of_val(&pe::IMAGE_NT_SIGNATURE) as u64;
                let image_base = object::File::parse(data).or_malformed()?.relative_address_base();
                File { image_base, ..Self::read::<pe::ImageFileHeader>(data, header)? }
            }
        };
        file.link_symbols()?;
        check_disjoint(
            data,
            file.sections.iter().map(|s| s.original.len() + size_of_val(&*s.relocations)),
        )?;
        Ok(file)
    }

    fn read<Coff: CoffHeader>(data: &'a [u8], start: u64) -> Result<Self> {
        let mut end = start;
        let header = Coff::parse(data, &mut end).or_malformed()?;
        let table = header.symbols(data).or_malformed()?;

        let mut names = NameBudget::of(data);
        let mut sections = Vec::new();
        for section in header.sections(data, end).or_malformed()?.iter() {
            let name = names.admit(section.name(table.strings()).or_malformed()?)?;
            let cut_short = |()| malformed!("the section `{}` is cut short", name.as_bstr());
            let has_data = section.pointer_to_raw_data.get(LE) != 0;
            sections.push(CoffSection {
                name: name.into(),
                header: *section,
                original: if has_data { section.coff_data(data).map_err(cut_short)? } else { &[] },
                replacement: None,
                relocations: section.coff_relocations(data).or_malformed()?.into(),
                definition: None,
                leader: None,
                removed: false,
            });
        }

        let mut symbols = Vec::with_capacity(table.len());
        for (index, symbol) in table.iter() {
            // An empty name looks like offset zero, where the string table has its length.
            let is_empty = *symbol.raw_name() == [0; pe::IMAGE_SIZEOF_SHORT_NAME];
            let name = if is_empty { &[] } else { symbol.name(table.strings()).or_malformed()? };
            let aux = read_aux(data, header, &table, index, symbol)?;
            if let Aux::File(file_name) = aux {
                names.admit(file_name)?;
            }
            symbols.push(CoffSymbol {
                name: names.admit(name)?.into(),
                value: symbol.value(),
                section_number: symbol.section_number(),
                typ: symbol.typ(),
                class: symbol.storage_class(),
                aux,
                removed: false,
            });
            let placeholder = CoffSymbol { removed: true, ..CoffSymbol::default() };
            symbols.extend(std::iter::repeat_n(placeholder, symbol.number_of_aux_symbols().into()));
        }

        Ok(File {
            data,
            machine: header.machine(),
            is_big: Coff::is_type_bigobj(),
            header: data
                .get(start as usize..end as usize)
                .ok_or_else(|| malformed!("the header is cut short"))?,
            image_base: 0,
            sections,
            symbols,
        })
    }

    /// Tells each section about its symbols, and checks the indexes that later code follows.
    fn link_symbols(&mut self) -> Result<()> {
        for (index, symbol) in self.symbols.iter().enumerate() {
            if let Aux::Weak { default, .. } = symbol.aux
                && self.symbols.get(default as usize).is_none_or(|default| default.removed)
            {
                return Err(out_of_range("symbol", default));
            }
            let Some(section) = symbol.section() else { continue };
            let section = self
                .sections
                .get_mut(section)
                .ok_or_else(|| out_of_range("section", section as u32 + 1))?;
            match symbol.aux {
                Aux::Section(_) => section.definition.get_or_insert(index),
                _ => section.leader.get_or_insert(index),
            };
        }
        let mut parents = (0..self.sections.len()).filter_map(|index| self.parent(index));
        match parents.find(|&parent| parent >= self.sections.len()) {
            Some(parent) => Err(out_of_range("section", parent as u32 + 1)),
            None => Ok(()),
        }
    }
}

fn read_aux<'a, Coff: CoffHeader>(
    data: &'a [u8],
    header: &Coff,
    table: &SymbolTable<'a, &'a [u8], Coff>,
    index: SymbolIndex,
    symbol: &Coff::Symbol,
) -> Result<Aux<'a>> {
    let (count, size) = (usize::from(symbol.number_of_aux_symbols()), size_of::<Coff::Symbol>());
    if index.0 + count >= table.len() {
        return Err(malformed!("the last symbol is cut short"));
    }
    let start = header.pointer_to_symbol_table() as usize + (index.0 + 1) * size;
    let records = &data[start..start + count * size];
    Ok(match count {
        0 => Aux::None,
        _ if symbol.has_aux_file_name() => Aux::File(match *records {
            // GNU as moves long file names to the string table.
            [0, 0, 0, 0, a, b, c, d, ..] if [a, b, c, d] != [0; 4] => {
                table.strings().get(u32::from_le_bytes([a, b, c, d])).unwrap_or_default()
            }
            _ => records,
        }),
        1 if symbol.storage_class() == pe::IMAGE_SYM_CLASS_WEAK_EXTERNAL => {
            let aux = table.aux_weak_external(index).or_malformed()?;
            Aux::Weak {
                default: aux.weak_default_sym_index.get(LE),
                search: aux.weak_search_type.get(LE),
            }
        }
        1 if symbol.has_aux_function() => Aux::Function(*table.aux_function(index).or_malformed()?),
        1 if symbol.has_aux_section() => Aux::Section(*table.aux_section(index).or_malformed()?),
        _ => Aux::Unknown(records),
    })
}
