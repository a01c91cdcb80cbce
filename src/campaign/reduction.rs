//! Reducing a module with a command as the judge.

use std::path::Path;

use super::{Ending, Error, Result, Run, Stop, Target};
use crate::files::{is_stream, write_file};
use crate::mutate::{self, Bytes, Judge, Specimen, Verdict};

/// A reduction in which a command judges the candidates.
pub struct Reduction<'a> {
    /// The command.
    pub target: &'a Target,
    /// Whether a run shows what is wanted.
    pub is_interesting: &'a (dyn Fn(&Run) -> bool + Sync),
    /// A file that always holds the best candidate so far, however the process ends. A stream
    /// cannot take back what it has been given, and so gets only the result.
    pub checkpoint: Option<&'a Path>,
    /// Learns the size of each new best candidate, and the step that made it.
    pub on_gain: &'a (dyn Fn(usize, &str) + Sync),
    /// When to make do with the best so far.
    pub stop: Stop,
}

impl Reduction<'_> {
    /// Shrinks a module that is known to be interesting.
    pub fn run(&self, original: Specimen) -> Result<Bytes> {
        self.improved(original.bytes(), "original")?;
        let best = mutate::reduce(original, self)?;
        if let Some(stream) = self.checkpoint.filter(|path| is_stream(path)) {
            write_file(stream, &best.clone().into())?;
        }
        Ok(best)
    }
}

impl Judge for Reduction<'_> {
    type Error = Error;

    fn judge(&self, candidate: &Bytes) -> Result<Verdict> {
        Ok(match self.target.run(candidate, &self.stop)? {
            Run { ending: Ending::Stopped, .. } => Verdict::Stop,
            run if (self.is_interesting)(&run) => Verdict::Interesting,
            _ => Verdict::Boring,
        })
    }

    fn has_had_enough(&self) -> bool {
        self.stop.is_due()
    }

    fn improved(&self, best: &Bytes, step: &str) -> Result<()> {
        if let Some(path) = self.checkpoint.filter(|path| !is_stream(path)) {
            write_file(path, &best.clone().into())?;
        }
        (self.on_gain)(best.len(), step);
        Ok(())
    }
}
