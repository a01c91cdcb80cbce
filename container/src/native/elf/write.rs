//! Encoding an edited and renumbered ELF file.

use super::File;
use crate::error::{OrMalformed, Result, fit_u32, malformed};
use crate::native::encoding::{align, push_word};
use crate::native::strings::string_table;
use object::elf;

impl File<'_> {
    pub(super) fn write(mut self) -> Result<Vec<u8>> {
        self.encode_names()?;
        self.encode_symbols();

        let encoder = self.encoder;
        let contents: usize = self.sections.iter().map(|section| section.data().len()).sum();
        // Twice the section headers leaves room for the usual padding.
        let mut out = Vec::with_capacity(
            contents + 2 * self.sections.len() * encoder.section_header_size() as usize,
        );
        out.extend(self.fixed_part()?);
        for index in 1..self.sections.len() {
            if self.is_loaded(&self.sections[index]) {
                continue;
            }
            let section = &mut self.sections[index];
            section.header.sh_offset = align(&mut out, section.header.sh_addralign);
            if section.header.sh_type != elf::SHT_NOBITS {
                section.header.sh_size = section.data().len() as u64;
                out.extend(section.data());
            }
        }

        self.layout.e_shoff = align(&mut out, encoder.address_size());
        self.layout.section_num = self.sections.len() as u32;
        encoder.null_section_header(&mut out, &self.layout);
        for section in self.sections.iter().skip(1) {
            encoder.section_header(&mut out, &section.header);
        }
        if !encoder.is_64() {
            fit_u32(out.len())?;
        }

        let mut header = Vec::new();
        encoder.file_header(&mut header, &self.header, &self.layout).or_malformed()?;
        out[..header.len()].copy_from_slice(&header);
        Ok(out)
    }

    /// The start of the file that stays where it is: the header, and all that a linked file loads.
    fn fixed_part(&self) -> Result<&[u8]> {
        let loaded = self.sections.iter().filter(|s| self.is_loaded(s) && !s.original.is_empty());
        let ends = loaded.map(|section| section.header.sh_offset + section.header.sh_size);
        let end = ends.fold(self.segments_end.max(self.encoder.file_header_size()), u64::max);
        self.data.get(..end as usize).ok_or_else(|| malformed!("a segment is cut short"))
    }

    /// Rebuilds the string tables of sections and symbols, which LLVM merges into one.
    fn encode_names(&mut self) -> Result<()> {
        let for_sections = self.layout.shstrtab_index as usize;
        let for_symbols = self.symtab.map(|symtab| self.sections[symtab].header.sh_link as usize);
        let second = for_symbols.filter(|&table| table != for_sections);
        for table in std::iter::once(for_sections).chain(second) {
            let kind = self.sections.get(table).map(|section| section.header.sh_type);
            if kind != Some(elf::SHT_STRTAB) {
                return Err(malformed!("section {table} is not a string table"));
            }
            let sections = self.sections.iter_mut().filter(|_| table == for_sections);
            let symbols = self.symbols.iter_mut().filter(|_| Some(table) == for_symbols);
            let (names, fields): (Vec<_>, Vec<_>) = sections
                .map(|section| (section.name, &mut section.header.sh_name))
                .chain(symbols.map(|symbol| (symbol.name, &mut symbol.entry.st_name)))
                .unzip();
            let (data, offsets) = string_table(b"\0", &names)?;
            fields.into_iter().zip(offsets).for_each(|(field, offset)| *field = offset);
            self.sections[table].replacement = Some(data.into());
        }
        Ok(())
    }

    fn encode_symbols(&mut self) {
        let Some(symtab) = self.symtab else { return };
        let mut table = Vec::with_capacity(self.symbols.len() * self.encoder.sym_size() as usize);
        let mut extended_indexes = Vec::with_capacity(self.symbols.len() * size_of::<u32>());
        for symbol in &self.symbols {
            let extended = self.encoder.symbol(&mut table, &symbol.entry);
            push_word(&mut extended_indexes, self.encoder.endian(), extended.unwrap_or(0));
        }
        self.sections[symtab].header.sh_info =
            self.symbols.iter().filter(|s| s.is_local()).count() as u32;
        self.sections[symtab].replacement = Some(table.into());

        // Edits add no sections, so a file that needs this table already has one.
        let extension = self.sections.iter_mut().find(|section| {
            section.header.sh_type == elf::SHT_SYMTAB_SHNDX
                && section.header.sh_link as usize == symtab
        });
        if let Some(section) = extension {
            section.replacement = Some(extended_indexes.into());
        }
    }
}
