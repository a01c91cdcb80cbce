//! What the three writers share: renumbering, alignment and tables of symbol indexes.

use crate::error::{Cause, Result, malformed, refused};
use bstr::ByteSlice;
use object::{Endian, Endianness};

/// The new number of each symbol or section, by its old number.
pub(super) struct Renumbering {
    what: &'static str,
    new: Vec<Option<u32>>,
}

impl Renumbering {
    /// Numbers the survivors among `count` items in the order given.
    pub fn new(
        what: &'static str,
        count: usize,
        survivors: impl IntoIterator<Item = usize>,
    ) -> Self {
        let mut new = vec![None; count];
        for (number, old) in (0..).zip(survivors) {
            new[old] = Some(number);
        }
        Renumbering { what, new }
    }

    /// Keeps the order, giving each item as many numbers as its width. Width zero removes it.
    pub fn with_widths(what: &'static str, widths: impl Iterator<Item = u32>) -> Self {
        let numbers = widths.scan(0, |next, width| {
            *next += width;
            Some((width > 0).then_some(*next - width))
        });
        Renumbering { what, new: numbers.collect() }
    }

    /// The new number, or `None` if the item was removed.
    pub fn get(&self, old: u32) -> Result<Option<u32>> {
        self.new.get(old as usize).copied().ok_or_else(|| out_of_range(self.what, old))
    }

    pub fn is_identity(&self) -> bool {
        (0..).zip(&self.new).all(|(old, new)| *new == Some(old))
    }

    pub fn removes_any(&self) -> bool {
        self.new.contains(&None)
    }
}

pub(super) fn out_of_range(what: &str, index: u32) -> Cause {
    malformed!("there is no {what} {index}")
}

pub(super) fn still_needed(removed: &[u8], user: &[u8]) -> Cause {
    refused!("cannot remove `{}`, because `{}` refers to it", removed.as_bstr(), user.as_bstr())
}

/// Sets the flag of a symbol that something refers to.
pub(super) fn mark(used: &mut [bool], symbol: u32) -> Result<u32> {
    *used.get_mut(symbol as usize).ok_or_else(|| out_of_range("symbol", symbol))? = true;
    Ok(symbol)
}

/// Sections that share their bytes would make the output far larger than the input.
pub(super) fn check_disjoint(file: &[u8], sizes: impl Iterator<Item = usize>) -> Result<()> {
    if sizes.fold(0, usize::saturating_add) > file.len() {
        return Err(malformed!("sections overlap"));
    }
    Ok(())
}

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

/// The layout of a section that lists symbols by index.
#[derive(Clone, Copy)]
pub(super) enum IndexTable {
    /// One ULEB128 for each symbol.
    Uleb,
    /// Records of `words` 32-bit words, of which the first `indexes` are symbols.
    Records { words: usize, indexes: usize },
}

impl IndexTable {
    pub const ADDRESS_SIGNIFICANCE: IndexTable = IndexTable::Uleb;
    /// A caller, a callee and a 64-bit weight.
    pub const CALL_GRAPH: IndexTable = IndexTable::Records { words: 4, indexes: 2 };
    pub const WORDS: IndexTable = IndexTable::Records { words: 1, indexes: 1 };

    /// Maps every index, dropping the entries for which `map` gives `None`.
    pub fn map(
        self,
        mut data: &[u8],
        endian: Endianness,
        mut map: impl FnMut(u32) -> Result<Option<u32>>,
    ) -> Result<Vec<u8>> {
        let mut out = Vec::with_capacity(data.len());
        let IndexTable::Records { words, indexes } = self else {
            while !data.is_empty() {
                if let Some(index) = map(read_uleb(&mut data)?)? {
                    push_uleb(&mut out, index.into());
                }
            }
            return Ok(out);
        };
        if !data.len().is_multiple_of(4 * words) {
            return Err(malformed!("a table of indexes ends within an entry"));
        }
        for record in data.as_chunks::<4>().0.chunks(words) {
            let start = out.len();
            for (position, &word) in record.iter().enumerate() {
                let word = endian.read_u32(word);
                let Some(word) = (if position < indexes { map(word)? } else { Some(word) }) else {
                    out.truncate(start);
                    break;
                };
                push_word(&mut out, endian, word);
            }
        }
        Ok(out)
    }
}

pub(super) fn push_word(out: &mut Vec<u8>, endian: Endianness, word: u32) {
    out.extend(endian.write_u32(word));
}
