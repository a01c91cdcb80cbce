//! Integers of several words.

use bitsmith_bitcode::ir::{BinaryOp, Predicate};

use crate::lir::{Class, Condition, IntegerOp, Op, Operand};
use crate::lower::Lowering;
use crate::lower::values::{Parts, Scalar, Val};

impl Lowering<'_> {
    pub(super) fn wide_arithmetic(&mut self, op: IntegerOp, left: Val, right: Val) -> Val {
        let (one, other) = (self.parts(left), self.parts(right));
        let words = match op {
            IntegerOp::Add | IntegerOp::Subtract => self.add_words(op, &one, &other),
            IntegerOp::Multiply => self.multiply_words(&one, &other),
            IntegerOp::ShiftLeft => self.shift_words(op, one, right.first),
            IntegerOp::ShiftRight { signed } => {
                let words = self.clean_words(left, signed);
                self.shift_words(op, words, right.first)
            }
            IntegerOp::Divide { signed } => return self.divide_wide(left, right, signed, false),
            IntegerOp::Remainder { signed } => return self.divide_wide(left, right, signed, true),
            _ => one
                .iter()
                .zip(&other)
                .map(|(&one, &other)| self.code.word(op, one, other))
                .collect(),
        };
        self.assemble(left.shape, &words)
    }

    /// Adds or subtracts two words, and gives the carry or the borrow too.
    fn with_carry(&mut self, op: IntegerOp, left: Operand, right: Operand) -> (Operand, Operand) {
        let result = self.code.word(op, left, right);
        if right == Operand::ZERO || (left == Operand::ZERO && op == IntegerOp::Add) {
            return (result, Operand::ZERO);
        }
        let smaller = if op == IntegerOp::Add { result } else { left };
        (result, self.code.compare(Predicate::UnsignedLess, smaller, right))
    }

    fn add_words(&mut self, op: IntegerOp, left: &[Operand], right: &[Operand]) -> Parts {
        let mut carry = Operand::ZERO;
        let word = |(&left, &right)| {
            let (partial, first_carry) = self.with_carry(op, left, right);
            let (result, second_carry) = self.with_carry(op, partial, carry);
            carry = self.code.word(IntegerOp::Or, first_carry, second_carry);
            result
        };
        left.iter().zip(right).map(word).collect()
    }

    fn multiply_words(&mut self, left: &[Operand], right: &[Operand]) -> Parts {
        let mut product = Parts::from_elem(Operand::ZERO, left.len());
        for (row, &factor) in left.iter().enumerate() {
            let mut carry = Operand::ZERO;
            for (sum, &other) in product[row..].iter_mut().zip(right) {
                let low = self.code.word(IntegerOp::Multiply, factor, other);
                let high = self.code.word(IntegerOp::MultiplyHigh, factor, other);
                let (partial, first_carry) = self.with_carry(IntegerOp::Add, low, *sum);
                let (total, second_carry) = self.with_carry(IntegerOp::Add, partial, carry);
                let high = self.code.word(IntegerOp::Add, high, first_carry);
                (*sum, carry) = (total, self.code.word(IntegerOp::Add, high, second_carry));
            }
        }
        product
    }

    /// Shifts by whole words, one stage for each bit of the count, and then within words.
    fn shift_words(&mut self, op: IntegerOp, mut words: Parts, count: Operand) -> Parts {
        let fill = self.fill_word(&words, op == IntegerOp::ShiftRight { signed: true });
        // From here on, bits move towards the start of the list.
        let (towards, away) = match op {
            IntegerOp::ShiftLeft => (op, IntegerOp::SHIFT_RIGHT),
            _ => (IntegerOp::SHIFT_RIGHT, IntegerOp::ShiftLeft),
        };
        if op == IntegerOp::ShiftLeft {
            words.reverse();
        }
        let word_at = |words: &Parts, index: usize| *words.get(index).unwrap_or(&fill);
        for stage in 0..words.len().next_power_of_two().ilog2() {
            let bit = self.code.word_with(IntegerOp::And, count, 64 << stage);
            let known = self.code.as_constant(bit);
            let is_set = Condition::words(Predicate::NotEqual, bit, Operand::ZERO);
            for index in 0..words.len() {
                let further = word_at(&words, index + (1 << stage));
                words[index] = match known {
                    Some(0) => words[index],
                    Some(_) => further,
                    None => self.code.select(Class::Word, is_set, further, words[index]),
                };
            }
        }
        let within = self.code.word_with(IntegerOp::And, count, 63);
        let opposite = self.code.word_with(IntegerOp::Xor, within, 63);
        for index in (0..words.len()).filter(|_| within != Operand::ZERO) {
            let own = self.code.word(towards, words[index], within);
            // In two steps, since a shift by 64 would be one by 0.
            let entering = self.code.word_with(away, word_at(&words, index + 1), 1);
            let entering = self.code.word(away, entering, opposite);
            words[index] = self.code.word(IntegerOp::Or, own, entering);
        }
        if op == IntegerOp::ShiftLeft {
            words.reverse();
        }
        words
    }

    fn divide_wide(&mut self, left: Val, right: Val, signed: bool, wants_remainder: bool) -> Val {
        let bits = left.bits();
        if bits <= 128 {
            let name = match (wants_remainder, signed) {
                (false, false) => "__udivti3",
                (false, true) => "__divti3",
                (true, false) => "__umodti3",
                (true, true) => "__modti3",
            };
            let arguments = [left, right].map(|value| self.resize(value, 128, signed));
            let result = self.call_runtime(name, &arguments, Some(Scalar::Integer(128)));
            return self.resize(result, bits, signed);
        }
        if !signed {
            let (quotient, remainder) = self.long_division(left, right);
            return if wants_remainder { remainder } else { quotient };
        }
        let [left_sign, right_sign] =
            [left, right].map(|value| self.compare_with(Predicate::SignedLess, value, 0));
        let (left, right) = (self.negate_if(left_sign, left), self.negate_if(right_sign, right));
        let magnitude = self.divide_wide(left, right, false, wants_remainder);
        let sign = if wants_remainder {
            left_sign
        } else {
            self.arithmetic(BinaryOp::Xor, left_sign, right_sign)
        };
        self.negate_if(sign, magnitude)
    }

    /// A loop that shifts the dividend out and the quotient in, one bit a turn.
    fn long_division(&mut self, dividend: Val, divisor: Val) -> (Val, Val) {
        let (bits, count) = (dividend.bits(), dividend.shape.part_count());
        let state = |this: &Self, remainder: Val, quotient: Val, turns: Operand| {
            let mut parts = this.parts(remainder);
            this.append_parts(quotient, &mut parts);
            parts.push(turns);
            parts
        };
        let zero = self.integer(bits, 0);
        let initial = state(self, zero, dividend, Operand::Immediate(bits as i32));
        let variables: Parts =
            initial.iter().map(|_| self.code.new_variable(Class::Word)).collect();
        let (again, done) = (self.code.new_label(), self.code.new_label());
        self.code.assign(&variables, &initial);
        self.code.bind(again);
        let remainder = self.assemble(dividend.shape, &variables[..count]);
        let quotient = self.assemble(dividend.shape, &variables[count..2 * count]);
        let turns = variables[2 * count];
        self.code.perform(Op::Branch {
            condition: Condition::words(Predicate::Equal, turns, Operand::ZERO),
            target: done,
        });

        // The remainder has had fewer turns than it has bits, so doubling it cannot overflow.
        let entering =
            self.arithmetic_with(BinaryOp::LogicalShiftRight, quotient, i64::from(bits) - 1);
        let doubled = self.arithmetic_with(BinaryOp::ShiftLeft, remainder, 1);
        let doubled = self.arithmetic(BinaryOp::Or, doubled, entering);
        let fits = self.compare_integers(Predicate::UnsignedGreaterOrEqual, doubled, divisor);
        let reduced = self.arithmetic(BinaryOp::Subtract, doubled, divisor);
        let next_remainder = self.choose_by(fits, reduced, doubled);
        let shifted = self.arithmetic_with(BinaryOp::ShiftLeft, quotient, 1);
        let digit = self.resize(fits, bits, false);
        let next_quotient = self.arithmetic(BinaryOp::Or, shifted, digit);
        let next_turns = self.code.word_with(IntegerOp::Subtract, turns, 1);
        let next = state(self, next_remainder, next_quotient, next_turns);
        self.code.assign(&variables, &next);
        self.code.perform(Op::Jump(again));
        self.code.bind(done);
        (quotient, remainder)
    }

    /// The highest pair of words that differ decides.
    pub(super) fn compare_wide(&mut self, predicate: Predicate, left: Val, right: Val) -> Operand {
        let signed = predicate.is_signed();
        let (left, right) = (self.clean_words(left, signed), self.clean_words(right, signed));
        let mut outcome = None;
        for (index, (&one, &other)) in left.iter().zip(&right).enumerate() {
            let own_predicate =
                if index + 1 == left.len() { predicate } else { predicate.unsigned() };
            let own = self.code.compare(own_predicate, one, other);
            let is_tied = Condition::words(Predicate::Equal, one, other);
            outcome = Some(
                outcome.map_or(own, |lower| self.code.select(Class::Word, is_tied, lower, own)),
            );
        }
        outcome.unwrap_or(Operand::ZERO)
    }
}
