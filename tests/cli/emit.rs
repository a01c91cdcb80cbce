//! `bitsmith emit`. The `emit` crate tests the engine; these test the way to it.

use goblin::Object;
use goblin::elf::Elf;

use crate::support::*;

fn for_target(triple: &str) -> Sandbox {
    Sandbox::with_text(&format!(
        r#"
        target triple = "{triple}"
        @counter = dso_local global i32 1
        define i32 @leading_zeros() {{
          %value = load i32, ptr @counter
          %count = call i32 @llvm.ctlz.i32(i32 %value, i1 false)
          ret i32 %count
        }}
        "#
    ))
}

fn assembly(sandbox: &Sandbox, flags: &str) -> String {
    sandbox.run(&format!("emit in.bc --filetype asm {flags} -o -")).succeeds().text()
}

#[test]
fn faulty_text_becomes_a_program_in_one_command() {
    let sandbox = Sandbox::with_case("emit/answer.ll");
    for flags in ["", "-O0", "-Oz", "--codegen-only"] {
        sandbox.run(&format!("emit in.ll -p repair {flags} -o out.o --report report")).succeeds();
        assert_eq!(sandbox.link_and_run("out.o"), "answer 42\n");
        assert_eq!(sandbox.json("report")["passes"][0]["changes"][0]["global"], "main");
    }
}

#[test]
fn old_bitcode_compiles() {
    for fixture in ["tour-9", "tour-14", "tour-22"] {
        let sandbox = Sandbox::with_fixture(fixture);
        let object = sandbox.run("emit in.bc -o -").succeeds().stdout;
        let elf = Elf::parse(&object).unwrap();
        let main = elf.syms.iter().find(|symbol| &elf.strtab[symbol.st_name] == "main");
        assert!(main.unwrap().is_function());
    }
}

#[test]
fn the_triple_chooses_the_format() {
    let object = |triple| for_target(triple).run("emit in.bc -o -").succeeds().stdout;
    assert!(matches!(Object::parse(&object("riscv64-linux-gnu")), Ok(Object::Elf(_))));
    assert!(matches!(Object::parse(&object("arm64-apple-macos11")), Ok(Object::Mach(_))));
    assert!(matches!(Object::parse(&object("x86_64-pc-windows-msvc")), Ok(Object::COFF(_))));
    assert!(object("wasm32-unknown-unknown").starts_with(b"\0asm"));
    assert!(assembly(&for_target("nvptx64-nvidia-cuda"), "").contains(".visible .func"));
}

#[test]
fn the_optimiser_runs_unless_it_is_turned_off() {
    let sandbox = Sandbox::with_case("emit/answer.ll");
    for (flags, is_inlined) in [("", true), ("-O0", false), ("--codegen-only", false)] {
        assert_eq!(!assembly(&sandbox, flags).contains("doubled"), is_inlined, "{flags}");
    }
}

#[test]
fn flags_override_the_module() {
    let sandbox = for_target("x86_64-unknown-linux-gnu");
    let plain = assembly(&sandbox, "");
    for (flags, sign) in [
        ("--cpu haswell", "lzcnt"),
        ("--features +lzcnt", "lzcnt"),
        ("--relocation-model static", "counter(%rip)"),
        ("--function-sections", ".text.leading_zeros"),
        ("--data-sections", ".data.counter"),
    ] {
        assert!(assembly(&sandbox, flags).contains(sign) && !plain.contains(sign), "{flags}");
    }
}

#[test]
fn what_cannot_be_compiled_is_explained() {
    let sandbox = Sandbox::with_fixture("tour-22");
    sandbox.run("emit in.bc --llvm nowhere -o out.o").fails(&["in.bc", "LLVM22.", "nowhere"]);
    Outcome::of(sandbox.command("emit in.bc -o out.o").env("BITSMITH_LLVM", "elsewhere"))
        .fails(&["elsewhere", "install"]);
    assert_eq!(sandbox.files(), ["in.bc"]);
    Sandbox::with_fixture("split-22").run("emit in.bc -o out.o").fails(&["several modules"]);
}
