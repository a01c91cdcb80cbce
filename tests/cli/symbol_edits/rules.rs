//! Which symbols change, over a whole library.

use crate::support::*;

#[test]
fn two_prefixed_copies_of_a_mixed_library_share_a_program() {
    let sandbox = Sandbox::with_mixed_library();
    for copy in ["a", "b"] {
        let pipeline = format!("prefix-symbols<prefix={copy}_>");
        sandbox
            .run(&format!("emit lib.a -p {pipeline} --symbol-header {copy}.h -o {copy}.a"))
            .succeeds();
    }
    sandbox.write(
        "main.c",
        r#"#include <stdio.h>
           #include "a.h"
           int next(void), b_next(void);
           int main(void) { next(); next(); printf("%d ", next()); printf("%d", b_next()); }"#,
    );
    assert_eq!(sandbox.link_and_run("main.c a.a b.a"), "2 0");
}

#[test]
fn prefixing_spares_imports_and_what_is_kept() {
    let sandbox = Sandbox::with_mixed_library();
    sandbox
        .run("rewrite lib.a -p prefix-symbols<prefix=p_;keep=ne*> --symbol-map map -o out.a")
        .succeeds();
    assert_eq!(sandbox.symbols("out.a"), "U abs, T p_add, D p_total, T next, U p_add");
    assert_eq!(sandbox.index("out.a"), ["next", "p_add", "p_total"]);
    assert_eq!(sandbox.text("map"), "total p_total\nadd p_add\n");

    sandbox.run("rewrite lib.a -p rename-symbols<map=map> -o again.a").succeeds();
    sandbox.assert_same("out.a", "again.a");
}

#[test]
fn embedded_bitcode_is_renamed_with_its_machine_code() {
    for (name, lead) in [("elf.o", ""), ("elf-fat.o", ""), ("macho.o", "_"), ("coff.o", "")] {
        let sandbox = Sandbox::with_objects(&[name]);
        sandbox.run(&format!("rewrite {name} -p prefix-symbols<prefix=p_> -o out.o")).succeeds();
        sandbox.run("extract out.o -o .").succeeds();
        for listed in [sandbox.symbols("--no-llvm-bc out.o"), sandbox.symbols("out.bc")] {
            assert!(listed.contains(&format!("T {lead}p_api")), "{name}: {listed}");
            assert!(listed.contains(&format!("U {lead}outside")), "{name}: {listed}");
        }
    }
}

#[test]
fn localizing_keeps_what_other_members_need() {
    let sandbox = Sandbox::with_mixed_library();
    sandbox.run("rewrite lib.a -p localize-symbols<keep=next> -o out.a").succeeds();
    assert_eq!(sandbox.symbols("out.a"), "U abs, T add, d total, U add, T next");
}

#[test]
fn the_toolchains_own_names_stay() {
    let sandbox = Sandbox::with_text(
        "@__llvm_profile_raw_version = global i64 0
         @___asan_globals_registered = global i64 0
         define void @__udivti3() { ret void }
         define void @own() { ret void }",
    );
    let kept = "D ___asan_globals_registered, D __llvm_profile_raw_version, T __udivti3";
    for (pipeline, own) in [("prefix-symbols<prefix=p_>", "T p_own"), ("localize-symbols", "t own")]
    {
        sandbox.rewrite(pipeline);
        assert_eq!(sandbox.symbols("out.bc"), format!("{kept}, {own}"));
    }
}

#[test]
fn bindings_and_visibility_change() {
    let sandbox = Sandbox::with_text(
        "@local = internal global i32 0
         @import = external global i32
         @export = global ptr @import",
    );
    sandbox.rewrite("weaken-symbols,globalize-symbols<only=local>,weaken-symbols<only=import>");
    assert_eq!(sandbox.symbols("out.bc"), "W export, w import, D local");

    sandbox.rewrite("set-visibility<to=hidden>");
    sandbox.run("objcopy --localize-hidden out.bc").succeeds();
    assert_eq!(sandbox.symbols("out.bc"), "d export, U import, d local");
}

#[test]
fn collisions_are_errors() {
    let sandbox = Sandbox::with_mixed_library();
    sandbox.write("map", "total next");
    sandbox.run("rewrite lib.a -p rename-symbols<map=map> -o out.a").fails(&["`total`", "`next`"]);

    let sandbox =
        Sandbox::with_text("@p_value = external global i32\n@value = global ptr @p_value");
    sandbox
        .run("rewrite in.bc -p prefix-symbols<prefix=p_> -o out.bc")
        .fails(&["`p_value`", "imports"]);
}

