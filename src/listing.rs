//! The symbols of any file, as `nm` lists them.

use crate::Result;
use crate::bitcode::ir::GlobalKind;
use crate::bitcode::symbols::{Binding, Definition};
use crate::bitcode::target::{Mangler, Mangling};
use crate::bitcode::{self, Bitcode, Module, Name};
use crate::container::{Kind, Leaf};
use crate::error::InFile;

/// A symbol of bitcode or of machine code.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ListedSymbol {
    /// The name as the linker sees it.
    pub name: Name,
    /// The letter that `llvm-nm` prints.
    pub letter: char,
    /// Whether the file defines it.
    pub definition: Definition,
    /// How it takes part in linking.
    pub binding: Binding,
    /// Its address. Bitcode has none yet.
    pub value: Option<u64>,
    /// Its size, or zero where none is recorded.
    pub size: u64,
    /// For a global of bitcode, its name in the IR and its GUID, if those were asked for.
    pub ir: Option<(Name, u64)>,
}

/// The symbols of one file.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Listing {
    /// The symbols, in file order.
    pub symbols: Vec<ListedSymbol>,
    /// Whether its target has 64-bit addresses.
    pub is_64_bit: bool,
}

/// Lists one file of a [container](crate::Source::container).
pub fn list_symbols(leaf: &Leaf, with_ir: bool) -> Result<Listing> {
    match leaf.kind() {
        Kind::Foreign => Ok(Listing::default()),
        Kind::Bitcode => {
            let file = Bitcode::parse(leaf.bytes().clone()).in_file(leaf.path())?;
            let mut symbols = Vec::new();
            file.modules()
                .iter()
                .try_for_each(|module| list_module(module, with_ir, &mut symbols))
                .in_file(leaf.path())?;
            Ok(Listing { symbols, is_64_bit: file.modules()[0].data_layout().pointer(0).size > 4 })
        }
        _ => {
            let listed = leaf.object()?.symbols()?.into_iter().map(|symbol| ListedSymbol {
                name: Name::new(&symbol.name),
                letter: symbol.letter,
                definition: symbol.definition,
                binding: symbol.binding,
                value: Some(symbol.value),
                size: symbol.size,
                ir: None,
            });
            Ok(Listing { symbols: listed.collect(), is_64_bit: leaf.is_64_bit() })
        }
    }
}

fn list_module(
    module: &Module,
    with_ir: bool,
    listed: &mut Vec<ListedSymbol>,
) -> bitcode::Result<()> {
    let is_darwin = Mangler::new(module).mangling() == Mangling::MachO;
    let symbols = module.symbols()?;
    listed.reserve(symbols.len());
    for symbol in symbols {
        let object = symbol.global.map(|id| module.aliasee_object(id)).transpose()?;
        let letter = match (symbol.definition, symbol.binding) {
            (Definition::Undefined, Binding::Weak) => 'w',
            (Definition::Undefined, _) => 'U',
            (Definition::Common, _) => 'C',
            (_, Binding::Weak) => 'W',
            (_, binding) => binding.case(
                match object.map(|object| object.map(|object| &module.globals()[object].kind)) {
                    None | Some(Some(GlobalKind::Function(_))) => 't',
                    Some(Some(GlobalKind::Variable(variable)))
                        if is_darwin && variable.constant && object == Some(symbol.global) =>
                    {
                        's'
                    }
                    Some(_) => 'd',
                },
            ),
        };
        let ir = symbol
            .global
            .filter(|_| with_ir)
            .map(|id| (module.globals()[id].name().clone(), module.guid(id)));
        listed.push(ListedSymbol {
            name: symbol.name,
            letter,
            definition: symbol.definition,
            binding: symbol.binding,
            value: None,
            size: 0,
            ir,
        });
    }
    Ok(())
}
