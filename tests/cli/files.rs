//! Standard streams, and outputs that appear whole or not at all.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::support::*;

/// The tour, with the result of `strip-tbaa` beside it as `out.bc`.
fn stripped_tour() -> Sandbox {
    let sandbox = Sandbox::with_fixture("tour-22");
    assert!(!sandbox.rewrite("strip-tbaa").is_empty());
    sandbox
}

fn run_with_input(sandbox: &Sandbox, arguments: &str, input: &str) -> Outcome {
    Outcome::of(sandbox.command(arguments).stdin(File::open(sandbox.path(input)).unwrap()))
}

#[test]
fn a_dash_is_a_standard_stream() {
    let sandbox = stripped_tour();
    let printed = run_with_input(&sandbox, "rewrite - -p strip-tbaa -o -", "in.bc").succeeds();
    assert!(printed.stdout == sandbox.read("out.bc"));
    assert_eq!(sandbox.files(), ["in.bc", "out.bc"]);
}

#[test]
fn standard_input_may_be_text() {
    let sandbox = Sandbox::with_case("emit/answer.ll");
    run_with_input(&sandbox, "info -", "in.ll").succeeds().shows(&["3 defined, 1 declared"]);
}

#[test]
fn standard_input_is_named_in_messages() {
    Sandbox::new().run("info -").fails(&["standard input", "empty"]);
}

#[test]
fn a_reader_that_leaves_early_causes_no_message() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let sandbox = Sandbox::with_fixture("tour-22");
    let done = sandbox.command("dump in.bc").stdout(writer).output().unwrap();
    assert_eq!((done.status.code(), &done.stderr[..]), (Some(1), &b""[..]));
}

#[test]
fn the_output_may_be_the_input() {
    let sandbox = stripped_tour();
    fs::set_permissions(sandbox.path("in.bc"), Permissions::from_mode(0o640)).unwrap();
    sandbox.run("rewrite in.bc -p strip-tbaa -o in.bc").succeeds();
    sandbox.assert_same("in.bc", "out.bc");
    assert_eq!(fs::metadata(sandbox.path("in.bc")).unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(sandbox.files(), ["in.bc", "out.bc"]);
}

#[test]
fn a_symbolic_link_is_followed() {
    let sandbox = stripped_tour();
    symlink("in.bc", sandbox.path("link")).unwrap();
    sandbox.run("rewrite link -p strip-tbaa -o link").succeeds();
    assert!(sandbox.path("link").is_symlink());
    sandbox.assert_same("in.bc", "out.bc");
}

#[test]
fn a_failure_leaves_the_old_output_alone() {
    let sandbox = Sandbox::with_case("shared/nvptx-nonzero-scalar.ll");
    sandbox.write("out.bc", "old");
    sandbox.run("rewrite in.bc -p repair -o out.bc --report report.json").fails(&["in.bc"]);
    assert_eq!(sandbox.text("out.bc"), "old");
    assert_eq!(sandbox.files(), ["in.bc", "in.ll", "out.bc"]);
}

#[test]
fn a_file_that_cannot_be_written_is_named() {
    let sandbox = Sandbox::with_fixture("tour-22");
    sandbox.run("rewrite in.bc -o missing/out.bc").fails(&["missing/out.bc"]);
    sandbox.run("rewrite in.bc -o out.bc --report missing/report").fails(&["missing/report"]);
    assert_eq!(sandbox.files(), ["in.bc"]);
}

#[test]
fn a_link_to_a_missing_file_is_followed() {
    let sandbox = Sandbox::with_fixture("tour-22");
    std::os::unix::fs::symlink("target.bc", sandbox.path("link.bc")).unwrap();
    sandbox.run("rewrite in.bc -o link.bc").succeeds();
    sandbox.assert_same("in.bc", "target.bc");
}

#[test]
#[cfg(target_os = "linux")]
fn a_run_that_is_killed_while_it_writes_leaves_nothing() {
    use std::io::Read;
    use std::process::Stdio;

    // The report outgrows the pipe, so the run stalls after it has written its output.
    let globals = (0..3000).map(|index| format!("@global{index} = global i8 0\n"));
    let sandbox = Sandbox::with_text(&String::from_iter(globals));
    sandbox.write("out.bc", "old");
    let mut run =
        sandbox.command("rewrite in.bc -p prefix-symbols<prefix=p_> --report - -o out.bc");
    let mut run = run.stdout(Stdio::piped()).spawn().unwrap();
    run.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    run.kill().unwrap();
    assert_eq!(run.wait().unwrap().code(), None);
    assert_eq!(sandbox.files(), ["in.bc", "in.ll", "out.bc"]);
    assert_eq!(sandbox.text("out.bc"), "old");
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_device_leaves_the_other_outputs_alone() {
    let sandbox = Sandbox::with_fixture("tour-22");
    sandbox.run("rewrite in.bc --report report -o /dev/full").fails(&["/dev/full", "space"]);
    let full = File::create("/dev/full").unwrap();
    Outcome::of(sandbox.command("info in.bc").stdout(full)).fails(&["standard output", "space"]);
    assert_eq!(sandbox.files(), ["in.bc"]);
}

#[test]
fn more_files_can_be_written_than_can_be_open() {
    let sandbox = Sandbox::with_text("@value = global i8 0");
    sandbox.archive("lib.a", &["in.bc"; 40]);
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", "ulimit -n 20; $0 extract lib.a -o out", env!("CARGO_BIN_EXE_bitsmith")]);
    Outcome::of(shell.current_dir(sandbox.path(""))).succeeds();
    assert_eq!(fs::read_dir(sandbox.path("out")).unwrap().count(), 40);
}

#[test]
fn a_log_behind_a_descriptor_is_added_to() {
    let sandbox = Sandbox::with_fixture("tour-22");
    for flags in ["--json", "--report /dev/stdout", "--report /dev/fd/1"] {
        sandbox.write("log", "earlier\n");
        let log = File::options().append(true).open(sandbox.path("log")).unwrap();
        let mut command = sandbox.command(&format!("rewrite in.bc -o out.bc {flags}"));
        Outcome::of(command.stdout(log)).succeeds();
        assert!(sandbox.text("log").starts_with("earlier\n{"), "{flags}");
    }
}
