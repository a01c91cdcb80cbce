//! Leaves only as much debug info as was asked for.

use crate::DebugInfo;
use crate::llvm::api::{Module, TargetMachine, Tuning};

pub fn reduce(
    module: &mut Module<'_>,
    machine: &TargetMachine,
    wanted: DebugInfo,
) -> Result<(), String> {
    match wanted {
        DebugInfo::Full => {}
        DebugInfo::Lines => {
            machine.run_passes(module, "strip-nonlinetable-debuginfo", Tuning::default())?;
        }
        DebugInfo::None => module.strip_debug_info(),
    }
    Ok(())
}
