//! Reads LLVM bitcode without LLVM, runs passes over it, and writes it back or emits an object.
//!
//! ```standalone_crate
//! use bitsmith::emit::{LlvmEngine, Options};
//! use bitsmith::{Document, write_file};
//!
//! fn main() -> Result<(), Box<dyn std::error::Error>> {
//!     // LLVM runs in a second process, which is this program started again.
//!     bitsmith::emit::serve_if_worker();
//!     let folder = tempfile::tempdir()?;
//!
//!     let mut document = Document::open("sample.bc")?;
//!     document.run(&"repair".parse()?)?;
//!     write_file(folder.path().join("repaired.bc"), &document.write()?.bytes)?;
//!
//!     let object = document.emit(&LlvmEngine::new(), &Options::default())?;
//!     write_file(folder.path().join("repaired.o"), &object.bytes)?;
//!     Ok(())
//! }
//! ```
//!
//! This crate joins the others, each of which is usable alone.

pub mod campaign;
mod document;
mod error;
mod extract;
mod files;
mod listing;
mod source;
mod staging;

pub use bitsmith_bitcode as bitcode;
pub use bitsmith_container as container;
pub use bitsmith_emit as emit;
pub use bitsmith_mutate as mutate;
pub use bitsmith_passes as passes;
pub use document::{Compiled, Document, Member, Output, Progress};
pub use error::{Cause, Error, Result};
pub use files::{write_file, write_files};
pub use listing::{ListOptions, ListedSymbol, Listing, list_symbols};
pub use source::Source;

/// Has the README's Rust compiled with the tests.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

#[cfg(doctest)]
#[doc = include_str!("../docs/writing-a-pass.md")]
struct WritingAPass;
