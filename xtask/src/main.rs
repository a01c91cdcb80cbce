//! The project's own chores. Run `cargo xtask --help`.

mod fixtures;
mod llvm;
mod project;

use anyhow::Result;
use clap::Parser;

/// Development tasks. `BITSMITH` names a binary to use instead of building one, and `LLVM_N_BIN`
/// the folder of LLVM N's programs.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Regenerate the bitcode in bitcode/tests/fixtures from its sources
    Fixtures,
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Fixtures => fixtures::regenerate(),
    }
}
