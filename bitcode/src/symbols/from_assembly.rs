//! The symbols that a module's assembly defines and refers to.

use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};

use super::assembly::{Assembly, Mention, Role};
use super::{Binding, Definition, Symbol};
use crate::ir::Visibility;
use crate::target::{Mangler, Triple};
use crate::{Module, Name};

/// Whose view of the assembly is wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reading {
    /// That of the object file to come.
    Assembled,
    /// LLVM's, before it generates code.
    Lto,
}

/// The symbols in the order in which they are met, given those of the module's globals.
pub(super) fn assembly_symbols(
    module: &Module,
    of_globals: &[Symbol],
    reading: Reading,
) -> Vec<Symbol> {
    let (pieces, triple) = (&module.header().assembly, Triple(&module.header().triple));
    if pieces.is_empty() {
        return Vec::new();
    }
    let mangling = Mangler::new(module).mangling();
    let pieces = Vec::from_iter(pieces.iter().map(|each| Assembly::of_module(&each.text, triple)));
    let mentions = pieces.iter().flat_map(Assembly::mentions).filter(|mention| match reading {
        Reading::Assembled => !mention.is_temporary(mangling),
        Reading::Lto => mention.is_seen_by_lto,
    });
    let mentions = Vec::from_iter(mentions);

    let mut found = Found::default();
    found.add_plain(&mentions, reading);
    found.add_versions(&mentions, of_globals, reading);
    // What is only used must come from another object.
    for symbol in &mut found.symbols {
        if (symbol.definition, symbol.binding) == (Definition::Undefined, Binding::Local) {
            symbol.binding = Binding::Global;
        }
    }
    found.symbols
}

#[derive(Default)]
struct Found {
    symbols: Vec<Symbol>,
    places: HashMap<Name, usize>,
}

impl Found {
    fn entry(&mut self, name: &[u8]) -> &mut Symbol {
        let place = *self.places.entry(Name::new(name)).or_insert_with_key(|name| {
            self.symbols
                .push(Symbol { binding: Binding::Local, ..Symbol::reference(name.clone()) });
            self.symbols.len() - 1
        });
        &mut self.symbols[place]
    }

    fn add_plain(&mut self, mentions: &[&Mention<'_>], reading: Reading) {
        let (mut hidden, mut locals) = (Vec::new(), HashSet::default());
        for Mention { name, role, .. } in mentions {
            match role {
                Role::Common if reading == Reading::Assembled && !locals.contains(name) => {
                    let symbol = self.entry(name);
                    (symbol.definition, symbol.binding) = (Definition::Defined, Binding::Global);
                }
                Role::Defined | Role::Common => self.entry(name).definition = Definition::Defined,
                Role::Global if self.entry(name).binding == Binding::Weak => {}
                Role::Global => self.entry(name).binding = Binding::Global,
                Role::Weak => self.entry(name).binding = Binding::Weak,
                Role::Used => _ = self.entry(name),
                Role::Local => _ = locals.insert(name),
                Role::Hidden => hidden.push(name),
                Role::VersionOf { .. } | Role::Described | Role::Uncertain | Role::Keyword => {}
            }
        }
        for place in hidden.into_iter().filter_map(|name| self.places.get(&name[..])) {
            self.symbols[*place].visibility = Visibility::Hidden;
        }
    }

    /// A version is bound as the symbol that it names is, wherever that is defined.
    fn add_versions(&mut self, mentions: &[&Mention<'_>], of_globals: &[Symbol], reading: Reading) {
        let versions = Vec::from_iter(mentions.iter().filter_map(|mention| match &mention.role {
            Role::VersionOf { original, versioned } => Some((original, *versioned)),
            _ => None,
        }));
        if versions.is_empty() {
            return;
        }
        let (defined, undefined): (Vec<_>, Vec<_>) =
            self.symbols.iter().partition(|symbol| symbol.definition == Definition::Defined);
        let declared = undefined.into_iter().filter(|symbol| symbol.binding != Binding::Local);
        let by_name: HashMap<_, _> = declared
            .chain(of_globals)
            .chain(defined)
            .map(|symbol| (symbol.name.clone(), (symbol.definition, symbol.binding)))
            .collect();
        for (original, versioned) in versions {
            self.entry(original);
            let known = by_name.get(&original[..]).copied();
            if known.is_none() && reading == Reading::Lto {
                continue;
            }
            let (definition, binding) = known.unwrap_or((Definition::Undefined, Binding::Global));
            // `@@@` is the default version of a definition, and a plain one of a reference.
            let marker = if definition == Definition::Undefined { "@" } else { "@@" };
            let symbol = self.entry(&versioned.replace("@@@", marker));
            (symbol.definition, symbol.binding) = (definition, binding);
        }
    }
}
