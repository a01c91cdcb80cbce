//! The worker's side: load LLVM, then do jobs until the engine goes away.

use std::io::{self, BufReader, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::{env, panic, process, thread};

use super::limits;
use super::protocol::{self, GREETING, Job, Loaded, Reply, WORKER_VARIABLE};
use crate::llvm::{api, compile};

/// LLVM recurses over types, constants and metadata.
const STACK_SIZE: usize = 64 << 20;

static CAN_SERVE: AtomicBool = AtomicBool::new(false);

/// Lets this program serve as the worker of an [`LlvmEngine`](crate::LlvmEngine).
///
/// Call it first thing in `main`. In a worker it never returns; anywhere else it reads one
/// environment variable and returns.
pub fn serve_if_worker() {
    let Some(library) = env::var_os(WORKER_VARIABLE) else {
        return CAN_SERVE.store(true, Ordering::Relaxed);
    };
    if let Err(error) = serve(Path::new(&library)) {
        eprintln!("{WORKER_VARIABLE} is set, but no engine is listening: {error}");
    }
    // `exit` would run LLVM's static destructors under the feet of a job that is still running.
    process::abort()
}

/// Whether running the current executable again would give a worker.
pub fn can_serve() -> bool {
    CAN_SERVE.load(Ordering::Relaxed)
}

fn serve(library: &Path) -> io::Result<()> {
    limits::forbid_core_dumps();
    // The engine would wait forever for a thread that had merely unwound.
    panic::set_hook(Box::new(|panic| {
        eprintln!("{panic}");
        process::abort()
    }));

    let mut replies = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let mut requests = BufReader::new(replies.try_clone()?);
    replies.write_all(GREETING)?;
    let loaded: Loaded = api::load(library);
    protocol::send(&replies, &loaded)?;

    let (sender, jobs) = mpsc::channel();
    thread::Builder::new()
        .name("llvm".into())
        .stack_size(STACK_SIZE)
        .spawn(move || jobs.iter().try_for_each(|job| protocol::send(&replies, &perform(job))))?;

    // This thread only listens, so it sees the socket close even while LLVM is busy. That is how
    // a worker follows a parent that was killed.
    loop {
        sender.send(protocol::receive(&mut requests)?).map_err(io::Error::other)?;
    }
}

fn perform(job: Job<'static>) -> Reply {
    let result = match job {
        Job::Compile { bitcode, options } => compile::compile(&bitcode, &options),
        Job::Assemble { text } => compile::assemble(&text),
    };
    Reply { result, reusable: !api::has_process_options() }
}
