//! `bitsmith reduce`

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context as _, Result, bail, ensure};
use bitsmith::bitcode::Name;
use bitsmith::campaign::{Ending, Failure, Reduction, Run, Target};
use bitsmith::mutate::Specimen;
use bitsmith::write_file;
use bstr::ByteSlice;
use clap::Args;

use super::fuzzing::{CommandLine, seconds, status_line, stop_on_interrupt};
use super::outcome::{Usage, warn};
use super::shared::Context;

#[derive(Args)]
#[command(
    after_help = "Examples:\n  bitsmith reduce big.bc -o small.bc -- ./is-interesting {}\n  \
    bitsmith reduce big.bc -o small.bc --crash -- llc -O2 {}"
)]
pub struct Arguments {
    /// A valid bitcode file
    input: PathBuf,

    /// The file that holds the smallest candidate so far, and in the end the result
    #[arg(short, long)]
    output: PathBuf,

    /// Keep the way in which the command crashes or hangs, instead of its success
    #[arg(long)]
    crash: bool,

    /// Make do with the best candidate after this long
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    time: Option<Duration>,

    #[command(flatten)]
    command: CommandLine,
}

impl Arguments {
    pub fn run(self, context: &Context) -> Result<()> {
        if self.output == *"-" && io::stdout().is_terminal() {
            bail!(Usage("the output is binary, and standard output is a terminal".to_owned()));
        }
        context.start_threads(usize::MAX);
        let source = context.read(&self.input)?;
        let original = Specimen::new(source.bytes.clone()).with_context(|| source.name.clone())?;
        let (target, stop) = (self.command.target(Vec::new()), stop_on_interrupt()?);

        let first_run = target.run(original.bytes(), &stop)?;
        let wanted = wanted_failure(&first_run, &target, self.crash).context(source.name)?;
        let is_interesting = |run: &Run| match wanted {
            Some(_) => Failure::of(run, &target) == wanted,
            None => run.ending == Ending::Exited(0),
        };
        // A stream cannot take back what it has been given.
        let is_stream = self.output == *"-"
            || self.output.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir());
        let status = status_line()?;
        let reduction = Reduction {
            target: &target,
            is_interesting: &is_interesting,
            checkpoint: (!is_stream).then_some(&self.output),
            on_gain: &|size, step| status.set_message(format!("{size} bytes, after {step}")),
            stop: stop.within(self.time),
        };
        let best = reduction.run(original)?;
        status.finish_and_clear();
        if is_stream {
            write_file(&self.output, &best.into())?;
        }
        ensure!(!stop.is_requested(), "interrupted; the output is the smallest candidate so far");
        if reduction.stop.is_due() {
            warn("the time is up; the output is the smallest candidate so far");
        }
        Ok(())
    }
}

/// Judges the run on the original. Gives the failure to keep, or `None` if that is success.
fn wanted_failure(run: &Run, target: &Target, wants_failure: bool) -> Result<Option<Failure>> {
    let failure = Failure::of(run, target);
    let (expected, advice) = match (run.ending, wants_failure) {
        (Ending::Stopped, _) => bail!("interrupted"),
        (_, true) if failure.is_some() => return Ok(failure),
        (_, true) => ("crash or hang", ""),
        (Ending::Exited(0), false) => return Ok(None),
        (Ending::TimedOut, false) => ("succeed", "; --timeout gives it longer"),
        (_, false) if failure.is_some() => ("succeed", "; --crash keeps a crash instead"),
        (_, false) => ("succeed", ""),
    };
    let last_line = run.stderr.lines().rfind(|line| !line.trim_ascii().is_empty());
    let last_words = last_line.map(|line| format!(", after `{}`", Name::escape(line)));
    bail!(
        "the command does not {expected} on the original: {}{}{advice}",
        run.ending,
        last_words.unwrap_or_default()
    )
}
