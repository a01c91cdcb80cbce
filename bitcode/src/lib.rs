#![doc = include_str!("../README.md")]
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
mod release;
pub mod symbols;
pub mod target;
pub mod verify;

pub use bytes::Bytes;
pub use codec::read::AttachmentUse;
pub use edit::{Builder, FunctionEditor};
pub use error::{Error, ErrorKind, Result};
pub use file::{Bitcode, Stream, Written};
pub use module::{Assembly, BodyEdit, BodyEdits, Header, InlineText, Module, Promise};
pub use name::Name;
pub use producer::Producer;
pub use release::Release;
use target::DataLayout;
