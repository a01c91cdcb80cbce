//! A scratch folder in which command lines run against one LLVM release.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempDir;

use crate::llvm::Llvm;
use crate::project;

/// A scratch folder, and the release whose programs run in it.
///
/// Inputs are [copied in](Self::import), so a command line holds no path and needs no quoting.
pub struct Lab {
    /// The release.
    pub llvm: Llvm,
    folder: TempDir,
}

impl Lab {
    pub fn new(llvm: Llvm) -> Result<Self> {
        Ok(Self { llvm, folder: tempfile::tempdir()? })
    }

    /// Where a file of the lab lies.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Copies a file in, and gives its name.
    pub fn import(&self, source: &Path) -> Result<String> {
        let name = source.file_name().context("an input is a file")?.display().to_string();
        self.import_as(source, &name).map(|()| name)
    }

    pub fn import_as(&self, source: &Path, name: &str) -> Result<()> {
        fs::copy(source, self.path(name)).with_context(|| source.display().to_string()).map(drop)
    }

    pub fn read(&self, name: &str) -> Result<Vec<u8>> {
        fs::read(self.path(name)).with_context(|| name.to_owned())
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> Result<()> {
        Ok(fs::write(self.path(name), contents)?)
    }

    /// A command line, split at spaces. Its program is `bitsmith`, a `./file` of the lab, or else
    /// one of the release's own.
    pub fn command(&self, line: &str) -> Result<Command> {
        let mut words = line.split_whitespace();
        let mut command =
            Command::new(match words.next().context("the command line is empty")? {
                "bitsmith" => project::bitsmith().to_owned(),
                file if file.starts_with("./") => self.path(file),
                tool => self.llvm.tool(tool)?,
            });
        command.args(words).current_dir(&self.folder);
        Ok(command)
    }

    /// Runs a shell script that must succeed, and gives its standard output. It finds `bitsmith`
    /// and the release's programs before the system's.
    pub fn shell(&self, script: &str) -> Result<String> {
        let own = self.path("bin");
        if !own.exists() {
            fs::create_dir(&own)?;
            std::os::unix::fs::symlink(project::bitsmith(), own.join("bitsmith"))?;
        }
        let release = self.llvm.tool("clang")?.with_file_name("");
        let system = env::var_os("PATH").unwrap_or_default();
        let path = env::join_paths([own, release].into_iter().chain(env::split_paths(&system)))?;
        output(Command::new("sh").args(["-ec", script]).env("PATH", path).current_dir(&self.folder))
    }

    /// Runs a [command line](Self::command) that must succeed, and gives its standard output.
    pub fn run(&self, line: &str) -> Result<String> {
        output(&mut self.command(line)?)
    }

    /// Runs a command line that must fail.
    pub fn refuse(&self, line: &str) -> Result<()> {
        ensure!(!self.command(line)?.output()?.status.success(), "`{line}` should have failed");
        Ok(())
    }
}

/// Runs a command that must succeed, and gives its standard output.
pub fn output(command: &mut Command) -> Result<String> {
    let done = command.output().with_context(|| format!("cannot start {command:?}"))?;
    if !done.status.success() {
        bail!("{command:?}: {}\n{}", done.status, String::from_utf8_lossy(&done.stderr));
    }
    Ok(String::from_utf8_lossy(&done.stdout).into_owned())
}
