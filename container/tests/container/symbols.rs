//! Listing and editing symbols.

use crate::support::*;
use bitsmith_container::{Binding, Cause, Definition, Edits, Symbol, SymbolEdit, Visibility};

#[test]
fn letters_are_those_of_llvm_nm() {
    for (name, expected) in
        [("elf.o", "TDWtU"), ("macho.o", "TDTtU"), ("coff.o", "TDWtU"), ("wasm.o", "TDWtU")]
    {
        let letter = |symbol| with_symbol(&fixture(name), symbol, |symbol| symbol.letter).unwrap();
        assert_eq!(
            String::from_iter(["api", "data", "fallback", "helper", "outside"].map(letter)),
            expected,
            "{name}"
        );
    }
}

#[test]
fn edits_that_change_nothing_leave_the_file_alone() {
    let same = |symbol: &Symbol| SymbolEdit {
        name: Some(symbol.name.to_vec()),
        binding: Some(if symbol.definition == Definition::Undefined {
            Binding::Local
        } else {
            symbol.binding
        }),
        visibility: Some(symbol.visibility),
    };
    for name in OBJECTS {
        assert!(
            !open(name).leaves_mut()[0]
                .edit(&Edits { symbols: Some(&same), ..Edits::default() })
                .unwrap()
        );
    }
}

#[test]
fn references_follow_a_rename() {
    for name in OBJECTS {
        let after = view(
            &edit_one(&fixture(name), "inner", SymbolEdit::rename("zzz_a_longer_name")).unwrap(),
        );
        let expected =
            view(&fixture(name)).references.join(" ").replace("inner", "zzz_a_longer_name");
        assert_eq!(after.references.join(" "), expected, "{name}");
        assert!(after.globals.contains(&"zzz_a_longer_name".into()), "{name}");
    }
}

#[test]
fn references_survive_rebinding() {
    for name in OBJECTS {
        for (symbol, binding) in [
            ("data", Binding::Local),
            ("fallback", Binding::Local),
            ("helper", Binding::Global),
            ("fallback", Binding::Global),
            ("inner", Binding::Weak),
            ("outside", Binding::Weak),
        ] {
            let output = edit_one(&fixture(name), symbol, SymbolEdit::rebind(binding)).unwrap();
            assert_eq!(
                view(&output).references,
                view(&fixture(name)).references,
                "{name} {symbol}"
            );
            assert_eq!(
                view(&output).globals.contains(&symbol.into()),
                binding != Binding::Local,
                "{name} {symbol}"
            );
            assert_eq!(
                with_symbol(&output, symbol, |symbol| symbol.binding),
                Some(binding),
                "{name} {symbol}"
            );
        }
    }
}

/// goblin does not read CREL.
#[test]
fn compact_relocations_are_renumbered() {
    use object::{Object, ObjectSection, ObjectSymbol, RelocationTarget};
    let relocations = |data: &[u8]| -> Vec<_> {
        let file = object::File::parse(data).unwrap();
        let describe = |(offset, relocation): (u64, object::Relocation)| {
            let RelocationTarget::Symbol(index) = relocation.target() else { panic!("no symbol") };
            let name = file.symbol_by_index(index).unwrap().name().unwrap().to_owned();
            (offset, name, relocation.flags(), relocation.addend())
        };
        file.sections().flat_map(|section| section.relocations()).map(describe).collect()
    };
    let input = fixture("elf-crel.o");
    assert!(!relocations(&input).is_empty());
    assert_eq!(
        relocations(&edit_one(&input, "api", SymbolEdit::rebind(Binding::Local)).unwrap()),
        relocations(&input)
    );
}

#[test]
fn visibility_changes_both_ways() {
    for name in ["elf.o", "macho.o"] {
        for (symbol, visibility) in [("api", Visibility::Hidden), ("inner", Visibility::Default)] {
            let edit = SymbolEdit { visibility: Some(visibility), ..SymbolEdit::default() };
            let output = edit_one(&fixture(name), symbol, edit).unwrap();
            assert_eq!(with_symbol(&output, symbol, |symbol| symbol.visibility), Some(visibility));
        }
    }
}

