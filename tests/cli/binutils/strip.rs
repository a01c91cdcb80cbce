//! `bitsmith strip`

use crate::support::*;

#[test]
fn debug_info_goes_from_machine_code_and_embedded_bitcode() {
    for (name, section) in [("elf.o", ".debug_"), ("macho.o", "__debug_"), ("coff.o", ".debug$")] {
        let sandbox = Sandbox::with_objects(&[name]);
        let debug_info_in = |object: &str| {
            let paths = sandbox.run(&format!("extract {object} -o . --json")).succeeds().json();
            let module = sandbox.module(paths[0].as_str().unwrap());
            [sandbox.holds(object, section), module.has_named_metadata(&["llvm.dbg.cu"]).unwrap()]
        };
        sandbox.run(&format!("strip -S {name} -o out.o")).succeeds();
        assert_eq!(
            [debug_info_in(name), debug_info_in("out.o")],
            [[true; 2], [false; 2]],
            "{name}"
        );
    }
}

#[test]
fn local_symbols_go_and_the_library_still_links() {
    for flag in ["-x", "--strip-unneeded"] {
        let sandbox = Sandbox::with_mixed_library();
        sandbox.run("objcopy -L total lib.a").succeeds();
        sandbox.run(&format!("strip {flag} lib.a")).succeeds();
        assert_eq!(sandbox.symbols("lib.a"), "U abs, T add, U add, T next");

        sandbox.run("emit lib.a -o lib.a").succeeds();
        sandbox.write(
            "main.c",
            "#include <stdio.h>\nint next(void);
             int main(void) { next(); printf(\"%d\", next()); }",
        );
        assert_eq!(sandbox.link_and_run("main.c lib.a"), "1");
    }
}

#[test]
fn wrong_usage_is_rejected() {
    let sandbox = Sandbox::with_objects(&["elf.o"]);
    sandbox.run("strip elf.o").rejects_usage(&["-g", "--strip-unneeded"]);
    sandbox.run("strip -g elf.o elf.o -o out.o").rejects_usage(&["one input"]);
}
