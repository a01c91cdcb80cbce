//! How many threads to use.

use std::num::NonZeroUsize;

use jobserver::{Acquired, Client};

/// The bytes of input for which one more thread pays for its start.
const WORK_PER_THREAD: usize = 96 << 10;

/// Tokens borrowed from make, which go back when this is dropped.
pub struct Threads {
    _tokens: Vec<Acquired>,
}

/// make's jobserver, if it started us with one.
#[expect(unsafe_code, reason = "the jobserver is inherited as raw file descriptors")]
pub fn jobserver() -> Option<Client> {
    // SAFETY: this runs before any file is opened, so the descriptors that the environment names
    // are either make's or closed, which the call detects.
    unsafe { Client::from_env_ext(true).client.ok() }
}

impl Threads {
    /// Starts the pool for that many bytes of work: `-j` threads, or else as many as the work,
    /// the cores and the jobserver allow.
    pub fn start(requested: Option<NonZeroUsize>, jobserver: Option<&Client>, work: usize) -> Self {
        let useful = work / WORK_PER_THREAD;
        let mut tokens = Vec::new();
        let count = match requested {
            _ if useful <= 1 => 1,
            Some(requested) => useful.min(requested.get()),
            None => {
                let wanted =
                    useful.min(std::thread::available_parallelism().map_or(1, NonZeroUsize::get));
                jobserver.map_or(wanted, |jobserver| {
                    tokens.extend((1..wanted).map_while(|_| jobserver.try_acquire().ok()?));
                    tokens.len() + 1
                })
            }
        };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(count).use_current_thread();
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        let pool = {
            let first_heap = super::heap::prepare(work);
            pool.start_handler(move |index| {
                super::heap::prepare(work);
                if let (1, Some(heap)) = (index, first_heap) {
                    heap.warm();
                }
            })
        };
        // If threads cannot be had, the work is still done on this one.
        _ = pool.build_global();
        Self { _tokens: tokens }
    }
}
