#![doc = include_str!("../README.md")]
//!
//! A [`Container`] opens any input as a flat list of [`Leaf`] files, and writes it back as the same
//! kind of container once some have been replaced. A native leaf parses into an [`Object`], which
//! lists its symbols and embedded bitcode and applies [`Edits`] in one pass.

mod archive;
mod container;
mod error;
mod kind;
mod leaf;
mod names;
mod native;
mod rope;
mod universal;

pub use container::{Container, ContainerKind, IndexEntry, ThinOutput, WriteOptions};
pub use error::{Cause, Error};
pub use kind::{Format, Kind};
pub use leaf::{IndexSymbols, Leaf, WindowsMachine};
pub use native::{
    Binding, BitcodePurpose, BitcodeSection, Comdat, Definition, Edits, Object, SectionId, Strip,
    Symbol, SymbolEdit, Visibility,
};
