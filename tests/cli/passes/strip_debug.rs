//! `strip-debug`

use bitsmith::bitcode::ir::Metadata;
use bstr::ByteSlice;

use crate::support::*;

#[test]
fn nothing_of_the_debug_info_is_left() {
    for fixture in ["tour-9", "tour-14", "tour-19", "tour-22", "tour-23", "debug-info-22"] {
        let sandbox = Sandbox::with_fixture(fixture);
        assert_eq!(sandbox.rewrite("strip-debug")[0]["action"], "stripped-debug-info");
        sandbox.run("check out.bc").succeeds();

        let module = sandbox.module("out.bc");
        assert!(!module.metadata().unwrap().items.values().any(Metadata::is_debug_info));
        assert!(!global_names(&module).iter().any(|name| name.starts_with("llvm.dbg.")));
        for function in module.defined_functions() {
            let body = module.body(function).unwrap().unwrap().body;
            assert!(body.locations.is_empty() && body.debug_records.is_empty());
            assert!(!body.metadata.values().any(Metadata::is_debug_info));
        }
        assert_eq!(module.summary_kind(), sandbox.module("in.bc").summary_kind());
    }
}

#[test]
fn its_strings_leave_the_bytes() {
    for fixture in ["tour-14", "tour-22"] {
        let sandbox = Sandbox::with_fixture(fixture);
        sandbox.rewrite("strip-debug");
        // A field and an enumerator, which only debug info names.
        for name in ["urgent", "Negative"] {
            assert!(sandbox.read("in.bc").contains_str(name));
            assert!(!sandbox.read("out.bc").contains_str(name), "{fixture} still has {name}");
        }
    }
}

#[test]
fn loops_keep_their_hints() {
    let sandbox = Sandbox::with_fixture("tour-22");
    sandbox.rewrite("strip-debug");
    assert_ne!(count_attachments(&sandbox.module("out.bc"), "llvm.loop"), 0);
    assert!(sandbox.read("out.bc").contains_str("llvm.loop.mustprogress"));
}

#[test]
fn a_module_without_debug_info_is_left_alone() {
    let sandbox = Sandbox::with_fixture("instructions-22");
    assert!(sandbox.rewrite("strip-debug").is_empty());
    sandbox.assert_same("in.bc", "out.bc");
}

#[test]
fn bpf_relocations_are_refused() {
    let sandbox = Sandbox::with_text(
        r#"define ptr @probe(ptr %task) {
             %field = call ptr @llvm.preserve.union.access.index.p0.p0(ptr %task, i32 0),
                 !llvm.preserve.access.index !0
             ret ptr %field
           }
           !llvm.module.flags = !{!1}
           !0 = !DICompositeType(tag: DW_TAG_union_type, name: "task")
           !1 = !{i32 2, !"Debug Info Version", i32 3}"#,
    );
    sandbox.run("rewrite in.bc -p strip-debug -o out.bc").fails(&["`probe` has BPF relocations"]);
}
