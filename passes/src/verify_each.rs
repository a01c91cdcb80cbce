//! Running the verifier between the passes of a pipeline.

use std::fmt::Write;

use bitsmith_bitcode::Bitcode;
use bitsmith_bitcode::verify::{Finding, Topic};

use crate::check::verify;
use crate::{Error, PassReport, Result};

/// An error message lists no more findings than this.
const MOST_SHOWN: usize = 10;

/// Tells what a pass broke from what was broken before it.
pub struct Watch {
    /// The latest findings. Errors among them are the input's, and await their repair.
    findings: Vec<Finding>,
}

impl Watch {
    /// Refuses a broken input, unless all that is wrong with it is what a pass may repair.
    pub fn start(file: &Bitcode) -> Result<Self> {
        let findings = verify(file)?;
        match findings.iter().any(|finding| finding.is_error() && finding.topic != Topic::Tbaa) {
            true => Err(invalid(None, findings)),
            false => Ok(Self { findings }),
        }
    }

    /// Fails for a new error, and adds the first warning of each new topic to the report.
    pub fn after_pass(&mut self, file: &Bitcode, report: &mut PassReport) -> Result<()> {
        let findings = verify(file)?;
        let kind = |finding: &Finding| (finding.severity, finding.topic);
        let mut known = Vec::new();
        let mut is_first = |finding: &Finding| {
            let is_first = !known.contains(&kind(finding));
            known.extend(is_first.then(|| kind(finding)));
            is_first
        };
        self.findings.iter().for_each(|finding| _ = is_first(finding));
        let new: Vec<_> = findings.iter().filter(|finding| is_first(finding)).collect();
        if new.iter().any(|finding| finding.is_error()) {
            return Err(invalid(Some(report.pass.clone()), findings));
        }
        let pass = &report.pass;
        report.warnings.extend(new.iter().map(|finding| format!("after `{pass}`: {finding}")));
        self.findings = findings;
        Ok(())
    }

    /// Fails for the errors of the input that no pass has repaired.
    pub fn finish(self) -> Result<()> {
        match self.findings.iter().any(Finding::is_error) {
            true => Err(invalid(None, self.findings)),
            false => Ok(()),
        }
    }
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
