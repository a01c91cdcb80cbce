//! Mach-O symbols as `nm` sees them.

use super::{File, MachSymbol};
use crate::{Binding, Definition, Symbol, Visibility};
use object::macho;

impl<'a> File<'a> {
    pub(super) fn listed_symbols(&self) -> Vec<Symbol<'a>> {
        let symbols = self.symbols.iter().enumerate().filter(|(_, symbol)| !symbol.is_stab());
        symbols.map(|(index, symbol)| self.describe(index, symbol)).collect()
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
