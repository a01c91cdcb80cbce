//! Reading the entries of one block.

use std::ops::Range;

use super::field::Field;
use super::{Abbreviation, BitReader, Scalar, TOP_LEVEL_WIDTH, Tail, builtin};
use crate::error::ensure;
use crate::{Error, Result};

/// A block that defines abbreviations seldom defines more.
const TYPICAL_DEFINITIONS: usize = 12;

/// Where a block lies. Its contents start and end on word boundaries, so they can move as bytes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Span {
    /// The kind of block.
    pub id: u32,
    /// The width of the abbreviation ids inside it.
    pub width: u32,
    /// The bit at which its header starts.
    pub header: usize,
    /// The bytes of its contents.
    pub contents: Range<usize>,
}

impl Span {
    /// Reads the header of the outermost block that starts at byte `offset`.
    pub fn top_level(bytes: &[u8], offset: usize) -> Result<Self> {
        let header = offset * 8;
        let mut bits = BitReader::new(bytes, header);
        if bits.fixed(TOP_LEVEL_WIDTH) != builtin::ENTER_BLOCK {
            return Err(Error::malformed("expected the start of a block").at_bit(header));
        }
        let span = Self::read(&mut bits, header).map_err(|error| error.at_bit(header))?;
        let (needed, present) = (span.contents.end, bytes.len());
        ensure!(
            needed <= present,
            "the file is cut short: it has {present} of at least {needed} bytes"
        );
        Ok(span)
    }

    fn read(bits: &mut BitReader<'_>, header: usize) -> Result<Self> {
        let id = bits.vbr(8) as u32;
        let width = bits.vbr(4);
        bits.align_to_word();
        let words = bits.fixed(32) as usize;
        ensure!((2..=32).contains(&width), "a block whose abbreviation ids are {width} bits wide");
        let start = bits.position / 8;
        Ok(Self { id, width: width as u32, header, contents: start..start + words * 4 })
    }
}

/// A decoded record. Reuse one for a whole block, so that reading allocates nothing.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Record {
    /// What the record means within its kind of block.
    pub code: u32,
    /// Its operands.
    pub operands: Vec<u64>,
    /// The bytes of its blob, if the reader [keeps it](Reader::keeping_blobs).
    pub blob: Option<Range<usize>>,
    /// The bit at which it starts.
    pub position: usize,
    /// Its operands instead, if the reader [keeps them as text](Reader::keeping_text).
    /// Whoever asked for that takes them out.
    pub text: Vec<u8>,
}

/// The next thing in a block.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Entry {
    /// A record, now in the caller's buffer.
    Record,
    /// A nested block, which the reader has stepped over.
    Block(Span),
    /// The end of the block.
    End,
}

/// Reads the entries of one block.
#[derive(Clone)]
pub struct Reader<'a> {
    bits: BitReader<'a>,
    bytes: &'a [u8],
    end: usize,
    width: u32,
    inherited: &'a [Abbreviation],
    defined: Vec<Abbreviation>,
    keeps_blob: fn(u32) -> bool,
    keeps_text: fn(u32) -> bool,
}

impl<'a> Reader<'a> {
    /// Starts on a block, given the abbreviations that BLOCKINFO declares for its kind.
    pub fn new(bytes: &'a [u8], span: &Span, inherited: &'a [Abbreviation]) -> Self {
        Self {
            bits: BitReader::new(bytes, span.contents.start * 8),
            bytes,
            end: span.contents.end.min(bytes.len()) * 8,
            width: span.width,
            inherited,
            defined: Vec::new(),
            keeps_blob: |_| false,
            keeps_text: |_| false,
        }
    }

    /// Leaves the blobs of the chosen codes in place. Other blobs become one operand per byte.
    pub fn keeping_blobs(self, of_code: fn(u32) -> bool) -> Self {
        Self { keeps_blob: of_code, ..self }
    }

