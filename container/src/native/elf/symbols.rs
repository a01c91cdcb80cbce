//! ELF symbols as `nm` sees them.

use super::{ElfSymbol, File};
use crate::{Binding, Definition, Symbol, Visibility};
use bstr::ByteSlice;
use object::elf;

/// The name that LLVM gives to the labels that linker relaxation needs.
const TEMPORARY_LABEL: &[u8] = b".L0 ";

impl<'a> File<'a> {
    pub(super) fn listed_symbols(&self) -> Vec<Symbol<'a>> {
        let is_internal = |symbol: &ElfSymbol| {
            matches!(symbol.entry.st_info.st_type(), elf::STT_FILE | elf::STT_SECTION)
                || self.is_mapping_symbol(symbol)
                || (self.header.e_machine == elf::EM_RISCV && symbol.name == TEMPORARY_LABEL)
        };
        let symbols =
            self.symbols.iter().enumerate().skip(1).filter(|(_, symbol)| !is_internal(symbol));
        let mut listed = Vec::with_capacity(self.symbols.len());
        listed.extend(symbols.map(|(index, symbol)| self.describe(index, symbol)));
        listed
    }

    /// Whether the symbol marks a switch between data and an instruction set.
    pub(super) fn is_mapping_symbol(&self, symbol: &ElfSymbol) -> bool {
        let letters: &[u8] = match self.header.e_machine {
            elf::EM_ARM => b"adt",
            elf::EM_AARCH64 | elf::EM_RISCV => b"dx",
            elf::EM_CSKY => b"dt",
            _ => return false,
        };
        symbol.is_local() && matches!(symbol.name, [b'$', letter, ..] if letters.contains(letter))
    }

    fn describe(&self, index: usize, symbol: &ElfSymbol<'a>) -> Symbol<'a> {
        let entry = &symbol.entry;
        let definition = match entry.st_shndx {
            _ if symbol.is_undefined() => Definition::Undefined,
            elf::SHN_COMMON => Definition::Common,
            _ => Definition::Defined,
        };
        let binding = match entry.st_info.st_bind() {
            elf::STB_LOCAL => Binding::Local,
            elf::STB_WEAK => Binding::Weak,
            _ => Binding::Global,
        };
        let has_mode_bit = matches!(self.header.e_machine, elf::EM_ARM | elf::EM_MIPS)
            && entry.st_info.st_type() == elf::STT_FUNC;
        Symbol {
            letter: self.letter(symbol, definition, binding),
            value: match definition {
                Definition::Common => entry.st_size,
                _ => entry.st_value & !u64::from(has_mode_bit),
            },
            size: entry.st_size,
            visibility: match entry.st_other.visibility() {
                elf::STV_PROTECTED => Visibility::Protected,
                elf::STV_HIDDEN => Visibility::Hidden,
                elf::STV_INTERNAL => Visibility::Internal,
                _ => Visibility::Default,
            },
            version_start: symbol.name.find_byte(b'@').filter(|&start| start > 0),
            ..Symbol::new(index, symbol.name, definition, binding)
        }
    }

    fn letter(&self, symbol: &ElfSymbol, definition: Definition, binding: Binding) -> char {
        let info = symbol.entry.st_info;
        match (definition, binding, info.st_type()) {
            (Definition::Undefined, Binding::Weak, elf::STT_OBJECT) => 'v',
            (Definition::Undefined, Binding::Weak, _) => 'w',
            (Definition::Undefined, ..) => 'U',
            (.., elf::STT_GNU_IFUNC) => 'i',
            (_, Binding::Weak, elf::STT_OBJECT) => 'V',
            (_, Binding::Weak, _) => 'W',
            (Definition::Common, ..) => 'C',
            _ if symbol.entry.st_shndx == elf::SHN_ABS => binding.case('a'),
            _ if info.st_bind() == elf::STB_GNU_UNIQUE => 'u',
            _ => binding.case(symbol.section().map_or('?', |index| self.section_letter(index))),
        }
    }

    fn section_letter(&self, index: usize) -> char {
        let section = &self.sections[index];
        match (section.has(elf::SHF_ALLOC), section.has(elf::SHF_WRITE)) {
            _ if section.has(elf::SHF_EXECINSTR) => 't',
            _ if section.header.sh_type == elf::SHT_NOBITS => 'b',
            (true, true) => 'd',
            (true, false) => 'r',
            _ if section.name.starts_with(b".debug") => 'N',
            (false, false) => 'n',
            (false, true) => '?',
        }
    }
}
