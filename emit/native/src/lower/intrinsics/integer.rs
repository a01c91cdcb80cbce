//! Intrinsics on integers of any width.

use bitsmith_bitcode::ir::BinaryOp::{self, *};
use bitsmith_bitcode::ir::Predicate;

use crate::error::{invalid, unsupported};
use crate::lir::{BitOp, Class, Condition, IntegerOp, Op, Operand, Width};
use crate::lower::Lowering;
use crate::lower::values::{Parts, Scalar, Shape, Val};
use crate::{Result, limits};

/// The lower bit of each pair, the lower pair of each nibble, and the lower nibble of each byte.
const LOWER_HALVES: [(i64, i64); 3] =
    [(1, repeated(0x55)), (2, repeated(0x33)), (4, repeated(0x0f))];

const fn repeated(byte: u8) -> i64 {
    i64::from_le_bytes([byte; 8])
}

#[derive(Debug, Clone, Copy)]
pub enum IntegerIntrinsic {
    Absolute,
    LeadingZeros,
    TrailingZeros,
    Population,
    SwapBytes,
    ReverseBits,
    CarrylessMultiply,
    /// The low bits go to the places that a mask names.
    DepositBits,
    /// The bits that a mask names go to the low places.
    ExtractBits,
    FunnelShift {
        left: bool,
    },
    ThreeWay {
        signed: bool,
    },
    Saturating {
        op: BinaryOp,
        signed: bool,
    },
}

