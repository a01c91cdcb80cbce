//! Reads, edits and writes LLVM bitcode without LLVM.
//!
//! A module keeps the version that it was read in, from LLVM 3.8 to 23, and only what is asked for
//! is decoded. What is left alone is copied as bytes.
//!
//! ```
//! use bitsmith_bitcode::Bitcode;
//!
//! # let input = include_bytes!("../tests/fixtures/tour-22.bc").to_vec();
//! let mut file = Bitcode::parse(input)?;
//! for module in file.modules_mut() {
//!     if let Some(main) = module.find_global("main") {
//!         module.global_mut(main).set_name("old_main");
//!     }
//! }
//! let output = file.write()?.bytes.to_vec();
//! assert!(Bitcode::parse(output)?.modules()[0].find_global("old_main").is_some());
//! # Ok::<(), bitsmith_bitcode::Error>(())
//! ```
//!
//! There are three layers, each usable alone: the [`bitstream`], the [`codes`] of its records, and
//! the [`ir`] behind [`Bitcode`] and [`Module`].

pub mod analysis;
pub mod bitstream;
mod codec;
pub mod codes;
pub mod collections;
mod edit;
mod error;
mod file;
pub mod ir;
pub mod limits;
mod module;
mod name;
mod parallel;
pub mod print;
mod producer;
pub mod symbols;
pub mod target;
pub mod verify;

pub use bytes::Bytes;
pub use codec::read::AttachmentUse;
pub use edit::{Builder, FunctionEditor};
pub use error::{Error, ErrorKind, Result};
pub use file::{Bitcode, Stream, Written};
pub use module::{Assembly, BodyEdit, Header, InlineText, Module, Promise};
pub use name::Name;
pub use producer::Producer;
use target::DataLayout;
