//! An [`Image`] as a relocatable ELF file.
//!
//! C++ makes a group, a section and a relocation section for most functions, so the file is written
//! front to back with `object`'s encoder, and no string table is sorted for shared suffixes.

mod sections;
mod symbols;

use bitsmith_bitcode::collections::SideTable;
use bitsmith_bitcode::ir::{ComdatId, ComdatSelection};
use object::write::elf::{Encoder, FileHeader, FileHeaderLayout, Rel, SectionHeader};
use object::{LittleEndian, elf};
use smallvec::SmallVec;

use self::sections::SectionNames;
use self::symbols::Symbols;
use super::{Image, Section};
use crate::error::unsupported;
use crate::module::Context;
use crate::{Result, limits};

/// The sections that every file has come first, in the order of [`sections::FIXED_NAMES`].
const SYMBOLS_INDEX: u32 = 1;
const SYMBOL_NAMES_INDEX: u32 = 3;
const SECTION_NAMES_INDEX: u32 = 4;
const FIRST_GROUP_INDEX: u32 = 6;

/// Which index each section gets. Groups must come before their members.
struct Numbering {
    /// The comdat of each group, and its members as indices into the image.
    groups: Vec<(ComdatId, SmallVec<[u32; 4]>)>,
    /// By section of the image. Its relocations, if it has any, take the next index.
    sections: Vec<u32>,
}

impl Numbering {
    fn of(image: &Image) -> Self {
        let mut groups = Vec::<(_, SmallVec<_>)>::new();
        let mut group_of = SideTable::default();
        for (index, section) in (0..).zip(&image.sections) {
            let Some(comdat) = section.key.comdat else { continue };
            let group = *group_of.entry(comdat).get_or_insert(groups.len());
            if group == groups.len() {
                groups.push((comdat, Default::default()));
            }
            groups[group].1.push(index);
        }
        let mut next = FIRST_GROUP_INDEX + groups.len() as u32;
        let number = |section: &Section| {
            let own = next;
            next += 1 + u32::from(section.has_relocations());
            own
        };
        Self { sections: image.sections.iter().map(number).collect(), groups }
    }
}

impl Section {
    fn has_relocations(&self) -> bool {
        self.chunks.iter().any(|(_, chunk)| !chunk.relocations.is_empty())
    }
}

pub fn write(context: &Context<'_>, image: &Image) -> Result<Vec<u8>> {
    let encoder = Encoder::new(LittleEndian, true, context.target.elf_machine());
    let numbering = Numbering::of(image);
    let symbols = Symbols::collect(context, image, &numbering, encoder)?;
    let names = SectionNames::collect(context, image)?;
    let layout = Layout { context, image, numbering, symbols, names };

    let mut writer = layout.writer(encoder)?;
    layout.write_tables(&mut writer);
    layout.write_groups(&mut writer);
    layout.write_sections(&mut writer);
    writer.finish(&layout.file_header())
}

/// The file so far, and the headers that will end it.
struct Writer {
    encoder: Encoder<LittleEndian>,
    file: Vec<u8>,
    headers: Vec<u8>,
}

impl Writer {
    /// Adds the next section, whose bytes `write` appends. A size in the header stands.
    fn section(&mut self, header: SectionHeader, write: impl FnOnce(&mut Vec<u8>)) {
        // Nothing maps this file, so its offsets need suit only the readers of its tables.
        let start = self.file.len().next_multiple_of(header.sh_addralign.clamp(1, 8) as usize);
        self.file.resize(start, 0);
        write(&mut self.file);
        let sh_size = header.sh_size.max((self.file.len() - start) as u64);
        let header = SectionHeader { sh_offset: start as u64, sh_size, ..header };
        self.encoder.section_header(&mut self.headers, &header);
    }

    fn finish(self, header: &FileHeader) -> Result<Vec<u8>> {
        let Self { encoder, mut file, headers } = self;
        file.resize(file.len().next_multiple_of(8), 0);
        let layout = FileHeaderLayout {
            e_phoff: 0,
            segment_num: 0,
            e_shoff: file.len() as u64,
            section_num: 1 + (headers.len() as u64 / encoder.section_header_size()) as u32,
            shstrtab_index: SECTION_NAMES_INDEX,
        };
        encoder.null_section_header(&mut file, &layout);
        file.extend_from_slice(&headers);
        encoder.file_header(&mut &mut file[..], header, &layout)?;
        Ok(file)
    }
}

/// An image, with the index and the name that everything in it gets.
struct Layout<'a> {
    context: &'a Context<'a>,
    image: &'a Image,
    numbering: Numbering,
    symbols: Symbols,
    names: SectionNames,
}

