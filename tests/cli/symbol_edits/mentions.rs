//! Symbols that a module names in text.

use crate::support::*;

const X86: &str = "x86_64-unknown-linux-gnu";
const ARM: &str = "aarch64-unknown-linux-gnu";

fn with_assembly(triple: &str, of_module: &str, inline: &str) -> Sandbox {
    Sandbox::with_text(&format!(
        r#"target datalayout = "e-m:e"
           target triple = "{triple}"
           module asm "{of_module}"
           @value = global i32 0
           define void @user() {{
             call void asm sideeffect "{inline}", ""()
             ret void
           }}"#
    ))
}

/// The symbols of the edited module, once LLVM has compiled it.
fn compiled_symbols(sandbox: &Sandbox) -> String {
    sandbox.run("emit out.bc -o out.o").succeeds();
    sandbox.symbols("-g out.o")
}

/// The strings in the entries of a named list of `out.bc`.
fn strings(sandbox: &Sandbox, list: &str) -> Vec<String> {
    let module = sandbox.module("out.bc");
    let view = module.view().unwrap();
    let fields = view.metadata.named(list).flat_map(|entry| view.tuple(entry).unwrap());
    fields.filter_map(|field| Some(view.string((*field)?)?.to_string())).collect()
}

#[test]
fn assembly_is_renamed() {
    let sandbox =
        with_assembly(X86, ".globl entry; entry: jmp import", "incl value(%rip); call entry");
    sandbox.rewrite("prefix-symbols<prefix=p_>");
    assert_eq!(compiled_symbols(&sandbox), "U import, T p_entry, T p_user, B p_value");
}

#[test]
fn prefixing_everything_spares_registers_keywords_and_temporary_labels() {
    let section = r".section .text.a,\22axG\22,@progbits,group,comdat";
    for (triple, inline) in [
        (X86, ".Lagain${:uid}: call import; jmp .Lagain${:uid}"),
        (ARM, "mov x0, sp; add v0.4s, v1.4s, v2.4s; bl import"),
    ] {
        let sandbox = with_assembly(triple, section, inline);
        sandbox.run("objcopy --prefix-symbols=p_ in.bc out.bc").succeeds();
        assert_eq!(compiled_symbols(&sandbox), "U p_import, T p_user, B p_value");
    }
}

#[test]
fn doubtful_assembly_is_refused() {
    let sandbox = with_assembly(ARM, "", "ldr x0, value");
    sandbox.run("rewrite in.bc -p prefix-symbols<prefix=p_> -o out.bc").fails(&["`ldr x0, value`"]);
}

#[test]
fn what_assembly_mentions_stays_global() {
    let sandbox = with_assembly(X86, ".globl entry; .hidden entry; entry: ret", "incl value(%rip)");
    sandbox.rewrite("localize-symbols");
    assert_eq!(sandbox.symbols("out.bc"), "T entry, t user, D value");
    sandbox.run("objcopy -L value in.bc out.bc").fails(&["`value`", "assembly"]);
    sandbox.run("objcopy --localize-hidden in.bc out.bc").fails(&["`entry`", "assembly"]);
}

#[test]
fn linker_options_and_lists_of_names_follow() {
    let sandbox = Sandbox::with_text(
        r#"target datalayout = "e-m:w"
           target triple = "x86_64-pc-windows-msvc"
           define void @api() { ret void }
           !llvm.linker.options = !{!0}
           !0 = !{!"/EXPORT:api", !"/DEFAULTLIB:api"}
           !cfi.functions = !{!1, !2}
           !1 = !{!"api", i8 0}
           !2 = !{!"import", i8 1}"#,
    );
    sandbox.rewrite("prefix-symbols<prefix=p_>");
    assert_eq!(strings(&sandbox, "llvm.linker.options"), ["/EXPORT:p_api", "/DEFAULTLIB:api"]);
    assert_eq!(strings(&sandbox, "cfi.functions"), ["p_api", "import"]);
}

#[test]
fn attributes_that_name_a_function_follow() {
    let sandbox = Sandbox::with_text(
        r#"target triple = "x86_64-unknown-linux-gnu"
           declare void @import(ptr)
           define void @probe() { ret void }
           define void @deep() "probe-stack"="probe" {
             %buffer = alloca [65536 x i8]
             call void @import(ptr %buffer)
             ret void
           }"#,
    );
    sandbox.rewrite("prefix-symbols<prefix=p_>");
    assert_eq!(compiled_symbols(&sandbox), "U import, T p_deep, T p_probe");
}

#[test]
fn both_halves_of_a_split_unit_follow() {
    let sandbox = Sandbox::with_fixture("split-22");
    sandbox.rewrite("prefix-symbols<prefix=p_>");
    let symbols = sandbox.symbols("-g out.bc");
    assert!(symbols.contains("W p__ZTVN6shapes6SquareE") && !symbols.contains(" _ZTVN6shapes"));
}
