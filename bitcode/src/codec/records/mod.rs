//! The layout of each kind of record.

mod attributes;
mod calls;
pub(super) mod constants;
pub(super) mod globals;
pub(super) mod instructions;
mod metadata;
pub(super) mod summary;
mod types;
