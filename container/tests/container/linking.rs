//! Two edited copies of one C++ object, linked by the system's linker and run.

use crate::support::*;
use bitsmith_container::{Binding, Edits, Strip, Symbol, SymbolEdit};
use std::{fs, process::Command};

fn assert_copies_are_separate(make_copy: impl Fn(&str) -> bytes::Bytes) {
    let directory = tempfile::tempdir().unwrap();
    for (name, bytes) in
        [("main.o", fixture("main.o")), ("a.o", make_copy("a_")), ("b.o", make_copy("b_"))]
    {
        fs::write(directory.path().join(name), bytes).unwrap();
    }
    let link = Command::new("cc")
        .current_dir(&directory)
        .args(["main.o", "a.o", "b.o", "-o", "program"])
        .status();
    assert!(link.unwrap().success());
    assert_eq!(Command::new(directory.path().join("program")).status().unwrap().code(), Some(21));
}

#[test]
fn prefixed_with_their_groups() {
    assert_copies_are_separate(|prefix| {
        let (symbols, comdats) =
            (prefix_exports(prefix), |name: &[u8]| Some([prefix.as_bytes(), name].concat()));
        let edits = Edits { symbols: Some(&symbols), comdats: Some(&comdats), ..Edits::default() };
        edited(&fixture("counter.o"), &edits).unwrap()
    });
}

#[test]
fn prefixed_without_their_groups() {
    assert_copies_are_separate(|prefix| {
        edited(
            &fixture("counter.o"),
            &Edits { symbols: Some(&prefix_exports(prefix)), ..Edits::default() },
        )
        .unwrap()
    });
}

#[test]
fn localized_and_stripped() {
    assert_copies_are_separate(|prefix| {
        let rule = |symbol: &Symbol| match &*symbol.name {
            b"next" => SymbolEdit::rename(format!("{prefix}next")),
            _ => SymbolEdit::rebind(Binding::Local),
        };
        let strip = Strip { unneeded: true, ..Strip::default() };
        edited(&fixture("counter.o"), &Edits { symbols: Some(&rule), strip, ..Edits::default() })
            .unwrap()
    });
}
