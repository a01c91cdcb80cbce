//! `bitsmith reduce`

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context as _, Result, bail, ensure};
use bitsmith::bitcode::Bitcode;
use bitsmith::campaign::{Ending, Failure, Reduction, Run, Target};
use bitsmith::mutate::Specimen;
use clap::Args;

use super::fuzzing::{CommandLine, seconds, status_line, stop_on_interrupt};
use super::outcome::warn;
use super::shared::{Context, refuse_assembly_name, refuse_terminal};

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
        refuse_terminal(&self.output)?;
        refuse_assembly_name(&self.output)?;
        context.start_threads(usize::MAX);
        let source = context.read(&self.input)?;
        if !Bitcode::is_bitcode(&source.bytes) && !source.extract()?.is_empty() {
            bail!("{}: not lone bitcode; take a module out with `bitsmith extract`", source.name);
        }
        let original = Specimen::new(source.bytes.clone()).with_context(|| source.name.clone())?;
        let (target, stop) = (self.command.target(Vec::new()), stop_on_interrupt()?);

        let first_run = target.run(original.bytes(), &stop)?;
        let wanted = wanted_failure(&first_run, &target, self.crash).context(source.name)?;
        let is_interesting = |run: &Run| match wanted {
            Some(_) => Failure::of(run, &target) == wanted,
            None => run.ending == Ending::Exited(0),
        };
        let status = status_line()?;
        let reduction = Reduction {
            target: &target,
            is_interesting: &is_interesting,
            checkpoint: Some(&self.output),
            on_gain: &|size, step| status.set_message(format!("{size} bytes, after {step}")),
            stop: stop.within(self.time),
        };
        let best = reduction.run(original)?;
        status.finish_and_clear();
        ensure!(!stop.is_requested(), "interrupted; the output is the smallest candidate so far");
        if reduction.stop.is_due() {
            warn("the time is up; the output is the smallest candidate so far");
        } else if Bitcode::parse(best)?.modules().iter().all(|left| left.globals().is_empty()) {
            warn("no function or variable is left; does the command depend on its input?");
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
    bail!("the command does not {expected} on the original: {run}{advice}")
}
