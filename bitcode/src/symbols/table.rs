//! The symbols of a module.

use super::from_assembly::{Reading, assembly_symbols};
use crate::ir::*;
use crate::target::{Mangler, Mangling, Triple};
use crate::{Module, Name, Result};

/// Position-independent code for 32-bit x86 refers to it without the IR saying so.
const OFFSET_TABLE: &str = "_GLOBAL_OFFSET_TABLE_";

/// Whether an object defines a symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Definition {
    /// It only refers to it.
    Undefined,
    /// It asks the linker for zeroed storage, to be merged with that of other objects.
    Common,
    /// It defines it.
    Defined,
}

/// How a symbol takes part in linking.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    /// Other objects cannot see it.
    Local,
    /// Other objects can see it.
    Global,
    /// Other objects can see and override it; if undefined, it may stay so.
    Weak,
}

impl Binding {
    /// Most of `nm`'s letters are capitals for symbols that other objects can see.
    pub fn case(self, letter: char) -> char {
        if self == Self::Local { letter } else { letter.to_ascii_uppercase() }
    }
}

/// A symbol of a module.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    /// The name as the linker sees it.
    pub name: Name,
    /// The global, unless the symbol comes from the module's assembly.
    pub global: Option<GlobalId>,
    /// Whether the module defines it.
    pub definition: Definition,
    /// How it takes part in linking.
    pub binding: Binding,
    /// Whether it is seen outside its shared object.
    pub visibility: Visibility,
}

impl Symbol {
    /// A plain reference that belongs to no global.
    pub(super) fn reference(name: Name) -> Self {
        Self {
            name,
            global: None,
            definition: Definition::Undefined,
            binding: Binding::Global,
            visibility: Visibility::Default,
        }
    }

    /// Whether other objects can link against this definition.
    pub fn is_exported(&self) -> bool {
        self.binding != Binding::Local && self.definition != Definition::Undefined
    }
}

impl Module {
    /// The symbols that a linker sees: those of its globals, and then those of its assembly.
    /// Private globals and LLVM's own have none.
    pub fn symbols(&self) -> Result<Vec<Symbol>> {
        let mut symbols = self.symbols_of_globals()?;
        symbols.extend(assembly_symbols(self, &symbols, Reading::Assembled));
        Ok(symbols)
    }

    /// The symbols that `llvm-nm` lists, and that LTO resolves before any code is generated.
    ///
    /// LLVM reads assembly only roughly at that stage: it misses some directives, and takes local
    /// labels for symbols. To edit symbols, go by [`Self::symbols`].
    pub fn symbols_for_lto(&self) -> Result<Vec<Symbol>> {
        let mut symbols = self.symbols_of_globals()?;
        let from_assembly = assembly_symbols(self, &symbols, Reading::Lto);
        let global_of = |symbol: &Symbol| symbol.global.map(|id| &self.globals()[id]);
        symbols.sort_by_key(|symbol| {
            global_of(symbol).map(|global| match global.kind {
                GlobalKind::Function(_) => 0,
                GlobalKind::Variable(_) => 1,
                GlobalKind::Alias(_) => 2,
                GlobalKind::Ifunc(_) => 3,
            })
        });
        for symbol in &mut symbols {
            if global_of(symbol).is_some_and(|global| global.dll_storage == DllStorage::Import) {
                symbol.name = [b"__imp_", &symbol.name[..]].concat().into();
            }
        }
        symbols.extend(from_assembly);
        let triple = Triple(&self.header().triple);
        if triple.is_32_bit_x86() && triple.mangling() == Mangling::Elf {
            symbols.push(Symbol::reference(OFFSET_TABLE.into()));
        }
        Ok(symbols)
    }

    fn symbols_of_globals(&self) -> Result<Vec<Symbol>> {
        let mangler = Mangler::new(self);
        let unemitted = self.header().sections.find("llvm.metadata");
        let mut symbols = Vec::with_capacity(self.globals().len());
        for (id, global) in self.globals().iter() {
            if global.linkage == Linkage::Private
                || global.is_reserved()
                || (unemitted.is_some() && global.section == unemitted)
            {
                continue;
            }
            let (definition, binding) = match global.linkage {
                Linkage::ExternalWeak => (Definition::Undefined, Binding::Weak),
                Linkage::AvailableExternally => (Definition::Undefined, Binding::Global),
                _ if global.is_declaration() => (Definition::Undefined, Binding::Global),
                Linkage::Common => (Definition::Common, Binding::Global),
                Linkage::Internal => (Definition::Defined, Binding::Local),
                linkage if linkage.is_weak() => (Definition::Defined, Binding::Weak),
                _ => (Definition::Defined, Binding::Global),
            };
            symbols.push(Symbol {
                name: mangler.symbol(id)?,
                global: Some(id),
                definition,
                binding,
                visibility: global.visibility,
            });
        }
        Ok(symbols)
    }
}
