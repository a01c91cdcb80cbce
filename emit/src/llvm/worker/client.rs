//! The engine's side: one worker process, from its start to its death.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::time::Duration;

use super::log::Log;
use super::protocol::{self, Failure, GREETING, Job, Loaded, Reply, WORKER_VARIABLE};
use crate::{Emitted, Engine};

/// How long a program may take to say that it is a worker.
const GREETING_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Debug)]
pub struct Worker {
    pub library: PathBuf,
    pub release: u32,
    pub reusable: bool,
    process: Child,
    channel: BufReader<UnixStream>,
    log: File,
}

impl Worker {
    /// Runs `program` and waits for it to load `library`.
    pub fn start(program: &Path, library: &Path) -> Result<Self, Failure> {
        let failed = |cause| Failure::Worker(format!("{}: {cause}", program.display()));
        let mut worker = Self::spawn(program, library).map_err(|e| failed(e.to_string()))?;
        if !worker.greets().unwrap_or(false) {
            let version = env!("CARGO_PKG_VERSION");
            return Err(failed(format!("it does not call serve_if_worker() of version {version}")));
        }
        let loaded: Loaded = protocol::receive(&mut worker.channel)
            .unwrap_or_else(|_| Err("it crashed while loading".into()));
        worker.release = loaded.map_err(Failure::Unsuitable)?;
        Ok(worker)
    }

    fn spawn(program: &Path, library: &Path) -> io::Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        let log = tempfile::tempfile()?;
        let process = Command::new(program)
            .env(WORKER_VARIABLE, library)
            .stdin(OwnedFd::from(theirs))
            .stdout(log.try_clone()?)
            .stderr(log.try_clone()?)
            .spawn()?;
        let channel = BufReader::new(ours);
        Ok(Self { library: library.into(), release: 0, reusable: true, process, channel, log })
    }

    fn greets(&mut self) -> io::Result<bool> {
        let mut greeting = [0; GREETING.len()];
        self.channel.get_ref().set_read_timeout(Some(GREETING_TIMEOUT))?;
        self.channel.read_exact(&mut greeting)?;
        self.channel.get_ref().set_read_timeout(None)?;
        Ok(greeting == GREETING)
    }

    /// False if something killed the worker while it was idle.
    pub fn is_alive(&mut self) -> bool {
        matches!(self.process.try_wait(), Ok(None))
    }

    pub fn run(&mut self, job: &Job<'_>) -> Result<Emitted, Failure> {
        let lost = |error: io::Error| Failure::Worker(error.to_string());
        let reply = protocol::send(self.channel.get_ref(), job)
            .and_then(|()| protocol::receive::<Reply>(&mut self.channel));
        self.reusable = reply.as_ref().is_ok_and(|reply| reply.reusable);
        let reply = match reply {
            Ok(reply) => Ok(reply),
            Err(_) => Err(self.stop().map_err(lost)?),
        };

        let log = Log::take(&self.log).map_err(lost)?;
        self.reject_ignored_names(job, &log)?;
        let reply = reply.map_err(|status| Failure::Crashed(log.obituary(self.release, status)))?;
        let mut output = reply.result?;
        output.warnings.extend(log.lines().into_iter().map(str::to_owned));
        Ok(Emitted {
            is_identified: true,
            bytes: output.bytes,
            warnings: output.warnings,
            engine: Engine::Llvm,
            reason: None,
        })
    }

    /// LLVM carries on without a CPU or a feature that it does not know. That is tolerable only
    /// for a feature that the module names, which another release may have dropped.
    fn reject_ignored_names(&self, job: &Job<'_>, log: &Log) -> Result<(), Failure> {
        let Job::Compile { options, .. } = job else { return Ok(()) };
        let unknown = |kind, name| {
            format!("LLVM {} knows no {kind} '{name}' for the module's target", self.release)
        };
        if let Some(cpu) = log.unknown_cpu() {
            let asked = options.cpu.as_deref() == Some(cpu);
            let failure = if asked { Failure::Unsupported } else { Failure::Unsuitable };
            return Err(failure(unknown("CPU", cpu)));
        }
        let asked = options.features.as_deref().unwrap_or_default();
        match log.unknown_features().find(|feature| asked.split(',').any(|f| f == *feature)) {
            Some(feature) => Err(Failure::Unsupported(unknown("feature", feature))),
            None => Ok(()),
        }
    }

    fn stop(&mut self) -> io::Result<ExitStatus> {
        self.process.kill()?;
        self.process.wait()
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.stop();
    }
}
