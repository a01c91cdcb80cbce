#![doc = include_str!("../README.md")]
//!
//! An [`Emitter`] compiles one module at a time. [`LlvmEngine`] does so with a libLLVM that it
//! finds at run time and keeps in a worker process, where a crash can do no harm.
//! [`NativeEngine`] needs no LLVM and is many times faster, but does not optimise and knows only
//! x86-64. [`AutomaticEngine`] chooses between them.

mod automatic;
mod cache;
mod encoding;
mod error;
mod llvm;
mod native;
mod options;

pub use automatic::AutomaticEngine;
use bitsmith_bitcode::{Bitcode, Module};
pub use cache::Cache;
pub use error::{Error, Rejection};
pub use llvm::{LlvmEngine, OLDEST_LLVM, serve_if_worker};
pub use native::NativeEngine;
pub use options::{DebugInfo, FileType, OptLevel, Options, RelocationModel};

/// Compiles modules to machine code. One emitter serves any number of threads.
pub trait Emitter: Sync {
    /// Compiles a file of one module, with its edits. It is mutable so that it can be written.
    fn emit(&self, file: &mut Bitcode, options: &Options) -> Result<Emitted, Error>;

    /// Bytes that change whenever this module might compile differently with the same options.
    /// By default they stand for the running program.
    fn identity(&self, _file: &Bitcode) -> Vec<u8> {
        program_identity()
    }
}

fn program_identity() -> Vec<u8> {
    cache::file_identity(&std::env::current_exe().unwrap_or_default())
}

fn only_module(file: &Bitcode) -> Result<&Module, Error> {
    let reason =
        "it holds several modules, as a split LTO unit does, and only a linker can join them";
    match file.modules() {
        [module] => Ok(module),
        _ => Err(Error::Unsupported(reason.to_owned())),
    }
}

/// A module for [`LlvmEngine::compile`].
#[derive(Clone, Copy, Debug)]
pub struct Input<'a> {
    /// A bitcode file of one module, with or without the Darwin wrapper.
    pub bitcode: &'a [u8],
    /// The module's identification string, such as `LLVM22.1.8`. There is none before LLVM 3.8.
    pub producer: Option<&'a str>,
}

/// A compiled module.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Emitted {
    /// The object file or the assembly text.
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
    /// What the user should hear about, each without a `warning:` prefix.
    pub warnings: Vec<String>,
    /// Which engine compiled it.
    pub engine: Engine,
    /// Why that one, if it was chosen automatically.
    pub reason: Option<String>,
    /// Whether the emitter's [identity](Emitter::identity) covers what made it, as a cache needs.
    pub is_identified: bool,
}

/// One of the two code generators.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Engine {
    /// [`LlvmEngine`].
    Llvm,
    /// [`NativeEngine`].
    Native,
}