impl Layout<'_> {
    /// A writer with room for the whole file.
    fn writer(&self, encoder: Encoder<LittleEndian>) -> Result<Writer> {
        let Self { image, numbering, symbols, names, .. } = self;
        let stored = image.sections.iter().filter(|section| !section.key.contents.is_zeroed());
        let data_size: u64 = stored.map(|section| section.size).sum();
        if data_size > limits::DATA_BYTES {
            unsupported!("an object file of {data_size} bytes");
        }
        let header_count =
            FIRST_GROUP_INDEX as usize + numbering.groups.len() + 2 * image.sections.len();
        let headers_size = header_count * encoder.section_header_size() as usize;
        let relocations_size = symbols.relocation_count * encoder.rel_size(true) as usize;
        let tables_size =
            symbols.table.len() + symbols.sections.len() + symbols.names.len() + names.table.len();
        let size = data_size as usize + relocations_size + tables_size + 2 * headers_size;
        let mut file = Vec::with_capacity(size);
        file.resize(encoder.file_header_size() as usize, 0);
        Ok(Writer { encoder, file, headers: Vec::with_capacity(headers_size) })
    }

    fn write_tables(&self, writer: &mut Writer) {
        let (encoder, symbols) = (writer.encoder, &self.symbols);
        let symbol_table = encoder.symtab_section_header(SYMBOL_NAMES_INDEX, symbols.local_count);
        let strings = encoder.strtab_section_header();
        let marker = SectionHeader { sh_type: elf::SHT_PROGBITS, ..strings.clone() };
        let fixed = [
            (symbol_table, &symbols.table[..]),
            (encoder.symtab_shndx_section_header(SYMBOLS_INDEX), &symbols.sections),
            (strings.clone(), &symbols.names),
            (strings, &self.names.table),
            // Without this empty section, a linker would make the stack executable.
            (marker, &[]),
        ];
        for ((header, bytes), sh_name) in fixed.into_iter().zip(self.names.fixed) {
            let header = SectionHeader { sh_name, ..header };
            writer.section(header, |file| file.extend_from_slice(bytes));
        }
    }

    fn write_groups(&self, writer: &mut Writer) {
        let Self { context, image, numbering, symbols, names } = self;
        for ((comdat, members), &sh_info) in numbering.groups.iter().zip(&symbols.signatures) {
            let header = SectionHeader {
                sh_name: names.group,
                sh_link: SYMBOLS_INDEX,
                sh_info,
                ..writer.encoder.comdat_section_header()
            };
            // A group that is never deduplicated still has its members kept or collected together.
            let flags = match context.module.comdats()[*comdat].selection {
                ComdatSelection::NoDeduplicate => 0,
                _ => elf::GRP_COMDAT.0,
            };
            writer.section(header, |file| {
                file.extend(flags.to_le_bytes());
                for &member in members {
                    let first = numbering.sections[member as usize];
                    let last = first + u32::from(image.sections[member as usize].has_relocations());
                    (first..=last).for_each(|index| file.extend(index.to_le_bytes()));
                }
            });
        }
    }

    fn write_sections(&self, writer: &mut Writer) {
        let Self { context, image, numbering, symbols, names } = self;
        let encoder = writer.encoder;
        let named = image.sections.iter().zip(&names.of_sections);
        for ((section, name), &index) in named.zip(&numbering.sections) {
            let header = sections::header(context, section, name.own);
            let in_group = header.sh_flags & elf::SHF_GROUP;
            writer.section(header, |file| write_contents(section, file));
            if section.has_relocations() {
                let header = SectionHeader {
                    sh_name: name.of_relocations,
                    sh_flags: elf::SHF_INFO_LINK | in_group,
                    sh_link: SYMBOLS_INDEX,
                    sh_info: index,
                    ..encoder.relocation_section_header(true)
                };
                writer.section(header, |file| {
                    write_relocations(context, section, symbols, encoder, file)
                });
            }
        }
    }

    fn file_header(&self) -> FileHeader {
        let needs_extensions = self.symbols.has_resolvers
            || self.image.sections.iter().any(|section| section.key.is_retained);
        FileHeader {
            os_abi: if needs_extensions { elf::ELFOSABI_GNU } else { elf::ELFOSABI_NONE },
            abi_version: 0,
            e_type: elf::ET_REL,
            e_machine: self.context.target.elf_machine(),
            e_entry: 0,
            e_flags: elf::FileFlags(0),
        }
    }
}

fn write_contents(section: &Section, file: &mut Vec<u8>) {
    if section.key.contents.is_zeroed() {
        return;
    }
    let start = file.len();
    for (offset, chunk) in &section.chunks {
        file.resize(start + *offset as usize, 0);
        file.extend_from_slice(&chunk.bytes);
    }
    file.resize(start + section.size as usize, 0);
}

fn write_relocations(
    context: &Context<'_>,
    section: &Section,
    symbols: &Symbols,
    encoder: Encoder<LittleEndian>,
    file: &mut Vec<u8>,
) {
    for (start, chunk) in &section.chunks {
        for relocation in &chunk.relocations {
            let (r_sym, offset) = symbols.resolve(relocation.referent);
            let entry = Rel {
                r_offset: start + u64::from(relocation.offset),
                r_sym,
                r_type: context.target.elf_relocation(relocation.kind),
                r_addend: relocation.addend.wrapping_add_unsigned(offset),
            };
            encoder.relocation(file, true, &entry);
        }
    }
}

/// Adds a string, made of these pieces, to a table.
fn add_string(table: &mut Vec<u8>, pieces: &[&[u8]]) -> Result<u32> {
    let start = table.len();
    pieces.iter().for_each(|piece| table.extend_from_slice(piece));
    if table[start..].contains(&0) {
        unsupported!("a name with a zero byte in it");
    }
    table.push(0);
    Ok(start as u32)
}
