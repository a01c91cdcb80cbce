//! The files around LLVM bitcode: archives, universal files and native objects.
//!
//! A [`Container`] opens any input as a flat list of [`Leaf`] files, and writes it back as the same
//! kind of container once some have been replaced. A native leaf parses into an [`Object`], which
//! lists its symbols and embedded bitcode and applies [`Edits`] in one pass.
//!
//! Bitcode is opaque bytes here, and the crate does no file I/O.
//!
//! # Example
//!
//! Give a prefix to everything that a library defines:
//!
//! ```
//! use bitsmith_container::{Container, Edits, Kind, Symbol, SymbolEdit, WriteOptions};
//! use std::collections::HashSet;
//!
//! # fn main() -> Result<(), bitsmith_container::Error> {
//! # let input = &include_bytes!("../tests/fixtures/gnu.a")[..];
//! let mut library = Container::open("lib.a", input.into())?;
//!
//! let mut defined = HashSet::new();
//! for leaf in library.leaves().iter().filter(|leaf| matches!(leaf.kind(), Kind::Object(_))) {
//!     let symbols = leaf.object()?.symbols()?;
//!     defined.extend(symbols.iter().filter(|s| s.is_exported()).map(|s| s.name.to_vec()));
//! }
//!
//! let prefix = |symbol: &Symbol| match defined.contains(&*symbol.name) {
//!     true => SymbolEdit::rename([b"v2_", &*symbol.name].concat()),
//!     false => SymbolEdit::default(),
//! };
//! let edits = Edits { symbols: Some(&prefix), ..Edits::default() };
//! for leaf in library.leaves_mut() {
//!     if let Kind::Object(_) = leaf.kind() {
//!         leaf.edit(&edits)?;
//!     }
//! }
//!
//! let mut output = Vec::new();
//! library.write(&mut output, &WriteOptions::default())?;
//!
//! let library = Container::open("lib.a", output.into())?;
//! let symbols = library.leaves()[0].object()?.symbols()?;
//! assert!(symbols.iter().any(|symbol| *symbol.name == *b"v2_api"));
//! # Ok(())
//! # }
//! ```

mod archive;
mod container;
mod error;
mod kind;
mod leaf;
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
