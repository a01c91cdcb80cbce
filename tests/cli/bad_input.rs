//! Input that cannot be used gets a message that names it, exit status 1 and no output.

use fastrand::Rng;

use crate::support::*;

const COMMANDS: [&str; 4] =
    ["rewrite in.bc -o out", "emit in.bc -o out", "info in.bc", "dump in.bc"];

#[track_caller]
fn assert_refused(sandbox: &Sandbox, cause: &str) {
    for command in COMMANDS {
        sandbox.run(command).fails(&["bitsmith: error: in.bc: ", cause]);
        assert!(!sandbox.path("out").exists());
    }
}

#[test]
fn a_missing_file() {
    assert_refused(&Sandbox::new(), "No such file");
}

#[test]
fn foreign_files() {
    let sandbox = Sandbox::new();
    for (contents, cause) in [
        (&b""[..], "empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", ""),
        (b"int main() {}\n", "LLVM assembly"),
    ] {
        sandbox.write("in.bc", contents);
        assert_refused(&sandbox, cause);
    }
}

#[test]
fn a_syntax_error_has_its_line() {
    let sandbox = Sandbox::new();
    sandbox.write("in.bc", "define void @f() {\n  leave\n}\n");
    assert_refused(&sandbox, "2:3");
}

#[test]
fn cut_files() {
    for fixture in ["tour-22", "darwin-22"] {
        let sandbox = Sandbox::with_fixture(fixture);
        let whole = sandbox.read("in.bc");
        for length in [4, 32, whole.len() / 2, whole.len() - 32] {
            sandbox.write("in.bc", &whole[..length]);
            assert_refused(&sandbox, "cut short");
        }
    }
}

/// Some of these crash LLVM itself, which must look like any other error.
#[test]
fn flipped_bits() {
    let sandbox = Sandbox::with_fixture("debug-info-22");
    let whole = sandbox.read("in.bc");
    let mut refused = 0;
    for seed in 0..30 {
        let (mut rng, mut bytes) = (Rng::with_seed(seed), whole.clone());
        bytes[rng.usize(..whole.len())] ^= 1 << rng.u8(..8);
        sandbox.write("in.bc", bytes);
        for command in ["rewrite in.bc -p repair,reencode", "emit in.bc"] {
            let output = format!("out-{seed}-{}", &command[..4]);
            let outcome = sandbox.run(&format!("{command} -o {output}"));
            assert_eq!(outcome.status() == Some(0), sandbox.path(&output).exists());
            if outcome.status() != Some(0) {
                outcome.fails(&["in.bc: "]);
                refused += 1;
            }
        }
    }
    assert!(refused > 0);
}
