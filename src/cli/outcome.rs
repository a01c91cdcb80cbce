//! Messages and exit statuses.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use bitsmith::{Cause, passes};

/// The arguments are wrong, whatever the files hold.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Usage(pub String);

/// A failure or a finding that has been printed already.
#[derive(Debug, thiserror::Error)]
#[error("see above")]
pub struct Reported;

pub fn warn(message: impl Display) {
    // With standard error closed, there is nobody left to tell.
    _ = writeln!(io::stderr(), "bitsmith: warning: {message}");
}

pub fn warn_of_passes(report: &passes::Report, input: &str) {
    for warning in report.passes.iter().flat_map(|pass| &pass.warnings) {
        warn(format_args!("{input}: {warning}"));
    }
}

pub fn complain(message: impl Display) {
    _ = writeln!(io::stderr(), "bitsmith: error: {message}");
}

/// Works on each input. One that fails is reported, and does not stop the others.
pub fn for_each_input(
    inputs: &[PathBuf],
    mut work: impl FnMut(&Path) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let mut outcome = Ok(());
    for input in inputs {
        match work(input) {
            Ok(()) => {}
            Err(error) if is_closed_pipe(&error) || error.is::<Usage>() => return Err(error),
            Err(error) => {
                complain(format_args!("{error:#}"));
                outcome = Err(Reported.into());
            }
        }
    }
    outcome
}

/// 0 for success, 1 for a failure or a finding, 2 for wrong usage.
pub fn exit_code(outcome: anyhow::Result<()>) -> ExitCode {
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    if !error.is::<Reported>() && !is_closed_pipe(&error) {
        complain(format_args!("{error:#}"));
    }
    let is_usage =
        error.is::<Usage>() || matches!(error.downcast_ref(), Some(passes::Error::Usage(_)));
    ExitCode::from(if is_usage { 2 } else { 1 })
}

/// The reader has seen enough, as `head` has.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let kind = match error.downcast_ref::<bitsmith::Error>().map(|error| &*error.cause) {
        Some(Cause::Io(error)) => Some(error.kind()),
        _ => error.downcast_ref::<io::Error>().map(io::Error::kind),
    };
    kind == Some(io::ErrorKind::BrokenPipe)
}
