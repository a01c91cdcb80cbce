//! ELF files of either class and byte order.

mod edit;
mod groups;
mod references;
mod symbols;
mod write;

use super::tables::{check_disjoint, out_of_range};
use super::{Backend, Comdat, Plan, Section, Symbol};
use crate::error::{OrMalformed, Result, malformed};
use object::read::elf::{FileHeader, ProgramHeader as _, SectionHeader as _};
use object::write::elf as encode;
use object::{Endianness, FileKind, elf};
use std::borrow::Cow;

pub(super) struct File<'a> {
    data: &'a [u8],
    encoder: encode::Encoder<Endianness>,
    header: encode::FileHeader,
    layout: encode::FileHeaderLayout,
    /// The end of the last segment, or of the program headers.
    segments_end: u64,
    /// Every section and symbol at its index in the input, the null ones included.
    sections: Vec<ElfSection<'a>>,
    symbols: Vec<ElfSymbol<'a>>,
    symtab: Option<usize>,
}

struct ElfSection<'a> {
    name: &'a [u8],
    header: encode::SectionHeader,
    original: &'a [u8],
    replacement: Option<Cow<'a, [u8]>>,
    removed: bool,
}

#[derive(Clone)]
struct ElfSymbol<'a> {
    name: &'a [u8],
    entry: encode::Sym,
    removed: bool,
}

impl ElfSection<'_> {
    fn data(&self) -> &[u8] {
        self.replacement.as_deref().unwrap_or(self.original)
    }

    fn has(&self, flag: elf::SectionFlags) -> bool {
        self.header.sh_flags.contains(flag)
    }

    fn is_relocations(&self) -> bool {
        matches!(self.header.sh_type, elf::SHT_REL | elf::SHT_RELA | elf::SHT_CREL)
    }

    fn info_is_section(&self) -> bool {
        self.is_relocations() || self.has(elf::SHF_INFO_LINK)
    }
}

impl ElfSymbol<'_> {
    fn is_local(&self) -> bool {
        self.entry.st_info.st_bind() == elf::STB_LOCAL
    }

    fn is_undefined(&self) -> bool {
        self.entry.section.is_none() && self.entry.st_shndx == elf::SHN_UNDEF
    }

    fn section(&self) -> Option<usize> {
        self.entry.section.map(|index| index as usize)
    }

    fn bind(&mut self, binding: elf::SymbolBind) {
        self.entry.st_info = elf::SymbolInfo::new(binding, self.entry.st_info.st_type());
    }
}

impl<'a> File<'a> {
    pub fn parse(data: &'a [u8]) -> Result<Self> {
        let file = match FileKind::parse(data).or_malformed()? {
            FileKind::Elf32 => Self::read::<elf::FileHeader32<Endianness>>(data),
            _ => Self::read::<elf::FileHeader64<Endianness>>(data),
        };
        let file = file.or_malformed()?;
        file.validate()?;
        Ok(file)
    }

    fn read<Elf: FileHeader<Endian = Endianness>>(data: &'a [u8]) -> object::read::Result<Self> {
        let header = Elf::parse(data)?;
        let endian = header.endian()?;
        let table = header.sections(endian, data)?;
        let mut sections = Vec::with_capacity(table.len());
        for section in table.iter() {
            // The null section's size field may hold the number of sections.
            let is_null = section.sh_type(endian) == elf::SHT_NULL;
            sections.push(ElfSection {
                name: table.section_name(endian, section)?,
                header: encode::SectionHeader::from_raw(endian, section),
                original: if is_null { &[] } else { section.data(endian, data)? },
                replacement: None,
                removed: false,
            });
        }

        let symtab = table.symbols(endian, data, elf::SHT_SYMTAB)?;
        let mut symbols = Vec::with_capacity(symtab.len());
        for (index, symbol) in symtab.enumerate() {
            let section = symtab.symbol_section(endian, symbol, index)?.map(|index| index.0 as u32);
            let entry = encode::Sym::from_raw(endian, symbol, section);
            symbols.push(ElfSymbol {
                name: symtab.symbol_name(endian, symbol)?,
                entry,
                removed: false,
            });
        }

        let segments = header.program_headers(endian, data)?;
        let ranges = segments.iter().map(|segment| segment.file_range(endian));
        let ranges = ranges.chain([(header.e_phoff(endian).into(), size_of_val(segments) as u64)]);
        Ok(File {
            data,
            encoder: encode::Encoder::new(endian, header.is_type_64(), header.e_machine(endian)),
            header: encode::FileHeader::from_raw(endian, header),
            layout: encode::FileHeaderLayout {
                // Without an offset there are none, whatever number the header states.
                segment_num: segments.len() as u32,
                ..encode::FileHeaderLayout::from_raw(endian, header, data)?
            },
            segments_end: ranges
                .map(|(offset, size)| offset.saturating_add(size))
                .max()
                .unwrap_or(0),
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

    fn is_relocatable(&self) -> bool {
        self.header.e_type == elf::ET_REL
    }

    /// A symbol's name, or that of the section that it stands for.
    fn name_of(&self, symbol: &ElfSymbol<'a>) -> &'a [u8] {
        match symbol.section() {
            Some(section) if symbol.name.is_empty() => self.sections[section].name,
            _ => symbol.name,
        }
    }
}

impl<'a> Backend<'a> for File<'a> {
    fn sections(&self) -> Vec<Section<'_, 'a>> {
        let describe = |(index, section): (usize, &ElfSection<'a>)| {
            let name = section.name;
            let is_debug = name.starts_with(b".debug")
                || name.starts_with(b".zdebug")
                || name == b".gdb_index";
            let is_debug = is_debug && (self.is_relocatable() || !section.has(elf::SHF_ALLOC));
            Section { index, name: name.into(), data: section.original, is_debug }
        };
        self.sections.iter().enumerate().skip(1).map(describe).collect()
    }

    fn symbols(&self) -> Result<Vec<Symbol<'a>>> {
        Ok(self.listed_symbols())
    }

    fn comdats(&self) -> Result<Vec<Comdat<'a>>> {
        let describe = |group: groups::Group| {
            let signature = &self.symbols[group.signature];
            Comdat {
                name: self.name_of(signature).into(),
                is_named_by_global: !signature.is_local(),
                symbol: group.signature,
            }
        };
        Ok(self.groups()?.into_iter().filter(|group| group.is_comdat()).map(describe).collect())
    }

    fn rewrite(self: Box<Self>, plan: &Plan) -> Result<Option<Vec<u8>>> {
        (*self).apply(plan)
    }
}
