//! Between records and the IR. Everything that depends on an LLVM version is here.
//!
//! [`records`] states the layout of each record once, in terms of the [`coding`]s of its fields.
//! [`read`] and [`mod@write`] arrange those records into blocks.

pub(crate) mod coding;
mod decoder;
mod encoder;
pub(crate) mod layout;
pub(crate) mod read;
mod records;
pub(crate) mod write;

pub(crate) use decoder::{Counts, Decoder};
pub(crate) use encoder::Encoder;

/// Room for most records, so that a buffer of operands seldom has to grow.
const TYPICAL_OPERANDS: usize = 120;
