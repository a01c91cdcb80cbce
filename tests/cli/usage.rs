//! Help, and exit status 2 for wrong usage.

use crate::support::*;

#[test]
fn help_and_version() {
    let sandbox = Sandbox::new();
    sandbox.run("--help").succeeds().shows(&["rewrite", "emit", "info", "dump", "passes"]);
    sandbox.run("rewrite --help").succeeds().shows(&["--report", "Examples:"]);
    sandbox.run("--version").succeeds().shows(&[env!("CARGO_PKG_VERSION")]);
}

#[test]
fn wrong_arguments_write_nothing() {
    let sandbox = Sandbox::with_fixture("tour-22");
    for (arguments, phrase) in [
        ("", "Usage"),
        ("polish in.bc", "polish"),
        ("rewrite in.bc", "--output"),
        ("rewrite in.bc -o out.ll", ".ll"),
        ("rewrite in.bc -o out.bc -j 0", "--threads"),
        ("rewrite in.bc -o out.bc --report in.bc", "written over"),
        ("emit in.bc -o out.o -O7", "7"),
    ] {
        sandbox.run(arguments).rejects_usage(&[phrase]);
    }
    assert_eq!(sandbox.files(), ["in.bc"]);
}

#[test]
fn a_wrong_pipeline_is_noticed_before_the_input_is_read() {
    for (pipeline, phrases) in [
        ("polish", ["`polish`", "strip-tbaa"]),
        ("strip-invalid-tbaa<scope=all>", ["`all`", "tag, module"]),
        ("strip-tbaa<colour=red>", ["strip-tbaa", "colour"]),
        ("undef-shared<nonzero=drop", ["undef-shared", "`>`"]),
    ] {
        Sandbox::new()
            .run(&format!("rewrite missing.bc -p '{pipeline}' -o out"))
            .rejects_usage(&phrases);
    }
}
