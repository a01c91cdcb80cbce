//! ELF files of either class and byte order.

mod edit;
mod groups;
mod read;
mod references;
mod renumber;
mod symbols;
mod write;

use super::{Backend, Comdat, Plan, Section, Symbol};
use crate::error::Result;
use crate::names::NameBudget;
use object::write::elf as encode;
use object::{Endianness, elf};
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
        let mut names = NameBudget::of(self.data);
        let describe = |group: groups::Group| {
            let signature = &self.symbols[group.signature];
            Ok(Comdat {
                name: names.admit(self.name_of(signature))?.into(),
                is_named_by_global: !signature.is_local(),
                symbol: group.signature,
            })
        };
        self.groups()?.into_iter().filter(|group| group.is_comdat()).map(describe).collect()
    }

    fn rewrite(self: Box<Self>, plan: &Plan) -> Result<Option<Vec<u8>>> {
        (*self).apply(plan)
    }
}
