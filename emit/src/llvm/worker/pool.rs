//! Reuses workers, since loading LLVM costs more than compiling a small module.

use std::collections::HashMap;
use std::env;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::client::Worker;
use super::protocol::{Failure, Job, WORKER_VARIABLE};
use super::server::can_serve;
use crate::Emitted;
use crate::llvm::discovery::Library;

/// Holds as many workers for a library as there were ever simultaneous jobs for it.
#[derive(Debug)]
pub struct Pool {
    /// `None` is the current executable.
    program: Option<PathBuf>,
    state: Mutex<State>,
}

#[derive(Debug, Default)]
struct State {
    idle: Vec<Worker>,
    /// The libraries that did not load, with the reason.
    broken: HashMap<PathBuf, String>,
}

impl Pool {
    pub fn new(program: Option<PathBuf>) -> Self {
        Self { program, state: Mutex::default() }
    }

    /// Runs `job` on `library`, provided that its release is `oldest` or later.
    pub fn run(&self, job: &Job<'_>, library: &Library, oldest: u32) -> Result<Emitted, Failure> {
        let require_new_enough = |release| {
            if release >= oldest {
                return Ok(());
            }
            Err(Failure::Unsuitable(format!("it is LLVM {release}; {oldest} or later is needed")))
        };
        library.release.map_or(Ok(()), require_new_enough)?;

        let mut worker = self.acquire(&library.path)?;
        let result = require_new_enough(worker.release).and_then(|()| worker.run(job));
        if worker.reusable {
            self.state().idle.push(worker);
        }
        result
    }

    fn acquire(&self, library: &Path) -> Result<Worker, Failure> {
        let mut state = self.state();
        if let Some(reason) = state.broken.get(library) {
            return Err(Failure::Unsuitable(reason.clone()));
        }
        while let Some(index) = state.idle.iter().rposition(|worker| worker.library == library) {
            let mut worker = state.idle.swap_remove(index);
            if worker.is_alive() {
                return Ok(worker);
            }
        }
        drop(state);

        Worker::start(&self.program()?, library).inspect_err(|failure| {
            if let Failure::Unsuitable(reason) = failure {
                self.state().broken.insert(library.into(), reason.clone());
            }
        })
    }

    fn program(&self) -> Result<PathBuf, Failure> {
        // A program that was started as a worker and got here would start itself without end.
        let runaway = env::var_os(WORKER_VARIABLE).is_some();
        match &self.program {
            Some(program) if !runaway => Ok(program.clone()),
            None if can_serve() => env::current_exe().map_err(|e| Failure::Worker(e.to_string())),
            _ => Err(Failure::Worker(
                "this program must call bitsmith_emit::serve_if_worker() at the start of main"
                    .into(),
            )),
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
