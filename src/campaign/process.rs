//! Running one process to its end or its time limit, and leaving none of its children behind.

use std::collections::VecDeque;
use std::fmt;
use std::io::{self, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use bstr::ByteSlice;
use rustix::io::retry_on_intr;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

use super::{Stop, lock};
use crate::bitcode::Name;

/// How much of standard error is kept. A crash is reported last, so it is the end.
const KEPT_OUTPUT: usize = 256 << 10;
/// How soon a request to stop is noticed.
const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// How long to wait for the end of the output, which a daemon could hold open for ever.
const OUTPUT_PATIENCE: Duration = Duration::from_secs(1);

/// What a command did.
#[derive(Debug, Clone)]
pub struct Run {
    /// How it ended.
    pub ending: Ending,
    /// The end of what it wrote to standard error.
    pub stderr: Vec<u8>,
}

impl Run {
    /// The last line that it wrote.
    pub(super) fn last_words(&self) -> Option<&[u8]> {
        self.stderr.lines().rfind(|line| !line.trim_ascii().is_empty())
    }
}

impl fmt::Display for Run {
    /// Its ending and its last line.
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.last_words() {
            Some(line) => write!(out, "{}, after `{}`", self.ending, Name::escape(line)),
            None => self.ending.fmt(out),
        }
    }
}

/// How a command ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    /// With this exit status.
    Exited(i32),
    /// By this signal.
    Signalled(i32),
    /// It was killed at its time limit.
    TimedOut,
    /// It was killed because all work is to [`Stop`].
    Stopped,
}

impl fmt::Display for Ending {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Exited(status) => write!(out, "exit status {status}"),
            Self::Signalled(signal) => match signal_hook::low_level::signal_name(signal) {
                Some(name) => out.write_str(name),
                None => write!(out, "signal {signal}"),
            },
            Self::TimedOut => out.write_str("timeout"),
            Self::Stopped => out.write_str("stopped"),
        }
    }
}

pub(super) fn run(command: &mut Command, timeout: Duration, stop: &Stop) -> io::Result<Run> {
    #[cfg(target_os = "linux")]
    end_with_us(command);
    let mut child =
        command.stdout(Stdio::null()).stderr(Stdio::piped()).process_group(0).spawn()?;
    let (group, pipe) = (Pid::from_child(&child), child.stderr.take());
    let tail = Tail::default();
    let mut sink = tail.clone();
    let output_end = in_background(move || _ = pipe.map(|mut pipe| io::copy(&mut pipe, &mut sink)));
    // The child is not reaped yet, so that no other process can have its id when it is killed.
    let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
    let exit = in_background(move || _ = retry_on_intr(|| waitid(WaitId::Pid(group), options)));

    let cut_short = wait(&exit, timeout, stop);
    // Either fails only if nothing is left to kill. The child itself may have left its group.
    _ = kill_process_group(group, Signal::KILL);
    _ = child.kill();
    let status = child.wait()?;
    let own_ending = status.signal().map(Ending::Signalled).or(status.code().map(Ending::Exited));
    _ = output_end.recv_timeout(OUTPUT_PATIENCE);
    let stderr = std::mem::take(&mut *lock(&tail.0)).into();
    Ok(Run { ending: cut_short.or(own_ending).unwrap_or(Ending::Stopped), stderr })
}

/// If we are killed outright, nobody is left to end a command that hangs.
#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "only the child can ask for this, before it starts its program")]
fn end_with_us(command: &mut Command) {
    let ask = || Ok(rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?);
    // SAFETY: it makes one system call, and neither allocates nor locks.
    unsafe { command.pre_exec(ask) };
}

/// Gives the reason why the process must be killed, or `None` once it has ended by itself.
fn wait(exit: &Receiver<()>, timeout: Duration, stop: &Stop) -> Option<Ending> {
    let start = Instant::now();
    while exit.recv_timeout(POLL_INTERVAL.min(timeout)) == Err(RecvTimeoutError::Timeout) {
        if stop.is_due() {
            return Some(Ending::Stopped);
        }
        if start.elapsed() >= timeout {
            return Some(Ending::TimedOut);
        }
    }
    None
}

/// The receiver learns when the work is done.
fn in_background(work: impl FnOnce() + Send + 'static) -> Receiver<()> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        work();
        _ = sender.send(());
    });
    receiver
}

/// The end of what has been written so far, which all clones share.
#[derive(Clone, Default)]
struct Tail(Arc<Mutex<VecDeque<u8>>>);

impl Write for Tail {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut kept = lock(&self.0);
        kept.extend(bytes);
        let excess = kept.len().saturating_sub(KEPT_OUTPUT);
        kept.drain(..excess);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
