//! Running passes over every member.

use super::{Document, Member};
use crate::Result;
use crate::bitcode::Module;
use crate::container::{ContainerKind, Edits, Strip};
use crate::error::InFile;
use crate::passes::{self, Change, Pass, PassReport, Pipeline, Reach, Report};

impl Document {
    /// Runs passes over it. After an error it must not be written.
    pub fn run(&mut self, pipeline: &Pipeline) -> Result<Report> {
        if pipeline.verifies_each() {
            return self.run_verified(pipeline);
        }
        Ok(Report {
            passes: pipeline.passes().map(|pass| self.run_pass(pass)).collect::<Result<_>>()?,
        })
    }

    /// Runs one pass over it, and does for its machine code what the pass's [`Reach`] asks.
    pub fn run_pass(&mut self, pass: &dyn Pass) -> Result<PassReport> {
        let mut report = PassReport::new(pass.name());
        let names_members = self.kind() != ContainerKind::Single;
        match pass.reach() {
            Reach::Symbols(rules) => self.edit_symbols(rules, &mut report)?,
            reach => {
                let reports = self.for_each_member(|_, member, leaf| {
                    let mut report = PassReport::new(pass.name());
                    let edits = match reach {
                        Reach::DebugInfo => Edits {
                            strip: Strip { debug: true, ..Strip::default() },
                            ..Edits::default()
                        },
                        Reach::EmbeddedBitcode => {
                            Edits { remove_bitcode: true, ..Edits::default() }
                        }
                        _ => return member.run(pass, report),
                    };
                    if member.is_native() && leaf.edit(&edits)? {
                        report.changes.push(Change::new("removed-sections"));
                    }
                    if edits.remove_bitcode {
                        member.bitcode.retain(|_| member.kind == crate::container::Kind::Bitcode);
                        member.outdated_by = None;
                        return Ok(report);
                    }
                    member.run(pass, report)
                })?;
                for (member, mut found) in self.members.iter().zip(reports) {
                    found.changes.iter_mut().for_each(|change| {
                        change.member = names_members.then(|| member.path.clone())
                    });
                    report.changes.append(&mut found.changes);
                    report.warnings.append(&mut found.warnings);
                }
            }
        }
        let unreached = self
            .members
            .iter()
            .filter(|member| member.is_native() && member.bitcode.is_empty())
            .count();
        if matches!(pass.reach(), Reach::Behaviour) && !report.changes.is_empty() && unreached > 0 {
            report.warnings.push(format!(
                "`{}` cannot reach the {unreached} members that hold only machine code",
                pass.name()
            ));
        }
        report.warnings.extend(pass.warnings());
        Ok(report)
    }
}

impl Member {
    fn run(&mut self, pass: &dyn Pass, mut report: PassReport) -> Result<PassReport> {
        let known = report.changes.len();
        for file in &mut self.bitcode {
            let editable = file
                .modules()
                .iter()
                .try_for_each(Module::require_editable)
                .map_err(passes::Error::from);
            let outcome = editable.and_then(|()| pass.run_on_file(file, &mut report));
            outcome.map_err(|cause| cause.in_pass(pass.name())).in_file(&self.path)?;
        }
        if self.is_native()
            && matches!(pass.reach(), Reach::Behaviour)
            && report.changes.len() > known
        {
            self.outdated_by.get_or_insert_with(|| pass.name().to_owned());
        }
        Ok(report)
    }
}
