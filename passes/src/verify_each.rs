//! Running the verifier between the passes of a pipeline.

use std::fmt::Write;

use bitsmith_bitcode::verify::{Finding, Topic};
use rayon::prelude::*;

use crate::check::verify;
use crate::{Error, PassReport, Result, Subject};

/// An error message lists no more findings than this.
const MOST_SHOWN: usize = 10;

/// Tells what a pass broke from what was broken before it.
pub(crate) struct Watch {
    /// The latest findings, by member and file. Errors among them are the input's, and await their
    /// repair.
    findings: Vec<Vec<Vec<Finding>>>,
}

impl Watch {
    /// Refuses a broken input, unless all that is wrong with it is what a pass may repair.
    pub fn start<S: Subject>(subject: &S) -> Result<Self, S::Error> {
        let watch = Self::of(subject)?;
        watch.refuse(subject, |error| error.topic != Topic::Tbaa)?;
        Ok(watch)
    }

    /// Fails for a new error, and adds the first warning of each new topic to the report.
    pub fn after_pass<S: Subject>(
        &mut self,
        subject: &S,
        report: &mut PassReport,
    ) -> Result<(), S::Error> {
        let earlier = std::mem::replace(self, Self::of(subject)?);
        let pass = &report.pass;
        for (member, (before, after)) in earlier.findings.iter().zip(&self.findings).enumerate() {
            for (before, after) in before.iter().zip(after) {
                let new = first_of_each_new_kind(before, after);
                if new.iter().any(|finding| finding.is_error()) {
                    return Err(subject.blame(member, invalid(Some(pass.clone()), after.clone())));
                }
                report.warnings.extend(new.iter().map(|new| format!("after `{pass}`: {new}")));
            }
        }
        Ok(())
    }

    /// Fails for the errors of the input that no pass has repaired.
    pub fn finish<S: Subject>(self, subject: &S) -> Result<(), S::Error> {
        self.refuse(subject, |_| true)
    }

    fn of<S: Subject>(subject: &S) -> Result<Self, S::Error> {
        let members = subject.files().into_par_iter();
        let outcomes: Vec<Result<_>> =
            members.map(|files| files.iter().map(verify).collect()).collect();
        let blamed = outcomes
            .into_iter()
            .enumerate()
            .map(|(member, outcome)| outcome.map_err(|error| subject.blame(member, error)));
        Ok(Self { findings: blamed.collect::<Result<_, _>>()? })
    }

    fn refuse<S: Subject>(
        &self,
        subject: &S,
        counts: fn(&Finding) -> bool,
    ) -> Result<(), S::Error> {
        let is_fatal = |finding: &Finding| finding.is_error() && counts(finding);
        for (member, files) in self.findings.iter().enumerate() {
            if let Some(findings) = files.iter().find(|findings| findings.iter().any(is_fatal)) {
                return Err(subject.blame(member, invalid(None, findings.clone())));
            }
        }
        Ok(())
    }
}

fn first_of_each_new_kind<'a>(before: &[Finding], after: &'a [Finding]) -> Vec<&'a Finding> {
    let mut known = Vec::new();
    let mut is_first = |finding: &Finding| {
        let kind = (finding.severity, finding.topic);
        let is_first = !known.contains(&kind);
        known.extend(is_first.then_some(kind));
        is_first
    };
    before.iter().for_each(|finding| _ = is_first(finding));
    after.iter().filter(|finding| is_first(finding)).collect()
}

fn invalid(after: Option<String>, mut errors: Vec<Finding>) -> Error {
    errors.retain(Finding::is_error);
    Error::Invalid { after, errors }
}

/// The message of [`Error::Invalid`].
pub(crate) fn describe(after: Option<&str>, errors: &[Finding]) -> String {
    let mut message = match after {
        Some(pass) => format!("the module is invalid after `{pass}`:"),
        None => "the input is invalid:".to_owned(),
    };
    errors.iter().take(MOST_SHOWN).for_each(|error| _ = write!(message, "\n  {error}"));
    if errors.len() > MOST_SHOWN {
        _ = write!(message, "\n  and {} more", errors.len() - MOST_SHOWN);
    }
    message
}
