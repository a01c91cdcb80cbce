//! Running passes and writing the result in one go.

use super::{Document, Output};
use crate::bitcode::{Bitcode, BodyEdits};
use crate::error::InFile;
use crate::passes::{self, Pass, PassReport, Pipeline, Reach, Report, Subject};
use crate::{Error, Result};

impl Document {
    /// Like [`Self::run`] and then [`Self::write`], in less time and memory, since the last pass
    /// may edit bodies only on their way out. If it does, writing or compiling the document again
    /// is refused.
    pub fn rewrite(&mut self, pipeline: &Pipeline) -> Result<(Report, Output)> {
        if self.lone_bitcode().is_none() || pipeline.verifies_each() {
            return Ok((self.run(pipeline)?, self.write()?));
        }
        let passes_left = pipeline.passes().count();
        let mut rewriting = Rewriting { document: self, passes_left, edits: BodyEdits::new() };
        let report = pipeline.run_over(&mut rewriting)?;
        Ok((report, rewriting.document.write_with(&rewriting.edits)?))
    }
}

/// Lone bitcode, and what its last pass has left to the writer.
struct Rewriting<'a> {
    document: &'a mut Document,
    passes_left: usize,
    edits: BodyEdits,
}

impl Subject for Rewriting<'_> {
    type Error = Error;

    fn apply(&mut self, pass: &dyn Pass, report: &mut PassReport) -> Result<()> {
        self.passes_left -= 1;
        match (self.passes_left, pass.reach(), self.document.lone_bitcode()) {
            (0, Reach::Behaviour, Some(member)) => {
                let edits = passes::run_pass_before_write(pass, &mut member.bitcode[0], report);
                self.edits = edits.in_file(&member.path)?;
                Ok(())
            }
            _ => self.document.apply(pass, report),
        }
    }

    fn files(&self) -> Vec<&[Bitcode]> {
        self.document.files()
    }

    fn blame(&self, member: usize, error: passes::Error) -> Error {
        self.document.blame(member, error)
    }
}
