//! Running other programs on modules: to reduce one, or to fuzz the program.

mod failure;
mod fuzz;
mod process;
mod reduction;
mod target;

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

pub use failure::{Failure, FailureKind};
pub use fuzz::{Campaign, Finding, Tally};
pub use process::{Ending, Run};
pub use reduction::Reduction;
pub use target::Target;

/// The result of running a command.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a campaign or a reduction cannot go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The command cannot be started.
    #[error("cannot run `{program}`: {cause}")]
    Command {
        /// Its program, escaped for display.
        program: String,
        /// What the system said.
        cause: io::Error,
    },
    /// A file cannot be written or mutated.
    #[error(transparent)]
    File(#[from] crate::Error),
}

/// When work ends early: once a flag is raised, as by a signal handler, or at a deadline.
#[derive(Debug, Clone, Default)]
pub struct Stop {
    flag: Arc<AtomicBool>,
    deadline: Option<Instant>,
}

impl Stop {
    /// The flag, which all clones share.
    pub fn flag(&self) -> Arc<AtomicBool> {
        self.flag.clone()
    }

    /// One with the same flag that also falls due after this long.
    pub fn within(&self, limit: Option<Duration>) -> Self {
        let deadline = limit.and_then(|limit| Instant::now().checked_add(limit));
        Self { flag: self.flag(), deadline: deadline.into_iter().chain(self.deadline).min() }
    }

    /// Whether the flag has been raised.
    pub fn is_requested(&self) -> bool {
        self.flag.load(Ordering::Relaxed)
    }

    /// Whether work should end, for either reason.
    pub fn is_due(&self) -> bool {
        self.is_requested() || self.deadline.is_some_and(|deadline| deadline <= Instant::now())
    }
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}
