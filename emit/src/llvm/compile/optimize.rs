//! The optimiser, set up as clang sets it up.

use crate::OptLevel;
use crate::llvm::api::{self, Module, TargetMachine, Tuning};

/// From this release on, size is asked for by function attributes alone.
const FIRST_WITHOUT_SIZE_PIPELINES: u32 = 23;

pub fn run(
    module: &mut Module<'_>,
    machine: &TargetMachine,
    mut level: OptLevel,
) -> Result<(), String> {
    let full = !matches!(level, OptLevel::O0 | OptLevel::O1);
    let tuning = Tuning {
        unroll_loops: full,
        vectorize_loops: full && level != OptLevel::Oz,
        vectorize_straight_lines: full,
    };
    if matches!(level, OptLevel::Os | OptLevel::Oz)
        && api::release() >= FIRST_WITHOUT_SIZE_PIPELINES
    {
        mark_for_size(module, level);
        level = OptLevel::O2;
    }
    let pipeline = match level {
        OptLevel::O0 => "default<O0>",
        OptLevel::O1 => "default<O1>",
        OptLevel::O2 => "default<O2>",
        OptLevel::O3 => "default<O3>",
        OptLevel::Os => "default<Os>",
        OptLevel::Oz => "default<Oz>",
    };
    machine.run_passes(module, pipeline, tuning)
}

fn mark_for_size(module: &Module<'_>, level: OptLevel) {
    for function in module.functions().filter(|f| f.is_defined() && !f.has_marker("optnone")) {
        function.add_marker("optsize");
        if level == OptLevel::Oz {
            function.add_marker("minsize");
        }
    }
}
