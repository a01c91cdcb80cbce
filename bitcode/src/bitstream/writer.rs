//! Writing blocks and records.

use bytes::Bytes;
use std::ops::Range;

use smallvec::SmallVec;

use super::bit_writer::Burst;
use super::field::Field;
use super::{Abbreviation, BitWriter, Scalar, Span, TOP_LEVEL_WIDTH, Tail, builtin};

/// Records with larger codes are written unabbreviated.
const ABBREVIATED_CODES: u64 = 128;
/// Bounds the search for each record's abbreviation.
const CANDIDATES: usize = 8;

trait Operand: Copy + Into<u64> {}
impl Operand for u8 {}
impl Operand for u64 {}

/// How one kind of block is written. Build it once and use it for every block of the kind.
#[derive(Debug, Clone)]
pub struct BlockStyle {
    id: u32,
    width: u32,
    abbreviations: Vec<Abbreviation>,
    inherited: usize,
    /// For each code in turn, the abbreviations that can have it, the most compact first.
    candidates: Vec<Candidate>,
    /// Where those of each code lie.
    runs: Vec<Range<usize>>,
}

#[derive(Debug, Clone)]
struct Candidate {
    /// Its place among the style's abbreviations.
    index: usize,
    /// How many operands a record without a blob can have in it.
    lengths: Range<usize>,
    abbreviation: Abbreviation,
}

impl Candidate {
    fn new(index: usize, abbreviation: &Abbreviation) -> Self {
        let least = abbreviation.operands.len();
        let lengths = match abbreviation.tail {
            Tail::None => least..least + 1,
            Tail::Array(_) => least..usize::MAX,
            Tail::Blob => 0..0,
        };
        Self { index, lengths, abbreviation: abbreviation.clone() }
    }
}

impl BlockStyle {
    /// `inherited` is what BLOCKINFO declares. Each of `own` is defined in a block that uses it.
    pub fn new(
        id: u32,
        inherited: &[Abbreviation],
        own: impl IntoIterator<Item = Abbreviation>,
    ) -> Self {
        let abbreviations: Vec<_> = inherited.iter().cloned().chain(own).collect();
        let (mut candidates, mut runs) = (Vec::with_capacity(abbreviations.len()), Vec::new());
        runs.extend(indexes_by_code(&abbreviations).into_iter().map(|indexes| {
            let start = candidates.len();
            candidates.extend(indexes.iter().map(|&at| Candidate::new(at, &abbreviations[at])));
            start..candidates.len()
        }));
        let last_id = builtin::UNABBREVIATED + abbreviations.len() as u64;
        Self {
            id,
            width: last_id.ilog2() + 1,
            candidates,
            runs,
            inherited: inherited.len(),
            abbreviations,
        }
    }

    /// Makes the abbreviation ids at least this wide.
    pub fn at_least_width(self, width: u32) -> Self {
        Self { width: self.width.max(width), ..self }
    }

    /// The width of the abbreviation ids.
    pub fn width(&self) -> u32 {
        self.width
    }

    #[inline(always)]
    fn candidates(&self, code: u32) -> &[Candidate] {
        self.runs.get(code as usize).map_or(&[], |run| &self.candidates[run.clone()])
    }
}

/// For each code, the indexes of the abbreviations that can have it, the most compact first.
fn indexes_by_code(abbreviations: &[Abbreviation]) -> Vec<SmallVec<[usize; 2]>> {
    let mut by_size: SmallVec<[_; 16]> = abbreviations.iter().enumerate().collect();
    by_size.sort_by_key(|(_, abbreviation)| match abbreviation.tail {
        Tail::Array(element) => Field::new(element).width,
        Tail::None | Tail::Blob => 0,
    });
    let mut by_code = Vec::new();
    for (index, abbreviation) in by_size {
        let codes = match abbreviation.code() {
            Scalar::Literal(code) => code..code.saturating_add(1),
            Scalar::Fixed(width) => 0..1 << width,
            Scalar::Vbr(_) | Scalar::Char6 => 0..ABBREVIATED_CODES,
        };
        for code in (codes.start..codes.end.min(ABBREVIATED_CODES)).map(|code| code as usize) {
            if code >= by_code.len() {
                by_code.resize_with(code + 1, SmallVec::new);
            }
            if by_code[code].len() < CANDIDATES {
                by_code[code].push(index);
            }
        }
    }
    by_code
}

