//! Where things are in the repository, and building what is tested.

use std::path::{self, Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::lab;

static BITSMITH: OnceLock<PathBuf> = OnceLock::new();

/// A path relative to the root of the repository.
pub fn path(relative: impl AsRef<Path>) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("").join(relative)
}

/// A file among the fixtures of the `bitcode` crate.
pub fn fixture(name: &str) -> PathBuf {
    path("bitcode/tests/fixtures").join(name)
}

/// A file or a folder in `tests/cases`.
pub fn case(name: &str) -> PathBuf {
    path("tests/cases").join(name)
}

/// The files in a folder of `tests/cases`, in order.
pub fn cases(folder: &str) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(case(folder))?.map(|entry| Ok(entry?.path()));
    let mut files = entries.collect::<Result<Vec<_>>>()?;
    ensure!(!files.is_empty(), "there are no cases in `{folder}`");
    files.sort();
    Ok(files)
}

/// The first block of code under a heading of a page.
pub fn example(page: &str, heading: &str) -> Result<String> {
    let text = fs::read_to_string(path(page))?;
    let block = text
        .split_once(&format!("# {heading}\n"))
        .and_then(|(_, section)| Some(section.split("```").nth(1)?.split_once('\n')?.1.to_owned()));
    block.with_context(|| format!("{page} has no example under `{heading}`"))
}

/// A folder among Cargo's build products.
pub fn target(folder: &str) -> PathBuf {
    path(env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into())).join(folder)
}

/// Settles which binary is tested: the one that `BITSMITH` names, or else a fresh build.
pub fn build_bitsmith(profile: &str) -> Result<()> {
    let binary = match env::var_os("BITSMITH") {
        Some(given) => path::absolute(given)?,
        None => build(cargo("build", &path("")).args(["--profile", profile]))?,
    };
    BITSMITH.get_or_init(|| binary);
    Ok(())
}

/// The binary that [`build_bitsmith`] chose.
pub fn bitsmith() -> &'static Path {
    BITSMITH.get().expect("a task builds the binary before it runs it")
}

/// Builds one of the programs in `examples`, and gives its path.
pub fn build_example(name: &str) -> Result<PathBuf> {
    // The whole workspace, so that what `cargo test` has built is used again.
    build(cargo("build", &path("")).args(["--quiet", "--workspace", "--example", name]))
}

/// Builds an example of one package with optimisation, and gives its path.
pub fn build_release_example(package: &str, name: &str) -> Result<PathBuf> {
    build(cargo("build", &path("")).args(["--release", "-p", package, "--example", name]))
}

/// A Cargo command for the package in a folder. Its progress is shown.
pub fn cargo(subcommand: &str, folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.arg(subcommand).current_dir(folder).stderr(Stdio::inherit());
    command
}

/// Runs `cargo build`, and gives the path of the binary.
pub fn build(command: &mut Command) -> Result<PathBuf> {
    let messages = lab::output(command.arg("--message-format=json-render-diagnostics"))?;
    let executable = messages.lines().rev().find_map(|line| {
        Some(serde_json::from_str::<Value>(line).ok()?["executable"].as_str()?.into())
    });
    executable.context("the package has no binary")
}
