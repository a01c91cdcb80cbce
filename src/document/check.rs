//! Verifying a member.

use super::Member;
use crate::bitcode::verify::Finding;
use crate::error::InFile;
use crate::{Result, passes};

impl Member {
    /// Finds every rule that its bitcode breaks, and warns of what `repair` would change.
    pub fn check(&self) -> Result<Vec<Finding>> {
        let findings = self.bitcode.iter().map(passes::check).collect::<Result<Vec<_>, _>>();
        Ok(findings.in_file(&self.path)?.concat())
    }
}
