//! Symbols and comdats, described alike for every format.

pub use bitsmith_bitcode::symbols::{Binding, Definition};
use std::borrow::Cow;

/// An entry of a native symbol table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol<'a> {
    /// The name as the linker sees it, with any leading underscore and ELF version.
    pub name: Cow<'a, [u8]>,
    /// The letter that `llvm-nm` prints.
    pub letter: char,
    /// The address that `llvm-nm` prints; for a common symbol, its size. A WebAssembly
    /// function starts after its size field, which `llvm-nm` includes.
    pub value: u64,
    /// The size, or zero where the format records none.
    pub size: u64,
    /// Whether the object defines the symbol.
    pub definition: Definition,
    /// How the symbol takes part in linking.
    pub binding: Binding,
    /// Who can see the symbol after linking.
    pub visibility: Visibility,
    /// The position in the file's symbol table.
    pub(crate) index: usize,
    /// Where an ELF version starts in the name.
    pub(crate) version_start: Option<usize>,
    /// Whether an archive's index lists the symbol.
    pub(crate) is_indexed: bool,
}

/// Who can see a global symbol after linking.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visibility {
    /// Other shared libraries can see and override it.
    Default,
    /// Other shared libraries can see it. Only ELF tells this from `Default`.
    Protected,
    /// Other shared libraries cannot see it; Mach-O's "private extern".
    Hidden,
    /// Hidden, and never reached from outside. Only ELF tells this from `Hidden`.
    Internal,
}

impl Visibility {
    /// Whether the symbol stays inside its shared library.
    pub fn is_hidden(self) -> bool {
        matches!(self, Visibility::Hidden | Visibility::Internal)
    }
}

impl<'a> Symbol<'a> {
    pub(crate) fn new(
        index: usize,
        name: impl Into<Cow<'a, [u8]>>,
        definition: Definition,
        binding: Binding,
    ) -> Self {
        Symbol {
            name: name.into(),
            letter: '?',
            value: 0,
            size: 0,
            definition,
            binding,
            visibility: Visibility::Default,
            index,
            version_start: None,
            is_indexed: binding != Binding::Local && definition != Definition::Undefined,
        }
    }

    /// Whether other objects can link against this definition.
    pub fn is_exported(&self) -> bool {
        self.binding != Binding::Local && self.definition != Definition::Undefined
    }

    /// The name without an ELF `@VERSION` or `@@VERSION`.
    pub fn unversioned_name(&self) -> &[u8] {
        &self.name[..self.version_start.unwrap_or(self.name.len())]
    }
}

/// An ELF section group or COFF comdat, of which a link keeps one for each name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Comdat<'a> {
    /// The signature.
    pub name: Cow<'a, [u8]>,
    /// Whether the signature is a global symbol, and so is renamed along with that symbol.
    pub is_named_by_global: bool,
    /// The position of the signature in the file's symbol table.
    pub(crate) symbol: usize,
}
