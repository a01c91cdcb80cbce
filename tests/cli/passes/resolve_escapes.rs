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

#[test]
fn a_merged_declaration_promises_only_what_both_did() {
    use bitsmith::bitcode::ir::{AttributeKind, Slot};

    let sandbox = Sandbox::with_text(
        r#"
        target triple = "arm64-apple-macosx13.0.0"
        @value = external constant i32
        @"\01_value" = external global i32
        declare nonnull ptr @f(i8 signext) noreturn nounwind
        declare ptr @"\01_f"(i8) nounwind returns_twice "key"="text"
        "#,
    );
    sandbox.rewrite("resolve-escapes");
    let module = sandbox.module("out.bc");
    assert_eq!(global_names(&module), ["value", "f"]);
    let global = |name| &module.globals()[module.find_global(name).unwrap()];
    assert!(!global("value").as_variable().unwrap().constant);

    let (attributes, list) = (module.attributes().unwrap(), global("f").attributes);
    let has = |kind| attributes.has(list, Slot::Function, kind);
    assert!(has(AttributeKind::NO_UNWIND) && !has(AttributeKind::NO_RETURN));
    assert!(has(AttributeKind::RETURNS_TWICE) && has(AttributeKind::NO_BUILTIN));
    assert!(attributes.text(list, "key").is_some());
    assert!(attributes.has(list, Slot::Parameter(0), AttributeKind::SIGN_EXTEND));
    assert!(!attributes.has(list, Slot::Result, AttributeKind::NON_NULL));
}

#[test]
fn an_escape_stays_where_the_plain_name_would_act_differently() {
    let wrapper = r#"
        declare void @"\01f"()
        define available_externally void @f() {
          call void @"\01f"()
          ret void
        }"#;
    let weak = r#"declare extern_weak void @"\01f"() define void @f() { ret void }"#;
    let main = r#"define i32 @"\01main"() { ret i32 0 }"#;
    for (triple, text) in [("x86_64-linux", wrapper), ("x86_64-linux", weak), ("wasm32", main)] {
        let sandbox = Sandbox::with_text(&format!("target triple = \"{triple}\"\n{text}"));
        assert!(sandbox.rewrite("resolve-escapes").is_empty(), "{text}");
    }
}

#[test]
fn a_rename_onto_a_wrapper_does_not_make_it_call_itself() {
    let sandbox = Sandbox::with_text(
        "define available_externally void @f() {
           call void @real()
           ret void
         }
         declare void @real()",
    );
    sandbox.run("objcopy --redefine-sym real=f in.bc out.bc").succeeds();
    sandbox.run("check out.bc").succeeds();
    let module = sandbox.module("out.bc");
    assert_eq!((global_names(&module), module.defined_functions().count()), (vec!["f".into()], 0));
}
