//! Bounds on a worker, so that damaged input cannot make LLVM spin or swallow the machine.
//!
//! Time is processor time: a busy machine or a suspended build must not fail a job.

use std::sync::LazyLock;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use rustix::time::{ClockId, clock_gettime};

const KIB: u64 = 1 << 10;
const GIB: u64 = 1 << 30;

/// The user's own limits, which ours never exceed.
static INHERITED_TIME: LazyLock<Rlimit> = LazyLock::new(|| getrlimit(Resource::Cpu));
static INHERITED_MEMORY: LazyLock<Rlimit> = LazyLock::new(|| getrlimit(Resource::Data));

pub fn forbid_core_dumps() {
    let _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
    // Linux ignores that limit when it pipes cores to a crash reporter.
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_dumpable_behavior(rustix::process::DumpableBehavior::NotDumpable);
}

/// Reading and verifying take time and memory in proportion to the input.
pub fn allow_reading(input: &[u8]) {
    let size = input.len() as u64;
    allow_seconds(5 + size / (100 * KIB));
    restrict(Resource::Data, *INHERITED_MEMORY, Some(4 * GIB + 256 * size));
}

/// Compiling does not, so this bound is only there to end an endless loop.
pub fn allow_compiling(input: &[u8]) {
    allow_seconds(120 + input.len() as u64 / KIB);
    restrict(Resource::Data, *INHERITED_MEMORY, None);
}

fn allow_seconds(seconds: u64) {
    let spent = clock_gettime(ClockId::ProcessCPUTime).tv_sec.unsigned_abs();
    restrict(Resource::Cpu, *INHERITED_TIME, Some(spent + 1 + seconds));
}

fn restrict(resource: Resource, inherited: Rlimit, limit: Option<u64>) {
    let current = limit.into_iter().chain(inherited.current).min();
    // A sandbox may forbid this, and the job can still be done.
    let _ = setrlimit(resource, Rlimit { current, ..inherited });
}
