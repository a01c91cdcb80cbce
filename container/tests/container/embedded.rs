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
