//! `bitsmith nm`. The conformance suite compares it with `llvm-nm`.

use crate::support::*;

#[test]
fn each_kind_of_symbol_has_its_letter() {
    let sandbox = Sandbox::with_text(
        r#"target triple = "x86_64-unknown-linux-gnu"
           module asm ".globl entry; entry: label: call import"
           @common = common global i32 0
           @data = global i32 0
           @local = internal global i32 0
           @optional = extern_weak global i32
           @private = private global i32 0
           @alias = alias ptr (), ptr @weak
           @indirect = ifunc void (), ptr @weak
           define weak ptr @weak() { ret ptr null }"#,
    );
    assert_eq!(
        sandbox.symbols("in.bc"),
        "T alias, C common, D data, T entry, U import, T indirect, t label, d local, \
         w optional, W weak"
    );
    assert_eq!(sandbox.symbols("-u in.bc"), "U import, w optional");
}

#[test]
fn flags_choose_the_layout() {
    let sandbox = Sandbox::with_text("@_ZN5outer5innerE = global i32 0");
    sandbox.archive("lib.a", &["in.bc"]);
    sandbox.run("rewrite lib.a -o lib.a").succeeds();
    for (arguments, expected) in [
        ("in.bc", "---------------- D _ZN5outer5innerE\n"),
        ("-C -j lib.a", "\nin.bc:\nouter::inner\n"),
        ("-C -A lib.a", "lib.a:in.bc: ---------------- D outer::inner\n"),
        ("-C -A -P lib.a", "lib.a[in.bc]: outer::inner D ---------------- 0\n"),
        ("-C -u --print-armap lib.a", "Archive map\n_ZN5outer5innerE in in.bc\n\n\nin.bc:\n"),
    ] {
        assert_eq!(sandbox.run(&format!("nm {arguments}")).succeeds().text(), expected);
    }
}

#[test]
fn a_fat_object_is_listed_as_lto_sees_it() {
    let sandbox = Sandbox::with_objects(&["elf-fat.o"]);
    sandbox.run("nm elf-fat.o").succeeds().shows(&["---------------- D data"]);
    sandbox.run("nm --no-llvm-bc elf-fat.o").succeeds().shows(&["0000000000000000 D data"]);
}

#[test]
fn the_slices_of_a_universal_file_are_told_apart() {
    let listing = Sandbox::with_objects(&["universal.a"]).run("nm universal.a").succeeds();
    listing.shows(&["universal.a(x86_64)(macho-x86_64.o):", "universal.a(arm64):"]);
}

#[test]
fn json_has_the_name_in_the_ir_and_the_guid() {
    let sandbox = Sandbox::with_text(
        r#"target datalayout = "e-m:o"
           target triple = "arm64-apple-macos11"
           define void @main() { ret void }"#,
    );
    let symbol = &sandbox.run("nm --json in.bc").succeeds().json()[0]["symbols"][0];
    assert_eq!([&symbol["name"], &symbol["ir_name"]], ["_main", "main"]);
    assert_eq!(symbol["guid"], "15822663052811949562");
}

#[test]
fn a_bad_input_fails_without_hiding_the_others() {
    let sandbox = Sandbox::with_objects(&["api.bc"]);
    sandbox.run("nm absent.o api.bc").fails(&["absent.o"]).shows(&["api.bc:", "T api"]);
}

#[test]
fn assembly_is_listed_as_lto_reads_it() {
    let sandbox = Sandbox::with_text(
        r#"target triple = "x86_64-unknown-linux-gnu"
           module asm ".comm common,4; .lcomm unseen,4; .weakref near,far; .Llabel: call near"
           module asm ".reloc .Llabel, R_X86_64_NONE, needed; .symver code, code@@@V1"
           define void @code() { ret void }"#,
    );
    assert_eq!(sandbox.symbols("in.bc"), "t .Llabel, T code, U code, T code@@V1, t common, U near");
}

#[test]
fn unsorted_bitcode_has_its_functions_first() {
    let sandbox = Sandbox::with_text(
        r#"target triple = "i686-unknown-linux-gnu"
           @alias = alias i8, ptr @data
           @data = global i8 0
           @imported = external dllimport global i8
           declare void @code()"#,
    );
    assert_eq!(
        sandbox.symbols("-p in.bc"),
        "U code, D data, U __imp_imported, D alias, U _GLOBAL_OFFSET_TABLE_"
    );
}
