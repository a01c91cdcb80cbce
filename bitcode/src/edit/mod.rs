//! Editing the body of a function.

mod blocks;
mod builder;
mod editor;
mod funclets;
mod upkeep;

pub use builder::Builder;
pub use editor::FunctionEditor;
pub(crate) use upkeep::Usage;
