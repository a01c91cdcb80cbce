//! COFF symbols as `nm` sees them.

use super::{Aux, CoffSymbol, File};
use crate::{Binding, Definition, Symbol};
use object::{LittleEndian as LE, pe};

impl<'a> File<'a> {
    pub(super) fn listed_symbols(&self) -> Vec<Symbol<'a>> {
        let is_listed = |symbol: &CoffSymbol| {
            !symbol.removed
                && symbol.class != pe::IMAGE_SYM_CLASS_FILE
                && !matches!(symbol.aux, Aux::Section(_))
        };
        let symbols = self.symbols.iter().enumerate().filter(|(_, symbol)| is_listed(symbol));
        symbols.map(|(index, symbol)| self.describe(index, symbol)).collect()
    }

    fn describe(&self, index: usize, symbol: &CoffSymbol<'a>) -> Symbol<'a> {
        let name = symbol.name.clone();
        if let Aux::Weak { default, search } = symbol.aux {
            // A weak reference is spelled as an alias of null, which nm takes for a definition.
            let is_alias = search == pe::IMAGE_WEAK_EXTERN_SEARCH_ALIAS;
            let default = self.last_default(default);
            let is_null = default.section_number == pe::IMAGE_SYM_ABSOLUTE && default.value == 0;
            // Arm64EC spells an import as a fallback to the thunk that leaves for x86-64 code.
            let is_thunk = default.name.ends_with(b"$exit_thunk");
            let is_reference = is_null
                || is_thunk
                || (default.section_number == pe::IMAGE_SYM_UNDEFINED && !is_alias);
            let definition = if is_reference { Definition::Undefined } else { Definition::Defined };
            let letter = if is_alias { 'W' } else { 'w' };
            return Symbol {
                letter,
                is_indexed: is_alias,
                ..Symbol::new(index, name, definition, Binding::Weak)
            };
        }

        let binding = if symbol.is_local() { Binding::Local } else { Binding::Global };
        let (definition, letter, size) = match symbol.section_number {
            _ if symbol.is_undefined() => (Definition::Undefined, 'U', 0),
            pe::IMAGE_SYM_UNDEFINED if !symbol.is_local() => {
                (Definition::Common, 'C', symbol.value)
            }
            _ => (Definition::Defined, binding.case(self.letter(symbol)), 0),
        };
        let section_address = symbol.section().map_or(0, |section| {
            self.image_base
                .wrapping_add(self.sections[section].header.virtual_address.get(LE).into())
        });
        let value = section_address.wrapping_add(symbol.value.into());
        Symbol { letter, value, size: size.into(), ..Symbol::new(index, name, definition, binding) }
    }

    /// The default of a weak external may have been made weak in its turn.
    fn last_default(&self, first: u32) -> &CoffSymbol<'a> {
        const MOST_LINKS: usize = 8;
        let follow = |index: u32, _| match self.symbols[index as usize].aux {
            Aux::Weak { default, .. } => default,
            _ => index,
        };
        &self.symbols[(0..MOST_LINKS).fold(first, follow) as usize]
    }

    fn letter(&self, symbol: &CoffSymbol) -> char {
        match symbol.section().map(|section| &self.sections[section]) {
            _ if symbol.section_number == pe::IMAGE_SYM_ABSOLUTE => 'a',
            _ if symbol.name.starts_with(b".debug") || symbol.name.starts_with(b".sxdata") => 'N',
            _ if symbol.section_number == pe::IMAGE_SYM_DEBUG => 'n',
            Some(section) if section.name.starts_with(b".idata") => 'i',
            Some(section) if section.has(pe::IMAGE_SCN_CNT_CODE) => 't',
            Some(section)
                if section.has(pe::IMAGE_SCN_CNT_INITIALIZED_DATA | pe::IMAGE_SCN_MEM_WRITE) =>
            {
                'd'
            }
            Some(section) if section.has(pe::IMAGE_SCN_CNT_INITIALIZED_DATA) => 'r',
            Some(section) if section.has(pe::IMAGE_SCN_CNT_UNINITIALIZED_DATA) => 'b',
            Some(section) if section.has(pe::IMAGE_SCN_LNK_INFO) => 'i',
            _ => '?',
        }
    }
}
