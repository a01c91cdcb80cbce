//! A command that takes a module.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use bstr::ByteSlice;

use super::{Error, Result, Run, Stop, process};
use crate::error::InFile;
use crate::files;

/// What stands for the path of the input, in arguments and in what a command prints.
const PLACEHOLDER: &str = "{}";
const SCRATCH_PREFIX: &str = "bitsmith-";

/// A command that takes a module. It is run directly, never through a shell.
#[derive(Debug, Clone)]
pub struct Target {
    /// The program.
    pub program: OsString,
    /// Its arguments. Each `{}` becomes the path of the module; without any, the module is the
    /// standard input.
    pub arguments: Vec<OsString>,
    /// How long one run may take.
    pub timeout: Duration,
    /// The exit statuses that mean a crash, whatever has been printed.
    pub crash_statuses: Vec<i32>,
}

impl Target {
    /// Runs it on a module.
    pub fn run(&self, module: &[u8], stop: &Stop) -> Result<Run> {
        // The folder also takes what the command writes beside its input, as `llc` does.
        let folder = tempfile::Builder::new().prefix(SCRATCH_PREFIX).tempdir();
        let folder = folder.in_file("a scratch folder")?;
        let path = folder.path().join("input.bc");
        let stdin = self.provide(module, &path).in_file(&files::display(&path, "-"))?;
        let mut command = Command::new(&self.program);
        command.args(self.arguments_for(&path)).stdin(stdin);
        let run = process::run(&mut command, self.timeout, stop).map_err(|cause| {
            Error::Command { program: files::display(Path::new(&self.program), "-"), cause }
        })?;
        // A name that differs from run to run would give each crash a signature of its own.
        let stderr = run.stderr.replace(path.as_os_str().as_bytes(), PLACEHOLDER);
        let folder_name = folder.path().file_name().unwrap_or_default();
        Ok(Run { stderr: stderr.replace(folder_name.as_bytes(), SCRATCH_PREFIX), ..run })
    }

    /// Writes the module, and gives the command's standard input.
    fn provide(&self, module: &[u8], path: &Path) -> io::Result<Stdio> {
        fs::write(path, module)?;
        Ok(if self.takes_path() { Stdio::null() } else { File::open(path)?.into() })
    }

    fn takes_path(&self) -> bool {
        self.arguments.iter().any(|argument| argument.as_bytes().contains_str(PLACEHOLDER))
    }

    fn arguments_for(&self, path: &Path) -> impl Iterator<Item = OsString> {
        let path = path.as_os_str().as_bytes();
        let arguments = self.arguments.iter();
        arguments.map(move |own| OsString::from_vec(own.as_bytes().replace(PLACEHOLDER, path)))
    }

    /// The line that has a POSIX shell run it on a file.
    pub fn replay(&self, path: &Path) -> Vec<u8> {
        // Only a zero byte cannot be quoted, and no command that has run can hold one.
        let quoted = |word: &OsStr| {
            shlex::bytes::try_quote(word.as_bytes()).map(Vec::from).unwrap_or_default()
        };
        let mut words = vec![quoted(&self.program)];
        words.extend(self.arguments_for(path).map(|argument| quoted(&argument)));
        if !self.takes_path() {
            words.extend([b"<".to_vec(), quoted(path.as_os_str())]);
        }
        words.join(&b' ')
    }
}
