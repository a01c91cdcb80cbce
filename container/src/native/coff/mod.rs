//! COFF objects, big objects, PE images and the members of import libraries.

mod comdats;
mod edit;
mod import;
mod read;
mod renumber;
mod symbols;
mod write;

pub(super) use import::Import;

use super::{Backend, Comdat, Plan, Section, Symbol};
use crate::WindowsMachine;
use crate::error::Result;
use bitsmith_bitcode::symbols::linker_options;
use object::{LittleEndian as LE, pe};
use std::borrow::Cow;

/// The section of linker options.
const DIRECTIVES: &[u8] = b".drectve";

/// Prefixes that make the name of a pointer from that of its target.
const POINTER_PREFIXES: [&[u8]; 2] = [b"__imp_", b".refptr."];

pub(super) struct File<'a> {
    data: &'a [u8],
    machine: pe::Machine,
    is_big: bool,
    /// The file header and any optional header.
    header: &'a [u8],
    image_base: u64,
    /// The file numbers these from one.
    sections: Vec<CoffSection<'a>>,
    /// One for each record of the input. Auxiliary records count as removed symbols.
    symbols: Vec<CoffSymbol<'a>>,
}

struct CoffSection<'a> {
    name: Cow<'a, [u8]>,
    header: pe::ImageSectionHeader,
    original: &'a [u8],
    replacement: Option<Cow<'a, [u8]>>,
    relocations: Cow<'a, [pe::ImageRelocation]>,
    /// The symbol that describes the section.
    definition: Option<usize>,
    /// The first other symbol in it, which names a comdat.
    leader: Option<usize>,
    removed: bool,
}

#[derive(Clone, Default)]
struct CoffSymbol<'a> {
    name: Cow<'a, [u8]>,
    value: u32,
    section_number: pe::SymbolSection,
    typ: pe::SymbolType,
    class: pe::SymbolClass,
    aux: Aux<'a>,
    removed: bool,
}

/// The records that follow a symbol.
#[derive(Clone, Default)]
enum Aux<'a> {
    #[default]
    None,
    File(&'a [u8]),
    Function(pe::ImageAuxSymbolFunction),
    Section(pe::ImageAuxSymbolSection),
    /// The symbol is a weak external: it means `default` unless another object defines it.
    Weak {
        default: u32,
        search: pe::WeakExternSearch,
    },
    Unknown(&'a [u8]),
}

impl CoffSection<'_> {
    fn data(&self) -> &[u8] {
        self.replacement.as_deref().unwrap_or(self.original)
    }

    fn has(&self, flag: pe::SectionFlags) -> bool {
        self.header.characteristics.get(LE).contains(flag)
    }
}

impl CoffSymbol<'_> {
    fn is_local(&self) -> bool {
        !matches!(self.class, pe::IMAGE_SYM_CLASS_EXTERNAL | pe::IMAGE_SYM_CLASS_WEAK_EXTERNAL)
    }

    fn is_undefined(&self) -> bool {
        self.class == pe::IMAGE_SYM_CLASS_EXTERNAL
            && self.section_number == pe::IMAGE_SYM_UNDEFINED
            && self.value == 0
    }

    /// The position of the symbol's section in [`File::sections`].
    fn section(&self) -> Option<usize> {
        usize::try_from(self.section_number.0).ok()?.checked_sub(1)
    }
}

impl File<'_> {
    fn record_size(&self) -> usize {
        if self.is_big { size_of::<pe::ImageSymbolEx>() } else { size_of::<pe::ImageSymbol>() }
    }
}

/// Splits the name of a pointer into its prefix and the name of its target.
fn split_pointer_name(name: &[u8]) -> Option<(&[u8], &[u8])> {
    POINTER_PREFIXES.iter().find_map(|&prefix| Some((prefix, name.strip_prefix(prefix)?)))
}

fn windows_machine(machine: pe::Machine) -> WindowsMachine {
    match machine {
        pe::IMAGE_FILE_MACHINE_ARM64 => WindowsMachine::Arm64,
        pe::IMAGE_FILE_MACHINE_ARM64EC | pe::IMAGE_FILE_MACHINE_ARM64X => WindowsMachine::Arm64Ec,
        _ => WindowsMachine::Other,
    }
}

impl<'a> Backend<'a> for File<'a> {
    fn sections(&self) -> Vec<Section<'_, 'a>> {
        let sections = self.sections.iter().enumerate();
        sections
            .map(|(index, section)| Section {
                index,
                name: Cow::from(&*section.name),
                data: section.original,
                is_debug: section.name.starts_with(b".debug")
                    && section.has(pe::IMAGE_SCN_MEM_DISCARDABLE),
            })
            .collect()
    }

    fn symbols(&self) -> Result<Vec<Symbol<'a>>> {
        Ok(self.listed_symbols())
    }

    fn comdats(&self) -> Result<Vec<Comdat<'a>>> {
        // A comdat with a static leader is matched with no other.
        let comdats = self.sections.iter().filter(|section| section.has(pe::IMAGE_SCN_LNK_COMDAT));
        let leaders = comdats.filter_map(|section| section.leader);
        let describe = |symbol: usize| Comdat {
            name: self.symbols[symbol].name.clone(),
            is_named_by_global: true,
            symbol,
        };
        Ok(leaders.filter(|&leader| !self.symbols[leader].is_local()).map(describe).collect())
    }

    fn mentioned_names(&self) -> Result<Vec<Vec<u8>>> {
        let globals = self.symbols.iter().filter(|symbol| !symbol.is_local());
        let mut names: Vec<_> =
            globals.filter_map(|s| Some(split_pointer_name(&s.name)?.1.to_vec())).collect();
        for section in self.sections.iter().filter(|section| *section.name == *DIRECTIVES) {
            names.extend(linker_options::symbol_names(section.original, self.global_prefix()));
        }
        Ok(names)
    }

    fn global_prefix(&self) -> &'static [u8] {
        if self.machine == pe::IMAGE_FILE_MACHINE_I386 { b"_" } else { b"" }
    }

    fn windows_machine(&self) -> WindowsMachine {
        windows_machine(self.machine)
    }

    fn rewrite(self: Box<Self>, plan: &Plan) -> Result<Option<Vec<u8>>> {
        (*self).apply(plan)
    }
}
