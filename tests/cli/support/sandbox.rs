//! A scratch folder in which the binary runs.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use bitsmith::bitcode::{Bitcode, Module};
use serde_json::Value;
use tempfile::TempDir;

use super::Outcome;

const CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases");
const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/bitcode/tests/fixtures");

/// The files in a folder of `tests/cases`, as [`Sandbox::with_case`] takes them.
pub fn cases(folder: &str) -> Vec<String> {
    let names = list(&Path::new(CASES).join(folder));
    assert!(!names.is_empty());
    names.iter().map(|name| format!("{folder}/{name}")).collect()
}

fn list(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names: Vec<_> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

/// A scratch folder. Every name of a file is relative to it.
pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// One that holds a fixture of the `bitcode` crate as `in.bc`.
    pub fn with_fixture(name: &str) -> Self {
        let sandbox = Self::new();
        sandbox.write("in.bc", fs::read(format!("{FIXTURES}/{name}.bc")).unwrap());
        sandbox
    }

    /// One that holds a file of `tests/cases` as `in.ll`, and its bitcode as `in.bc`.
    pub fn with_case(name: &str) -> Self {
        // The test runner shows this only on failure, where it says which case was at fault.
        println!("case {name}");
        Self::with_text(&fs::read_to_string(format!("{CASES}/{name}")).unwrap())
    }

    /// One that holds LLVM assembly as `in.ll`, and its bitcode as `in.bc`.
    pub fn with_text(text: &str) -> Self {
        let sandbox = Self::new();
        sandbox.write("in.ll", text);
        sandbox.run("rewrite in.ll -o in.bc").succeeds();
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// The names of its files, in order.
    pub fn files(&self) -> Vec<String> {
        list(self.0.path())
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    #[track_caller]
    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    #[track_caller]
    pub fn json(&self, name: &str) -> Value {
        serde_json::from_slice(&self.read(name)).unwrap()
    }

    /// The first module of a bitcode file.
    #[track_caller]
    pub fn module(&self, name: &str) -> Module {
        Bitcode::parse(self.read(name)).unwrap().modules()[0].clone()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    #[track_caller]
    pub fn assert_same(&self, left: &str, right: &str) {
        assert!(self.read(left) == self.read(right), "{left} and {right} differ");
    }

    /// The binary with these arguments, which are quoted as for a shell.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_bitsmith"));
        command.args(shlex::split(arguments).unwrap()).current_dir(&self.0);
        command
    }

    /// Runs the binary with these arguments.
    pub fn run(&self, arguments: &str) -> Outcome {
        Outcome::of(&mut self.command(arguments))
    }

    /// Runs a pipeline from `in.bc` to `out.bc`, and gives every change that it reports.
    #[track_caller]
    pub fn rewrite(&self, pipeline: &str) -> Vec<Value> {
        let report = self.run(&format!("rewrite in.bc -p '{pipeline}' -o out.bc --report -"));
        let report = report.succeeds().json();
        let passes = report["passes"].as_array().unwrap();
        passes.iter().flat_map(|pass| pass["changes"].as_array().unwrap()).cloned().collect()
    }

    /// Links objects with the C compiler's driver, runs the program, and gives what it prints.
    #[track_caller]
    pub fn link_and_run(&self, arguments: &str) -> String {
        let mut link = Command::new("cc");
        link.args(arguments.split(' ')).args(["-o", "program"]).current_dir(&self.0);
        Outcome::of(&mut link).succeeds();
        Outcome::of(&mut Command::new(self.path("program"))).succeeds().text()
    }
}
