//! Writing blocks and records.

use bytes::Bytes;
use smallvec::SmallVec;

use super::{Abbreviation, BitWriter, Scalar, Span, TOP_LEVEL_WIDTH, Tail, builtin};

/// Records with larger codes are written unabbreviated.
const ABBREVIATED_CODES: u64 = 128;
/// Bounds the search for each record's abbreviation.
const CANDIDATES: usize = 8;

/// How one kind of block is written. Build it once and use it for every block of the kind.
#[derive(Debug, Clone)]
pub struct BlockStyle {
    id: u32,
    width: u32,
    abbreviations: Vec<Abbreviation>,
    inherited: usize,
    /// For each code, the indexes of its abbreviations, the most compact first.
    candidates: Vec<SmallVec<[u32; 4]>>,
}

impl BlockStyle {
    /// `inherited` is what BLOCKINFO declares. Each of `own` is defined in a block that uses it.
    pub fn new(
        id: u32,
        inherited: &[Abbreviation],
        own: impl IntoIterator<Item = Abbreviation>,
    ) -> Self {
        let abbreviations: Vec<_> = inherited.iter().cloned().chain(own).collect();
        let mut by_size: Vec<_> = (0..).zip(&abbreviations).collect();
        by_size.sort_by_key(|(_, abbreviation)| match abbreviation.tail {
            Tail::Array(element) => element.least_width(),
            Tail::None | Tail::Blob => 0,
        });
        let candidates = (0..ABBREVIATED_CODES).map(|code| {
            let of_code = by_size.iter().filter(|(_, abbreviation)| abbreviation.code.holds(code));
            of_code.map(|(index, _)| *index).take(CANDIDATES).collect()
        });
        let last_id = builtin::UNABBREVIATED + abbreviations.len() as u64;
        Self {
            id,
            width: last_id.ilog2() + 1,
            candidates: candidates.collect(),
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
    fn find(&self, code: u32, suits: impl Fn(&Abbreviation) -> bool) -> Option<usize> {
        let candidates = self.candidates.get(code as usize)?.iter();
        candidates.map(|&index| index as usize).find(|&index| suits(&self.abbreviations[index]))
    }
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
            self.id_of(index);
        }
    }

    /// Writes a record, in the most compact abbreviation that holds it, or else in none.
    #[inline]
    pub fn record(&mut self, code: u32, operands: &[u64]) {
        let Some(index) = self.style.find(code, |abbreviation| abbreviation.holds(operands)) else {
            self.bits.fixed(builtin::UNABBREVIATED, self.style.width);
            self.bits.vbr(code.into(), 6);
            return self.array(Scalar::Vbr(6), operands);
        };
        let abbreviation = self.head(index, code, operands);
        if let Tail::Array(element) = abbreviation.tail {
            self.array(element, &operands[abbreviation.operands.len()..]);
        }
    }

    /// Writes a record that ends in a blob.
    ///
    /// # Panics
    /// If the style has no abbreviation for it, since blobs cannot be written without one.
    pub fn blob_record(&mut self, code: u32, operands: &[u64], blob: super::Pieces) {
        let found = self.style.find(code, |abbreviation| {
            abbreviation.tail == Tail::Blob
                && abbreviation.operands.len() == operands.len()
                && abbreviation.head_holds(operands)
        });
        self.head(found.expect("the style has an abbreviation for each blob"), code, operands);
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
}

impl<'a> BlockWriter<'a> {
    /// Writes all of an abbreviated record but its tail.
    #[inline(always)]
    fn head(&mut self, index: usize, code: u32, operands: &[u64]) -> &'a Abbreviation {
        let abbreviation = &self.style.abbreviations[index];
        let id = self.id_of(index);
        self.bits.fixed(id, self.style.width);
        abbreviation.code.write(code.into(), self.bits);
        for (scalar, &value) in abbreviation.operands.iter().zip(operands) {
            scalar.write(value, self.bits);
        }
        abbreviation
    }

    #[inline(always)]
    fn array(&mut self, element: Scalar, values: &[u64]) {
        self.bits.vbr(values.len() as u64, 6);
        match element {
            Scalar::Vbr(6) => values.iter().for_each(|&value| self.bits.vbr(value, 6)),
            _ => values.iter().for_each(|&value| element.write(value, self.bits)),
        }
    }

    /// The id of an abbreviation, which is defined first if this block has not used it yet.
    #[inline(always)]
    fn id_of(&mut self, index: usize) -> u64 {
        let place = if index < self.style.inherited {
            index
        } else {
            let known = self.defined.iter().position(|&defined| defined as usize == index);
            self.style.inherited + known.unwrap_or_else(|| self.define(index))
        };
        builtin::FIRST_DEFINED + place as u64
    }

    #[cold]
    fn define(&mut self, index: usize) -> usize {
        self.bits.fixed(builtin::DEFINE_ABBREVIATION, self.style.width);
        self.style.abbreviations[index].write_definition(self.bits);
        self.defined.push(index as u32);
        self.defined.len() - 1
    }
}
