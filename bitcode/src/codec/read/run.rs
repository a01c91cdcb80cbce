//! Finding the stretch of a module's own records, which the writer copies if only bodies change.

use std::ops::Range;

use crate::bitstream::{BitReader, Reader, Record, Span};
use crate::codes::module as code;

/// The width of the offset of the globals' names, which a writer fills in last.
pub(crate) const NAMES_OFFSET_WIDTH: u32 = 32;

/// LLVM writes the header and the globals between two blocks, with the abbreviations that they
/// use, and ends them with the offset of the names. Any other arrangement is encoded afresh.
#[derive(Default)]
pub(super) enum RecordRun {
    /// No block has ended yet.
    #[default]
    Unaligned,
    /// It may start at this bit, where a block has ended.
    Expected(usize),
    /// It has started at this bit.
    Open(usize),
    /// Its bits, up to the value of the offset.
    Closed(Range<usize>),
    Scattered,
}

impl RecordRun {
    /// Notes that `reader` has stepped over a block.
    pub fn block(&mut self, reader: &Reader<'_>) {
        match self {
            Self::Unaligned | Self::Expected(_) if reader.defined().is_empty() => {
                *self = Self::Expected(reader.position());
            }
            Self::Closed(_) => {}
            _ => *self = Self::Scattered,
        }
    }

    /// Notes that `reader` has read a record of the `module` block in `bytes`.
    #[inline]
    pub fn record(&mut self, bytes: &[u8], module: &Span, reader: &Reader<'_>, record: &Record) {
        *self = match (&*self, record.code) {
            (Self::Unaligned, code::VERSION) | (Self::Closed(_), code::HASH) => return,
            (_, code::VERSION | code::HASH) => Self::Scattered,
            (&(Self::Expected(start) | Self::Open(start)), code::VST_OFFSET) => {
                let end = record.position + module.width as usize;
                let mut offset = BitReader::new(bytes, end);
                let is_plain = record.operands == [offset.fixed(NAMES_OFFSET_WIDTH)]
                    && offset.position == reader.position();
                if is_plain { Self::Closed(start..end) } else { Self::Scattered }
            }
            (&(Self::Expected(start) | Self::Open(start)), _) => Self::Open(start),
            _ => Self::Scattered,
        };
    }

    pub fn finish(self) -> Option<Range<usize>> {
        match self {
            Self::Closed(bits) => Some(bits),
            _ => None,
        }
    }
}
