//! Reads LLVM bitcode without LLVM, runs passes over it, and writes it back or emits an object.
//!
//! ```no_run
//! use bitsmith::emit::{LlvmEngine, Options};
//! use bitsmith::{Document, write_file};
//!
//! fn main() -> Result<(), Box<dyn std::error::Error>> {
//!     bitsmith::emit::serve_if_worker();
//!
//!     let mut document = Document::open("input.bc")?;
//!     document.run(&"repair".parse()?)?;
//!     write_file("repaired.bc", &document.write()?.bytes)?;
//!     write_file("repaired.o", &document.emit(&LlvmEngine::new(), &Options::default())?.bytes)?;
//!     Ok(())
//! }
//! ```
//!
//! This crate joins the others, each of which is usable alone.

pub mod campaign;
mod document;
mod error;
mod files;
mod listing;
mod source;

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
