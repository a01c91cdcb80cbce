//! Mach-O files.

mod edit;
mod write;

use super::tables::{check_disjoint, out_of_range};
use super::{Backend, Binding, Definition, Plan, Section, Symbol, Visibility};
use crate::error::{OrMalformed, Result, malformed};
use object::read::macho::{LoadCommandData, MachHeader, Nlist as _, Section as _, Segment};
use object::write::macho as encode;
use object::{Endianness, FileKind, macho};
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

impl<'a> File<'a> {
    pub fn parse(data: &'a [u8]) -> Result<Self> {
        let file = match FileKind::parse(data).or_malformed()? {
            FileKind::MachO32 => Self::read::<macho::MachHeader32<Endianness>>(data)?,
            _ => Self::read::<macho::MachHeader64<Endianness>>(data)?,
        };
        if let Some(index) =
            file.symbols.iter().filter_map(MachSymbol::section).find(|&i| i >= file.sections.len())
        {
            return Err(out_of_range("section", index as u32 + 1));
        }
        check_disjoint(
            data,
            file.sections.iter().map(|s| s.original.len() + size_of_val(&*s.relocations)),
        )?;
        Ok(file)
    }

    fn read<Mach: MachHeader<Endian = Endianness>>(data: &'a [u8]) -> Result<Self> {
        let header = Mach::parse(data, 0).or_malformed()?;
        let endian = header.endian().or_malformed()?;
        let mut file = File {
            data,
            encoder: encode::Encoder::new(endian, header.is_type_64()),
            header: encode::MachHeader::from_raw(endian, header),
            commands: Vec::new(),
            sections: Vec::new(),
            symbols: Vec::new(),
            indirect_symbols: Vec::new(),
        };
        let mut commands = header.load_commands(endian, data, 0).or_malformed()?;
        while let Some(command) = commands.next().or_malformed()? {
            let command = if let Some((segment, sections)) =
                Mach::Segment::from_command(command).or_malformed()?
            {
                file.read_sections(segment, sections).or_malformed()?;
                Command::Segment(encode::SegmentCommand::from_raw(endian, segment))
            } else if let Some(symtab) = command.symtab().or_malformed()? {
                file.read_symbols::<Mach>(symtab)?;
                Command::Symtab
            } else if let Some(dysymtab) = command.dysymtab().or_malformed()? {
                let indirect = dysymtab.indirect_symbols(endian, data).or_malformed()?;
                file.indirect_symbols = indirect.iter().map(|symbol| symbol.get(endian)).collect();
                Command::Dysymtab(encode::DysymtabCommand::from_raw(endian, dysymtab))
            } else {
                Command::Other(command)
            };
            file.commands.push(command);
        }
        Ok(file)
    }

    fn read_sections<S: Segment<Endian = Endianness>>(
        &mut self,
        segment: &S,
        headers: &'a [u8],
    ) -> object::read::Result<()> {
        let endian = self.encoder.endian();
        for section in segment.sections(endian, headers)? {
            self.sections.push(MachSection {
                name: [section.segment_name(), b",", section.name()].concat(),
                header: encode::SectionHeader::from_raw(endian, section),
                is_zero_fill: section.file_size(endian).is_none(),
                original: section.data(endian, self.data, section.offset(endian).into())?,
                replacement: None,
                relocations: section.relocations(endian, self.data)?.into(),
                removed: false,
            });
        }
        Ok(())
    }

    fn read_symbols<Mach: MachHeader<Endian = Endianness>>(
        &mut self,
        command: &macho::SymtabCommand<Endianness>,
    ) -> Result<()> {
        if self.commands.iter().any(|earlier| matches!(earlier, Command::Symtab)) {
            return Err(malformed!("there are two symbol tables"));
        }
        let endian = self.encoder.endian();
        let table = command.symbols::<Mach, _>(endian, self.data).or_malformed()?;
        let string = |offset: u64| match offset {
            0 => Ok(&[][..]),
            _ => table
                .strings()
                .get(offset as u32)
                .map_err(|()| malformed!("a symbol's name is out of range")),
        };
        for nlist in table.iter() {
            let entry = encode::Nlist::from_raw(endian, nlist);
            let is_alias = !nlist.is_stab() && entry.n_type.typ() == macho::N_INDR;
            let alias_of = is_alias.then(|| string(entry.n_value)).transpose()?;
            self.symbols.push(MachSymbol {
                name: string(entry.n_strx.into())?,
                entry,
                alias_of,
                removed: false,
            });
        }
        Ok(())
    }

    fn describe(&self, index: usize, symbol: &MachSymbol<'a>) -> Symbol<'a> {
        let (entry, definition) = (&symbol.entry, symbol.definition());
        let binding = match symbol.is_local() {
            true => Binding::Local,
            false if entry.n_desc.contains(symbol.weak_flag()) => Binding::Weak,
            false => Binding::Global,
        };
        let letter = match (definition, entry.n_type.typ()) {
            (Definition::Undefined, _) => 'U',
            (Definition::Common, _) => 'C',
            (_, macho::N_ABS) => 'a',
            (_, macho::N_INDR) => 'i',
            _ => match symbol.section().map(|section| &*self.sections[section].name) {
                Some(b"__TEXT,__text") => 't',
                Some(b"__DATA,__data") => 'd',
                Some(b"__DATA,__bss") => 'b',
                _ => 's',
            },
        };
        Symbol {
            letter: binding.case(letter),
            value: if symbol.alias_of.is_some() { 0 } else { entry.n_value },
            size: if definition == Definition::Common { entry.n_value } else { 0 },
            visibility: if entry.n_type.is_pext() {
                Visibility::Hidden
            } else {
                Visibility::Default
            },
            ..Symbol::new(index, symbol.name, definition, binding)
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
        let symbols = self.symbols.iter().enumerate().filter(|(_, symbol)| !symbol.is_stab());
        Ok(symbols.map(|(index, symbol)| self.describe(index, symbol)).collect())
    }

    fn mentioned_names(&self) -> Result<Vec<Vec<u8>>> {
        Ok(self.symbols.iter().filter_map(|symbol| symbol.alias_of).map(<[u8]>::to_vec).collect())
    }

    fn rewrite(self: Box<Self>, plan: &Plan) -> Result<Option<Vec<u8>>> {
        (*self).apply(plan)
    }
}
