//! `unique-kernels`

use std::collections::BTreeSet;

use crate::support::*;

/// The lines of the map that the pass writes.
#[track_caller]
fn rename(sandbox: &Sandbox, options: &str) -> Vec<String> {
    sandbox.rewrite(&format!("unique-kernels<map=map;{options}>"));
    sandbox.run("check out.bc").succeeds();
    sandbox.text("map").lines().map(str::to_owned).collect()
}

#[test]
fn kernels_are_renamed_with_their_comdats_and_functions_are_not() {
    let sandbox = Sandbox::with_case("kernels/amdgcn-kernels.ll");
    let map = rename(&sandbox, "tag=left");
    assert_eq!([&map[0], &map[2]], ["kernel_0 kernel_0_left", "from_spir from_spir_left"]);
    let module = sandbox.module("out.bc");
    let comdat = &module.comdats().values().next().unwrap().name;
    assert_eq!(map[1], format!("kernel.1 {comdat}"));
    assert!(module.find_global(comdat).is_some() && module.find_global("device_fn").is_some());
}

#[test]
fn names_are_legal_and_distinct_whatever_the_tag() {
    let sandbox = Sandbox::with_case("kernels/nvptx-illegal-names.ll");
    let lines = ["tag=a.b", "tag=a_b", "tag=ab"].map(|tag| rename(&sandbox, tag)).concat();
    let names: BTreeSet<_> = lines.iter().map(|line| line.split_once(' ').unwrap().1).collect();
    assert_eq!(names.len(), 12);
    for name in names {
        assert!(name.starts_with(|first: char| first.is_ascii_alphabetic()), "{name}");
        assert!(name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_'), "{name}");
    }
}

#[test]
fn the_default_tag_tells_modules_apart_and_is_repeatable() {
    let map = |body| {
        rename(&Sandbox::with_text(&format!("define ptx_kernel void @k() {{ {body} }}")), "")
    };
    assert_eq!(map("ret void"), map("ret void"));
    assert_ne!(map("ret void"), map("unreachable"));
}

#[test]
fn a_name_that_is_taken_is_avoided() {
    let sandbox = Sandbox::with_text(
        "@k_left = global i32 0
         define ptx_kernel void @k() { ret void }",
    );
    assert_eq!(rename(&sandbox, "tag=left"), ["k k_2_left"]);
}

#[test]
fn symbols_derived_from_a_kernels_name_follow() {
    let sandbox = Sandbox::with_text(
        "@k_kernel_environment = global i32 0
         define amdgpu_kernel void @k() { ret void }
         define void @__clang_ocl_kern_imp_k() { ret void }",
    );
    rename(&sandbox, "tag=left");
    assert_eq!(
        global_names(&sandbox.module("out.bc")),
        ["k_left_kernel_environment", "k_left", "__clang_ocl_kern_imp_k_left"]
    );
}

#[test]
fn a_module_without_kernels_is_left_alone() {
    let sandbox = Sandbox::with_fixture("tour-22");
    assert!(rename(&sandbox, "").is_empty());
    sandbox.assert_same("in.bc", "out.bc");
}

#[test]
fn the_other_members_of_an_archive_follow_and_may_not_clash() {
    let sandbox = Sandbox::new();
    sandbox.assemble("user.bc", "declare ptx_kernel void @shared()\n declare void @own()");
    sandbox.assemble(
        "owner.bc",
        "define ptx_kernel void @shared() { ret void }
         define internal ptx_kernel void @own() { ret void }",
    );
    sandbox.archive("in.a", &["owner.bc", "user.bc"]);
    sandbox.run("rewrite in.a -p unique-kernels<tag=x> -o out.a").succeeds();
    assert_eq!(sandbox.symbols("out.a"), "t own_x, T shared_x, U own, U shared_x");

    sandbox.assemble("twin.bc", "define internal ptx_kernel void @own() { unreachable }");
    sandbox.archive("in.a", &["owner.bc", "twin.bc"]);
    sandbox.run("rewrite in.a -p unique-kernels<tag=x> -o out.a").fails(&["both define `own_x`"]);
    sandbox.run("rewrite in.a -p unique-kernels -o out.a").succeeds();
}
