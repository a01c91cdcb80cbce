//! BLOCKINFO: abbreviations declared once for every block of a kind.

use std::collections::BTreeMap;

use super::{Abbreviation, Reader, Record, Span};
use crate::{Error, Result};

/// The abbreviations that each kind of block starts with.
#[derive(Debug, Clone, Default)]
pub struct BlockInfo(BTreeMap<u32, Vec<Abbreviation>>);

impl BlockInfo {
    /// The id of the BLOCKINFO block.
    pub const BLOCK: u32 = 0;
    /// The code of the record that chooses the kind of block being described.
    pub const SET_BLOCK: u32 = 1;

    /// Reads a BLOCKINFO block.
    pub fn read(bytes: &[u8], span: &Span) -> Result<Self> {
        let mut info = Self::default();
        let (mut reader, mut record) = (Reader::new(bytes, span, &[]), Record::default());
        let (mut subject, mut filed) = (None, 0);
        loop {
            let more = reader.next_record(&mut record)?;
            for abbreviation in &reader.defined()[filed..] {
                let orphan =
                    || Error::malformed("an abbreviation for no kind of block").at_bit(span.header);
                info.0.entry(subject.ok_or_else(orphan)?).or_default().push(abbreviation.clone());
            }
            filed = reader.defined().len();
            if !more {
                return Ok(info);
            }
            if record.code == Self::SET_BLOCK {
                subject = record.operands.first().map(|&id| id as u32);
            }
        }
    }

    /// The abbreviations declared for one kind of block.
    pub fn of(&self, block: u32) -> &[Abbreviation] {
        self.0.get(&block).map_or(&[], Vec::as_slice)
    }

    /// Starts reading a block that these declarations govern.
    pub fn reader<'a>(&'a self, bytes: &'a [u8], span: &Span) -> Reader<'a> {
        Reader::new(bytes, span, self.of(span.id))
    }
}
