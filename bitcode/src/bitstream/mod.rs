//! LLVM's bitstream container: nested blocks of records, compressed by abbreviations.
//!
//! This layer knows nothing of the IR. [`Reader`] yields the records of one block into a reused
//! buffer and steps over nested blocks; [`BlockWriter`] picks an abbreviation for each record.
//!
//! ```
//! use bitsmith_bitcode::bitstream::*;
//!
//! let mut bits = BitWriter::default();
//! let style = BlockStyle::new(42, &[], []);
//! let mut block = bits.enter(&style);
//! block.record(7, &[1, 2, 3]);
//! block.finish();
//! let bytes = bits.finish().to_vec();
//!
//! let span = Span::top_level(&bytes, 0)?;
//! let (mut reader, mut record) = (Reader::new(&bytes, &span, &[]), Record::default());
//! assert!(reader.next_record(&mut record)?);
//! assert_eq!((span.id, record.code, record.operands), (42, 7, vec![1, 2, 3]));
//! # Ok::<(), bitsmith_bitcode::Error>(())
//! ```

mod abbreviation;
mod bit_reader;
mod bit_writer;
mod block_info;
mod field;
mod pieces;
mod reader;
mod walk;
mod writer;

pub use abbreviation::{Abbreviation, Scalar, Tail};
pub(crate) use bit_reader::BitReader;
pub use bit_writer::BitWriter;
pub use block_info::BlockInfo;
pub use pieces::Pieces;
pub use reader::{Entry, Reader, Record, Span};
pub use walk::{Event, walk};
pub use writer::{BlockStyle, BlockWriter};

/// The abbreviation ids that every block has.
mod builtin {
    pub const END_BLOCK: u64 = 0;
    pub const ENTER_BLOCK: u64 = 1;
    pub const DEFINE_ABBREVIATION: u64 = 2;
    pub const UNABBREVIATED: u64 = 3;
    pub const FIRST_DEFINED: u64 = 4;
}

/// The width of abbreviation ids outside any block.
pub const TOP_LEVEL_WIDTH: u32 = 2;
