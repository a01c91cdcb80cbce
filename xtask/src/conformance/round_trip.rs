//! After a rewrite, the release that wrote a module reads the same text from it.

use anyhow::{Context, Result, ensure};

use super::judge::{lines_where, same_text};
use super::{Group, edits};
use crate::fixtures::{FULL_LTO, Recipe, SPLIT_LTO, THIN_LTO};
use crate::lab::Lab;
use crate::llvm::Llvm;
use crate::project;

/// The file that [`judge_input`] looks at.
pub const INPUT: &str = "in.bc";

const TOURS: &[(&str, &str)] = &[
    ("unoptimised", "-O0 -g -emit-llvm -fno-discard-value-names"),
    ("full-lto", FULL_LTO),
    ("thin-lto", THIN_LTO),
    ("split-unit", SPLIT_LTO),
    ("instrumented", "-O1 -g -flto=thin -fsanitize=address,undefined -fprofile-generate"),
    ("darwin", "-O1 -g -flto=thin --target=arm64-apple-macos11"),
    ("mingw", "-O1 -g -flto=thin --target=x86_64-w64-windows-gnu"),
];

/// Fixtures that hold what no tour does, and a release that reads each.
const FIXTURES: &[(&str, Llvm)] = &[
    ("instructions-22", Llvm(22)),
    ("constants-22", Llvm(22)),
    ("debug-info-22", Llvm(22)),
    ("assembly-22", Llvm(22)),
    ("typed-5", Llvm(14)),
    ("tour-9", Llvm(14)),
];

pub fn register(group: &mut Group) -> Result<()> {
    for &(name, flags) in TOURS {
        group.add_for_all(name, move |lab| {
            Recipe::Tour(flags).make(lab, INPUT)?;
            judge_input(lab)
        });
    }
    for &(name, llvm) in FIXTURES {
        group.add(llvm, name, move |lab| {
            lab.import_as(&project::fixture(&format!("{name}.bc")), INPUT)?;
            judge_input(lab)
        });
    }
    group.add_for_all("remove-variable", removes_variable);
    Ok(())
}

/// Re-encodes and renumbers [`INPUT`].
pub fn judge_input(lab: &Lab) -> Result<()> {
    let original = lab.disassemble(INPUT).context("LLVM cannot read the input")?;
    reencodes(lab, &original).context("after reencode")?;
    shifts_ids(lab, &original).context("after adding a constant and metadata")?;
    adds_variable(lab, &original).context("after adding a variable")
}

fn reencodes(lab: &Lab, original: &str) -> Result<()> {
    lab.run(&format!("bitsmith rewrite {INPUT} -p reencode -o out.bc"))?;
    same_text(original, &lab.disassemble("out.bc")?)?;
    let (before, after) = (lab.read(INPUT)?.len(), lab.read("out.bc")?.len());
    // Abbreviations have a fixed cost, which a tiny module does not earn back.
    ensure!(after <= before + before / 20 + 256, "it grew from {before} to {after} bytes");
    Ok(())
}

fn shifts_ids(lab: &Lab, original: &str) -> Result<()> {
    lab.edit(INPUT, edits::shift_ids, "out.bc")?;
    same_text(original, &lab.disassemble("out.bc")?)
}

fn adds_variable(lab: &Lab, original: &str) -> Result<()> {
    lab.edit(INPUT, edits::add_variable, "out.bc")?;
    let edited = without_summary(&lab.disassemble("out.bc")?);
    let definition = format!("@{} = weak global i32 42\n", edits::ADDED);
    ensure!(edited.contains(&definition), "the variable is missing");
    same_text(&without_summary(original), &edited.replace(&definition, ""))
}

fn removes_variable(lab: &Lab) -> Result<()> {
    Recipe::Tour("-O2 -flto=thin").make(lab, INPUT)?;
    lab.edit(INPUT, edits::remove_variable, "out.bc")?;
    let original = without_summary(&lab.disassemble(INPUT)?);
    let expected = lines_where(&original, |line| !line.starts_with("@spare_variable "));
    same_text(&expected, &without_summary(&lab.disassemble("out.bc")?))
}

/// Adding or removing a global renumbers the summary. The linking group judges the result.
fn without_summary(text: &str) -> String {
    lines_where(text, |line| !line.starts_with('^'))
}