/// Writes the entries of one block. End it with [`Self::finish`].
#[must_use]
pub struct BlockWriter<'a> {
    bits: &'a mut BitWriter,
    style: &'a BlockStyle,
    contents_start: usize,
    /// The indexes of the style's own abbreviations, in the order of their definition.
    defined: SmallVec<[u32; 8]>,
}

impl BitWriter {
    /// Starts an outermost block.
    pub fn enter<'a>(&'a mut self, style: &'a BlockStyle) -> BlockWriter<'a> {
        self.enter_within(TOP_LEVEL_WIDTH, style)
    }

    /// Starts a block that will lie in another, whose abbreviation ids are `outer_width` bits wide.
    pub fn enter_within<'a>(
        &'a mut self,
        outer_width: u32,
        style: &'a BlockStyle,
    ) -> BlockWriter<'a> {
        self.block_header(outer_width, style.id, style.width, 0);
        BlockWriter { contents_start: self.position(), bits: self, style, defined: SmallVec::new() }
    }

    /// Copies a block out of `source`, to lie where abbreviation ids are `outer_width` bits wide.
    pub fn copy_block(&mut self, outer_width: u32, source: &Bytes, span: &Span) {
        self.block_header(outer_width, span.id, span.width, span.contents.len() / 4);
        self.aligned_pieces([source.slice(span.contents.clone())]);
    }

    fn block_header(&mut self, outer_width: u32, id: u32, width: u32, words: usize) {
        self.fixed(builtin::ENTER_BLOCK, outer_width);
        self.vbr(id.into(), 8);
        self.vbr(width.into(), 4);
        self.align_to_word();
        self.fixed(words as u64, 32);
    }
}

