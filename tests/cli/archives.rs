//! Archives and objects with embedded bitcode, through `rewrite` and `emit`.

use bitsmith::Document;
use bitsmith::container::{ContainerKind, Format, Kind};

use crate::support::*;

const PREFIX: &str = "-p prefix-symbols<prefix=p_>";

fn open(sandbox: &Sandbox, name: &str) -> Document {
    Document::open(sandbox.path(name)).unwrap()
}

/// Each member's name within the input, and its kind.
fn outline(sandbox: &Sandbox, name: &str) -> Vec<(String, Kind)> {
    let document = open(sandbox, name);
    let members = document.members().iter();
    members.map(|member| (member.path().replace(document.name(), ""), member.kind())).collect()
}

#[test]
fn every_kind_of_container_keeps_its_kind_and_members() {
    for name in ["gnu.a", "bsd.a", "darwin.a", "coff.a", "universal.a"] {
        let sandbox = Sandbox::with_objects(&[name]);
        sandbox.run(&format!("rewrite {name} {PREFIX} -o out.a")).succeeds();
        assert_eq!(open(&sandbox, "out.a").kind(), open(&sandbox, name).kind());
        assert_eq!(outline(&sandbox, "out.a"), outline(&sandbox, name));
        let exports = sandbox.symbols("-g --defined-only out.a");
        assert!(exports.split(", ").all(|symbol| symbol.contains("p_")), "{name}: {exports}");

        sandbox.run(&format!("rewrite {name} -o same.a")).succeeds();
        sandbox.assert_same(name, "same.a");
    }
}

#[test]
fn the_index_gains_the_bitcode_that_the_archiver_could_not_read() {
    let sandbox = Sandbox::with_text(
        r#"target triple = "x86_64-unknown-linux-gnu"
           module asm ".globl entry; entry: label: call import"
           @variable = global i32 0
           @local = internal global i32 0"#,
    );
    sandbox.archive("lib.a", &["in.bc"]);
    sandbox.run("rewrite lib.a -o lib.a").succeeds();
    assert_eq!(sandbox.index("lib.a"), ["entry", "variable"]);
}

#[test]
fn a_thin_archives_members_are_overwritten_only_on_request() {
    let sandbox = Sandbox::with_objects(&["thin.a", "elf.o", "counter.o"]);
    let member = sandbox.read("elf.o");
    sandbox.run(&format!("rewrite thin.a {PREFIX} -o out.a")).warns(&["--overwrite-members"]);
    assert_eq!(open(&sandbox, "out.a").kind(), ContainerKind::Archive);
    assert_eq!(sandbox.read("elf.o"), member);

    sandbox.run(&format!("rewrite thin.a {PREFIX} --overwrite-members -o thin.a")).succeeds();
    assert_eq!(open(&sandbox, "thin.a").kind(), ContainerKind::ThinArchive);
    assert_eq!(sandbox.symbols("thin.a"), sandbox.symbols("out.a"));
}

#[test]
fn renaming_in_an_rlib_is_warned_of() {
    let sandbox = Sandbox::with_objects(&["elf.o"]);
    sandbox.write("lib.rmeta", "rust");
    sandbox.archive("lib.rlib", &["lib.rmeta", "elf.o"]);
    sandbox.run(&format!("rewrite lib.rlib {PREFIX} -o out.rlib")).warns(&["staticlib"]);
}

#[test]
fn a_change_of_behaviour_cannot_leave_machine_code_behind() {
    let sandbox = Sandbox::with_objects(&["elf-fat.o"]);
    sandbox.archive("lib.a", &["elf-fat.o"]);
    for rest in ["", ",remove-embedded-bitcode"] {
        let outcome =
            sandbox.run(&format!("rewrite lib.a -p entry-prologue<call=hook>{rest} -o out.a"));
        outcome.fails(&["lib.a(elf-fat.o)", "bitsmith emit", "bitsmith extract"]);
    }
    sandbox.run("emit lib.a -p entry-prologue<call=hook> -o out.a").succeeds();
    assert!(sandbox.symbols("-u out.a").contains("U hook"));
}

#[test]
fn embedded_bitcode_is_removed() {
    for name in ["elf.o", "elf-fat.o", "elf-marker.o", "macho.o", "coff.o"] {
        let sandbox = Sandbox::with_objects(&[name]);
        sandbox.run(&format!("rewrite {name} -p remove-embedded-bitcode -o out.o")).succeeds();
        assert_eq!(open(&sandbox, "out.o").modules().count(), 0);
        assert!(sandbox.read("out.o").len() < sandbox.read(name).len(), "{name}");
        assert_eq!(
            sandbox.symbols("-g out.o"),
            sandbox.symbols(&format!("-g --no-llvm-bc {name}"))
        );
    }
}

#[test]
fn what_cannot_be_edited_is_refused_by_name() {
    for (name, cause) in [("gcc-lto.o", "GCC"), ("wasm.o", "WebAssembly"), ("linked.so", "linked")]
    {
        let sandbox = Sandbox::with_objects(&[name]);
        sandbox.run(&format!("rewrite {name} {PREFIX} -o out")).fails(&[name, cause]);
        assert_eq!(sandbox.files(), [name]);
    }
}

#[test]
fn emit_compiles_bitcode_and_keeps_machine_code() {
    let sandbox = Sandbox::with_objects(&["api.bc", "elf-fat.o", "counter.o"]);
    sandbox.archive("lib.a", &["api.bc", "elf-fat.o", "counter.o"]);
    sandbox.run("emit lib.a -o out.a").succeeds();
    assert!(outline(&sandbox, "out.a").iter().all(|(_, kind)| *kind == Kind::Object(Format::Elf)));
    assert_eq!(open(&sandbox, "out.a").modules().count(), 0);

    let bytes = sandbox.read("out.a");
    let archive = goblin::archive::Archive::parse(&bytes).unwrap();
    assert_eq!(archive.extract("counter.o", &bytes).unwrap(), sandbox.read("counter.o"));
    sandbox.run("emit lib.a --filetype asm -o out.s").fails(&["bitsmith extract"]);
}

#[test]
fn a_cache_changes_no_output() {
    let sandbox = Sandbox::with_mixed_library();
    sandbox.run("emit lib.a -o plain.a").succeeds();
    for output in ["cold.a", "warm.a"] {
        sandbox.run(&format!("emit lib.a --cache cache -o {output}")).succeeds();
        sandbox.assert_same("plain.a", output);
    }
    assert_eq!(sandbox.path("cache").read_dir().unwrap().count(), 1);
}