#[test]
fn versions_stay_with_renamed_symbols() {
    let rule = |symbol: &Symbol| SymbolEdit::rename([b"p_", symbol.unversioned_name()].concat());
    let output =
        edited(&fixture("versioned.o"), &Edits { symbols: Some(&rule), ..Edits::default() })
            .unwrap();
    assert_eq!(view(&output).globals, ["p_api@@V2", "p_implementation", "p_needed@V1"]);
}

#[test]
fn bad_names_are_errors() {
    let rename = |old, new: &str| edit_one(&fixture("elf.o"), old, SymbolEdit::rename(new));
    assert!(
        matches!(rename("inner", "api").unwrap_err().cause, Cause::Collision(name) if name == "api")
    );
    assert!(rename("inner", "").is_err() && rename("inner", "a\0b").is_err());
    assert!(rename("outside", "api").is_ok(), "a reference may be redirected");
}

#[test]
fn comdats_are_renamed() {
    let (symbols, comdats) = (prefix_exports("p_"), |name: &[u8]| Some([b"p_", name].concat()));
    let edits = Edits { symbols: Some(&symbols), comdats: Some(&comdats), ..Edits::default() };
    for name in ["counter.o", "counter-mingw.o"] {
        let comdat_names = |data: &[u8]| -> Vec<_> {
            reopen(data).leaves()[0]
                .object()
                .unwrap()
                .comdats()
                .unwrap()
                .iter()
                .map(|c| text(&c.name))
                .collect()
        };
        let expected: Vec<_> =
            comdat_names(&fixture(name)).iter().map(|name| format!("p_{name}")).collect();
        assert!(!expected.is_empty());
        assert_eq!(comdat_names(&edited(&fixture(name), &edits).unwrap()), expected);
    }
    let sections = view(&edited(&fixture("counter-mingw.o"), &edits).unwrap()).sections;
    assert!(sections.contains(&".pdata$p__ZN7CounterIiEC2Ev".into()), "{sections:?}");
}

#[test]
fn linker_directives_follow() {
    let output = text(&edit_one(&fixture("coff.o"), "api", SymbolEdit::rename("renamed")).unwrap());
    assert!(
        output.contains("/EXPORT:renamed") && output.contains("/alternatename:optional=renamed")
    );
    let output =
        text(&edit_one(&fixture("coff.o"), "optional", SymbolEdit::rename("other")).unwrap());
    assert!(output.contains("/alternatename:other=api"), "a name need not be in the symbol table");
}

#[test]
fn what_cannot_be_edited_is_refused() {
    let import = open("import-arm64ec.a").leaves().last().unwrap().bytes().clone();
    for (input, symbol) in
        [(fixture("wasm.o"), "api"), (fixture("linked.so"), "api"), (import, "_imp_variable")]
    {
        let error = edit_one(&input, symbol, SymbolEdit::rename("new")).unwrap_err();
        assert!(matches!(error.cause, Cause::Refused(_)), "{error}");
    }
}

#[test]
fn notes_to_the_linker_keep_their_names() {
    let output =
        edit_one(&fixture("coff.o"), "@feat.00", SymbolEdit::rename("p_@feat.00")).unwrap();
    assert!(with_symbol(&output, "@feat.00", |_| ()).is_some());
}

#[test]
fn a_weak_definition_outlasts_the_weakening_of_its_default() {
    // Clang marks it as an alias, and GNU as marks it as not to be searched for in libraries.
    const SYMBOL_SIZE: usize = 18;
    const SEARCH: usize = SYMBOL_SIZE + 4;
    let mut object = fixture("coff.o").to_vec();
    let table = u32::from_le_bytes(object[8..12].try_into().unwrap()) as usize;
    let mut records = object[table..].chunks(SYMBOL_SIZE);
    let index = records.position(|record| record.starts_with(b"fallback")).unwrap();
    object[table + index * SYMBOL_SIZE + SEARCH] = 1;

    let weaken = |symbol: &Symbol| SymbolEdit {
        binding: symbol.is_exported().then_some(Binding::Weak),
        ..SymbolEdit::default()
    };
    let output = edited(&object, &Edits { symbols: Some(&weaken), ..Edits::default() }).unwrap();
    let facts = with_symbol(&output, "fallback", |symbol| (symbol.letter, symbol.is_exported()));
    assert_eq!(facts, Some(('w', true)));
}
