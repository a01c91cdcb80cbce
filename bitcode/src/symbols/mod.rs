//! A module as a linker sees it, and the text in which it may name symbols.

pub mod assembly;
mod from_assembly;
pub mod linker_options;
mod table;

pub use table::{Binding, Definition, Symbol};
