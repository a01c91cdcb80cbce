//! The symbols of a whole library.

use std::borrow::Cow;

use bitsmith_bitcode::ir::Visibility;
use bitsmith_bitcode::symbols::assembly::Assembly;
use bitsmith_bitcode::symbols::{Binding, Definition, Symbol};
use bitsmith_bitcode::target::{Mangler, Mangling, Triple};
use bitsmith_bitcode::{Module, Name};
use bstr::ByteSlice;
use foldhash::HashSet;

use super::emulated_tls::{Emulated, name_in_bitcode};
use super::mentions::{listed_names, symbol_of};
use crate::{Patterns, Result};

/// With fewer, listing them takes less time than handing work to another thread.
const MANY_GLOBALS: usize = 1024;

/// A symbol in one member of a library.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Occurrence {
    /// The name as the linker sees it, without an ELF version.
    pub name: Name,
    /// Whether the member defines it.
    pub definition: Definition,
    /// How it takes part in linking.
    pub binding: Binding,
    /// Whether it stays inside its shared object.
    pub is_hidden: bool,
    /// Which member this is.
    pub member: usize,
    /// What the member's target puts before each name of C.
    pub global_prefix: &'static [u8],
}

impl Occurrence {
    /// A member's reference to a symbol that it does not define.
    pub fn reference(name: Name, member: usize, global_prefix: &'static [u8]) -> Self {
        Self {
            name,
            definition: Definition::Undefined,
            binding: Binding::Global,
            is_hidden: false,
            member,
            global_prefix,
        }
    }

    pub(super) fn of(symbol: Symbol, member: usize, mangling: Mangling) -> Self {
        Self {
            definition: symbol.definition,
            binding: symbol.binding,
            is_hidden: symbol.visibility == Visibility::Hidden,
            member,
            global_prefix: mangling.global_prefix(),
            name: unversioned_name(symbol, mangling),
        }
    }

    /// Whether other members can link against this definition.
    pub fn is_exported(&self) -> bool {
        self.binding != Binding::Local && self.definition != Definition::Undefined
    }

    /// A name that is the same for one thing in bitcode and in machine code.
    pub(crate) fn identity(&self) -> Cow<'_, [u8]> {
        name_in_bitcode(&self.name)
    }

    /// Whether it is in a set, by its own name or as the variable that it stands for.
    pub(crate) fn is_in(&self, set: &Patterns) -> bool {
        let is_variable_in = |emulated: Emulated<'_>| set.contains(&emulated.variable());
        // Both are asked, so that neither spelling is said to match nothing.
        !set.is_empty()
            && set.contains(&self.name) | Emulated::parse(&self.name).is_some_and(is_variable_in)
    }
}

/// Every symbol of every member of a library.
#[derive(Debug, Clone, Default)]
pub struct Inventory {
    /// The symbols, member by member.
    pub symbols: Vec<Occurrence>,
    /// The names that must stay global: those that a module's assembly mentions, and those that
    /// one half of a split LTO unit takes from the other.
    pub pinned: Vec<Name>,
    /// Whether some code is yet to be generated, and may then call the compiler's runtime.
    pub has_bitcode: bool,
    /// The intrinsics that its bitcode declares, some of which become calls of the maths library.
    pub intrinsics: HashSet<Name>,
}

impl Inventory {
    /// The inventory of one member that is a bitcode file.
    pub fn of_bitcode(member: usize, modules: &[Module]) -> Result<Self> {
        modules.iter().try_for_each(Module::require_editable)?;
        let (symbols, pinned) = (|| Self::of_symbols(member, modules), || pinned_names(modules));
        let is_large = modules.iter().any(|module| module.globals().len() >= MANY_GLOBALS);
        let (inventory, pinned) =
            if is_large { rayon::join(symbols, pinned) } else { (symbols(), pinned()) };
        Ok(Self { pinned: pinned?, ..inventory? })
    }

    fn of_symbols(member: usize, modules: &[Module]) -> Result<Self> {
        let mut inventory = Self { has_bitcode: true, ..Self::default() };
        for module in modules {
            let mangling = Mangler::new(module).mangling();
            let symbols = module.symbols()?.into_iter();
            inventory.symbols.extend(symbols.map(|each| Occurrence::of(each, member, mangling)));

            let intrinsics = module.globals().values().filter(|global| global.is_reserved());
            inventory.intrinsics.extend(intrinsics.map(|global| global.name().clone()));
        }
        Ok(inventory)
    }

    /// Pins what the symbols from an index on refer to.
    pub fn pin_references(&mut self, first: usize) {
        let symbols = self.symbols[first..].iter();
        let references = symbols.filter(|symbol| symbol.definition == Definition::Undefined);
        self.pinned.extend(references.map(|symbol| symbol.name.clone()));
    }

    /// The definitions that other members can link against.
    pub fn exports(&self) -> impl Iterator<Item = &Occurrence> {
        self.symbols.iter().filter(|symbol| symbol.is_exported())
    }

    /// Adds another member's inventory.
    pub fn append(&mut self, mut other: Self) {
        if self.symbols.is_empty() {
            std::mem::swap(&mut self.symbols, &mut other.symbols);
        }
        self.symbols.append(&mut other.symbols);
        self.pinned.append(&mut other.pinned);
        self.intrinsics.extend(other.intrinsics);
        self.has_bitcode |= other.has_bitcode;
    }
}

/// See [`Inventory::pinned`].
pub(super) fn pinned_names(modules: &[Module]) -> Result<Vec<Name>> {
    let mut pinned = Vec::new();
    for module in modules {
        let (header, inline) = (module.header(), module.inline_assembly()?);
        let triple = Triple(&header.triple);
        let pieces = header.assembly.iter().map(|piece| Assembly::of_module(&piece.text, triple));
        let inline = inline.iter().map(|asm| Assembly::inline(&asm.text, asm.flags, triple));
        for assembly in pieces.chain(inline) {
            pinned.extend(assembly.mentions().iter().map(|mention| Name::new(&mention.name)));
        }
        if modules.len() > 1 {
            let (mangling, symbols) = (Mangler::new(module).mangling(), module.symbols()?);
            let references = symbols.iter().filter(|each| each.definition == Definition::Undefined);
            pinned.extend(references.map(|symbol| unversioned_name(symbol.clone(), mangling)));
            pinned.extend(listed_names(module)?.iter().map(|name| symbol_of(name, mangling)));
        }
    }
    Ok(pinned)
}

/// Only assembly can give a symbol a version, and on COFF `@` is part of the name.
fn unversioned_name(symbol: Symbol, mangling: Mangling) -> Name {
    let may_have_version = symbol.global.is_none() && !mangling.is_coff();
    match may_have_version.then(|| symbol.name.find_byte(b'@')).flatten() {
        Some(at) => symbol.name.part(&symbol.name[..at]),
        None => symbol.name,
    }
}
