//! The code of the native engine beside that of `llc -O0`: its size, and its speed at real work.

use anyhow::{Result, ensure};
use goblin::elf::Elf;

use super::{corpus, measure};
use crate::lab::Lab;
use crate::llvm::Llvm;

pub const NAME: &str = "native-code";

const COMPILERS: [(&str, &str); 2] = [
    ("ours", "bitsmith emit in.bc --engine native -O0"),
    ("theirs", "llc -O0 -relocation-model=pic -filetype=obj in.bc"),
];

pub fn print_table(rounds: usize) -> Result<()> {
    println!("### {NAME}\n");
    println!("| Module | bitsmith KB | LLVM KB | Size | bitsmith ms | LLVM ms | Speed-up |");
    println!("|---|--:|--:|--:|--:|--:|--:|");
    for module in corpus::MODULES {
        let lab = Lab::new(Llvm::CURRENT)?;
        let Some(workload) = module.import_workload(&lab)? else { continue };
        lab.import_as(&module.path()?, "whole.bc")?;
        lab.run("opt -strip-debug whole.bc -o in.bc")?;
        let (mut sizes, mut outputs) = (Vec::new(), Vec::new());
        for (name, compile) in COMPILERS {
            lab.run(&format!("{compile} -o {name}.o"))?;
            lab.run(&format!("clang {workload} {name}.o -lstdc++ -lm -o {name}"))?;
            sizes.push(code_kilobytes(&lab.read(&format!("{name}.o"))?)?);
            outputs.push(lab.run(&format!("./{name}"))?);
        }
        ensure!(outputs[0] == outputs[1], "{} prints {outputs:#?}", module.name);
        let [ours, theirs] = measure::side_by_side(&lab, ["./ours", "./theirs"], rounds)?
            .map(|cost| cost.milliseconds);
        let (share, speedup) = (100.0 * sizes[0] / sizes[1], theirs / ours);
        println!(
            "| {} | {:.0} | {:.0} | {share:.0}% | {ours:.0} | {theirs:.0} | {speedup:.2}x |",
            module.name, sizes[0], sizes[1]
        );
    }
    println!();
    Ok(())
}

fn code_kilobytes(object: &[u8]) -> Result<f64> {
    let sections = Elf::parse(object)?.section_headers;
    let code = sections.iter().filter(|section| section.is_executable());
    Ok(code.map(|section| section.sh_size).sum::<u64>() as f64 / 1e3)
}
