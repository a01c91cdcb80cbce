//! The typed, editable model of a module.
//!
//! Everything is plain data joined by ids. An id stays valid through edits: file numbering exists
//! only while a module is read or written.

mod attributes;
mod body;
mod constant;
pub mod debug;
mod global;
mod instruction;
mod keywords;
mod metadata;
mod reserved;
mod summary;
mod types;
mod typing;
mod value;
mod view;
mod visit;

pub use attributes::*;
pub use body::*;
pub use constant::*;
pub use global::*;
pub use instruction::*;
pub use keywords::*;
pub use metadata::*;
pub use reserved::*;
pub use summary::*;
pub use types::*;
pub use typing::TypeError;
pub use value::*;
pub use view::*;
pub use visit::*;
