//! The symbols of any file, as `nm` lists them.

use crate::Result;
use crate::bitcode::ir::{GlobalId, GlobalKind};
use crate::bitcode::symbols::{Binding, Definition};
use crate::bitcode::target::{Mangler, Mangling};
use crate::bitcode::{self, Bitcode, Bytes, Module, Name};
use crate::container::{BitcodePurpose, Format, Kind, Leaf};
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
    /// The symbols, in the order of `nm -p`.
    pub symbols: Vec<ListedSymbol>,
    /// Whether its target has 64-bit addresses.
    pub is_64_bit: bool,
}

/// What to list.
#[derive(Debug, Clone, Copy, Default)]
pub struct ListOptions {
    /// Whether to fill in [`ListedSymbol::ir`].
    pub with_ir: bool,
    /// Whether to list an object's machine code even where LTO would use its bitcode instead.
    pub prefers_machine_code: bool,
}

/// Lists one file of a [container](crate::Source::container).
pub fn list_symbols(leaf: &Leaf, options: ListOptions) -> Result<Listing> {
    let bitcode = match leaf.kind() {
        Kind::Foreign => return Ok(Listing::default()),
        Kind::Bitcode => Some(leaf.bytes().clone()),
        Kind::Object(format) if !options.prefers_machine_code => bitcode_for_lto(leaf, format)?,
        _ => None,
    };
    match bitcode {
        Some(bitcode) => list_bitcode(bitcode, options.with_ir).in_file(leaf.path()),
        None => list_machine_code(leaf),
    }
}

/// The embedded bitcode that a linker may take for the object. `llvm-nm` lists that too.
fn bitcode_for_lto(leaf: &Leaf, format: Format) -> Result<Option<Bytes>> {
    let sections = leaf.object()?.bitcode_sections()?;
    let for_lto = sections
        .iter()
        .find(|section| section.purpose == BitcodePurpose::FatLto || format == Format::MachO);
    Ok(match for_lto.map(|section| &section.files[..]) {
        Some([file]) => Some(leaf.bytes().slice_ref(file)),
        _ => None,
    })
}

fn list_machine_code(leaf: &Leaf) -> Result<Listing> {
    let listed = leaf.object()?.symbols()?.into_iter().map(|symbol| ListedSymbol {
        name: Name::new(&symbol.name),
        letter: symbol.letter,
        definition: symbol.definition,
        binding: symbol.binding,
        value: Some(symbol.value),
        size: symbol.size,
        ir: None,
    });
    // A COFF object's addresses have 32 bits on every target.
    let is_64_bit = leaf.kind() != Kind::Object(Format::Coff) && leaf.is_64_bit();
    Ok(Listing { symbols: listed.collect(), is_64_bit })
}

fn list_bitcode(bytes: Bytes, with_ir: bool) -> bitcode::Result<Listing> {
    let file = Bitcode::parse(bytes)?;
    let mut symbols = Vec::new();
    file.modules().iter().try_for_each(|module| list_module(module, with_ir, &mut symbols))?;
    Ok(Listing { symbols, is_64_bit: file.modules()[0].data_layout().pointer(0).size > 4 })
}

fn list_module(
    module: &Module,
    with_ir: bool,
    listed: &mut Vec<ListedSymbol>,
) -> bitcode::Result<()> {
    let is_darwin = Mangler::new(module).mangling() == Mangling::MachO;
    let symbols = module.symbols_for_lto()?;
    listed.reserve(symbols.len());
    for symbol in symbols {
        let letter = match (symbol.definition, symbol.binding) {
            (Definition::Undefined, Binding::Weak) => 'w',
            (Definition::Undefined, _) => 'U',
            (Definition::Common, _) => 'C',
            (_, Binding::Weak) => 'W',
            (_, binding) => binding.case(section_letter(module, symbol.global, is_darwin)?),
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

/// Bitcode has no sections yet, so code is only told from data. Assembly counts as code.
fn section_letter(
    module: &Module,
    global: Option<GlobalId>,
    is_darwin: bool,
) -> bitcode::Result<char> {
    let Some(global) = global else { return Ok('t') };
    let Some(object) = module.aliasee_object(global)? else { return Ok('d') };
    Ok(match &module.globals()[object].kind {
        GlobalKind::Function(_) | GlobalKind::Ifunc(_) => 't',
        GlobalKind::Variable(variable) if is_darwin && variable.constant && object == global => 's',
        _ => 'd',
    })
}
