//! The programs in `examples` do what they say.

use std::process::Command;

use anyhow::{Result, ensure};

use super::Group;
use super::judge::{lines_where, same_text};
use super::linking::prints_the_tour;
use crate::fixtures::{Recipe, THIN_LTO};
use crate::lab::{self, Lab};
use crate::llvm::Llvm;
use crate::project;

pub fn register(group: &mut Group) -> Result<()> {
    group.add(Llvm::CURRENT, "repair", repairs);
    group.add_for_all("custom-pass", traces_calls);
    group.add_for_all("edge-coverage/fuzzing", guides_libfuzzer);
    group.add_for_all("edge-coverage/thin-lto", keeps_the_tour_working);
    group.add_for_all("edge-coverage/funclets", compiles_for_windows);
    Ok(())
}

fn run_example(lab: &Lab, name: &str, arguments: &str) -> Result<String> {
    let mut example = Command::new(project::build_example(name)?);
    lab::output(example.args(arguments.split(' ')).current_dir(lab.path("")))
}

fn repairs(lab: &Lab) -> Result<()> {
    lab.assemble(&lab.import(&project::case("shared/amdgcn-zero.ll"))?, "in.bc")?;
    let printed = run_example(lab, "repair", "in.bc out.bc")?;
    ensure!(printed.contains("undef-shared: 2 changes"), "{printed}");
    lab.run("llc -mcpu=gfx900 out.bc").map(drop)
}

fn traces_calls(lab: &Lab) -> Result<()> {
    Recipe::Tour(THIN_LTO).make(lab, "in.bc")?;
    run_example(lab, "custom_pass", "in.bc out.o repair,trace-calls<to=printf>")?;
    let printed = lab.link_and_run(&format!("{THIN_LTO} out.o"))?;
    let traces = lines_where(&printed, |line| line.contains(" calls "));
    same_text(&"main calls printf\n".repeat(5), &traces)
}

/// The release compiles the target, and the current one supplies libFuzzer.
fn guides_libfuzzer(lab: &Lab) -> Result<()> {
    let source = lab.import(&project::case("examples/maze.c"))?;
    lab.run(&format!("clang -O1 -g -fPIC -c -emit-llvm {source} -o in.bc"))?;
    run_example(lab, "edge_coverage", "in.bc out.bc")?;
    lab.verify("out.bc")?;
    lab.run("clang -O1 -fPIC -c out.bc")?;

    let current = Lab::new(Llvm::CURRENT)?;
    current.import(&lab.path("out.o"))?;
    current.run("clang -fsanitize=fuzzer out.o -o fuzzer")?;
    current.refuse("./fuzzer -seed=1 -runs=20000000 -max_len=6 -exact_artifact_path=crash")?;
    same_text("edges!", &String::from_utf8_lossy(&current.read("crash")?))
}

fn keeps_the_tour_working(lab: &Lab) -> Result<()> {
    Recipe::Tour(THIN_LTO).make(lab, "in.bc")?;
    run_example(lab, "edge_coverage", "in.bc out.o")?;
    lab.verify("out.o")?;
    lab.write("runtime.c", "void __sanitizer_cov_8bit_counters_init(char *start, char *end) {}")?;
    lab.run(&format!("clang {THIN_LTO} -c runtime.c"))?;
    prints_the_tour(lab, &format!("{THIN_LTO} out.o runtime.o"))
}

fn compiles_for_windows(lab: &Lab) -> Result<()> {
    let source = lab.import(&project::fixture("tour.cpp"))?;
    lab.run(&format!("clang --target=x86_64-pc-windows-msvc -O1 -c -emit-llvm {source} -o in.bc"))?;
    run_example(lab, "edge_coverage", "in.bc out.bc")?;
    lab.verify("out.bc")?;
    lab.run("llc out.bc").map(drop)
}