impl Lowering<'_> {
    pub(super) fn integer_intrinsic(
        &mut self,
        which: IntegerIntrinsic,
        arguments: &[Val],
        result_bits: u32,
    ) -> Result<Val> {
        use IntegerIntrinsic::*;
        let Some(&value @ Val { shape: Shape::Scalar(Scalar::Integer(_)), .. }) = arguments.first()
        else {
            invalid!("an intrinsic needs an integer");
        };
        let are_alike = arguments.iter().all(|other| other.shape == value.shape);
        Ok(match (which, arguments) {
            (Absolute, _) => {
                let is_negative = self.compare_with(Predicate::SignedLess, value, 0);
                self.negate_if(is_negative, value)
            }
            (LeadingZeros, _) => self.count_zeros(BitOp::LeadingZeros, value),
            (TrailingZeros, _) => self.count_zeros(BitOp::TrailingZeros, value),
            (Population, _) => {
                let words = self.clean_words(value, false);
                let total = words.into_iter().fold(Operand::ZERO, |total, word| {
                    let count = self.population(word);
                    self.code.word(IntegerOp::Add, total, count)
                });
                self.resize(Val::word(total), value.bits(), false)
            }
            (SwapBytes, _) => self.reverse(value, false),
            (ReverseBits, _) => self.reverse(value, true),
            (FunnelShift { left }, &[high, low, count]) if are_alike => {
                self.funnel_shift(left, high, low, count)
            }
            (CarrylessMultiply | DepositBits | ExtractBits, &[_, mask]) if are_alike => {
                self.for_each_set_bit(which, value, mask)?
            }
            (ThreeWay { signed }, &[left, right]) if are_alike => {
                let less = if signed { Predicate::SignedLess } else { Predicate::UnsignedLess };
                let [above, below] = [(right, left), (left, right)].map(|(one, other)| {
                    let holds = self.compare_integers(less, one, other);
                    self.resize(holds, result_bits, false)
                });
                self.arithmetic(Subtract, above, below)
            }
            (Saturating { op, signed }, &[left, right]) if are_alike => {
                self.saturating(op, signed, left, right)
            }
            _ => invalid!("an intrinsic has the wrong arguments"),
        })
    }

    /// The operations that take one step for each bit that is set in their second operand.
    fn for_each_set_bit(
        &mut self,
        which: IntegerIntrinsic,
        mut value: Val,
        mask: Val,
    ) -> Result<Val> {
        let bits = value.bits();
        if bits > limits::BITWISE_BITS {
            unsupported!("this intrinsic on {bits} bits");
        }
        let (zero, mut next_low_bit) = (self.integer(bits, 0), self.integer(bits, 1));
        let mut result = zero;
        for position in 0..bits {
            let bit = self.single_bit(bits, position);
            let is_set = self.have_common_bits(mask, bit);
            let term = match which {
                IntegerIntrinsic::DepositBits => {
                    let is_one = self.have_common_bits(value, next_low_bit);
                    self.choose_by(is_one, bit, zero)
                }
                IntegerIntrinsic::ExtractBits => {
                    let is_one = self.have_common_bits(value, bit);
                    self.choose_by(is_one, next_low_bit, zero)
                }
                _ => {
                    let doubled = self.arithmetic(Add, value, value);
                    std::mem::replace(&mut value, doubled)
                }
            };
            let term = self.choose_by(is_set, term, zero);
            result = self.arithmetic(Xor, result, term);
            let advanced = self.arithmetic(Add, next_low_bit, next_low_bit);
            next_low_bit = self.choose_by(is_set, advanced, next_low_bit);
        }
        Ok(result)
    }

    fn have_common_bits(&mut self, one: Val, other: Val) -> Val {
        let common = self.arithmetic(And, one, other);
        self.compare_with(Predicate::NotEqual, common, 0)
    }

    fn bit_operation(&mut self, op: BitOp, operand: Operand) -> Operand {
        self.code.compute(Class::Word, Op::Unary { op, operand })
    }

    pub(in crate::lower) fn count_zeros(&mut self, op: BitOp, value: Val) -> Val {
        let (bits, mut words) = (value.bits(), self.clean_words(value, false));
        let spare = 64 * words.len() as u32 - bits;
        if op == BitOp::TrailingZeros {
            words.reverse();
            if spare > 0 {
                // A bit just beyond the value stops the count for zero.
                words[0] = self.code.word_with(IntegerOp::Or, words[0], 1 << (64 - spare));
            }
        }
        // From the word that counting would reach last to the one that it starts with.
        let mut total = self.bit_operation(op, words[0]);
        for &word in &words[1..] {
            let own = self.bit_operation(op, word);
            let beyond = self.code.word_with(IntegerOp::Add, total, 64);
            total = self.code.select(
                Class::Word,
                Condition::words(Predicate::Equal, word, Operand::ZERO),
                beyond,
                own,
            );
        }
        if op == BitOp::LeadingZeros {
            total = self.code.word_with(IntegerOp::Subtract, total, spare.into());
        }
        self.resize(Val::word(total), bits, false)
    }

    /// Adds neighbouring fields up to bytes, and the bytes with a multiplication.
    fn population(&mut self, word: Operand) -> Operand {
        let bytes = LOWER_HALVES.into_iter().fold(word, |word, (shift, mask)| {
            let (lower, upper) = self.halves(word, shift, mask);
            self.code.word(IntegerOp::Add, lower, upper)
        });
        let sums = self.code.word_with(IntegerOp::Multiply, bytes, repeated(1));
        self.code.word_with(IntegerOp::SHIFT_RIGHT, sums, 56)
    }

    /// The lower and the upper half of each field, both in the place of the lower.
    fn halves(&mut self, word: Operand, shift: i64, mask: i64) -> (Operand, Operand) {
        let mask = self.code.constant(mask);
        let lowered = self.code.word_with(IntegerOp::SHIFT_RIGHT, word, shift);
        (self.code.word(IntegerOp::And, word, mask), self.code.word(IntegerOp::And, lowered, mask))
    }

    fn reverse(&mut self, value: Val, within_bytes: bool) -> Val {
        let mut words: Parts = self.parts(value).into_iter().rev().collect();
        for word in &mut words {
            *word = self.bit_operation(BitOp::SwapBytes, *word);
            for (shift, mask) in LOWER_HALVES.into_iter().filter(|_| within_bytes) {
                let (lower, upper) = self.halves(*word, shift, mask);
                let raised = self.code.word_with(IntegerOp::ShiftLeft, lower, shift);
                *word = self.code.word(IntegerOp::Or, raised, upper);
            }
        }
        let words = self.extract_bits(&words, 64 * words.len() as u32 - value.bits(), value.bits());
        self.assemble(value.shape, &words)
    }

    fn funnel_shift(&mut self, is_left: bool, high: Val, low: Val, count: Val) -> Val {
        let bits = high.bits();
        if matches!(bits, 32 | 64) && high.first == low.first {
            let width = Width::for_arithmetic(bits);
            let count = match is_left {
                true => count.first,
                false => self.code.binary(IntegerOp::Subtract, width, Operand::ZERO, count.first),
            };
            return Val::new(
                high.shape,
                self.code.binary(IntegerOp::RotateLeft, width, high.first, count),
            );
        }
        if bits == 1 {
            return if is_left { high } else { low };
        }
        let count = match bits.is_power_of_two() {
            true => self.arithmetic_with(And, count, i64::from(bits) - 1),
            false => self.arithmetic_with(UnsignedRemainder, count, bits.into()),
        };
        let last_bit = self.integer(bits, i64::from(bits) - 1);
        let opposite = self.arithmetic(Subtract, last_bit, count);
        let (kept, towards, entering, away) = match is_left {
            true => (high, ShiftLeft, low, LogicalShiftRight),
            false => (low, LogicalShiftRight, high, ShiftLeft),
        };
        // In two steps, since a shift by the whole width means nothing.
        let entering = self.arithmetic_with(away, entering, 1);
        let kept = self.arithmetic(towards, kept, count);
        let entering = self.arithmetic(away, entering, opposite);
        self.arithmetic(Or, kept, entering)
    }

    /// The wrapped result, and whether it is wrong.
    pub(super) fn with_overflow(
        &mut self,
        op: BinaryOp,
        signed: bool,
        left: Val,
        right: Val,
    ) -> (Val, Val) {
        let bits = left.bits();
        if op == Multiply {
            let [left, right] = [left, right].map(|factor| self.resize(factor, 2 * bits, signed));
            let exact = self.arithmetic(op, left, right);
            let wrapped = self.resize(exact, bits, signed);
            let widened = self.resize(wrapped, 2 * bits, signed);
            return (wrapped, self.compare_integers(Predicate::NotEqual, exact, widened));
        }
        let result = self.arithmetic(op, left, right);
        let overflowed = match (op, signed) {
            (ShiftLeft, _) => {
                let restored = self.arithmetic(
                    if signed { ArithmeticShiftRight } else { LogicalShiftRight },
                    result,
                    right,
                );
                self.compare_integers(Predicate::NotEqual, restored, left)
            }
            (Add, false) => self.compare_integers(Predicate::UnsignedLess, result, left),
            (_, false) => self.compare_integers(Predicate::UnsignedLess, left, right),
            // The result has the wrong sign although the operands pulled the same way.
            (_, true) => {
                let changed = self.arithmetic(Xor, result, left);
                let pulled = self.arithmetic(Xor, if op == Add { result } else { left }, right);
                let both = self.arithmetic(And, changed, pulled);
                self.compare_with(Predicate::SignedLess, both, 0)
            }
        };
        (result, overflowed)
    }

    fn saturating(&mut self, op: BinaryOp, signed: bool, left: Val, right: Val) -> Val {
        let bits = left.bits();
        let (result, overflowed) = self.with_overflow(op, signed, left, right);
        let limit = if signed {
            let lowest = self.single_bit(bits, bits - 1);
            let highest = self.complement(lowest);
            let is_negative = self.compare_with(Predicate::SignedLess, left, 0);
            self.choose_by(is_negative, lowest, highest)
        } else {
            self.integer(bits, if op == Subtract { 0 } else { -1 })
        };
        self.choose_by(overflowed, limit, result)
    }
}
