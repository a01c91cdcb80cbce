//! Each release accepts the mutants of its modules, and real engines can drive the mutator.

use std::fs;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::Group;
use crate::fixtures::{Recipe, THIN_LTO};
use crate::lab::{self, Lab};
use crate::llvm::Llvm;
use crate::project;

const MUTANTS: usize = 100;
const ENGINE_RUNS: usize = 1000;

pub fn register(group: &mut Group) -> Result<()> {
    group.add_for_all("mutants", mutants_verify);
    group.add_for_all("reduction", candidates_verify);
    group.add(Llvm::CURRENT, "libfuzzer", libfuzzer);
    group.add(Llvm::CURRENT, "afl", afl);
    Ok(())
}

fn files_in(lab: &Lab, folder: &str) -> Result<Vec<String>> {
    let entries = fs::read_dir(lab.path(folder))?;
    entries.map(|entry| Ok(format!("{folder}/{}", entry?.file_name().display()))).collect()
}

fn mutants_verify(lab: &Lab) -> Result<()> {
    Recipe::Tour(THIN_LTO).make(lab, "optimised.bc")?;
    Recipe::Tour("-O0 -emit-llvm").make(lab, "plain.bc")?;
    lab.run(&format!("bitsmith mutate optimised.bc plain.bc -o out --steps 12 --count {MUTANTS}"))?;
    files_in(lab, "out")?.iter().try_for_each(|mutant| lab.verify(mutant))
}

fn candidates_verify(lab: &Lab) -> Result<()> {
    Recipe::Tour(THIN_LTO).make(lab, "in.bc")?;
    let opt = lab.llvm.tool("opt")?;
    let script =
        format!("'{}' -passes=verify -S $1 2>> complaints | grep ' = icmp '", opt.display());
    lab.write("wanted.sh", script)?;
    lab.run("bitsmith reduce in.bc -o out.bc -- sh wanted.sh {}")?;
    let complaints = lab.read("complaints")?;
    ensure!(complaints.is_empty(), "{}", String::from_utf8_lossy(&complaints));
    let text = lab.disassemble("out.bc")?;
    ensure!(
        text.lines().filter(|line| line.starts_with("  ")).count() == 2,
        "too much is left:\n{text}"
    );
    Ok(())
}

/// Builds the mutator's libraries, and gives the lab two seeds and the harness.
fn prepare_engine(lab: &Lab) -> Result<PathBuf> {
    lab::output(project::cargo("build", &project::path("")).args(["-p", "bitsmith-mutator"]))?;
    fs::create_dir(lab.path("corpus"))?;
    for seed in ["tour-22.bc", "full-lto-22.bc"] {
        lab.import_as(&project::fixture(seed), &format!("corpus/{seed}"))?;
    }
    lab.import(&project::case("fuzzing/harness.c"))?;
    Ok(project::target("debug"))
}

fn harness_arguments(lab: &Lab) -> Result<String> {
    let flags = lab.run("llvm-config --cflags --ldflags --libs")?;
    Ok(format!("-w -fsanitize=fuzzer harness.c -o harness {flags}"))
}

fn libfuzzer(lab: &Lab) -> Result<()> {
    let library = prepare_engine(lab)?.join("libbitsmith_mutator.a");
    let hooks = "-u LLVMFuzzerCustomMutator -u LLVMFuzzerCustomCrossOver";
    lab::output(lab.command(&format!("clang {} {hooks}", harness_arguments(lab)?))?.arg(library))?;
    let line = format!("./harness corpus -seed=1 -max_len=65536 -runs={ENGINE_RUNS}");
    let done = lab.command(&line)?.output()?;
    let log = String::from_utf8_lossy(&done.stderr);
    let has_used_both = ["Custom-", "CustomCrossOver-"].iter().all(|hook| log.contains(hook));
    ensure!(done.status.success() && has_used_both, "{log}");
    Ok(())
}

fn afl(lab: &Lab) -> Result<()> {
    let library = prepare_engine(lab)?.join("libbitsmith_mutator.so");
    let tool = |name: &str, arguments: &str| {
        let mut command = std::process::Command::new(name);
        command.args(arguments.split_whitespace()).current_dir(lab.path(""));
        command
    };
    lab::output(&mut tool("afl-clang-fast", &harness_arguments(lab)?))?;
    let switches = [
        "AFL_CUSTOM_MUTATOR_ONLY",
        "AFL_DISABLE_TRIM",
        // The rest let it run on a shared machine that is not tuned for it.
        "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES",
        "AFL_NO_AFFINITY",
        "AFL_NO_UI",
        "AFL_SKIP_CPUFREQ",
    ];
    let line = format!("-i corpus -o out -s 1 -t 10000 -E {ENGINE_RUNS} -- ./harness");
    let mut fuzz = tool("afl-fuzz", &line);
    fuzz.env("AFL_CUSTOM_MUTATOR_LIBRARY", library).envs(switches.map(|name| (name, "1")));
    lab::output(&mut fuzz)?;
    let crashes = files_in(lab, "out/default/crashes")?;
    ensure!(crashes.is_empty(), "LLVM rejects {crashes:?}");
    ensure!(files_in(lab, "out/default/queue")?.len() > 4, "no mutant has reached new code");
    Ok(())
}