impl BlockWriter<'_> {
    /// The underlying writer, for positions, patches and blocks that were encoded elsewhere.
    pub fn bits(&mut self) -> &mut BitWriter {
        self.bits
    }

    /// Starts a nested block.
    pub fn enter<'b>(&'b mut self, style: &'b BlockStyle) -> BlockWriter<'b> {
        self.bits.enter_within(self.style.width, style)
    }

    /// Copies a nested block out of `source`.
    pub fn copy_block(&mut self, source: &Bytes, span: &Span) {
        self.bits.copy_block(self.style.width, source, span);
    }

    /// Defines all of the style's abbreviations now, for readers that jump between records.
    pub fn define_abbreviations(&mut self) {
        for index in self.style.inherited..self.style.abbreviations.len() {
            if self.id_of(index).is_none() {
                self.define(index);
            }
        }
    }

    /// Writes a record, in the most compact abbreviation that holds it, or else in none.
    #[inline]
    pub fn record(&mut self, code: u32, operands: &[u64]) {
        self.record_of(code, operands);
    }

    /// Writes a record with one operand for each byte.
    pub fn text_record(&mut self, code: u32, text: &[u8]) {
        self.record_of(code, text);
    }

    #[inline(always)]
    fn record_of(&mut self, code: u32, operands: &[impl Operand]) {
        for candidate in self.style.candidates(code) {
            if candidate.lengths.contains(&operands.len()) && self.try_in(candidate, code, operands)
            {
                return;
            }
        }
        self.unabbreviated(code, operands);
    }

    #[inline(never)]
    fn unabbreviated(&mut self, code: u32, operands: &[impl Operand]) {
        self.bits.attempt(|bits| {
            bits.fixed(builtin::UNABBREVIATED, self.style.width);
            bits.vbr(code.into(), 6);
            write_vbr6_array(operands, bits);
            true
        });
    }

    /// Writes a record that ends in a blob.
    ///
    /// # Panics
    /// If the style has no abbreviation for it, since blobs cannot be written without one.
    pub fn blob_record(&mut self, code: u32, operands: &[u64], blob: super::Pieces) {
        let style = self.style;
        let is_written = style.candidates(code).iter().any(|candidate| {
            candidate.abbreviation.tail == Tail::Blob && self.try_in(candidate, code, operands)
        });
        assert!(is_written, "the style has an abbreviation for each blob");
        self.bits.vbr(blob.len() as u64, 6);
        self.bits.aligned_pieces(blob);
    }

    /// Ends the block and fills in its length.
    pub fn finish(self) {
        self.bits.fixed(builtin::END_BLOCK, self.style.width);
        self.bits.align_to_word();
        let words = (self.bits.position() - self.contents_start) / 32;
        self.bits.patch(self.contents_start - 32, words as u32);
    }

    /// Writes a record, up to any blob, if that abbreviation holds it.
    #[inline(never)]
    fn try_in(&mut self, candidate: &Candidate, code: u32, operands: &[impl Operand]) -> bool {
        let (&Candidate { index, ref abbreviation, .. }, width) = (candidate, self.style.width);
        let id = match self.id_of(index) {
            Some(id) => id,
            None if holds(abbreviation, code, operands) => self.define(index),
            None => return false,
        };
        self.bits.attempt(
            #[inline(always)]
            |bits| {
                bits.fixed(id, width);
                try_write(abbreviation, code, operands, bits)
            },
        )
    }

    /// The id of an abbreviation, unless this block has yet to define it.
    #[inline(always)]
    fn id_of(&self, index: usize) -> Option<u64> {
        let place = if index < self.style.inherited {
            index
        } else {
            let known = self.defined.iter().position(|&defined| defined as usize == index);
            self.style.inherited + known?
        };
        Some(builtin::FIRST_DEFINED + place as u64)
    }

    /// Defines an abbreviation, and gives its id.
    #[cold]
    fn define(&mut self, index: usize) -> u64 {
        self.bits.fixed(builtin::DEFINE_ABBREVIATION, self.style.width);
        self.style.abbreviations[index].write_definition(self.bits);
        self.defined.push(index as u32);
        builtin::FIRST_DEFINED + (self.style.inherited + self.defined.len() - 1) as u64
    }
}

#[inline(never)]
fn holds(abbreviation: &Abbreviation, code: u32, operands: &[impl Operand]) -> bool {
    BitWriter::default().attempt(|bits| try_write(abbreviation, code, operands, bits))
}

/// Writing and checking in one go is quickest, as the first candidate nearly always fits.
#[inline(always)]
fn try_write(
    shape: &Abbreviation,
    code: u32,
    operands: &[impl Operand],
    bits: &mut Burst<'_>,
) -> bool {
    let Some((head, rest)) = operands.split_at_checked(shape.operands.len()) else { return false };
    let has_array = matches!(shape.tail, Tail::Array(_));
    if !has_array && !rest.is_empty() {
        return false;
    }
    // A literal code is right, or this would be no candidate.
    if shape.code.width > 0 && !shape.code.try_write(code.into(), bits) {
        return false;
    }
    for (field, &value) in shape.operands.iter().zip(head) {
        if !field.try_write(value.into(), bits) {
            return false;
        }
    }
    match shape.tail {
        Tail::None | Tail::Blob => {}
        Tail::Array(Scalar::Vbr(6)) => write_vbr6_array(rest, bits),
        Tail::Array(element) => {
            let element = Field::new(element);
            bits.vbr(rest.len() as u64, 6);
            for &value in rest {
                if !element.try_write(value.into(), bits) {
                    return false;
                }
            }
        }
    }
    true
}

/// The kind of array that every unabbreviated record is.
#[inline(always)]
fn write_vbr6_array(values: &[impl Operand], bits: &mut Burst<'_>) {
    bits.vbr(values.len() as u64, 6);
    for &value in values {
        bits.vbr6(value.into());
    }
}