    /// Reads records of the chosen codes that are one array of bytes into [`Record::text`], which
    /// takes an eighth of the memory.
    pub fn keeping_text(self, of_code: fn(u32) -> bool) -> Self {
        Self { keeps_text: of_code, ..self }
    }

    /// The bit at which the next entry starts.
    pub fn position(&self) -> usize {
        self.bits.position
    }

    /// Continues at another entry of the same block.
    pub fn seek(&mut self, position: usize) {
        self.bits.position = position.min(self.end);
    }

    /// How many bits of the block are left.
    pub fn bits_left(&self) -> usize {
        self.end.saturating_sub(self.bits.position)
    }

    /// The abbreviations that the block has defined so far.
    pub fn defined(&self) -> &[Abbreviation] {
        &self.defined
    }

    /// Reads the next entry.
    #[inline(always)]
    pub fn next_entry(&mut self, record: &mut Record) -> Result<Entry> {
        self.next_entry_if(record, |_| true)
    }

    /// Reads the next record, stepping over nested blocks. False at the end of the block.
    #[inline(never)]
    pub fn next_record(&mut self, record: &mut Record) -> Result<bool> {
        loop {
            match self.next_entry(record)? {
                Entry::Record => return Ok(true),
                Entry::Block(_) => {}
                Entry::End => return Ok(false),
            }
        }
    }

    /// Reads the next entry, but the operands of a record only if its code is `wanted`.
    #[inline(always)]
    pub fn next_entry_if(
        &mut self,
        record: &mut Record,
        wanted: impl Fn(u32) -> bool,
    ) -> Result<Entry> {
        loop {
            // A copy lives in registers; the field would be stored after each operand.
            let mut bits = self.bits;
            let start = bits.position;
            let id = bits.fixed(self.width);
            if id >= builtin::UNABBREVIATED {
                record.position = start;
                let outcome = self.read_record(id, &mut bits, record, wanted);
                self.bits.position = bits.position;
                return outcome.map(|()| Entry::Record).map_err(|error| error.at_bit(start));
            }
            self.bits.position = bits.position;
            if let Some(entry) =
                self.read_structure(id, start).map_err(|error| error.at_bit(start))?
            {
                return Ok(entry);
            }
        }
    }

    /// Reads a block's start or end, or takes note of an abbreviation.
    #[inline(never)]
    fn read_structure(&mut self, id: u64, start: usize) -> Result<Option<Entry>> {
        let entry = match id {
            builtin::END_BLOCK => {
                self.bits.align_to_word();
                ensure!(
                    self.bits.position == self.end,
                    "a block does not end where its length says"
                );
                Some(Entry::End)
            }
            builtin::ENTER_BLOCK => {
                let span = Span::read(&mut self.bits, start)?;
                ensure!(
                    span.contents.end < self.end / 8,
                    "a block runs past the one that holds it"
                );
                self.bits.position = span.contents.end * 8;
                Some(Entry::Block(span))
            }
            _ => {
                if self.defined.is_empty() {
                    self.defined.reserve(TYPICAL_DEFINITIONS);
                }
                self.defined.push(Abbreviation::read_definition(&mut self.bits)?);
                ensure!(
                    self.bits.position < self.end,
                    "an abbreviation runs past the end of its block"
                );
                None
            }
        };
        Ok(entry)
    }

    #[inline(always)]
    fn read_record(
        &self,
        id: u64,
        bits: &mut BitReader<'a>,
        record: &mut Record,
        wanted: impl Fn(u32) -> bool,
    ) -> Result<()> {
        record.operands.clear();
        record.blob = None;
        if id == builtin::UNABBREVIATED {
            record.code = bits.vbr(6) as u32;
            self.read_vbr6_array(bits, &mut record.operands, wanted(record.code))?;
        } else {
            let abbreviation = self.abbreviation(id)?;
            record.code = match abbreviation.code.scalar {
                Scalar::Literal(code) => code,
                _ => abbreviation.code.read(bits),
            } as u32;
            let wanted = wanted(record.code);
            self.read_abbreviated(abbreviation, bits, record, wanted)?;
        }
        ensure!(bits.position < self.end, "a record runs past the end of its block");
        Ok(())
    }

