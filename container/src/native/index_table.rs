//! Sections that list symbols by index.

use super::encoding::{push_uleb, push_word, read_uleb};
use crate::error::{Result, malformed};
use object::{Endian, Endianness};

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
