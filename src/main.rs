//! The `bitsmith` command.

mod cli;

use std::process::ExitCode;

fn main() -> ExitCode {
    bitsmith::emit::serve_if_worker();
    cli::main()
}
