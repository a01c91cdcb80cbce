//! Where things are in the repository, and building what is tested.

use std::env;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

/// A path relative to the root of the repository.
pub fn path(relative: impl AsRef<Path>) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(relative.as_ref())
}

/// A file among the fixtures of the `bitcode` crate.
pub fn fixture(name: &str) -> PathBuf {
    path("bitcode/tests/fixtures").join(name)
}

/// Cargo's folder for build products.
pub fn target() -> PathBuf {
    path(env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

/// The binary that `BITSMITH` names, or else one freshly built with this Cargo profile.
pub fn bitsmith(profile: &str) -> Result<PathBuf> {
    match env::var_os("BITSMITH") {
        Some(given) => Ok(path::absolute(given)?),
        None => build("Cargo.toml", profile),
    }
}

/// Builds the package of a manifest, and gives the path of its binary.
pub fn build(manifest: &str, profile: &str) -> Result<PathBuf> {
    let (sh, manifest, target) = (Shell::new()?, path(manifest), target());
    let messages = cmd!(sh, "cargo build --locked --manifest-path {manifest} --profile {profile}")
        .args(["--message-format=json-render-diagnostics", "--target-dir"])
        .arg(target)
        .read()?;
    let executable = messages.lines().rev().find_map(|line| {
        Some(serde_json::from_str::<serde_json::Value>(line).ok()?["executable"].as_str()?.into())
    });
    executable.with_context(|| format!("{} has no binary", manifest.display()))
}
