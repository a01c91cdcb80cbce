//! Reading an ELF file into its model.

use super::{ElfSection, ElfSymbol, File};
use crate::error::{OrMalformed, Result, malformed};
use crate::names::NameBudget;
use crate::native::check_disjoint;
use crate::native::renumbering::out_of_range;
use object::read::elf::{
    FileHeader, ProgramHeader as _, SectionHeader as _, SectionTable, SymbolTable,
};
use object::write::elf as encode;
use object::{Endianness, FileKind, elf};

impl<'a> File<'a> {
    pub fn parse(data: &'a [u8]) -> Result<Self> {
        let file = match FileKind::parse(data).or_malformed()? {
            FileKind::Elf32 => Self::read::<elf::FileHeader32<Endianness>>(data)?,
            _ => Self::read::<elf::FileHeader64<Endianness>>(data)?,
        };
        file.validate()?;
        Ok(file)
    }

    fn read<Elf: FileHeader<Endian = Endianness>>(data: &'a [u8]) -> Result<Self> {
        let header = Elf::parse(data).or_malformed()?;
        let endian = header.endian().or_malformed()?;
        let mut names = NameBudget::of(data);
        let table = header.sections(endian, data).or_malformed()?;
        let sections = read_sections(&table, endian, data, &mut names)?;
        let symtab = table.symbols(endian, data, elf::SHT_SYMTAB).or_malformed()?;
        let symbols = read_symbols(&symtab, endian, &mut names)?;

        let segments = header.program_headers(endian, data).or_malformed()?;
        let ranges = segments.iter().map(|segment| segment.file_range(endian));
        let ranges = ranges.chain([(header.e_phoff(endian).into(), size_of_val(segments) as u64)]);
        let ends = ranges.map(|(offset, size)| offset.saturating_add(size));
        Ok(File {
            data,
            encoder: encode::Encoder::new(endian, header.is_type_64(), header.e_machine(endian)),
            header: encode::FileHeader::from_raw(endian, header),
            layout: encode::FileHeaderLayout {
                // Without an offset there are none, whatever number the header states.
                segment_num: segments.len() as u32,
                ..encode::FileHeaderLayout::from_raw(endian, header, data).or_malformed()?
            },
            segments_end: ends.max().unwrap_or(0),
            sections,
            symbols,
            symtab: Some(symtab.section().0).filter(|&index| index != 0),
        })
    }

    /// Checks the indexes in headers and symbols once, so that later code can follow them freely.
    fn validate(&self) -> Result<()> {
        if self.sections.first().is_some_and(|first| first.header.sh_type != elf::SHT_NULL) {
            return Err(malformed!("the first section is not the null section"));
        }
        let links = self.sections.iter().map(|section| section.header.sh_link);
        let infos = self.sections.iter().filter(|s| s.info_is_section()).map(|s| s.header.sh_info);
        let homes = self.symbols.iter().filter_map(|symbol| symbol.entry.section);
        if let Some(index) =
            links.chain(infos).chain(homes).find(|&i| i as usize >= self.sections.len())
        {
            return Err(out_of_range("section", index));
        }
        check_disjoint(self.data, self.sections.iter().map(|section| section.original.len()))
    }
}

fn read_sections<'a, Elf: FileHeader<Endian = Endianness>>(
    table: &SectionTable<'a, Elf>,
    endian: Endianness,
    data: &'a [u8],
    names: &mut NameBudget,
) -> Result<Vec<ElfSection<'a>>> {
    let mut sections = Vec::with_capacity(table.len());
    for section in table.iter() {
        // The null section's size field may hold the number of sections.
        let is_null = section.sh_type(endian) == elf::SHT_NULL;
        sections.push(ElfSection {
            name: names.admit(table.section_name(endian, section).or_malformed()?)?,
            header: encode::SectionHeader::from_raw(endian, section),
            original: if is_null { &[] } else { section.data(endian, data).or_malformed()? },
            replacement: None,
            removed: false,
        });
    }
    Ok(sections)
}

fn read_symbols<'a, Elf: FileHeader<Endian = Endianness>>(
    table: &SymbolTable<'a, Elf>,
    endian: Endianness,
    names: &mut NameBudget,
) -> Result<Vec<ElfSymbol<'a>>> {
    let mut symbols = Vec::with_capacity(table.len());
    for (index, symbol) in table.enumerate() {
        let section = table.symbol_section(endian, symbol, index).or_malformed()?;
        symbols.push(ElfSymbol {
            name: names.admit(table.symbol_name(endian, symbol).or_malformed()?)?,
            entry: encode::Sym::from_raw(endian, symbol, section.map(|index| index.0 as u32)),
            removed: false,
        });
    }
    Ok(symbols)
}
