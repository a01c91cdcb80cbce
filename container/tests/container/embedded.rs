//! Bitcode inside native files.

use crate::support::*;
use bitsmith_container::{Edits, Kind, Strip};
use bytes::Bytes;

const CARRIERS: [&str; 6] = ["elf.o", "elf-fat.o", "macho.o", "coff.o", "wasm.o", "linked.so"];

fn files(object: &[u8]) -> Vec<Vec<u8>> {
    let container = reopen(object);
    let sections = container.leaves()[0].object().unwrap().bitcode_sections().unwrap();
    sections.iter().flat_map(|section| &section.files).map(|file| file.to_vec()).collect()
}

fn replacing(name: &str, contents: &[u8]) -> Edits<'static> {
    let id = open(name).leaves()[0].object().unwrap().bitcode_sections().unwrap()[0].id;
    Edits { replace_bitcode: vec![(id, Bytes::copy_from_slice(contents))], ..Edits::default() }
}

#[test]
fn bitcode_is_found() {
    for name in CARRIERS {
        let kinds: Vec<_> = files(&fixture(name)).iter().map(|file| Kind::of(file)).collect();
        assert_eq!(kinds, vec![Kind::Bitcode; if name == "linked.so" { 2 } else { 1 }], "{name}");
    }
    assert!(
        open("elf-marker.o").leaves()[0].object().unwrap().bitcode_sections().unwrap()[0]
            .is_marker()
    );
}

#[test]
fn a_section_can_shrink_and_grow() {
    let (raw, wrapped) = (fixture("api.bc").to_vec(), files(&fixture("macho.o")).remove(0));
    let concatenated = [&raw[..], &[0; 3], &wrapped, &wrapped, &raw, &[0]].concat();
    for name in CARRIERS {
        let replace =
            |contents| files(&edited(&fixture(name), &replacing(name, contents)).unwrap());
        assert!(replace(&raw) == [&raw[..]], "{name}");
        assert!(replace(&concatenated) == [&raw[..], &wrapped, &wrapped, &raw], "{name}");
    }
}

#[test]
fn many_sections_are_replaced_at_once_and_their_symbols_follow() {
    use object::read::{Object as _, ObjectSection as _, ObjectSymbol as _};
    use object::{Architecture, BinaryFormat, Endianness, SectionKind, write};

    let formats = [
        (BinaryFormat::Elf, "", ".llvmbc", 20_000),
        (BinaryFormat::MachO, "__LLVM", "__bitcode", 200),
    ];
    for (format, segment, name, count) in formats {
        let mut file = write::Object::new(format, Architecture::X86_64, Endianness::Little);
        for number in 0..count {
            let section = file.add_section(segment.into(), name.into(), SectionKind::ReadOnlyData);
            file.append_section_data(section, &[0], 1);
            file.add_symbol(write::Symbol {
                name: format!("marker{number}").into(),
                value: 0,
                size: 1,
                kind: object::SymbolKind::Data,
                scope: object::SymbolScope::Dynamic,
                weak: false,
                section: write::SymbolSection::Section(section),
                flags: object::SymbolFlags::None,
            });
        }
        let input = file.write().unwrap();
        let container = reopen(&input);
        let sections = container.leaves()[0].object().unwrap().bitcode_sections().unwrap();
        let contents = Bytes::from_static(b"longer");
        let replace_bitcode =
            sections.iter().map(|section| (section.id, contents.clone())).collect();
        let output = edited(&input, &Edits { replace_bitcode, ..Edits::default() }).unwrap();

        let file = object::File::parse(&*output).unwrap();
        let markers: Vec<_> = file.symbols().filter(|symbol| symbol.is_global()).collect();
        assert_eq!(markers.len(), count);
        for marker in &markers {
            let section = file.section_by_index(marker.section_index().unwrap()).unwrap();
            assert_eq!(
                (section.data().unwrap(), section.address()),
                (&*contents, marker.address())
            );
        }
        if format == BinaryFormat::MachO {
            let addresses: Vec<_> = file.sections().map(|section| section.address()).collect();
            assert!(addresses.is_sorted_by(|one, next| one + contents.len() as u64 <= *next));
        }
    }
}

#[test]
fn cut_bitcode_is_an_error() {
    let output =
        reopen(&edited(&fixture("elf.o"), &replacing("elf.o", &fixture("api.bc")[..100])).unwrap());
    assert!(
        output.leaves()[0]
            .object()
            .unwrap()
            .bitcode_sections()
            .unwrap_err()
            .to_string()
            .contains(".llvmbc")
    );
}

#[test]
fn bitcode_goes_with_its_command_line() {
    for name in CARRIERS {
        let output =
            edited(&fixture(name), &Edits { remove_bitcode: true, ..Edits::default() }).unwrap();
        assert!(files(&output).is_empty(), "{name}");
        assert!(
            !text(&output).contains(".llvmcmd") && !text(&output).contains("__cmdline"),
            "{name}"
        );
    }
}

#[test]
fn edits_combine() {
    let (rule, bitcode) = (prefix_exports("p_"), fixture("api.bc"));
    for name in ["elf.o", "macho.o", "coff.o"] {
        let strip = Strip { debug: true, ..Strip::default() };
        let output = edited(
            &fixture(name),
            &Edits { symbols: Some(&rule), strip, ..replacing(name, &bitcode) },
        )
        .unwrap();
        assert!(files(&output) == [&bitcode[..]], "{name}");
        assert!(view(&output).references.iter().any(|name| name.starts_with("p_")), "{name}");
        assert!(!view(&output).sections.iter().any(|name| name.contains("debug")), "{name}");
    }
}
