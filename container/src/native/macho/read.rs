//! Reading a Mach-O file into its model.

use super::{Command, File, MachSection, MachSymbol};
use crate::error::{OrMalformed, Result, malformed};
use crate::names::NameBudget;
use crate::native::check_disjoint;
use crate::native::renumbering::out_of_range;
use foldhash::HashSet;
use object::read::macho::{MachHeader, Nlist as _, Section as _, Segment};
use object::write::macho as encode;
use object::{Endianness, FileKind, macho};

/// What a command points to, if a file may have only one of its kind.
fn single_table(command: macho::LoadCommandType) -> Option<&'static str> {
    match command {
        macho::LC_SYMTAB => Some("symbol tables"),
        macho::LC_DYSYMTAB => Some("dynamic symbol tables"),
        macho::LC_DATA_IN_CODE => Some("tables of data in code"),
        macho::LC_LINKER_OPTIMIZATION_HINT => Some("tables of optimization hints"),
        _ => None,
    }
}

impl<'a> File<'a> {
    pub fn parse(data: &'a [u8]) -> Result<Self> {
        let file = match FileKind::parse(data).or_malformed()? {
            FileKind::MachO32 => Self::read::<macho::MachHeader32<Endianness>>(data)?,
            _ => Self::read::<macho::MachHeader64<Endianness>>(data)?,
        };
        let mut homes = file.symbols.iter().filter_map(MachSymbol::section);
        if let Some(index) = homes.find(|&index| index >= file.sections.len()) {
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
        let mut seen = HashSet::default();
        while let Some(command) = commands.next().or_malformed()? {
            if let Some(tables) = single_table(command.cmd())
                && !seen.insert(tables)
            {
                return Err(malformed!("there are two {tables}"));
            }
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
        let endian = self.encoder.endian();
        let table = command.symbols::<Mach, _>(endian, self.data).or_malformed()?;
        let mut names = NameBudget::of(self.data);
        let mut string = |offset: u64| match offset {
            0 => Ok(&[][..]),
            _ => {
                let name = table.strings().get(offset as u32);
                names.admit(name.map_err(|()| malformed!("a symbol's name is out of range"))?)
            }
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
}
