//! Each release accepts the mutants of its modules, and real engines can drive the mutator.

use std::fs;

use anyhow::{Context, Result, ensure};

use super::Group;
use crate::fixtures::{Recipe, THIN_LTO};
use crate::lab::{self, Lab};
use crate::llvm::Llvm;
use crate::project;

const MUTANTS: usize = 100;
const ENGINE_RUNS: usize = 1000;
/// Lets AFL++ run on a shared machine that is not tuned for it.
const AFL_ON_ANY_MACHINE: &str =
    "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1 AFL_NO_AFFINITY=1 AFL_NO_UI=1 AFL_SKIP_CPUFREQ=1";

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

/// Runs an example of the mutator's front page, with these flags to end the engine's run early.
/// Gives all that is printed.
fn run_example(lab: &Lab, heading: &str, engine: &str, flags: &str) -> Result<String> {
    let example = project::example("mutate/engines/README.md", heading)?;
    let manual = fs::read_to_string(project::path("docs/fuzzing.md"))?;
    ensure!(manual.contains(&example), "the manual's example for {heading} differs");

    lab::output(project::cargo("build", &project::path("")).args(["-p", "bitsmith-mutator"]))?;
    for library in ["libbitsmith_mutator.a", "libbitsmith_mutator.so"] {
        lab.import(&project::target("debug").join(library))?;
    }
    fs::create_dir(lab.path("corpus"))?;
    for seed in ["tour-22.bc", "full-lto-22.bc"] {
        lab.import_as(&project::fixture(seed), &format!("corpus/{seed}"))?;
    }
    // This harness has LLVM judge each input.
    lab.import(&project::case("fuzzing/harness.c"))?;
    let llvm = lab.run("llvm-config --cflags --ldflags --libs")?.replace('\n', " ");
    let script = example.replace("-o harness", &format!("-o harness -w {llvm}"));
    let script = script.replace(engine, &format!("{engine} {flags}"));
    let outcome = lab.shell(&format!("exec > log 2>&1\nexport {AFL_ON_ANY_MACHINE}\n{script}"));
    let log = String::from_utf8_lossy(&lab.read("log")?).into_owned();
    outcome.with_context(|| log.clone())?;
    Ok(log)
}

fn libfuzzer(lab: &Lab) -> Result<()> {
    let flags = format!("-seed=1 -runs={ENGINE_RUNS}");
    let log = run_example(lab, "libFuzzer", "./harness", &flags)?;
    ensure!(["Custom-", "CustomCrossOver-"].iter().all(|hook| log.contains(hook)), "{log}");
    Ok(())
}

fn afl(lab: &Lab) -> Result<()> {
    run_example(lab, "AFL++", "afl-fuzz", &format!("-s 1 -t 10000 -E {ENGINE_RUNS}"))?;
    let crashes = files_in(lab, "out/default/crashes")?;
    ensure!(crashes.is_empty(), "LLVM rejects {crashes:?}");
    ensure!(files_in(lab, "out/default/queue")?.len() > 4, "no mutant has reached new code");
    Ok(())
}
