//! `cargo xtask conformance`: real LLVM releases and independent readers judge what we write.
//!
//! A group is a file with a `register` function, listed in [`GROUPS`]. Each of its cases runs in a
//! fresh [`Lab`], and is named `group/case/llvm-N`.

mod check;
mod edits;
mod emit;
mod examples;
mod fuzzing;
mod judge;
mod kernels;
mod libraries;
mod linking;
mod llvm_ir;
mod native;
mod nm;
mod prologue;
mod recipes;
mod repair;
mod round_trip;
mod strip_debug;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use libtest_mimic::{Arguments, Trial};

use crate::lab::Lab;
use crate::llvm::Llvm;
use crate::project;

/// The last release with typed pointers, the first with debug records, and the current one.
const RELEASES: [Llvm; 3] = [Llvm(14), Llvm(19), Llvm::CURRENT];

type Register = fn(&mut Group) -> Result<()>;

const GROUPS: &[(&str, Register)] = &[
    ("round-trip", round_trip::register),
    ("linking", linking::register),
    ("libraries", libraries::register),
    ("nm", nm::register),
    ("recipes", recipes::register),
    ("repair", repair::register),
    ("prologue", prologue::register),
    ("kernels", kernels::register),
    ("strip-debug", strip_debug::register),
    ("check", check::register),
    ("examples", examples::register),
    ("emit", emit::register),
    ("fuzzing", fuzzing::register),
    ("native", native::register),
    ("llvm-ir", llvm_ir::register),
];

/// The cases of one group.
struct Group {
    name: &'static str,
    trials: Vec<Trial>,
}

impl Group {
    fn new(name: &'static str) -> Self {
        Self { name, trials: Vec::new() }
    }

    /// Adds a case for one release.
    fn add(&mut self, llvm: Llvm, name: &str, case: impl Fn(&Lab) -> Result<()> + Send + 'static) {
        let run = move || Lab::new(llvm).and_then(|lab| case(&lab));
        let name = format!("{}/{name}/llvm-{}", self.name, llvm.0);
        self.trials.push(Trial::test(name, move || Ok(run().map_err(|why| format!("{why:#}"))?)));
    }

    /// Adds a case for each of the [`RELEASES`].
    fn add_for_all(
        &mut self,
        name: &str,
        case: impl Fn(&Lab) -> Result<()> + Clone + Send + 'static,
    ) {
        RELEASES.into_iter().for_each(|llvm| self.add(llvm, name, case.clone()));
    }

    /// Adds a case for each file in a folder of `tests/cases`. It is given the file's name.
    fn add_folder(
        &mut self,
        llvm: Llvm,
        folder: &str,
        case: fn(&Lab, &str) -> Result<()>,
    ) -> Result<()> {
        for file in project::cases(folder)? {
            let name = format!("{folder}/{}", stem(&file));
            self.add(llvm, &name, move |lab| case(lab, &lab.import(&file)?));
        }
        Ok(())
    }
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().display().to_string()
}

pub fn run(arguments: &[String]) -> Result<()> {
    // One clear message is better than a failure of every case.
    for llvm in RELEASES {
        ["llvm-dis", "clang", "ld.lld"].iter().try_for_each(|tool| llvm.tool(tool).map(drop))?;
    }
    let mut trials = Vec::new();
    for &(name, register) in GROUPS {
        let mut group = Group::new(name);
        register(&mut group)?;
        trials.append(&mut group.trials);
    }
    let words = ["conformance"].into_iter().chain(arguments.iter().map(String::as_str));
    run_trials(&Arguments::from_iter(words), trials)
}

/// `cargo xtask round-trip`
pub fn round_trip_files(llvm: Llvm, files: Vec<PathBuf>) -> Result<()> {
    let mut group = Group::new("round-trip");
    for file in files {
        group.add(llvm, &stem(&file), move |lab| {
            lab.import_as(&file, round_trip::INPUT)?;
            round_trip::judge_input(lab)
        });
    }
    run_trials(&Arguments::default(), group.trials)
}

fn run_trials(arguments: &Arguments, trials: Vec<Trial>) -> Result<()> {
    // The debug build, because it checks arithmetic and its own invariants.
    project::build_bitsmith("dev")?;
    let conclusion = libtest_mimic::run(arguments, trials);
    ensure!(!conclusion.has_failed(), "{} cases failed", conclusion.num_failed);
    ensure!(arguments.list || conclusion.num_passed > 0, "no case matches the filter");
    Ok(())
}
