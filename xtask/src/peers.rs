//! The programs in `peers/crates`, which read bitcode with other people's crates.

use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::llvm::Llvm;
use crate::project;

/// The newest release that the `llvm-ir` crate links.
pub const LINKED: Llvm = Llvm(19);

/// Builds one of them, and gives its path.
pub fn build(program: &str, profile: &str) -> Result<PathBuf> {
    let config = LINKED.tool("llvm-config")?;
    let prefix = config.ancestors().nth(2).context("llvm-config is not in a `bin` folder")?;
    let mut cargo = project::cargo("build", &project::path("xtask/peers/crates"));
    cargo.args(["--locked", "--bin", program, "--profile", profile]);
    cargo.arg("--target-dir").arg(project::target("peers"));
    project::build(cargo.env("LLVM_SYS_191_PREFIX", prefix))
        .context("the peers need LLVM 19's development files: `apt-get install llvm-19-dev`")
}
