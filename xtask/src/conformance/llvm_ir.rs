//! The `llvm-ir` crate reads our bitcode as it reads the original.

use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use anyhow::{Result, anyhow, ensure};

use super::judge::{lines_where, same_text};
use super::{Group, edits};
use crate::fixtures::{Recipe, THIN_LTO};
use crate::lab::{self, Lab};
use crate::llvm::Llvm;
use crate::peers::{self, LINKED};

static READER: LazyLock<Result<PathBuf>> = LazyLock::new(|| peers::build("llvm-ir-print", "dev"));

pub fn register(group: &mut Group) -> Result<()> {
    for (name, flags) in [("unoptimised", "-O0 -emit-llvm"), ("thin-lto", THIN_LTO)] {
        for llvm in [Llvm(14), LINKED] {
            group.add(llvm, name, move |lab| reads_the_same(lab, flags));
        }
    }
    Ok(())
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
