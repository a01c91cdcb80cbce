//! Mach-O files.

mod edit;
mod read;
mod renumber;
mod symbols;
mod write;

use super::{Backend, Definition, Plan, Section, Symbol};
use crate::error::Result;
use object::read::macho::LoadCommandData;
use object::write::macho as encode;
use object::{Endianness, macho};
use std::borrow::Cow;

pub(super) struct File<'a> {
    data: &'a [u8],
    encoder: encode::Encoder<Endianness>,
    header: encode::MachHeader,
    commands: Vec<Command<'a>>,
    /// The file numbers these from one.
    sections: Vec<MachSection<'a>>,
    symbols: Vec<MachSymbol<'a>>,
    indirect_symbols: Vec<macho::IndirectSymbol>,
}

enum Command<'a> {
    Segment(encode::SegmentCommand),
    Symtab,
    Dysymtab(encode::DysymtabCommand),
    Other(LoadCommandData<'a, Endianness>),
}

struct MachSection<'a> {
    /// `SEGMENT,section`.
    name: Vec<u8>,
    header: encode::SectionHeader,
    is_zero_fill: bool,
    original: &'a [u8],
    replacement: Option<Cow<'a, [u8]>>,
    relocations: Cow<'a, [macho::Relocation<Endianness>]>,
    removed: bool,
}

#[derive(Clone)]
struct MachSymbol<'a> {
    name: &'a [u8],
    entry: encode::Nlist,
    /// The symbol that an `N_INDR` symbol stands for.
    alias_of: Option<&'a [u8]>,
    removed: bool,
}

/// The three runs of a symbol table, in order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Run {
    Local,
    Defined,
    Undefined,
}

impl MachSection<'_> {
    fn data(&self) -> &[u8] {
        self.replacement.as_deref().unwrap_or(self.original)
    }
}

impl MachSymbol<'_> {
    fn is_stab(&self) -> bool {
        self.entry.n_type.is_stab()
    }

    fn is_local(&self) -> bool {
        self.is_stab() || !self.entry.n_type.is_ext()
    }

    fn definition(&self) -> Definition {
        match self.entry.n_value {
            _ if self.is_stab() || self.entry.n_type.typ() != macho::N_UNDF => Definition::Defined,
            0 => Definition::Undefined,
            _ => Definition::Common,
        }
    }

    fn run(&self) -> Run {
        match self.definition() {
            _ if self.is_local() => Run::Local,
            Definition::Defined => Run::Defined,
            Definition::Undefined | Definition::Common => Run::Undefined,
        }
    }

    /// The position of the symbol's section in [`File::sections`].
    fn section(&self) -> Option<usize> {
        let has_section = self.is_stab() || self.entry.n_type.typ() == macho::N_SECT;
        usize::from(self.entry.n_sect).checked_sub(1).filter(|_| has_section)
    }

    /// The bit of `n_desc` that makes this symbol weak.
    fn weak_flag(&self) -> macho::SymbolDesc {
        if self.definition() == Definition::Undefined {
            macho::N_WEAK_REF
        } else {
            macho::N_WEAK_DEF
        }
    }
}

impl<'a> Backend<'a> for File<'a> {
    fn sections(&self) -> Vec<Section<'_, 'a>> {
        let sections = self.sections.iter().enumerate();
        sections
            .map(|(index, section)| Section {
                index,
                name: Cow::from(&section.name),
                data: section.original,
                is_debug: section.name.starts_with(b"__DWARF,"),
            })
            .collect()
    }

    fn symbols(&self) -> Result<Vec<Symbol<'a>>> {
        Ok(self.listed_symbols())
    }

    fn mentioned_names(&self) -> Result<Vec<Vec<u8>>> {
        Ok(self.symbols.iter().filter_map(|symbol| symbol.alias_of).map(<[u8]>::to_vec).collect())
    }

    fn global_prefix(&self) -> &'static [u8] {
        b"_"
    }

    fn rewrite(self: Box<Self>, plan: &Plan) -> Result<Option<Vec<u8>>> {
        (*self).apply(plan)
    }
}
