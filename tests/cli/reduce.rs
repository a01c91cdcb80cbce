//! `bitsmith reduce`

use crate::support::*;

const MODULE: &str = "
@spare = global i32 1
define i32 @wanted(i32 %x) {
  %y = call i32 @other(i32 %x)
  ret i32 %y
}
define i32 @other(i32 %x) {
  %y = load i32, ptr @spare
  ret i32 %y
}";

#[test]
fn it_keeps_what_the_command_needs() {
    let sandbox = Sandbox::with_text(MODULE);
    sandbox.run("reduce in.bc -o out.bc -- grep -q wanted {}").succeeds();
    assert_eq!(global_names(&sandbox.module("out.bc")), ["wanted"]);
    let piped = sandbox.run("reduce in.bc -o - -- grep -q wanted").succeeds();
    assert_eq!(piped.stdout, sandbox.read("out.bc"));
}

#[test]
fn it_keeps_the_way_in_which_the_command_crashes() {
    let sandbox = Sandbox::with_text(MODULE);
    let crashes = "sh -c 'grep -q spare $0 && kill -SEGV $$; kill -ABRT $$' {}";
    sandbox.run(&format!("reduce in.bc -o out.bc -- {crashes}")).fails(&["SIGSEGV", "--crash"]);
    sandbox.run(&format!("reduce in.bc -o out.bc --crash -- {crashes}")).succeeds();
    assert_eq!(global_names(&sandbox.module("out.bc")), ["spare"]);
}

#[test]
fn the_original_is_tried_first() {
    let sandbox = Sandbox::with_text(MODULE);
    sandbox.run("reduce in.bc -o out.bc -- false").fails(&["in.bc", "original", "exit status 1"]);
    sandbox.run("reduce in.bc -o out.bc --timeout 0.1 -- sleep 600").fails(&["--timeout"]);
    sandbox.run("reduce in.bc -o out.bc -- ./missing {}").fails(&["cannot run `./missing`"]);
    sandbox.run("reduce in.bc -o out.bc").rejects_usage(&["COMMAND"]);
    assert!(!sandbox.path("out.bc").exists());
}

#[test]
fn an_interrupt_leaves_the_best_so_far() {
    let sandbox = Sandbox::with_text(MODULE);
    // It accepts the original and the first candidate, and then interrupts the reducer.
    let script = "echo >> runs; test $(wc -l < runs) -le 2 || { kill -INT $PPID; sleep 600; }";
    sandbox
        .run(&format!("reduce in.bc -o out.bc -j 1 -- sh -c '{script}'"))
        .fails(&["interrupted"]);
    assert_eq!(sandbox.module("out.bc").defined_functions().count(), 0);
}

#[test]
fn a_file_behind_a_descriptor_gets_only_the_result() {
    let sandbox = Sandbox::with_text(MODULE);
    sandbox.run("reduce in.bc -o out.bc -- grep -q wanted {}").succeeds();
    let mut command = sandbox.command("reduce in.bc -o /dev/stdout -- grep -q wanted {}");
    Outcome::of(command.stdout(std::fs::File::create(sandbox.path("log")).unwrap())).succeeds();
    sandbox.assert_same("log", "out.bc");
}

#[test]
fn likely_mistakes_are_named() {
    let sandbox = Sandbox::with_text(MODULE);
    sandbox.archive("lib.a", &["in.bc"]);
    sandbox.run("reduce lib.a -o out.bc -- true").fails(&["lib.a", "bitsmith extract"]);
    sandbox.run("reduce in.bc -o out.ll -- true").rejects_usage(&[".ll"]);
    sandbox.run("reduce in.bc -o out.bc -- true").warns(&["depend on its input"]);
    let mut command = sandbox.command("reduce in.bc -o out.bc -- true");
    Outcome::of(command.env("TMPDIR", "missing")).fails(&["scratch folder", "missing"]);
}
