//! `bitsmith extract`

use bitsmith::bitcode::{Stream, codes};
use bstr::ByteSlice;
use serde_json::json;

use crate::support::*;

#[test]
fn names_are_safe_and_distinct() {
    let sandbox = Sandbox::with_objects(&["api.bc"]);
    for name in ["API.o", "xx", "-a b"] {
        sandbox.write(name, sandbox.read("api.bc"));
    }
    sandbox.archive("lib.a", &["api.bc", "api.bc", "API.o", "xx", "-a b"]);
    // No file can have this name, but a member can.
    sandbox.write("lib.a", sandbox.read("lib.a").replace("xx/ ", "../ "));

    let paths = sandbox.run("extract lib.a -o out --json").succeeds().json();
    assert_eq!(
        paths,
        json!(["out/api.bc", "out/api+2.bc", "out/API+3.bc", "out/_..bc", "out/_a_b.bc"])
    );
    sandbox.assert_same("api.bc", "out/_..bc");
}

#[test]
fn every_embedded_module_comes_out() {
    for (name, count) in [
        ("elf.o", 1),
        ("elf-fat.o", 1),
        ("macho.o", 1),
        ("coff.o", 1),
        ("wasm.o", 1),
        ("linked.so", 2),
    ] {
        let sandbox = Sandbox::with_objects(&[name]);
        let paths = sandbox.run(&format!("extract {name} -o out --json")).succeeds().json();
        let paths = paths.as_array().unwrap();
        assert_eq!(paths.len(), count, "{name}");
        for path in paths {
            assert!(sandbox.module(path.as_str().unwrap()).find_global("api").is_some());
        }
    }
}

#[test]
fn a_split_unit_gives_both_halves() {
    let sandbox = Sandbox::with_fixture("split-22");
    sandbox.run("extract in.bc -o out").succeeds();
    let halves = [sandbox.symbols("out/in.bc"), sandbox.symbols("out/in+2.bc")];
    assert!(halves[0].contains("T main") && halves[1].contains("W _ZTVN6shapes6SquareE"));
}

#[test]
fn nothing_to_extract_and_overwriting_the_input_are_errors() {
    let sandbox = Sandbox::with_objects(&["elf-marker.o", "api.bc"]);
    sandbox.run("extract elf-marker.o -o out").fails(&["elf-marker.o", "no bitcode"]);
    sandbox.run("extract api.bc -o .").fails(&["api.bc", "overwrite"]);
}

#[test]
fn a_file_that_is_cut_short_is_refused() {
    let sandbox = Sandbox::with_fixture("tour-22");
    let whole = sandbox.read("in.bc");
    let blocks = Stream::parse(&whole.clone().into()).unwrap().blocks;
    let module = blocks.iter().find(|span| span.id == codes::block::MODULE).unwrap();
    for length in [whole.len() / 2, module.contents.end] {
        sandbox.write("cut.bc", &whole[..length]);
        sandbox.run("extract cut.bc -o out").fails(&["cut.bc"]);
    }
}
