//! `resolve-escapes`

use std::collections::BTreeSet;

use bitsmith::bitcode::target::Mangler;
use bitsmith::bitcode::{Module, Name};

use crate::support::*;

fn symbols(module: &Module) -> BTreeSet<Name> {
    let mangler = Mangler::new(module);
    module.globals().ids().map(|id| mangler.symbol(id).unwrap()).collect()
}

#[test]
fn escapes_go_and_symbols_stay() {
    let is_removable = |name: &String| {
        let rest = name.strip_prefix('\x01').map(|rest| rest.trim_start_matches('_'));
        rest.is_some_and(|rest| rest.starts_with("free_") || rest == "twin")
    };
    for case in cases("escapes") {
        let sandbox = Sandbox::with_case(&case);
        sandbox.rewrite("resolve-escapes");
        let (before, after) = (sandbox.module("in.bc"), sandbox.module("out.bc"));
        assert!(global_names(&before).iter().any(is_removable));
        assert!(!global_names(&after).iter().any(is_removable));
        assert_eq!(symbols(&before), symbols(&after));

        sandbox.run("rewrite out.bc -p resolve-escapes -o again.bc").succeeds();
        sandbox.assert_same("out.bc", "again.bc");
    }
}

#[test]
fn two_spellings_of_a_symbol_are_merged() {
    let sandbox = Sandbox::with_case("escapes/macho-arm64.ll");
    let changes = sandbox.rewrite("resolve-escapes");
    let merged: Vec<_> = changes.iter().filter(|change| change["action"] == "merged").collect();
    assert!(matches!(merged[..], [only] if only["new_name"] == "twin"), "{merged:?}");

    // These two only look alike: their symbols are `_near` and `near`.
    let module = sandbox.module("out.bc");
    assert!(module.find_global("near").is_some() && module.find_global("\x01near").is_some());
}

#[test]
fn a_comdat_follows_its_leader_on_coff() {
    let sandbox = Sandbox::with_case("escapes/coff-i686-msvc.ll");
    sandbox.rewrite("resolve-escapes");
    let module = sandbox.module("out.bc");
    let leader = &module.globals()[module.find_global("grouped").unwrap()];
    assert_eq!(module.comdats()[leader.comdat.unwrap()].name, "grouped");
}

#[test]
fn two_definitions_of_a_symbol_are_refused() {
    let sandbox = Sandbox::with_text(
        r#"
        target triple = "x86_64-unknown-linux-gnu"
        @twin = global i32 1
        @"\01twin" = global i32 2
        "#,
    );
    sandbox.run("rewrite in.bc -p resolve-escapes -o out.bc").fails(&["in.bc", "twin"]);
}
