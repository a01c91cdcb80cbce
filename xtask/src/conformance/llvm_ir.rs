//! The `llvm-ir` crate reads our bitcode as it reads the original.

use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use anyhow::{Context, Result, anyhow, ensure};

use super::judge::{lines_where, same_text};
use super::{Group, edits};
use crate::fixtures::{Recipe, THIN_LTO};
use crate::lab::{self, Lab};
use crate::llvm::Llvm;
use crate::project;

/// The newest release that the crate links.
const LINKED: Llvm = Llvm(19);

static READER: LazyLock<Result<PathBuf>> = LazyLock::new(build_reader);

pub fn register(group: &mut Group) -> Result<()> {
    for (name, flags) in [("unoptimised", "-O0 -emit-llvm"), ("thin-lto", THIN_LTO)] {
        for llvm in [Llvm(14), LINKED] {
            group.add(llvm, name, move |lab| reads_the_same(lab, flags));
        }
    }
    Ok(())
}

fn build_reader() -> Result<PathBuf> {
    let config = LINKED.tool("llvm-config")?;
    let prefix = config.ancestors().nth(2).context("llvm-config is not in a `bin` folder")?;
    let mut cargo = project::cargo("build", &project::path("xtask/llvm-ir-reader"));
    cargo.args(["--locked", "--target-dir"]).arg(project::target("llvm-ir-reader"));
    project::build(cargo.env("LLVM_SYS_191_PREFIX", prefix))
        .context("the reader needs LLVM 19's development files: `apt-get install llvm-19-dev`")
}

fn reads_the_same(lab: &Lab, flags: &'static str) -> Result<()> {
    let reader = READER.as_ref().map_err(|error| anyhow!("{error:#}"))?;
    let read = |file| lab::output(Command::new(reader).arg(lab.path(file)));
    Recipe::Tour(flags).make(lab, "in.bc")?;
    let original = read("in.bc")?;
    ensure!(original.contains("name: \"main\""), "the reader finds no `main`");

    lab.run("bitsmith rewrite in.bc -p reencode -o out.bc")?;
    same_text(&original, &read("out.bc")?)?;

    lab.edit("in.bc", edits::add_variable, "out.bc")?;
    let edited = read("out.bc")?;
    ensure!(edited.contains(edits::ADDED), "the new variable is missing");
    same_text(&original, &lines_where(&edited, |line| !line.contains(edits::ADDED)))
}
