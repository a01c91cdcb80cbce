//! `bitsmith objcopy`

use crate::support::*;

#[test]
fn flags_do_the_same_to_bitcode_and_to_machine_code() {
    let sandbox = Sandbox::with_objects(&["api.bc", "elf.o"]);
    sandbox.write("map", "\u{feff}# from Windows\r\napi entry\r\n");
    sandbox.write("list", "api # the entry\n\ndata\n");
    for (flags, expected) in [
        ("--redefine-sym outside=beyond", "T api, U beyond, D data, W fallback, T inner"),
        ("--redefine-syms map", "D data, T entry, W fallback, T inner, U outside"),
        ("--prefix-symbols=p_", "T p_api, D p_data, W p_fallback, T p_inner, U p_outside"),
        ("-L data -L fallback", "T api, T inner, U outside"),
        ("--localize-symbols list", "W fallback, T inner, U outside"),
        ("--localize-hidden", "T api, D data, W fallback, U outside"),
        ("-G api", "T api, U outside"),
        ("--keep-global-symbols list", "T api, D data, U outside"),
        ("-W api -W outside", "W api, D data, W fallback, T inner, w outside"),
        ("-G api --globalize-symbol helper", "T api, T helper, U outside"),
        ("--wildcard -L *a* -L !api", "T api, T inner, U outside"),
    ] {
        for input in ["api.bc", "elf.o"] {
            sandbox.run(&format!("objcopy {flags} {input} out")).succeeds();
            assert_eq!(sandbox.symbols("-g out"), expected, "{flags} {input}");
        }
    }
}

#[test]
fn faulty_rules_are_explained() {
    let sandbox = Sandbox::with_objects(&["api.bc"]);
    sandbox.write("map", "api entry\ndata,other\n");
    sandbox.run("objcopy --redefine-syms map api.bc").fails(&["map", "line 2"]);
    sandbox.run("objcopy --redefine-sym api api.bc").rejects_usage(&["OLD=NEW"]);
    sandbox.run("objcopy -L ap* api.bc").warns(&["`ap*` matches no symbol"]);
}

#[test]
fn sections_are_removed_unless_they_are_yet_to_be_made() {
    let sandbox = Sandbox::with_objects(&["elf.o", "api.bc"]);
    sandbox.run("objcopy -R .llvm* elf.o").succeeds();
    assert!(!sandbox.holds("elf.o", ".llvmbc") && sandbox.holds("elf.o", ".debug_info"));
    sandbox.run("objcopy -R .data api.bc").fails(&["api.bc", "`.data`"]);
}

#[test]
fn dates_are_reset_only_on_request() {
    let sandbox = Sandbox::with_objects(&["elf.o"]);
    sandbox.archive("lib.a", &["elf.o"]);
    for (flag, date) in [("", 7), ("-D", 0)] {
        sandbox.run(&format!("objcopy {flag} -W api lib.a out.a")).succeeds();
        assert!(sandbox.holds("out.a", &format!("{:16}{date} ", "elf.o/")), "{flag}");
    }
}

#[test]
fn text_is_never_replaced() {
    let sandbox = Sandbox::new();
    sandbox.write("libc.a", "; GROUP(libc.so.6)");
    sandbox.run("objcopy --weaken libc.a").fails(&["libc.a"]);
    assert_eq!(sandbox.text("libc.a"), "; GROUP(libc.so.6)");
}

#[test]
fn an_empty_list_of_symbols_to_keep_is_warned_of() {
    let sandbox = Sandbox::with_text("@value = global i8 0");
    sandbox.write("list", "");
    sandbox.run("objcopy --keep-global-symbols list in.bc").warns(&["list: ", "stay global"]);
}

#[test]
fn a_prefixed_definition_may_meet_a_spared_reference() {
    let sandbox =
        Sandbox::with_text("@__start_a = external global i8\n@start_a = global ptr @__start_a");
    sandbox.run("objcopy --prefix-symbols=__ in.bc").succeeds();
    assert_eq!(sandbox.symbols("in.bc"), "D __start_a");
}
