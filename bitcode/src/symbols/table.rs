//! The symbols of a module.

use foldhash::HashMap;

use super::assembly::{Assembly, Role};
use crate::ir::*;
use crate::target::{Mangler, Mangling, Triple};
use crate::{Module, Name, Result};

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
    /// Whether other objects can link against this definition.
    pub fn is_exported(&self) -> bool {
        self.binding != Binding::Local && self.definition != Definition::Undefined
    }
}

impl Module {
    /// The symbols that a linker sees: those of its globals, and then those of its assembly.
    /// Private globals and LLVM's own have none.
    pub fn symbols(&self) -> Result<Vec<Symbol>> {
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
        if !self.header().assembly.is_empty() {
            let from_assembly = self.assembly_symbols(&symbols, mangler.mangling());
            symbols.extend(from_assembly);
        }
        Ok(symbols)
    }

    fn assembly_symbols(&self, of_globals: &[Symbol], mangling: Mangling) -> Vec<Symbol> {
        let triple = Triple(&self.header().triple);
        let pieces: Vec<_> = self
            .header()
            .assembly
            .iter()
            .map(|piece| Assembly::of_module(&piece.text, triple))
            .collect();
        let mentions = pieces.iter().flat_map(Assembly::mentions);
        let (mut found, mut versions, mut hidden) = (Found::default(), Vec::new(), Vec::new());
        for mention in mentions.filter(|mention| !mention.is_temporary(mangling)) {
            let name = &mention.name;
            match &mention.role {
                Role::Defined => found.entry(name).definition = Definition::Defined,
                Role::Common => {
                    let symbol = found.entry(name);
                    (symbol.definition, symbol.binding) = (Definition::Defined, Binding::Global);
                }
                Role::Global if found.entry(name).binding == Binding::Weak => {}
                Role::Global => found.entry(name).binding = Binding::Global,
                Role::Weak => found.entry(name).binding = Binding::Weak,
                Role::Used => _ = found.entry(name),
                Role::VersionOf { original, versioned } => versions.push((original, versioned)),
                Role::Hidden => hidden.push(name),
                Role::Described | Role::Uncertain | Role::Keyword => {}
            }
        }
        for place in hidden.into_iter().filter_map(|name| found.places.get(&name[..])) {
            found.symbols[*place].visibility = Visibility::Hidden;
        }
        // A version is bound as the symbol that it names is, wherever that is defined.
        let mut by_name: HashMap<_, _> =
            of_globals.iter().map(|symbol| (symbol.name.clone(), symbol.clone())).collect();
        by_name.extend(
            found
                .symbols
                .iter()
                .filter(|symbol| symbol.definition == Definition::Defined)
                .map(|symbol| (symbol.name.clone(), symbol.clone())),
        );
        for (original, versioned) in versions {
            found.entry(original);
            let symbol = found.entry(versioned);
            if let Some(original) = by_name.get(&original[..]) {
                (symbol.definition, symbol.binding) = (original.definition, original.binding);
            }
        }
        let is_only_used = |symbol: &&mut Symbol| {
            symbol.definition == Definition::Undefined && symbol.binding == Binding::Local
        };
        found
            .symbols
            .iter_mut()
            .filter(is_only_used)
            .for_each(|symbol| symbol.binding = Binding::Global);
        found.symbols
    }
}

/// The symbols of assembly, in the order in which they are met.
#[derive(Default)]
struct Found {
    symbols: Vec<Symbol>,
    places: HashMap<Name, usize>,
}

impl Found {
    fn entry(&mut self, name: &[u8]) -> &mut Symbol {
        let place = *self.places.entry(Name::new(name)).or_insert_with_key(|name| {
            let (definition, binding) = (Definition::Undefined, Binding::Local);
            self.symbols.push(Symbol {
                name: name.clone(),
                global: None,
                definition,
                binding,
                visibility: Visibility::Default,
            });
            self.symbols.len() - 1
        });
        &mut self.symbols[place]
    }
}
