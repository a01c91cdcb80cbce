//! The command line: one module for each command, and what they share.

mod binutils;
mod check;
mod dump;
mod emit;
mod extract;
mod fuzz;
mod fuzzing;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod heap;
mod info;
mod manual;
mod mutate;
mod outcome;
mod passes;
mod reduce;
mod response_files;
mod rewrite;
mod shared;
mod threads;
mod timings;
mod transform;

use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

const EXAMPLES: &str = "Examples:
  bitsmith info input.bc
  bitsmith emit input.bc -p repair -o output.o
  bitsmith help rewrite";

/// Read, repair and rewrite LLVM bitcode without LLVM, and emit object files.
///
/// `-` is standard input or output, and `@FILE` reads further arguments from a file.
#[derive(Parser)]
#[command(version, propagate_version = true, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    context: shared::Context,
}

#[derive(Subcommand)]
enum Command {
    /// Run passes and write bitcode of the same version
    Rewrite(rewrite::Arguments),
    /// Run passes and compile to an object file or assembly
    Emit(emit::Arguments),
    /// Verify files, and warn of what `repair` would change
    Check(check::Arguments),
    /// Show a file's producer, target, contents and where its bytes go
    Info(info::Arguments),
    /// Print every block and record by name
    Dump(dump::Arguments),
    /// Write out every module of an archive or an object
    Extract(extract::Arguments),
    /// Make valid mutants of modules, each in its parent's version
    Mutate(mutate::Arguments),
    /// Shrink a module for as long as a command succeeds on it
    Reduce(reduce::Arguments),
    /// Run a command on mutants, and collect and reduce its crashes and hangs
    Fuzz(fuzz::Arguments),
    /// List symbols, with the flags of nm
    Nm,
    /// Edit symbols and sections, with the flags of objcopy
    Objcopy,
    /// Remove debug info and local symbols, with the flags of strip
    Strip,
    /// List the passes and their options
    Passes(passes::Arguments),
    /// Print a script that completes commands and flags in a shell
    Completions(manual::Completions),
    /// Write a man page for each command
    Man(manual::Pages),
}

pub fn main() -> ExitCode {
    outcome::exit_code(run())
}

fn run() -> Result<()> {
    let arguments = response_files::expand(std::env::args_os())?;
    if let Some(outcome) = binutils::run(&arguments) {
        return outcome;
    }
    let Cli { command, context } = Cli::parse_from(arguments);
    match command {
        Command::Rewrite(arguments) => arguments.run(&context),
        Command::Emit(arguments) => arguments.run(&context),
        Command::Check(arguments) => arguments.run(&context),
        Command::Info(arguments) => arguments.run(&context),
        Command::Dump(arguments) => arguments.run(&context),
        Command::Extract(arguments) => arguments.run(&context),
        Command::Mutate(arguments) => arguments.run(&context),
        Command::Reduce(arguments) => arguments.run(&context),
        Command::Fuzz(arguments) => arguments.run(&context),
        Command::Nm | Command::Objcopy | Command::Strip => Err(outcome::Usage(
            "nm, objcopy and strip take only their own flags, after their name".to_owned(),
        )
        .into()),
        Command::Passes(arguments) => arguments.run(),
        Command::Completions(arguments) => arguments.run(),
        Command::Man(arguments) => arguments.run(),
    }
}
