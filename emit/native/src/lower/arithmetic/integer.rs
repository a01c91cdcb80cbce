//! Integers that fit a word. Their upper bits are cleaned only where an operation would see them.

use bitsmith_bitcode::ir::{BinaryOp, OpFlags, Predicate};

use crate::lir::{Condition, IntegerOp, Operand, Test, Width};
use crate::lower::Lowering;
use crate::lower::values::{Parts, Scalar, Shape, Val};

/// The operation on words that does the same.
pub fn word_operation(op: BinaryOp) -> IntegerOp {
    match op {
        BinaryOp::Add => IntegerOp::Add,
        BinaryOp::Subtract => IntegerOp::Subtract,
        BinaryOp::Multiply => IntegerOp::Multiply,
        BinaryOp::UnsignedDivide => IntegerOp::Divide { signed: false },
        BinaryOp::SignedDivide => IntegerOp::Divide { signed: true },
        BinaryOp::UnsignedRemainder => IntegerOp::Remainder { signed: false },
        BinaryOp::SignedRemainder => IntegerOp::Remainder { signed: true },
        BinaryOp::ShiftLeft => IntegerOp::ShiftLeft,
        BinaryOp::LogicalShiftRight => IntegerOp::ShiftRight { signed: false },
        BinaryOp::ArithmeticShiftRight => IntegerOp::ShiftRight { signed: true },
        BinaryOp::And => IntegerOp::And,
        BinaryOp::Or => IntegerOp::Or,
        BinaryOp::Xor => IntegerOp::Xor,
    }
}

impl Lowering<'_> {
    /// On two integers of one width.
    #[inline]
    pub(in crate::lower) fn arithmetic(&mut self, op: BinaryOp, left: Val, right: Val) -> Val {
        let (op, bits) = (word_operation(op), left.bits());
        if bits > 64 {
            return self.wide_arithmetic(op, left, right);
        }
        let width = Width::for_arithmetic(bits);
        let mut clean = |value: Val, signed| match bits == width.bits() {
            true => value.first,
            false => self.code.extend(value.first, bits, signed),
        };
        let (one, other) = match op {
            IntegerOp::Divide { signed } | IntegerOp::Remainder { signed } => {
                (clean(left, signed), clean(right, signed))
            }
            // A count is read from the lowest byte at most.
            IntegerOp::ShiftLeft | IntegerOp::ShiftRight { .. } => {
                let count = if bits < 8 { clean(right, false) } else { right.first };
                match op {
                    IntegerOp::ShiftRight { signed } => (clean(left, signed), count),
                    _ => (left.first, count),
                }
            }
            _ => (left.first, right.first),
        };
        Val::new(left.shape, self.code.binary(op, width, one, other))
    }

    /// The shift or the mask that can replace a division by a power of two.
    #[inline]
    pub(in crate::lower) fn cheaper_division(
        &mut self,
        op: BinaryOp,
        flags: OpFlags,
        divisor: Val,
    ) -> Option<(BinaryOp, Val)> {
        let cheaper = match op {
            BinaryOp::UnsignedDivide => BinaryOp::LogicalShiftRight,
            BinaryOp::UnsignedRemainder => BinaryOp::And,
            BinaryOp::SignedDivide if flags.contains(OpFlags::EXACT) => {
                BinaryOp::ArithmeticShiftRight
            }
            _ => return None,
        };
        let Shape::Scalar(Scalar::Integer(bits @ ..=64)) = divisor.shape else { return None };
        let known = self.code.as_constant(divisor.first)?;
        let power =
            known.checked_ilog2().filter(|&power| known == 1 << power && power + 1 < bits)?;
        let operand = if cheaper == BinaryOp::And { (1 << power) - 1 } else { power.into() };
        Some((cheaper, self.integer(bits, operand)))
    }

    /// With a constant on the right.
    pub(in crate::lower) fn arithmetic_with(&mut self, op: BinaryOp, left: Val, right: i64) -> Val {
        let right = self.integer(left.bits(), right);
        self.arithmetic(op, left, right)
    }

    #[inline]
    pub(in crate::lower) fn compare_integers(
        &mut self,
        predicate: Predicate,
        left: Val,
        right: Val,
    ) -> Val {
        let bits = left.bits();
        if bits > 64 {
            return Val::bool(self.compare_wide(predicate, left, right));
        }
        let condition = match Width::exactly(bits) {
            Some(width) => Condition {
                test: Test::Integer(predicate, width),
                left: left.first,
                right: right.first,
            },
            None => {
                let [left, right] = [left, right]
                    .map(|side| self.code.extend(side.first, bits, predicate.is_signed()));
                Condition::words(predicate, left, right)
            }
        };
        Val::bool(self.code.set(condition))
    }

    /// With a constant on the right.
    pub(in crate::lower) fn compare_with(
        &mut self,
        predicate: Predicate,
        left: Val,
        right: i64,
    ) -> Val {
        let right = self.integer(left.bits(), right);
        self.compare_integers(predicate, left, right)
    }

    /// Truncates or extends an integer.
    #[inline]
    pub(in crate::lower) fn resize(&mut self, value: Val, bits: u32, signed: bool) -> Val {
        let (from, shape) = (value.bits(), Shape::integer(bits));
        match bits {
            ..=64 if bits <= from => Val::new(shape, value.first),
            ..=64 => Val::new(shape, self.code.extend(value.first, from, signed)),
            _ => {
                let mut words =
                    if bits > from { self.clean_words(value, signed) } else { self.parts(value) };
                let fill = self.fill_word(&words, signed);
                words.resize(shape.part_count(), fill);
                self.assemble(shape, &words)
            }
        }
    }

    /// The words of an integer, with the last one extended.
    pub(in crate::lower) fn clean_words(&mut self, value: Val, signed: bool) -> Parts {
        let mut words = self.parts(value);
        let spare = 64 * words.len() as u32 - value.bits();
        if let Some(last) = words.last_mut() {
            *last = self.code.extend(*last, 64 - spare, signed);
        }
        words
    }

    /// The word that would extend these clean ones.
    pub(super) fn fill_word(&mut self, words: &[Operand], signed: bool) -> Operand {
        match words.last() {
            Some(&last) if signed => {
                self.code.word_with(IntegerOp::ShiftRight { signed }, last, 63)
            }
            _ => Operand::ZERO,
        }
    }

    /// An integer in which only this bit is set.
    pub(in crate::lower) fn single_bit(&mut self, bits: u32, bit: u32) -> Val {
        let mut words = Parts::from_elem(Operand::ZERO, bits.div_ceil(64) as usize);
        words[bit as usize / 64] = self.code.constant(1 << (bit % 64));
        self.assemble(Shape::integer(bits), &words)
    }

    pub(in crate::lower) fn complement(&mut self, value: Val) -> Val {
        self.arithmetic_with(BinaryOp::Xor, value, -1)
    }

    /// The integer, or its negation if the flag is set.
    pub(in crate::lower) fn negate_if(&mut self, flag: Val, value: Val) -> Val {
        let zero = self.integer(value.bits(), 0);
        let negated = self.arithmetic(BinaryOp::Subtract, zero, value);
        self.choose_by(flag, negated, value)
    }
}
