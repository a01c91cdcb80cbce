//! Offers each job to the libraries in turn, until one takes it.

use std::borrow::Cow;
use std::path::PathBuf;

use bitsmith_bitcode::{Bitcode, Producer};

use super::OLDEST_LLVM;
use super::discovery::{Discovery, Library};
use super::worker::{Failure, Job, Pool};
use crate::{Emitted, Emitter, Error, Input, Options, Rejection};

/// Compiles with libLLVM, in worker processes that last as long as the engine.
///
/// A worker is this same program, so `main` must begin with [`serve_if_worker`].
///
/// [`serve_if_worker`]: crate::serve_if_worker
#[derive(Debug)]
pub struct LlvmEngine {
    discovery: Discovery,
    pool: Pool,
}

impl LlvmEngine {
    /// An engine that uses the LLVM named by `BITSMITH_LLVM`, or else looks for one.
    /// Nothing is searched or started before the first job.
    pub fn new() -> Self {
        let named = std::env::var_os("BITSMITH_LLVM").filter(|path| !path.is_empty());
        Self { discovery: Discovery::new(named.map(PathBuf::from)), pool: Pool::new(None) }
    }

    /// Uses only the LLVM at `path`: a library, a folder of libraries or an install prefix.
    #[must_use]
    pub fn with_llvm(self, path: impl Into<PathBuf>) -> Self {
        Self { discovery: Discovery::new(Some(path.into())), ..self }
    }

    /// Runs `program` as the worker, in place of the current executable. It must call
    /// [`serve_if_worker`](crate::serve_if_worker) from the same version of this crate.
    #[must_use]
    pub fn with_worker(self, program: impl Into<PathBuf>) -> Self {
        Self { pool: Pool::new(Some(program.into())), ..self }
    }

    /// Compiles bytes that need not have been parsed.
    pub fn compile(&self, input: Input<'_>, options: &Options) -> Result<Emitted, Error> {
        let job =
            Job::Compile { bitcode: Cow::Borrowed(input.bitcode), options: Cow::Borrowed(options) };
        let release = input.producer.and_then(|producer| Producer(producer.into()).llvm_major());
        let oldest = release.unwrap_or(0).max(OLDEST_LLVM);
        let libraries: Box<dyn Iterator<Item = &Library>> = match release {
            Some(_) => Box::new(self.discovery.system_first()),
            None => Box::new(self.discovery.newest_first()),
        };

        let mut rejected = Vec::new();
        for library in libraries {
            match self.offer(&job, library, oldest, &mut rejected) {
                Ok(Some(emitted)) => {
                    let mut likely = self.discovery.likely_for(release);
                    let is_identified = likely.any(|likely| likely.path == library.path);
                    return Ok(Emitted { is_identified, ..emitted });
                }
                Ok(None) => {}
                // Without a release to go by, a second choice may simply be too old to read it.
                Err(Error::InvalidInput(reason)) if release.is_none() && !rejected.is_empty() => {
                    rejected.push(Rejection { path: library.path.clone(), reason });
                }
                Err(error) => return Err(error),
            }
        }
        Err(Error::NoLlvm { producer: input.producer.map(str::to_owned), rejected })
    }

    /// Turns textual IR into bitcode without verifying it, so that it can be repaired.
    ///
    /// The newest LLVM that can parse the text writes the bitcode. If none can, the error is the
    /// newest one's, and begins with the line and the column.
    pub fn assemble(&self, text: &[u8]) -> Result<Vec<u8>, Error> {
        let job = Job::Assemble { text: Cow::Borrowed(text) };
        let mut rejected = Vec::new();
        let mut first_error = None;
        for library in self.discovery.newest_first() {
            match self.offer(&job, library, OLDEST_LLVM, &mut rejected) {
                Ok(Some(assembled)) => return Ok(assembled.bytes),
                Ok(None) => {}
                Err(error) => _ = first_error.get_or_insert(error),
            }
        }
        Err(first_error.unwrap_or(Error::NoLlvm { producer: None, rejected }))
    }

    /// Runs `job` on `library`, or notes in `rejected` why that library will not do.
    fn offer(
        &self,
        job: &Job<'_>,
        library: &Library,
        oldest: u32,
        rejected: &mut Vec<Rejection>,
    ) -> Result<Option<Emitted>, Error> {
        let reason = match self.pool.run(job, library, oldest) {
            Ok(emitted) => return Ok(Some(emitted)),
            Err(Failure::Unsuitable(reason)) => reason,
            Err(Failure::InvalidInput(message)) => return Err(Error::InvalidInput(message)),
            Err(Failure::Unsupported(message)) => return Err(Error::Unsupported(message)),
            Err(Failure::Codegen(message)) => return Err(Error::Codegen(message)),
            Err(Failure::Crashed(message)) => return Err(Error::Crashed(message)),
            Err(Failure::Worker(message)) => return Err(Error::Worker(message)),
        };
        rejected.push(Rejection { path: library.path.clone(), reason });
        Ok(None)
    }
}

impl Default for LlvmEngine {
    fn default() -> Self {
        Self::new()
    }
}

impl Emitter for LlvmEngine {
    fn emit(&self, file: &mut Bitcode, options: &Options) -> Result<Emitted, Error> {
        let producer = crate::only_module(file)?.producer().map(ToString::to_string);
        let bitcode = file.write()?.bytes.into_bytes();
        self.compile(Input { bitcode: &bitcode, producer: producer.as_deref() }, options)
    }

    fn identity(&self, file: &Bitcode) -> Vec<u8> {
        let release = file.modules().first().and_then(|module| module.producer()?.llvm_major());
        let libraries = self
            .discovery
            .likely_for(release)
            .map(|library| crate::cache::file_identity(&library.path));
        libraries.chain([crate::program_identity()]).flatten().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The standard test harness is a host that never calls `serve_if_worker`.
    #[test]
    fn a_host_that_does_not_serve_is_told_so() {
        let error = LlvmEngine::new().assemble(b"").unwrap_err();
        assert!(error.to_string().contains("serve_if_worker"), "{error}");
    }
}
