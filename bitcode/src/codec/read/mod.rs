//! From blocks to the IR. The header is read at once, and each other block when it is asked for.

mod body;
mod header;
mod inline_asm;
mod metadata;
mod names;
mod run;
mod scan;
mod source;
mod summary;
mod tables;

pub(crate) use body::BodyReader;
pub(crate) use header::read_module;
pub(crate) use inline_asm::AsmSkimmer;
pub(crate) use metadata::{read_list_names, read_module_metadata};
pub(crate) use run::NAMES_OFFSET_WIDTH;
pub use scan::AttachmentUse;
pub(crate) use scan::Outline;
pub(crate) use source::Source;
pub(crate) use summary::read_summary;
pub(crate) use tables::{read_attributes, read_module_constants, read_types};
