//! The project's own chores. Run `cargo xtask --help`.

mod bench;
mod conformance;
mod fixtures;
mod fuzz_seeds;
mod lab;
mod llvm;
mod peers;
mod project;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

use crate::llvm::Llvm;

/// Development tasks.
///
/// BITSMITH names a binary to use instead of building one. LLVM_N_BIN names the folder of LLVM N's
/// programs, if it is not Debian's.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Have real LLVM releases and independent readers judge what bitsmith writes
    Conformance {
        /// A filter, `--list`, or any other argument of `cargo test`'s runner
        #[arg(allow_hyphen_values = true, value_name = "FILTER")]
        arguments: Vec<String>,
    },
    /// Put bitcode of your own through the round trips of the conformance suite
    RoundTrip {
        /// The release that judges
        #[arg(long, value_name = "N", default_value_t = Llvm::CURRENT.0)]
        llvm: u32,
        /// Bitcode files
        #[arg(required = true)]
        files: Vec<PathBuf>,
    },
    /// Time bitsmith side by side with LLVM's tools, and print Markdown tables
    Bench(bench::Arguments),
    /// Regenerate the bitcode in bitcode/tests/fixtures from its sources
    Fixtures,
    /// Put the seeds of the fuzz targets into fuzz/corpus
    FuzzSeeds,
}

fn main() -> ExitCode {
    match run(Task::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(task: Task) -> Result<()> {
    match task {
        Task::Conformance { arguments } => conformance::run(&arguments),
        Task::RoundTrip { llvm, files } => conformance::round_trip_files(Llvm(llvm), files),
        Task::Bench(arguments) => arguments.run(),
        Task::Fixtures => fixtures::regenerate(),
        Task::FuzzSeeds => fuzz_seeds::write(),
    }
}