    #[inline(always)]
    fn read_abbreviated(
        &self,
        abbreviation: &Abbreviation,
        bits: &mut BitReader<'a>,
        record: &mut Record,
        wanted: bool,
    ) -> Result<()> {
        let operands = &mut record.operands;
        for field in &*abbreviation.operands {
            let value = field.read(bits);
            if wanted {
                operands.push(value);
            }
        }
        match abbreviation.tail {
            Tail::None => {}
            Tail::Array(Scalar::Vbr(6)) => self.read_vbr6_array(bits, operands, wanted)?,
            Tail::Array(element) => {
                bits.position = self.read_array(element, bits.position, record, wanted)?;
            }
            Tail::Blob => {
                let length = self.read_count(bits, 8)?;
                bits.align_to_word();
                let blob = bits.position / 8..bits.position / 8 + length;
                bits.position = blob.end.next_multiple_of(4) * 8;
                ensure!(bits.position < self.end, "a blob runs past the end of its block");
                if (self.keeps_blob)(record.code) {
                    record.blob = Some(blob);
                } else if wanted {
                    operands.extend(self.bytes[blob].iter().copied().map(u64::from));
                }
            }
        }
        Ok(())
    }

    /// The kind of array that every unabbreviated record is.
    #[inline(always)]
    fn read_vbr6_array(
        &self,
        bits: &mut BitReader<'a>,
        operands: &mut Vec<u64>,
        wanted: bool,
    ) -> Result<()> {
        let count = self.read_count(bits, 6)?;
        if wanted {
            for _ in 0..count {
                operands.push(bits.vbr(6));
            }
        } else {
            bits.skip_vbr6(count);
        }
        Ok(())
    }

    /// Gives the position behind the array.
    #[inline(never)]
    fn read_array(
        &self,
        element: Scalar,
        position: usize,
        record: &mut Record,
        wanted: bool,
    ) -> Result<usize> {
        let (element, mut bits) = (Field::new(element), BitReader::new(self.bytes, position));
        let count = self.read_count(&mut bits, element.width)?;
        match element.scalar {
            Scalar::Fixed(..=8) | Scalar::Char6
                if wanted && record.operands.is_empty() && (self.keeps_text)(record.code) =>
            {
                record.text = vec![0; count];
                for byte in &mut record.text {
                    *byte = element.read(&mut bits) as u8;
                }
            }
            _ if wanted => {
                record.operands.reserve(count);
                for _ in 0..count {
                    record.operands.push(element.read(&mut bits));
                }
            }
            Scalar::Vbr(width) => (0..count).for_each(|_| _ = bits.vbr(width)),
            _ => bits.position += count * element.width as usize,
        }
        Ok(bits.position)
    }

    #[inline(always)]
    fn abbreviation(&self, id: u64) -> Result<&Abbreviation> {
        let index = (id - builtin::FIRST_DEFINED) as usize;
        let found =
            self.inherited.get(index).or_else(|| self.defined.get(index - self.inherited.len()));
        found.ok_or_else(|| Error::malformed(format_args!("undefined abbreviation {id}")))
    }

    /// Reads a count, and checks it against the bits that remain before anything is allocated.
    #[inline(always)]
    fn read_count(&self, bits: &mut BitReader<'a>, width_of_each: u32) -> Result<usize> {
        let count = bits.vbr(6);
        let left = self.end.saturating_sub(bits.position) as u64;
        let fits = count <= left && count * u64::from(width_of_each) <= left;
        ensure!(fits, "a record claims more operands than its block can hold");
        Ok(count as usize)
    }
}