#[test]
fn a_reference_may_be_pointed_at_a_definition() {
    let sandbox = Sandbox::with_text("@old = external global i32\n@new = global ptr @old");
    sandbox.write("map", "old new");
    sandbox.rewrite("rename-symbols<map=map>");
    assert_eq!(sandbox.symbols("out.bc"), "D new");
}

#[test]
fn idle_rules_and_shared_sections_are_warned_of() {
    let sandbox = Sandbox::with_text("@__start_hooks = external global i8");
    sandbox.write("map", "absent other");
    for (pipeline, subject) in [
        ("rename-symbols<map=map>", "`absent`"),
        ("localize-symbols<keep=no*>", "`no*`"),
        ("prefix-symbols<prefix=p_>", "`hooks`"),
    ] {
        sandbox.run(&format!("rewrite in.bc -p {pipeline} -o out.bc")).warns(&[subject]);
    }
}

#[test]
fn the_header_spells_names_as_c_does() {
    let sandbox = Sandbox::with_text(
        r#"target datalayout = "e-m:x-p:32:32"
           target triple = "i686-pc-windows-msvc"
           define void @plain() { ret void }
           define x86_stdcallcc void @standard(i32) { ret void }
           define x86_fastcallcc void @fast(i32) { ret void }
           define x86_vectorcallcc void @vector(i32) { ret void }
           define void @"?mangled@@YAXXZ"() { ret void }"#,
    );
    sandbox
        .run("rewrite in.bc -p prefix-symbols<prefix=p_> --symbol-header p.h -o out.bc")
        .succeeds();
    assert_eq!(
        sandbox.symbols("out.bc"),
        "T @p_fast@4, T _p_plain, T _p_standard@4, T p_?mangled@@YAXXZ, T p_vector@@4"
    );
    let header = sandbox.text("p.h");
    let defines: Vec<_> = header.lines().filter_map(|line| line.strip_prefix("#define ")).collect();
    assert_eq!(defines, ["plain p_plain", "standard p_standard", "fast p_fast", "vector p_vector"]);
}

#[test]
fn stored_guids_follow_the_name() {
    let guid_after_renaming = |fixture| {
        let sandbox = Sandbox::with_fixture(fixture);
        sandbox.rewrite("prefix-symbols<prefix=p_>");
        let module = sandbox.module("out.bc");
        module.guid(module.find_global("p_twice").unwrap())
    };
    assert_eq!(guid_after_renaming("tour-23"), guid_after_renaming("tour-22"));
}

#[test]
fn maths_functions_stay_if_code_generation_may_call_them() {
    let sandbox = Sandbox::with_text(
        "declare float @llvm.sin.f32(float)
         define float @sinf(float %x) { ret float %x }
         define float @tanf(float %x) { ret float %x }
         define float @fmodf(float %x, float %y) { ret float %y }
         define float @wave(float %x, float %y) {
           %sine = call float @llvm.sin.f32(float %x)
           %rest = frem float %sine, %y
           ret float %rest
         }",
    );
    sandbox.rewrite("localize-symbols<keep=wave>");
    assert_eq!(sandbox.symbols("out.bc"), "T fmodf, T sinf, t tanf, T wave");
    sandbox.run("emit in.bc -O0 --engine llvm -p prefix-symbols<prefix=p_> -o out.o").succeeds();
    assert_eq!(sandbox.symbols("-g out.o"), "T fmodf, T p_tanf, T p_wave, T sinf");
}

#[test]
fn a_local_common_symbol_of_assembly_is_no_export() {
    let sandbox = Sandbox::with_text(
        r#"target triple = "x86_64-unknown-linux-gnu"
           module asm ".local own; .comm own,4; .comm shared,4""#,
    );
    sandbox.rewrite("prefix-symbols<prefix=p_>");
    assert_eq!(sandbox.symbols("out.bc"), "t own, t p_shared");
}

#[test]
fn a_prefix_may_not_give_one_name_to_two_definitions() {
    let sandbox = Sandbox::new();
    sandbox.assemble("old.bc", "@value = global i8 0");
    sandbox.assemble("new.bc", "@p_value = global i8 0");
    sandbox.archive("lib.a", &["old.bc", "new.bc"]);
    sandbox
        .run("rewrite lib.a -p prefix-symbols<prefix=p_;keep=p_*> -o out.a")
        .fails(&["would both be called `p_value`"]);
}

#[test]
fn a_header_that_could_not_redirect_its_callers_is_refused() {
    Sandbox::with_text("@value = global i8 0")
        .run("rewrite in.bc -p prefix-symbols<prefix=2.> --symbol-header p.h -o out.bc")
        .fails(&["C cannot spell `2.value`"]);
}
