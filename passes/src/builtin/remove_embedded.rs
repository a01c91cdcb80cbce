//! `remove-embedded-bitcode`

use bitsmith_bitcode::Module;

use crate::{Pass, PassInfo, PassReport, Reach, Result};

pub(super) const INFO: PassInfo = PassInfo {
    name: "remove-embedded-bitcode",
    summary: "Delete the bitcode sections of native objects",
    options: &[],
    add: |_, pipeline| {
        pipeline.push(RemoveEmbeddedBitcode);
        Ok(())
    },
};

/// Asks whoever holds native objects to delete their bitcode sections. It leaves modules alone.
#[derive(Debug, Clone, Copy, Default)]
pub struct RemoveEmbeddedBitcode;

impl Pass for RemoveEmbeddedBitcode {
    fn name(&self) -> &str {
        INFO.name
    }

    fn reach(&self) -> Reach<'_> {
        Reach::EmbeddedBitcode
    }

    fn run(&self, _: &mut Module, _: &mut PassReport) -> Result<()> {
        Ok(())
    }
}
