//! `cargo xtask bench`: whole processes, side by side with LLVM's tools.

mod corpus;
mod fuzzing;
mod measure;
mod native_code;
mod rows;

use std::num::NonZeroUsize;

use anyhow::{Result, ensure};
use clap::Args;

pub use self::corpus::Source;
use self::rows::{ROWS, Row};
use crate::lab::Lab;
use crate::llvm::Llvm;
use crate::project;

/// Makes a comparison in so many rounds, and prints its table.
type PrintTable = fn(usize) -> Result<()>;

/// The comparisons that are no [`Row`].
const OTHERS: &[(&str, PrintTable)] = &[
    (native_code::NAME, native_code::print_table),
    ("mutate", fuzzing::mutate),
    ("reduce", fuzzing::reduce),
];

#[derive(Args)]
pub struct Arguments {
    /// Run only the rows whose names contain this
    #[arg(default_value = "", hide_default_value = true)]
    filter: String,

    /// How often each command is timed
    #[arg(long, default_value = "5")]
    rounds: NonZeroUsize,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let rows: Vec<_> = ROWS.iter().filter(|row| row.name.contains(&self.filter)).collect();
        let others: Vec<_> =
            OTHERS.iter().filter(|(name, _)| name.contains(&self.filter)).collect();
        ensure!(rows.len() + others.len() > 0, "no row matches `{}`", self.filter);
        project::build_bitsmith("release")?;
        rows.into_iter().try_for_each(|row| self.print_table(row))?;
        others.into_iter().try_for_each(|(_, print_table)| print_table(self.rounds.get()))
    }

    fn print_table(&self, row: &Row) -> Result<()> {
        println!("### {}\n", row.name);
        println!("`{}` against `{}`, with LLVM {}\n", row.ours, row.peer, Llvm::CURRENT.0);
        println!("| Module | bitsmith ms | Peer ms | Speed-up | bitsmith MB | Peer MB | Memory |");
        println!("|---|--:|--:|--:|--:|--:|--:|");
        let (mut speedups, mut shares) = (Vec::new(), Vec::new());
        for module in corpus::MODULES.iter().filter(|module| (row.suits)(module)) {
            let lab = Lab::new(Llvm::CURRENT)?;
            lab.import_as(&module.path()?, "in.bc")?;
            make_archives(&lab, row)?;
            let [ours, peer] =
                measure::side_by_side(&lab, [row.ours, row.peer], self.rounds.get())?;
            let speedup = peer.milliseconds / ours.milliseconds;
            let share = 100.0 * ours.peak_megabytes / peer.peak_megabytes;
            println!(
                "| {} | {:.1} | {:.1} | {speedup:.1}x | {:.0} | {:.0} | {share:.0}% |",
                module.name,
                ours.milliseconds,
                peer.milliseconds,
                ours.peak_megabytes,
                peer.peak_megabytes,
            );
            speedups.push(speedup);
            shares.push(share);
        }
        let (speedup, share) = (geometric_mean(&speedups), geometric_mean(&shares));
        println!("| **Geometric mean** | | | **{speedup:.1}x** | | | **{share:.0}%** |\n");
        Ok(())
    }
}

/// Makes the archives that a row reads.
fn make_archives(lab: &Lab, row: &Row) -> Result<()> {
    let reads = |archive| row.ours.contains(archive);
    if reads("bitcode.a") || reads("native.a") {
        lab.shell("llvm-split -j 16 in.bc -o part && llvm-ar rc bitcode.a part*")?;
    }
    if reads("native.a") {
        lab.run("bitsmith emit bitcode.a -O0 --codegen-only -o native.a")?;
    }
    Ok(())
}

fn geometric_mean(values: &[f64]) -> f64 {
    (values.iter().map(|value| value.ln()).sum::<f64>() / values.len() as f64).exp()
}
