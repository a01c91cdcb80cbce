//! Encoding an edited and renumbered Mach-O object.

use super::{Command, File, Run};
use crate::error::{OrMalformed, Result, fit_u32, refused};
use crate::native::encoding::align;
use crate::native::strings::string_table;
use object::read::macho::LoadCommandData;
use object::write::macho as encode;
use object::{Endianness, macho};

impl File<'_> {
    pub(super) fn write(mut self) -> Result<Vec<u8>> {
        let segments =
            self.commands.iter().filter(|command| matches!(command, Command::Segment(_)));
        if segments.count() > 1 {
            return Err(refused!("an object with several segments is not supported"));
        }
        let encoder = self.encoder;
        let commands_size: u64 =
            self.commands.iter().map(|command| self.command_size(command)).sum();
        let contents_start = encoder.mach_header_size() + commands_size;

        // The contents come first, so that the commands can say where they went.
        let mut out = Vec::with_capacity(self.data.len());
        out.resize(contents_start as usize, 0);
        let contents_size = self.write_sections(&mut out)?;
        let mut blobs = Vec::new();
        for command in &self.commands {
            if let Command::Other(command) = command {
                blobs.push(self.write_other(command, &mut out)?);
            }
        }
        let indirect_offset = fit_u32(align(&mut out, encoder.address_size()))?;
        self.indirect_symbols.iter().for_each(|&symbol| encoder.indirect_symbol(&mut out, symbol));
        let symtab = self.write_symbols(&mut out)?;

        let mut front = Vec::new();
        self.header.sizeofcmds = fit_u32(commands_size)?;
        encoder.mach_header(&mut front, &self.header);
        let mut blobs = blobs.into_iter();
        for command in &self.commands {
            match command {
                Command::Segment(segment) => {
                    let span = self.end_address().saturating_sub(segment.vmaddr);
                    let segment = encode::SegmentCommand {
                        vmsize: span.max(contents_size),
                        fileoff: contents_start,
                        filesize: contents_size,
                        nsects: self.sections.len() as u32,
                        ..segment.clone()
                    };
                    encoder.segment_command(&mut front, &segment);
                    for section in &self.sections {
                        encoder.section_header(&mut front, &section.header);
                    }
                }
                Command::Symtab => encoder.symtab_command(&mut front, &symtab),
                Command::Dysymtab(old) => {
                    encoder.dysymtab_command(&mut front, &self.dysymtab(old, indirect_offset)?)
                }
                Command::Other(_) => front.extend(blobs.next().into_iter().flatten()),
            }
        }
        out[..front.len()].copy_from_slice(&front);
        Ok(out)
    }

    fn command_size(&self, command: &Command) -> u64 {
        match command {
            Command::Segment(_) => self.encoder.segment_command_size(self.sections.len() as u32),
            Command::Symtab => self.encoder.symtab_command_size(),
            Command::Dysymtab(_) => self.encoder.dysymtab_command_size(),
            Command::Other(command) => command.raw_data().len() as u64,
        }
    }

    /// Writes the sections and then their relocations, and returns the size of the former.
    fn write_sections(&mut self, out: &mut Vec<u8>) -> Result<u64> {
        let (start, word) = (out.len(), self.encoder.address_size());
        for section in self.sections.iter_mut().filter(|section| !section.is_zero_fill) {
            section.header.offset =
                fit_u32(align(out, 2u64.saturating_pow(section.header.align).min(word)))?;
            out.extend(section.data());
        }
        let size = (out.len() - start) as u64;
        for section in &mut self.sections {
            section.header.reloff =
                if section.relocations.is_empty() { 0 } else { fit_u32(align(out, word))? };
            out.extend(object::bytes_of_slice(&section.relocations));
        }
        Ok(size)
    }

    /// Writes the data that a command points to, if any, and returns the updated command.
    fn write_other(
        &self,
        command: &LoadCommandData<Endianness>,
        out: &mut Vec<u8>,
    ) -> Result<Vec<u8>> {
        let mut encoded = command.raw_data().to_vec();
        match command.cmd() {
            macho::LC_DATA_IN_CODE | macho::LC_LINKER_OPTIMIZATION_HINT => {
                let endian = self.encoder.endian();
                let mut pointer =
                    *command.data::<macho::LinkeditDataCommand<_>>().or_malformed()?;
                let data = pointer.data(endian, self.data).or_malformed()?;
                pointer.dataoff.set(endian, fit_u32(align(out, self.encoder.address_size()))?);
                out.extend(data);
                encoded[..size_of_val(&pointer)].copy_from_slice(object::bytes_of(&pointer));
            }
            macho::LC_BUILD_VERSION
            | macho::LC_VERSION_MIN_MACOSX
            | macho::LC_VERSION_MIN_IPHONEOS
            | macho::LC_VERSION_MIN_TVOS
            | macho::LC_VERSION_MIN_WATCHOS
            | macho::LC_TARGET_TRIPLE
            | macho::LC_LINKER_OPTION
            | macho::LC_SOURCE_VERSION
            | macho::LC_UUID => {}
            other => {
                return Err(refused!(
                    "load command {:#x} may hold offsets that an edit would break",
                    other.0
                ));
            }
        }
        Ok(encoded)
    }

    fn write_symbols(&self, out: &mut Vec<u8>) -> Result<encode::SymtabCommand> {
        let word = self.encoder.address_size();
        let names = self
            .symbols
            .iter()
            .flat_map(|symbol| [symbol.name, symbol.alias_of.unwrap_or_default()]);
        let (mut strings, offsets) = string_table(b"\0", &Vec::from_iter(names))?;
        let strsize = fit_u32(align(&mut strings, word))?;

        let symoff = fit_u32(align(out, word))?;
        for (symbol, &[name, alias_of]) in self.symbols.iter().zip(offsets.as_chunks().0) {
            let n_value =
                if symbol.alias_of.is_some() { alias_of.into() } else { symbol.entry.n_value };
            let entry = encode::Nlist { n_strx: name, n_value, ..symbol.entry.clone() };
            self.encoder.nlist(out, &entry);
        }
        let stroff = fit_u32(out.len())?;
        out.extend(strings);
        Ok(encode::SymtabCommand { symoff, nsyms: self.symbols.len() as u32, stroff, strsize })
    }

    fn dysymtab(
        &self,
        old: &encode::DysymtabCommand,
        indirect_offset: u32,
    ) -> Result<encode::DysymtabCommand> {
        if [old.ntoc, old.nmodtab, old.nextrefsyms, old.nextrel, old.nlocrel] != [0; 5] {
            return Err(refused!(
                "an object with the tables of a dynamic library is not supported"
            ));
        }
        let count = |run| self.symbols.iter().filter(|symbol| symbol.run() == run).count() as u32;
        let (locals, defined) = (count(Run::Local), count(Run::Defined));
        Ok(encode::DysymtabCommand {
            ilocalsym: 0,
            nlocalsym: locals,
            iextdefsym: locals,
            nextdefsym: defined,
            iundefsym: locals + defined,
            nundefsym: count(Run::Undefined),
            indirectsymoff: if self.indirect_symbols.is_empty() { 0 } else { indirect_offset },
            ..old.clone()
        })
    }
}
