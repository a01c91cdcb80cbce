//! What a caller can ask of an object.

use super::{Binding, SectionId, Symbol, Visibility};
use bytes::Bytes;

type SymbolRule<'a> = &'a dyn Fn(&Symbol) -> SymbolEdit;
type NameRule<'a, T> = &'a dyn Fn(&[u8]) -> T;

/// Every change to make to one object. The default changes nothing.
///
/// Symbol edits do not reach embedded bitcode: edit that too, and pass it in `replace_bitcode`.
#[derive(Clone, Default)]
pub struct Edits<'a> {
    /// Decides on each of [`Object::symbols`](super::Object::symbols).
    ///
    /// It is also asked about names that the object mentions in other ways, as if they were
    /// undefined globals: those in COFF linker directives, the `x` in `__imp_x` and `.refptr.x`,
    /// and the targets of Mach-O aliases.
    pub symbols: Option<SymbolRule<'a>>,
    /// Gives a new name to each comdat that is not [named by a global](super::Comdat).
    pub comdats: Option<NameRule<'a, Option<Vec<u8>>>>,
    /// Picks sections to remove, by name. Mach-O's are spelled `SEGMENT,section`.
    pub remove_sections: Option<NameRule<'a, bool>>,
    /// What to strip.
    pub strip: Strip,
    /// Remove embedded bitcode, its markers and the command lines stored with it.
    pub remove_bitcode: bool,
    /// New contents for [bitcode sections](super::BitcodeSection).
    pub replace_bitcode: Vec<(SectionId, Bytes)>,
}

/// What to strip. Each choice removes debug information too, and none removes a symbol that the
/// rest of the object refers to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Strip {
    /// Debug sections and symbols, as `strip -g` does.
    pub debug: bool,
    /// Local symbols, as `strip -x` does.
    pub locals: bool,
    /// Local and undefined symbols, as `strip --strip-unneeded` does.
    pub unneeded: bool,
}

impl Strip {
    pub(super) fn is_requested(self) -> bool {
        self != Strip::default()
    }

    /// Whether the outcome depends on which symbols are referred to.
    pub(super) fn takes_unused_symbols(self) -> bool {
        self.locals || self.unneeded
    }

    /// Whether an ordinary symbol that nothing refers to goes.
    pub(super) fn takes_unused(self, is_local: bool, is_undefined: bool) -> bool {
        if is_undefined { self.unneeded } else { is_local && self.takes_unused_symbols() }
    }
}

/// The changes to one symbol. The default changes nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SymbolEdit {
    /// The new name. An ELF symbol keeps its `@VERSION` unless the new name spells one.
    pub name: Option<Vec<u8>>,
    /// The new binding. As in `objcopy`, an undefined symbol can only become weak, and a common
    /// symbol does not become local; such requests are passed over.
    pub binding: Option<Binding>,
    /// The new visibility. COFF has none, and Mach-O has none for undefined symbols; there, as in
    /// a compiler, it has no effect.
    pub visibility: Option<Visibility>,
}

impl SymbolEdit {
    /// An edit that only changes the name.
    pub fn rename(name: impl Into<Vec<u8>>) -> SymbolEdit {
        SymbolEdit { name: Some(name.into()), ..SymbolEdit::default() }
    }

    /// An edit that only changes the binding.
    pub fn rebind(binding: Binding) -> SymbolEdit {
        SymbolEdit { binding: Some(binding), ..SymbolEdit::default() }
    }
}
