//! Running passes over every member.

use super::{Document, Member};
use crate::bitcode::Bitcode;
use crate::container::{ContainerKind, Edits, Leaf};
use crate::error::InFile;
use crate::passes::symbols::FollowRenames;
use crate::passes::{self, Change, Pass, PassReport, Pipeline, Reach, Report, Subject};
use crate::{Error, Result};

impl Subject for Document {
    type Error = Error;

    fn apply(&mut self, pass: &dyn Pass, report: &mut PassReport) -> Result<()> {
        match pass.reach() {
            Reach::Symbols(rules) => self.edit_symbols(rules, report)?,
            _ => self.run_on_members(pass, report)?,
        }
        let is_unreached = |member: &&Member| member.is_native() && member.bitcode.is_empty();
        let unreached = self.members.iter().filter(is_unreached).count();
        if matches!(pass.reach(), Reach::Behaviour) && !report.changes.is_empty() && unreached > 0 {
            report.warnings.push(format!(
                "`{}` cannot reach the {unreached} members that hold only machine code",
                pass.name()
            ));
        }
        Ok(())
    }

    fn files(&self) -> Vec<&[Bitcode]> {
        self.members.iter().map(Member::bitcode).collect()
    }

    fn blame(&self, member: usize, error: passes::Error) -> Error {
        Error::new(&self.members[member].path, error)
    }
}

impl Document {
    /// Runs passes over it. After an error it must not be written.
    pub fn run(&mut self, pipeline: &Pipeline) -> Result<Report> {
        pipeline.run_over(self)
    }

    /// Runs one pass over it, and does for its machine code what the pass's [`Reach`] asks.
    pub fn run_pass(&mut self, pass: &dyn Pass) -> Result<PassReport> {
        let mut report = PassReport::new(pass.name());
        self.run_to_end(pass, &mut report)?;
        Ok(report)
    }

    fn run_on_members(&mut self, pass: &dyn Pass, report: &mut PassReport) -> Result<()> {
        let names_members = self.kind() != ContainerKind::Single;
        let reports = self.for_each_member(|_, member, leaf| {
            let mut report = PassReport::new(pass.name());
            if member.is_native() && member.remove_sections_for(pass, leaf)? {
                report.changes.push(Change::new("removed-sections"));
            }
            member.run(pass, &mut report)?;
            for change in report.changes.iter_mut().filter(|_| names_members) {
                change.member = Some(member.path.clone());
            }
            Ok(report)
        })?;
        for mut found in reports {
            report.changes.append(&mut found.changes);
            report.warnings.append(&mut found.warnings);
        }
        match FollowRenames::of(report).filter(|_| self.members.len() > 1) {
            // The report has these renames already.
            Some(rules) => self.edit_symbols(&rules, &mut PassReport::new(pass.name())),
            None => Ok(()),
        }
    }
}

impl Member {
    /// Removes the native sections that a pass is about, and says whether there were any.
    fn remove_sections_for(&mut self, pass: &dyn Pass, leaf: &mut Leaf) -> Result<bool> {
        let mut edits = Edits::default();
        match pass.reach() {
            Reach::DebugInfo => edits.strip.debug = true,
            Reach::EmbeddedBitcode => {
                self.require_up_to_date()?;
                edits.remove_bitcode = true;
                self.bitcode.clear();
            }
            _ => return Ok(false),
        }
        Ok(leaf.edit(&edits)?)
    }

    fn run(&mut self, pass: &dyn Pass, report: &mut PassReport) -> Result<()> {
        let known = report.changes.len();
        for file in &mut self.bitcode {
            passes::run_pass(pass, file, report).in_file(&self.path)?;
        }
        if self.is_native()
            && matches!(pass.reach(), Reach::Behaviour)
            && report.changes.len() > known
        {
            self.outdated_by.get_or_insert_with(|| pass.name().to_owned());
        }
        Ok(())
    }
}
