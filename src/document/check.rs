//! Verifying every member, on its own or between passes.

use rayon::prelude::*;

use super::{Document, Member, in_order};
use crate::Result;
use crate::bitcode::verify::Finding;
use crate::error::InFile;
use crate::passes::{self, Pipeline, Report, Watch};

impl Member {
    /// Finds every rule that its bitcode breaks, and warns of what `repair` would change.
    pub fn check(&self) -> Result<Vec<Finding>> {
        let findings = self.bitcode.iter().map(passes::check).collect::<Result<Vec<_>, _>>();
        Ok(findings.in_file(&self.path)?.concat())
    }
}

impl Document {
    /// Runs passes, and the verifier before and after each.
    pub(super) fn run_verified(&mut self, pipeline: &Pipeline) -> Result<Report> {
        let start = |member: &Member| {
            member
                .bitcode
                .iter()
                .map(Watch::start)
                .collect::<Result<Vec<_>, _>>()
                .in_file(&member.path)
        };
        let mut watches = in_order(self.members.par_iter().map(start))?;
        let mut reports = Vec::new();
        for pass in pipeline.passes() {
            let mut report = self.run_pass(pass)?;
            for (member, watches) in self.members.iter().zip(&mut watches) {
                // A pass may remove the bitcode that an object embeds.
                watches.truncate(member.bitcode.len());
                for (file, watch) in member.bitcode.iter().zip(watches) {
                    watch.after_pass(file, &mut report).in_file(&member.path)?;
                }
            }
            reports.push(report);
        }
        for (member, watches) in self.members.iter().zip(watches) {
            watches.into_iter().try_for_each(Watch::finish).in_file(&member.path)?;
        }
        Ok(Report { passes: reports })
    }
}
