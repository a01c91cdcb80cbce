//! `strip-debug` leaves what `opt -strip-debug` leaves, and no path.

use anyhow::{Result, ensure};

use super::Group;
use super::judge::{lines_where, same_text};
use super::linking::prints_the_tour;
use crate::fixtures::{Recipe, THIN_LTO};
use crate::lab::Lab;
use crate::project;

const FOLDER: &str = "/private/folder";

const STYLES: [(&str, &str); 3] = [
    ("unoptimised", "-O0 -g -fdebug-macro"),
    ("optimised", "-O3 -g"),
    ("windows", "-O2 -g -gcodeview --target=x86_64-pc-windows-msvc"),
];

pub fn register(group: &mut Group) -> Result<()> {
    for (name, flags) in STYLES {
        group.add_for_all(name, move |lab| agrees_with_opt(lab, flags));
    }
    group.add_for_all("thin-lto", |lab| {
        Recipe::Tour(THIN_LTO).make(lab, "in.bc")?;
        lab.run("bitsmith rewrite in.bc -p strip-debug -o out.o")?;
        prints_the_tour(lab, &format!("{THIN_LTO} out.o"))
    });
    Ok(())
}

fn agrees_with_opt(lab: &Lab, flags: &str) -> Result<()> {
    let source = lab.import(&project::fixture("tour.cpp"))?;
    lab.run(&format!(
        "clang {flags} -fdebug-compilation-dir={FOLDER} -c -emit-llvm {source} -o in.bc"
    ))?;
    lab.run("bitsmith rewrite in.bc -p strip-debug -o out.bc")?;
    lab.verify("out.bc")?;

    let has_folder =
        |file| lab.read(file).map(|bytes| String::from_utf8_lossy(&bytes).contains(FOLDER));
    ensure!(has_folder("in.bc")? && !has_folder("out.bc")?, "the folder is still in the file");
    ensure!(!lab.disassemble("out.bc")?.contains("!DI"), "debug info is left");
    lab.run("opt -strip-debug in.bc -o expected.bc")?;
    same_text(&instructions(lab, "expected.bc")?, &instructions(lab, "out.bc")?)
}

/// The instructions of a file, without the numbers of their metadata and attributes.
fn instructions(lab: &Lab, file: &str) -> Result<String> {
    let text = lines_where(&lab.disassemble(file)?, |line| line.starts_with("  "));
    let pieces = text.split(['!', '#']);
    Ok(pieces.map(|piece| piece.trim_start_matches(|digit: char| digit.is_ascii_digit())).collect())
}
