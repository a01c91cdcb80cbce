//! `bitsmith fuzz`

use std::process::Command;

use crate::support::*;

/// Holds a module with one function, and `./program` with its planted faults.
fn with_fragile_program(function: &str) -> Sandbox {
    let sandbox = Sandbox::with_text(&format!("define i32 @{function}(i32 %x) {{ ret i32 %x }}"));
    sandbox.write("fragile.c", include_str!("../cases/fuzzing/fragile.c"));
    let mut compile = Command::new("cc");
    Outcome::of(compile.args(["fragile.c", "-o", "program"]).current_dir(sandbox.path(".")))
        .succeeds();
    sandbox
}

#[test]
fn crashes_are_grouped_reduced_and_replayed() {
    let sandbox = with_fragile_program("f");
    let options = "--count 24 --steps 1 --strategies add-function,splice-function --json";
    let report = sandbox.run(&format!("fuzz in.bc -o 'a b' {options} -- ./program {{}}"));
    let report = report.fails(&[]).json();
    let findings = report["findings"].as_array().unwrap();
    let signatures = Vec::from_iter(findings.iter().map(|finding| &finding["signature"]));
    assert_eq!(signatures, ["SIGABRT: cannot handle a module of # bytes", "SIGSEGV"]);
    assert_eq!(findings.iter().map(|finding| finding["count"].as_u64().unwrap()).sum::<u64>(), 24);

    for (finding, culprit) in findings.iter().zip(["mutant.0", "spliced.0"]) {
        let replay = shlex::split(finding["replay"].as_str().unwrap()).unwrap();
        assert_eq!(global_names(&sandbox.module(&replay[1])), [culprit]);
        assert_eq!(sandbox.json(&replay[1].replace("reduced.bc", "finding.json")), *finding);
        let mut again = Command::new(sandbox.path(&replay[0]));
        assert_eq!(Outcome::of(again.arg(sandbox.path(&replay[1]))).status(), None);
    }
}

#[test]
fn a_hang_is_a_finding() {
    with_fragile_program("endless")
        .run(
            "fuzz in.bc -o out --count 2 --strategies operand --timeout 0.2 --no-reduce \
              -- ./program",
        )
        .fails(&[])
        .shows(&["(2x): timeout", "./program < out/hang-", "2 runs"]);
}

#[test]
fn without_a_finding_it_succeeds() {
    let sandbox = Sandbox::with_fixture("typed-5");
    let report = sandbox.run("fuzz in.bc -o out --count 5 -- true '; false' {}").succeeds();
    report.shows(&["5 runs, 0 rejected, 0 failed"]);
    sandbox.run("fuzz in.bc -o out --time 0.2 -- true").succeeds();
}

#[test]
fn a_refusal_is_a_crash_only_on_request() {
    let sandbox = Sandbox::with_fixture("typed-5");
    sandbox
        .run("fuzz in.bc -o out --count 3 -- sh -c 'echo too new >&2; exit 3'")
        .warns(&["rejected every mutant", "exit status 3, after `too new`"]);
    let report = sandbox.run("fuzz in.bc -o out --count 3 --crash-status 1 -- false").fails(&[]);
    report.shows(&["(3x): exit status 1"]);
    sandbox.run("fuzz in.bc -o out -- ./missing").fails(&["cannot run `./missing`"]);
}

#[test]
fn the_scratch_folder_is_no_part_of_a_signature() {
    let command = "sh -c 'echo cannot write ${0%.bc}.s >&2; kill -ABRT $$' {}";
    Sandbox::with_fixture("typed-5")
        .run(&format!("fuzz in.bc -o out --count 3 --no-reduce -- {command}"))
        .fails(&[])
        .shows(&["(3x): SIGABRT: cannot write"]);
}

#[test]
fn a_signal_to_end_stops_the_command_and_skips_the_reductions() {
    // It crashes once, and then sends the signal.
    let script = "test -e ran || { : > ran; kill -SEGV $$; }; kill -TERM $PPID; exec sleep 600";
    let sandbox = Sandbox::with_fixture("typed-5");
    let report = sandbox.run(&format!("fuzz in.bc -o out -j 1 -- sh -c 'echo >> runs; {script}'"));
    report.fails(&[]).shows(&["(1x): SIGSEGV", "input.bc"]);
    assert_eq!(sandbox.text("runs").len(), 2);
}

#[test]
fn nohup_is_heeded() {
    let sandbox = Sandbox::with_fixture("typed-5");
    let mut nohup = Command::new("nohup");
    nohup.current_dir(sandbox.path(".")).arg(env!("CARGO_BIN_EXE_bitsmith"));
    nohup.args("fuzz in.bc -o out -j 1 --count 2 -- sh -c".split(' ')).arg("kill -HUP $PPID");
    Outcome::of(&mut nohup).succeeds().shows(&["2 runs"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_command_does_not_outlive_a_campaign_that_is_killed() {
    let sandbox = Sandbox::with_fixture("typed-5");
    Outcome::of(Command::new("mkfifo").arg(sandbox.path("pipe"))).succeeds();
    let script = "exec 9> pipe; kill -KILL $PPID; sleep 5 9>&-; echo survived >&9";
    let mut command = sandbox.command(&format!("fuzz in.bc -o out -j 1 -- sh -c '{script}'"));
    let mut campaign = command.env("TMPDIR", sandbox.path(".")).spawn().unwrap();
    assert_eq!(sandbox.text("pipe"), "");
    assert_eq!(campaign.wait().unwrap().code(), None);
}
