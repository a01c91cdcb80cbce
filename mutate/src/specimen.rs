//! A file that is known to be valid.

use bitsmith_bitcode::verify::{Finding, Topic};
use bitsmith_bitcode::{Bitcode, Bytes};

use crate::error::{Miss, Outcome};
use crate::{Error, Result};

/// A valid bitcode file, read once to be mutated or reduced many times.
#[derive(Debug, Clone)]
pub struct Specimen {
    file: Bitcode,
    /// What the verifier warns of in it, and so cannot hold against what is made from it.
    warned_of: Vec<Topic>,
}

impl Specimen {
    /// Reads and verifies a file.
    pub fn new(bytes: impl Into<Bytes>) -> Result<Self> {
        let mut specimen = Self::known_clean(bytes)?;
        for module in specimen.file.modules() {
            for finding in module.verify()? {
                if finding.is_error() {
                    return Err(Error::Invalid(Box::new(finding)));
                }
                if !specimen.warned_of.contains(&finding.topic) {
                    specimen.warned_of.push(finding.topic);
                }
            }
        }
        Ok(specimen)
    }

    /// Reads a file that is known to be [clean](Self::is_clean), as any mutant of a clean one is.
    /// Only its header is decoded, which suits a parent of one mutant.
    ///
    /// If the file is not valid after all, mutating it may panic.
    pub fn known_clean(bytes: impl Into<Bytes>) -> Result<Self> {
        Ok(Self { file: Bitcode::parse(bytes)?, warned_of: Vec::new() })
    }

    /// Whether the verifier does not even warn of anything in it.
    pub fn is_clean(&self) -> bool {
        self.warned_of.is_empty()
    }

    /// The file.
    pub fn bytes(&self) -> &Bytes {
        self.file.original()
    }

    pub(crate) fn file(&self) -> &Bitcode {
        &self.file
    }

    /// Reads what was made from this file, unless it has faults of its own.
    pub(crate) fn successor(&self, bytes: Bytes) -> Outcome<Self> {
        let successor = Self::new(bytes).map_err(|_| Miss::Spoiled)?;
        let is_inherited = successor.warned_of.iter().all(|topic| self.warned_of.contains(topic));
        if is_inherited { Ok(successor) } else { Err(Miss::Spoiled) }
    }

    /// Refuses an edited copy for any finding other than a warning that it may have inherited.
    pub(crate) fn admit(&self, findings: &[Finding]) -> Outcome {
        let is_inherited =
            |finding: &Finding| !finding.is_error() && self.warned_of.contains(&finding.topic);
        if findings.iter().all(is_inherited) { Ok(()) } else { Err(Miss::Spoiled) }
    }
}
