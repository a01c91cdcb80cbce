//! Editing the body of a function.

mod editor;

pub use editor::FunctionEditor;
