//! Keeping a summary true through edits.
//!
//! The summary that was read is only ever weakened: edges are added and promises withdrawn, so
//! what the producer knew from a profile or an analysis survives wherever it still holds.

mod facts;
mod pinning;
mod refresh;

pub(crate) use facts::Facts;
use foldhash::HashSet;

use super::Module;
use crate::codec::read::read_summary;
use crate::collections::SideTable;
use crate::ir::*;
use crate::{ErrorKind, Result};

/// What the writer does about a module's summary.
pub(crate) enum SummaryPlan {
    Copy,
    Drop,
    Write(Summary),
}

impl Module {
    pub(crate) fn keeps_summary(&self) -> bool {
        self.source.blocks.summary.is_some() && !self.drops_summary
    }

    /// `facts` are those of every edited body.
    pub(crate) fn plan_summary(
        &self,
        facts: SideTable<GlobalId, Facts>,
        warnings: &mut Vec<String>,
    ) -> Result<SummaryPlan> {
        if !self.keeps_summary() {
            return Ok(SummaryPlan::Drop);
        }
        let may_be_stale = self.may_have_new_symbols() || !self.summary_covers(&facts);
        // The modules of a split unit share a string table, which the summary points into.
        let shares_strings = self.source.is_one_of_several;
        if !may_be_stale && !self.reencodes && !shares_strings {
            return Ok(SummaryPlan::Copy);
        }
        match self.summary() {
            Ok(None) => Ok(SummaryPlan::Drop),
            Ok(Some(mut summary)) => {
                if may_be_stale {
                    self.refresh(&mut summary, facts)?;
                }
                Ok(SummaryPlan::Write(summary))
            }
            Err(error) if error.kind() != ErrorKind::Unsupported => Err(error),
            Err(_) if !may_be_stale && !shares_strings => Ok(SummaryPlan::Copy),
            Err(error) => {
                warnings.push(format!(
                    "the summary was dropped, so the module takes part only in full LTO: {error}"
                ));
                Ok(SummaryPlan::Drop)
            }
        }
    }

    /// Whether the summary says all of this already, as it does after most small edits.
    fn summary_covers(&self, facts: &SideTable<GlobalId, Facts>) -> bool {
        let count = facts.values().count();
        let Some(span) = self.source.blocks.summary.as_ref().filter(|_| count > 0) else {
            return true;
        };
        let is_edited = |id| facts.get(id).is_some();
        let Ok(Summary { entries, .. }) = read_summary(&self.source, span, is_edited) else {
            return false;
        };
        let is_unchanged = |entry: &SummaryEntry| {
            let mut merged = entry.clone();
            if let Some(facts) = facts.get(entry.global) {
                facts.merge_into(&mut merged);
            }
            matches!(entry.kind, EntryKind::Function(_)) && merged == *entry
        };
        let covered: HashSet<_> = entries.iter().map(|entry| entry.global).collect();
        covered.len() == count && entries.iter().all(is_unchanged)
    }
}
