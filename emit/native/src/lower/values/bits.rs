//! Scalars and vectors as plain bits, which is how one becomes another.

use super::{Parts, Shape, Val};
use crate::lir::{Class, IntegerOp, Operand, VectorOp};
use crate::lower::Lowering;

impl Lowering<'_> {
    /// The same bits in another shape of the same width.
    pub(in crate::lower) fn reinterpret(&mut self, value: Val, shape: impl Into<Shape>) -> Val {
        let shape = shape.into();
        if value.shape == shape {
            return value;
        }
        if (value.shape.class(), shape.class()) == (Class::Vector, Class::Vector)
            && value.shape.part_count() == shape.part_count()
            && value.bits() <= 128
        {
            return Val::new(shape, value.first);
        }
        let words = self.words(value);
        self.shape_words(shape, &words)
    }

    /// The same bits as an integer.
    pub(in crate::lower) fn as_integer(&mut self, value: Val) -> Val {
        self.reinterpret(value, Shape::integer(value.bits()))
    }

    /// The bits of a value, as they lie in memory.
    pub(in crate::lower) fn words(&mut self, value: Val) -> Parts {
        if matches!(value.shape, Shape::Vector { .. }) && value.shape.packed_lane().is_none() {
            let lanes = self.lanes(value);
            return self.concatenate(&lanes);
        }
        let parts = self.parts(value);
        if value.shape.class() == Class::Word {
            return parts;
        }
        let word = |index: usize| match parts[index / 2] {
            part if index.is_multiple_of(2) => self.code.copy(Class::Word, part),
            part => self.code.high_half(part),
        };
        (0..value.bits().div_ceil(64) as usize).map(word).collect()
    }

    /// The value with these bits. There must be just enough words.
    pub(in crate::lower) fn shape_words(&mut self, shape: Shape, words: &[Operand]) -> Val {
        if matches!(shape, Shape::Vector { .. }) && shape.packed_lane().is_none() {
            let lanes = self.split(shape, words);
            return self.join_lanes(shape, &lanes);
        }
        if shape.class() == Class::Word {
            return self.assemble(shape, words);
        }
        let part = |halves: &[Operand]| match *halves {
            [low, high] if high != Operand::ZERO => {
                self.code.vector(VectorOp::JoinHalves, low, high)
            }
            _ => self.code.copy(Class::Vector, halves[0]),
        };
        let parts: Parts = words.chunks(2).map(part).collect();
        self.assemble(shape, &parts)
    }

    /// The lanes of a vector with these bits.
    pub(super) fn split(&mut self, shape: Shape, words: &[Operand]) -> Vec<Val> {
        let Shape::Vector { lane, length } = shape else { return Vec::new() };
        let lane_at = |index: u32| {
            let words = self.extract_bits(words, index * lane.bits(), lane.bits());
            self.shape_words(lane.into(), &words)
        };
        (0..length.into()).map(lane_at).collect()
    }

    /// The bits of one scalar after another.
    pub(super) fn concatenate(&mut self, lanes: &[Val]) -> Parts {
        let (mut all, mut offset) = (Parts::new(), 0);
        for &lane in lanes {
            let mut left = lane.bits();
            for word in self.words(lane) {
                let (bits, shift) = (left.min(64), offset % 64);
                let word = self.code.extend(word, bits, false);
                match all.last_mut() {
                    Some(last) if shift > 0 => {
                        let raised = self.code.word_with(IntegerOp::ShiftLeft, word, shift.into());
                        *last = self.code.word(IntegerOp::Or, *last, raised);
                        if shift + bits > 64 {
                            all.push(self.code.word_with(
                                IntegerOp::SHIFT_RIGHT,
                                word,
                                (64 - shift).into(),
                            ));
                        }
                    }
                    _ => all.push(word),
                }
                (offset, left) = (offset + bits, left - bits);
            }
        }
        all
    }

    /// A run of bits from within some words.
    pub(in crate::lower) fn extract_bits(
        &mut self,
        words: &[Operand],
        offset: u32,
        bits: u32,
    ) -> Parts {
        let (words, shift) = (&words[offset as usize / 64..], offset % 64);
        let word = |index: u32| {
            let low =
                self.code.word_with(IntegerOp::SHIFT_RIGHT, words[index as usize], shift.into());
            if shift == 0 || bits - 64 * index <= 64 - shift {
                return low;
            }
            let high = self.code.word_with(
                IntegerOp::ShiftLeft,
                words[index as usize + 1],
                (64 - shift).into(),
            );
            self.code.word(IntegerOp::Or, low, high)
        };
        (0..bits.div_ceil(64)).map(word).collect()
    }
}
