//! Removing sections and symbols.

use crate::support::*;
use bitsmith_container::{Edits, Strip};

fn stripped(name: &str, strip: Strip) -> bytes::Bytes {
    edited(&fixture(name), &Edits { strip, ..Edits::default() }).unwrap()
}

#[test]
fn debug_sections_go_and_code_keeps_its_references() {
    let strip = Strip { debug: true, ..Strip::default() };
    let has_debug_info = |view: &View| view.sections.iter().any(|name| name.contains("debug"));
    for name in OBJECTS {
        let output = stripped(name, strip);
        let (before, after) = (view(&fixture(name)), view(&output));
        assert!(has_debug_info(&before) && !has_debug_info(&after), "{name}");
        assert_eq!(
            (after.references, after.globals),
            (before.references, before.globals),
            "{name}"
        );
        assert!(
            !reopen(&output).leaves_mut()[0].edit(&Edits { strip, ..Edits::default() }).unwrap(),
            "{name}"
        );
    }
}

#[test]
fn only_unused_locals_go() {
    for strip in
        [Strip { locals: true, ..Strip::default() }, Strip { unneeded: true, ..Strip::default() }]
    {
        // ELF reaches `helper` through its section, and the other formats by name.
        for (name, keeps_helper) in [("elf.o", false), ("macho.o", true), ("coff.o", true)] {
            let output = stripped(name, strip);
            assert_eq!(with_symbol(&output, "helper", |_| ()).is_some(), keeps_helper, "{name}");
            assert_eq!(view(&output).globals, view(&fixture(name)).globals, "{name}");
        }
        // Kept without `helper`, the table would allow the linker to fold that function.
        assert!(!view(&stripped("elf.o", strip)).sections.contains(&".llvm_addrsig".into()));
    }
}

#[test]
fn a_section_in_use_cannot_be_removed() {
    let is_data = |name: &[u8]| matches!(name, b".data" | b"__DATA,__data");
    for name in OBJECTS {
        let error =
            edited(&fixture(name), &Edits { remove_sections: Some(&is_data), ..Edits::default() });
        assert!(error.unwrap_err().to_string().contains("cannot remove"), "{name}");
    }
}

#[test]
fn a_removed_group_frees_its_members() {
    let is_group = |name: &[u8]| name == b".group";
    let output = edited(
        &fixture("counter.o"),
        &Edits { remove_sections: Some(&is_group), ..Edits::default() },
    )
    .unwrap();
    let sections = goblin::elf::Elf::parse(&output).unwrap().section_headers;
    assert!(
        sections
            .iter()
            .all(|s| s.sh_flags & u64::from(goblin::elf::section_header::SHF_GROUP) == 0)
    );
    assert_eq!(view(&output).references, view(&fixture("counter.o")).references);
}
