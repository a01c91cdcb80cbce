//! The native engine on what clang writes: its programs must print what clang's own print.

mod csmith;
mod real;
mod signatures;

use anyhow::{Result, ensure};

use super::Group;
use super::judge::same_text;
use super::linking::prints_the_tour;
use crate::fixtures::Recipe;
use crate::lab::Lab;
use crate::llvm::Llvm;
use crate::project;

const EMIT: &str = "bitsmith emit in.bc --engine native -O0 --debug-info lines -o out.o";

pub fn register(group: &mut Group) -> Result<()> {
    for level in ["O0", "O2"] {
        for (case, source) in [("startup", "emit/startup.cpp"), ("language", "emit/language.cpp")] {
            group.add_for_all(&format!("{case}/{level}"), move |lab| {
                let source = lab.import(&project::case(source))?;
                let flags = "-std=c++14 -g -flto=thin -fstack-protector-strong";
                lab.run(&format!("clang++ {flags} -{level} -c {source} -o in.bc"))?;
                lab.run(EMIT)?;
                let verdict = lab.run("llvm-dwarfdump --verify out.o")?;
                ensure!(verdict.contains("No errors"), "{verdict}");
                let expected = lab.link_and_run(&format!("-std=c++14 {source}"))?;
                same_text(&expected, &lab.link_and_run("out.o")?)
            });
        }
    }
    group.add_for_all("tour", |lab| {
        Recipe::Tour("-O1 -g -flto=thin").make(lab, "in.bc")?;
        lab.run(&EMIT.replace("--engine native", "-p repair --function-sections"))?;
        prints_the_tour(lab, "-pie -Wl,--gc-sections out.o")
    });
    for seed in seeds("BITSMITH_SIGNATURES", 4)? {
        group.add(Llvm::CURRENT, &format!("signatures/{seed}"), move |lab| {
            signatures::check(lab, seed)
        });
    }
    for seed in seeds("BITSMITH_CSMITH", 12)? {
        group.add(Llvm::CURRENT, &format!("csmith/{seed}"), move |lab| csmith::check(lab, seed));
    }
    // These download sources and take minutes, so they run only with `--ignored`.
    let first_slow = group.trials.len();
    for level in ["O0", "O2"] {
        group.add(Llvm::CURRENT, &format!("real/lua/{level}"), move |lab| real::lua(lab, level));
    }
    group.add(Llvm::CURRENT, "real/bitsmith", real::bitsmith);
    let slow = group.trials.split_off(first_slow);
    group.trials.extend(slow.into_iter().map(|trial| trial.with_ignored_flag(true)));
    Ok(())
}

/// The first few seeds, unless a variable asks for a campaign, as in `100..2000`.
fn seeds(variable: &str, few: u64) -> Result<std::ops::Range<u64>> {
    let Ok(text) = std::env::var(variable) else { return Ok(0..few) };
    let bounds =
        text.split_once("..").and_then(|(first, end)| Some(first.parse().ok()?..end.parse().ok()?));
    bounds.ok_or_else(|| anyhow::anyhow!("{variable} is no range such as 0..100"))
}

/// Compiles C to `out.o` by way of bitcode.
fn compile(lab: &Lab, flags: &str) -> Result<()> {
    lab.run(&format!("clang -w {flags} -c -emit-llvm -o in.bc"))?;
    lab.run(EMIT).map(drop)
}
