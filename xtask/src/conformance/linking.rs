//! An edited module links under its own release's LTO, and the program still works.

use anyhow::{Result, ensure};

use super::Group;
use super::edits::{self, Edit};
use super::judge::same_text;
use crate::fixtures::{FULL_LTO, Recipe, SPLIT_LTO, THIN_LTO};
use crate::lab::Lab;
use crate::project;

const EDITS: &[(&str, Edit)] = &[
    ("reencode", edits::reencode),
    ("add-variable", edits::add_variable),
    ("remove-variable", edits::remove_variable),
    ("rename", edits::rename_definitions),
];

pub fn register(group: &mut Group) -> Result<()> {
    for (mode, flags) in [("full", FULL_LTO), ("thin", THIN_LTO), ("split", SPLIT_LTO)] {
        for &(name, edit) in EDITS {
            group.add_for_all(&format!("{mode}/{name}"), move |lab| {
                edit_tour(lab, flags, edit)?;
                prints_the_tour(lab, &format!("{flags} edited.o"))
            });
        }
    }
    for (mode, flags) in [("full", FULL_LTO), ("thin", THIN_LTO)] {
        group.add_for_all(&format!("{mode}/new-call"), move |lab| links_new_call(lab, flags));
    }
    group.add_for_all("thin/cache", misses_the_cache);
    Ok(())
}

/// Links a program from these arguments, and compares what it prints with what the tour does.
pub fn prints_the_tour(lab: &Lab, arguments: &str) -> Result<()> {
    let expected = std::fs::read_to_string(project::fixture("tour.expected"))?;
    same_text(&expected, &lab.link_and_run(arguments)?)
}

fn edit_tour(lab: &Lab, flags: &'static str, edit: Edit) -> Result<()> {
    Recipe::Tour(flags).make(lab, "tour.o")?;
    lab.edit("tour.o", edit, "edited.o")
}

fn links_new_call(lab: &Lab, flags: &'static str) -> Result<()> {
    edit_tour(lab, flags, edits::redirect_calls)?;
    lab.write("other.c", "int replacement(void) { return 11; }")?;
    lab.run(&format!("clang {flags} -c other.c"))?;
    prints_the_tour(lab, &format!("{flags} edited.o other.o"))
}

/// With a stale hash, ThinLTO's cache would answer with the code from before the edit.
fn misses_the_cache(lab: &Lab) -> Result<()> {
    let link = format!("{THIN_LTO} -Wl,--thinlto-cache-dir=cache tour.o");
    Recipe::Tour(THIN_LTO).make(lab, "tour.o")?;
    prints_the_tour(lab, &link)?;
    lab.edit("tour.o", edits::reset_counter, "tour.o")?;
    let printed = lab.link_and_run(&link)?;
    ensure!(printed.contains("interpreted 44,"), "the edit had no effect:\n{printed}");
    Ok(())
}
