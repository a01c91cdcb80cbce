//! Fixtures, shorthands, and goblin's view of a file.

use bitsmith_container::{Container, Edits, Error, Symbol, SymbolEdit, WriteOptions};
use bytes::Bytes;
use goblin::{Object, elf, mach};
use std::{fs, io, path::Path};

/// Builds of `api.c` that take every edit.
pub const OBJECTS: [&str; 7] =
    ["elf.o", "elf-crel.o", "elf-i386.o", "elf-ppc64.o", "macho.o", "macho-x86_64.o", "coff.o"];
pub const ARCHIVES: [&str; 5] = ["gnu.a", "bsd.a", "darwin.a", "coff.a", "import-arm64ec.a"];

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

fn load(name: &[u8]) -> io::Result<Bytes> {
    fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(text(name)))
        .map(Bytes::from)
}

pub fn fixture(name: &str) -> Bytes {
    load(name.as_bytes()).unwrap()
}

pub fn open(name: &str) -> Container {
    Container::open_with(name, fixture(name), load).unwrap()
}

pub fn reopen(bytes: &[u8]) -> Container {
    Container::open("input", Bytes::copy_from_slice(bytes)).unwrap()
}

pub fn written(container: &Container, options: WriteOptions) -> Vec<u8> {
    let mut out = Vec::new();
    container.write(&mut out, &options).unwrap();
    out
}

pub fn edited(object: &[u8], edits: &Edits) -> Result<Bytes, Error> {
    let mut container = reopen(object);
    container.leaves_mut()[0].edit(edits)?;
    Ok(container.leaves()[0].bytes().clone())
}

/// Applies `edit` to the symbol that C calls `name`.
pub fn edit_one(object: &[u8], name: &str, edit: SymbolEdit) -> Result<Bytes, Error> {
    let rule = |symbol: &Symbol| {
        if c_name(&text(&symbol.name)) == name { edit.clone() } else { SymbolEdit::default() }
    };
    edited(object, &Edits { symbols: Some(&rule), ..Edits::default() })
}

pub fn prefix_exports(prefix: &str) -> impl Fn(&Symbol) -> SymbolEdit {
    move |symbol| SymbolEdit {
        name: symbol.is_exported().then(|| [prefix.as_bytes(), &symbol.name].concat()),
        ..SymbolEdit::default()
    }
}

/// A name without Mach-O's underscore.
pub fn c_name(name: &str) -> &str {
    name.strip_prefix('_').unwrap_or(name)
}

/// Inspects our own reading of the symbol that C calls `name`, if there is one.
pub fn with_symbol<T>(object: &[u8], name: &str, inspect: impl FnOnce(&Symbol) -> T) -> Option<T> {
    let container = reopen(object);
    let symbols = container.leaves()[0].object().unwrap().symbols().unwrap();
    symbols.iter().find(|symbol| c_name(&text(&symbol.name)) == name).map(inspect)
}

/// An object as goblin reads it.
#[derive(Debug, Default)]
pub struct View {
    pub sections: Vec<String>,
    pub globals: Vec<String>,
    /// The symbols named by relocations outside debug sections, then by `.llvm_addrsig`.
    pub references: Vec<String>,
}

pub fn view(data: &[u8]) -> View {
    let mut view = match Object::parse(data).unwrap() {
        Object::Elf(file) => view_elf(&file, data),
        Object::Mach(mach::Mach::Binary(file)) => view_macho(&file),
        Object::COFF(file) => view_coff(&file, data),
        other => panic!("not an object: {other:?}"),
    };
    view.globals.sort();
    view
}

fn view_elf(file: &elf::Elf, data: &[u8]) -> View {
    let name = |index| file.strtab[file.syms.get(index).unwrap().st_name].to_owned();
    let sections: Vec<_> =
        file.section_headers.iter().map(|s| file.shdr_strtab[s.sh_name].to_owned()).collect();
    let section =
        |name| sections.iter().position(|s| s == name).map(|index| &file.section_headers[index]);

    let first_global = section(".symtab").unwrap().sh_info as usize;
    for (index, symbol) in file.syms.iter().enumerate() {
        assert_eq!(
            symbol.st_bind() == elf::sym::STB_LOCAL,
            index < first_global,
            "locals come first"
        );
    }
    let relocations =
        file.shdr_relocs.iter().filter(|(index, _)| !sections[*index].contains(".debug"));
    let relocated =
        relocations.flat_map(|(_, section)| section.iter().map(|relocation| relocation.r_sym));
    // With fewer than 128 symbols, each index is one byte.
    let significant =
        section(".llvm_addrsig").and_then(|s| s.file_range()).map_or(&[][..], |range| &data[range]);
    View {
        globals: (first_global..file.syms.len()).map(name).collect(),
        references: relocated
            .chain(significant.iter().map(|&index| index.into()))
            .map(name)
            .collect(),
        sections,
    }
}

fn view_macho(file: &mach::MachO) -> View {
    let symbols: Vec<_> = file.symbols().map(Result::unwrap).collect();
    assert!(symbols.is_sorted_by_key(|(_, nlist)| (nlist.is_global(), nlist.is_undefined())));
    let mut view = View::default();
    view.globals.extend(
        symbols.iter().filter(|(_, nlist)| nlist.is_global()).map(|(name, _)| c_name(name).into()),
    );
    for (section, _) in file.segments.sections().flatten().map(Result::unwrap) {
        view.sections.push(section.name().unwrap().into());
    }
    for (_, relocations, section) in file.relocations().unwrap() {
        if section.segname().unwrap() != "__DWARF" {
            let external =
                relocations.map(Result::unwrap).filter(|relocation| relocation.is_extern());
            view.references.extend(
                external.map(|relocation| c_name(symbols[relocation.r_symbolnum()].0).into()),
            );
        }
    }
    view
}

fn view_coff(file: &goblin::pe::Coff, data: &[u8]) -> View {
    let (symbols, strings) = (file.symbols.as_ref().unwrap(), file.strings.as_ref().unwrap());
    let name = |index: usize| symbols.get(index).unwrap().1.name(strings).unwrap().to_owned();
    let mut view = View::default();
    for (index, _, symbol) in symbols.iter() {
        if symbol.storage_class == goblin::pe::symbol::IMAGE_SYM_CLASS_EXTERNAL
            || symbol.is_weak_external()
        {
            view.globals.push(name(index));
        }
    }
    for section in &file.sections {
        let section_name = section.name().unwrap();
        if section_name == ".llvm_addrsig" {
            let indexes =
                &data[section.pointer_to_raw_data as usize..][..section.size_of_raw_data as usize];
            view.references.extend(indexes.iter().map(|&index| name(index.into())));
        } else if !section_name.starts_with(".debug") {
            view.references.extend(
                section.relocations(data).unwrap().map(|r| name(r.symbol_table_index as usize)),
            );
        }
        view.sections.push(section_name.into());
    }
    view
}
