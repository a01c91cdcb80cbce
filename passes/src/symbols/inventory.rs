//! The symbols of a whole library.

use bitsmith_bitcode::ir::Visibility;
use bitsmith_bitcode::symbols::assembly::Assembly;
use bitsmith_bitcode::symbols::{Binding, Definition, Symbol};
use bitsmith_bitcode::target::{Mangler, Mangling, Triple};
use bitsmith_bitcode::{Module, Name};
use bstr::ByteSlice;

use crate::Result;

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

    pub(super) fn of(symbol: &Symbol, member: usize, mangling: Mangling) -> Self {
        let version = symbol
            .global
            .is_none()
            .then(|| symbol.name.find_byte(b'@'))
            .flatten()
            .filter(|_| !mangling.is_coff());
        Self {
            name: version
                .map_or_else(|| symbol.name.clone(), |at| symbol.name.part(&symbol.name[..at])),
            definition: symbol.definition,
            binding: symbol.binding,
            is_hidden: symbol.visibility == Visibility::Hidden,
            member,
            global_prefix: mangling.global_prefix(),
        }
    }

    /// Whether other members can link against this definition.
    pub fn is_exported(&self) -> bool {
        self.binding != Binding::Local && self.definition != Definition::Undefined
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
}

impl Inventory {
    /// The inventory of one member that is a bitcode file.
    pub fn of_bitcode(member: usize, modules: &[Module]) -> Result<Self> {
        let mut inventory = Self { has_bitcode: true, ..Self::default() };
        for module in modules {
            module.require_editable()?;
            let (mangling, triple) =
                (Mangler::new(module).mangling(), Triple(&module.header().triple));
            let symbols = module.symbols()?;
            inventory
                .symbols
                .extend(symbols.iter().map(|symbol| Occurrence::of(symbol, member, mangling)));

            let inline = module.inline_assembly()?;
            let pieces = module
                .header()
                .assembly
                .iter()
                .map(|piece| Assembly::of_module(&piece.text, triple));
            for assembly in pieces
                .chain(inline.iter().map(|asm| Assembly::inline(&asm.text, asm.flags, triple)))
            {
                inventory
                    .pinned
                    .extend(assembly.mentions().iter().map(|mention| Name::new(&mention.name)));
            }
            if modules.len() > 1 {
                let undefined =
                    symbols.into_iter().filter(|symbol| symbol.definition == Definition::Undefined);
                inventory.pinned.extend(undefined.map(|symbol| symbol.name));
                inventory.pinned.extend(
                    super::mentions::listed_names(module)?
                        .iter()
                        .map(|name| super::mentions::symbol_of(name, mangling)),
                );
            }
        }
        Ok(inventory)
    }

    /// Adds another member's inventory.
    pub fn append(&mut self, mut other: Self) {
        if self.symbols.is_empty() {
            std::mem::swap(&mut self.symbols, &mut other.symbols);
        }
        self.symbols.append(&mut other.symbols);
        self.pinned.append(&mut other.pinned);
        self.has_bitcode |= other.has_bitcode;
    }
}
