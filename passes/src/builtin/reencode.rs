//! `reencode`

use bitsmith_bitcode::Module;

use crate::{Change, Pass, PassInfo, PassReport, Reach, Result};

pub(super) const INFO: PassInfo = PassInfo {
    name: "reencode",
    summary: "Decode everything and write it afresh, in the same version",
    options: &[],
    add: |_, pipeline| {
        pipeline.push(Reencode);
        Ok(())
    },
};

/// Has every part of the module decoded and encoded, where it would otherwise be copied.
#[derive(Debug, Clone, Copy, Default)]
pub struct Reencode;

impl Pass for Reencode {
    fn name(&self) -> &str {
        INFO.name
    }

    fn reach(&self) -> Reach<'_> {
        Reach::Bitcode
    }

    fn run(&self, module: &mut Module, report: &mut PassReport) -> Result<()> {
        module.reencode()?;
        report.changes.push(Change::new("reencoded"));
        Ok(())
    }
}
