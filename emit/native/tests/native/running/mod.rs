//! The tests that link and run code, which takes a machine of the engine's own target.

mod operations;
mod programs;
mod signatures;
mod suite;
mod types;
mod x86;

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Command, Output};

use bitsmith_emit::{Emitter, NativeEngine};
use tempfile::TempDir;

use crate::support::{LLVM, bitcode, emit, unoptimised};

pub const MODULES: [&[crate::Test]; 4] =
    [operations::TESTS, programs::TESTS, signatures::TESTS, x86::TESTS];

/// The objects that the native engine and LLVM make of some IR, in that order.
#[track_caller]
fn both_objects(text: &str) -> [Vec<u8>; 2] {
    let (bitcode, engines): (_, [&dyn Emitter; 2]) = (bitcode(text), [&NativeEngine, &*LLVM]);
    engines.map(|engine| emit(engine, &bitcode, &unoptimised()).unwrap().bytes)
}

/// A folder to link in.
struct Workshop(TempDir);

impl Workshop {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    /// Runs a tool, which must succeed, and gives what it printed.
    #[track_caller]
    fn tool(&self, program: &str, arguments: &[&str]) -> String {
        let output = Command::new(program).args(arguments).current_dir(&self.0).output().unwrap();
        assert!(output.status.success(), "{program}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).into_owned()
    }

    /// Links these files and flags, and runs the program on some input.
    #[track_caller]
    fn link_and_try(&self, arguments: &[&str], input: &[u8]) -> Output {
        self.tool("cc", &[arguments, &["-lm", "-lpthread", "-ldl", "-o", "program"]].concat());
        self.write("input", input);
        Command::new(self.path("program"))
            .stdin(File::open(self.path("input")).unwrap())
            .output()
            .unwrap()
    }

    /// The same for a program that must succeed.
    #[track_caller]
    fn link_and_run(&self, arguments: &[&str], input: &[u8]) -> Vec<u8> {
        let output = self.link_and_try(arguments, input);
        assert!(
            output.status.success(),
            "{}: {}",
            output.status,
            String::from_utf8_lossy(&output.stderr)
        );
        output.stdout
    }
}
