//! From the IR to blocks.
//!
//! A block is copied as bytes while it is unedited and nothing that it may refer to has a new
//! number. Otherwise it is encoded afresh.

mod body;
mod hash;
mod header;
mod metadata;
mod module;
mod numbering;
mod strings;
mod styles;
mod summary;
mod tables;

pub(crate) use module::write_module;
pub(crate) use numbering::{LocalNumbers, Numbering};
pub(crate) use strings::StringTable;
use styles::Styles;
