//! What depends on a module's target: sizes, alignments and symbols.

mod data_layout;
mod guid;
mod mangler;
mod triple;

pub use data_layout::{DataLayout, Layout, TypeLayouts};
pub use guid::{external_guid, guid_name};
pub use mangler::{ESCAPE, Mangler, Mangling};
pub use triple::Triple;
