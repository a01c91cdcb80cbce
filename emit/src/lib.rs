//! Turns LLVM bitcode into object files and assembly.
//!
//! An [`Emitter`] compiles one module at a time. [`LlvmEngine`] does so with a libLLVM that it
//! finds at run time and keeps in a worker process, where a crash can do no harm.
//!
//! ```no_run
//! use bitsmith_emit::{Emitter, Input, LlvmEngine, Options};
//!
//! fn main() -> Result<(), Box<dyn std::error::Error>> {
//!     bitsmith_emit::serve_if_worker();
//!
//!     let bitcode = std::fs::read("hello.bc")?;
//!     let input = Input { bitcode: &bitcode, producer: None };
//!     let object = LlvmEngine::new().emit(input, &Options::default())?;
//!     Ok(std::fs::write("hello.o", object.bytes)?)
//! }
//! ```

mod error;
mod llvm;
mod options;

pub use error::{Error, Rejection};
pub use llvm::{LlvmEngine, OLDEST_LLVM, serve_if_worker};
pub use options::{FileType, OptLevel, Options, RelocationModel};

/// Compiles modules to machine code. One emitter serves any number of threads.
pub trait Emitter: Sync {
    /// Compiles one module.
    fn emit(&self, input: Input<'_>, options: &Options) -> Result<Emitted, Error>;
}

/// A module to compile.
#[derive(Clone, Copy, Debug)]
pub struct Input<'a> {
    /// A bitcode file of one module, with or without the Darwin wrapper.
    pub bitcode: &'a [u8],
    /// The module's identification string, such as `LLVM22.1.8`. There is none before LLVM 3.8.
    pub producer: Option<&'a str>,
}

/// A compiled module.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Emitted {
    /// The object file or the assembly text.
    pub bytes: Vec<u8>,
    /// What the user should hear about, each without a `warning:` prefix.
    pub warnings: Vec<String>,
}
