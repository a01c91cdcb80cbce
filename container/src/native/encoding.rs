//! Numbers and padding, as every format reads and writes them.

use crate::error::{Result, malformed};
use object::{Endian, Endianness};

/// Pads `out` with zeros to a multiple of `alignment`, and returns its length.
pub(super) fn align(out: &mut Vec<u8>, alignment: u64) -> u64 {
    // Linkers align contents as they copy them, so a huge alignment need not bloat the file.
    const MAX_FILE_ALIGNMENT: u64 = 4096;
    out.resize(out.len().next_multiple_of(alignment.clamp(1, MAX_FILE_ALIGNMENT) as usize), 0);
    out.len() as u64
}

pub(super) fn read_uleb(data: &mut &[u8]) -> Result<u32> {
    let value = leb128::read::unsigned(data).ok().and_then(|value| value.try_into().ok());
    value.ok_or_else(|| malformed!("a variable-length integer is cut short or too large"))
}

pub(super) fn push_uleb(out: &mut Vec<u8>, value: u64) {
    leb128::write::unsigned(out, value).expect("writing to memory cannot fail");
}

pub(super) fn push_sleb(out: &mut Vec<u8>, value: i64) {
    leb128::write::signed(out, value).expect("writing to memory cannot fail");
}

pub(super) fn push_word(out: &mut Vec<u8>, endian: Endianness, word: u32) {
    out.extend(endian.write_u32(word));
}
