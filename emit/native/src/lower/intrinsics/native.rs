//! The intrinsics of one target: an instruction of its own, or a meaning that any target can have.

use bitsmith_bitcode::ir::{self, BinaryOp, Predicate};

use crate::Result;
use crate::error::{ensure, invalid, unsupported};
use crate::lir::{Class, IntegerOp, Op, Operand};
use crate::lower::Lowering;
use crate::lower::values::{Parts, Scalar, Shape, Val};

/// What such an intrinsic does. An instruction is a number in the target's own table.
#[derive(Debug, Clone, Copy)]
pub enum NativeIntrinsic {
    /// The instruction, on each register of one vector or two.
    /// If it takes a constant, that comes last.
    Vectors {
        instruction: u8,
        highest_constant: Option<u8>,
    },
    /// The instruction, on each register of a vector. Of several, each gives one bit for each lane.
    VectorToWord {
        instruction: u8,
    },
    /// The instruction, on one word or two. Without a result, on one address.
    Words {
        instruction: u8,
    },
    /// Takes a carry and two integers, and gives a carry and an integer.
    WithCarry(BinaryOp),
    /// Takes the lanes of the second vector where those of the third are negative, else the
    /// first's.
    SelectBySign,
    /// Whether no bit is set in both vectors.
    AreDisjoint {
        inverts_left: bool,
    },
    CompareLowest(Predicate),
}

impl Lowering<'_> {
    pub(super) fn native_effect(&mut self, which: NativeIntrinsic, call: &ir::Call) -> Result<()> {
        let NativeIntrinsic::Words { instruction } = which else {
            invalid!("an intrinsic lacks its result")
        };
        let [left] = self.word_arguments(call)?;
        self.code.perform(Op::Native { instruction, immediate: None, left, right: Operand::ZERO });
        Ok(())
    }

    pub(super) fn native_value(
        &mut self,
        which: NativeIntrinsic,
        arguments: &[Val],
        shape: Shape,
    ) -> Result<Val> {
        use NativeIntrinsic::*;
        let is_word = |shape| matches!(shape, Shape::Scalar(Scalar::Integer(..=64)));
        let answer = |this: &mut Self, flag| this.resize(flag, 32, false);
        Ok(match (which, arguments) {
            (Vectors { instruction, highest_constant: None }, _) => {
                self.on_each_register(instruction, None, arguments, shape)?
            }
            (
                Vectors { instruction, highest_constant: Some(highest) },
                [vectors @ .., constant],
            ) => {
                let constant = self.code.as_constant(constant.first).map(|number| number as u8);
                if constant.is_none_or(|constant| constant > highest) {
                    unsupported!("an intrinsic of the target with this constant");
                }
                self.on_each_register(instruction, constant, vectors, shape)?
            }
            (VectorToWord { instruction }, &[vector]) if is_word(shape) => {
                let lanes_in_register = 128 / register_lane_bits(vector.shape)?;
                let mut word = Operand::ZERO;
                for (index, left) in (0..).zip(self.parts(vector)) {
                    let op =
                        Op::Native { instruction, immediate: None, left, right: Operand::ZERO };
                    let bits = self.code.compute(Class::Word, op);
                    let bits = self.code.word_with(
                        IntegerOp::ShiftLeft,
                        bits,
                        (index * lanes_in_register).into(),
                    );
                    word = self.code.word(IntegerOp::Or, word, bits);
                }
                Val::new(shape, word)
            }
            (Words { instruction }, &[left @ right] | &[left, right])
                if [left.shape, right.shape, shape].into_iter().all(is_word) =>
            {
                let op = Op::Native {
                    instruction,
                    immediate: None,
                    left: left.first,
                    right: right.first,
                };
                Val::new(shape, self.code.compute(Class::Word, op))
            }
            (WithCarry(op), &[carry, left, right])
                if is_word(carry.shape) && is_word(left.shape) && left.shape == right.shape =>
            {
                let carry = self.compare_with(Predicate::NotEqual, carry, 0);
                let carry = self.resize(carry, left.bits(), false);
                let (partial, first_carry) = self.with_overflow(op, false, left, right);
                let (result, second_carry) = self.with_overflow(op, false, partial, carry);
                let carry = self.arithmetic(BinaryOp::Or, first_carry, second_carry);
                let carry = self.resize(carry, 8, false);
                self.aggregate_of(shape, &[carry, result])?
            }
            (SelectBySign, [_, _, _]) => self.map_lanes(arguments, &mut |this, lanes| {
                let selector = this.as_integer(lanes[2]);
                let is_negative = this.compare_with(Predicate::SignedLess, selector, 0);
                this.select(is_negative, lanes[1], lanes[0])
            })?,
            (AreDisjoint { inverts_left }, &[left, right]) if left.shape == right.shape => {
                register_lane_bits(left.shape)?;
                let (left, right) = (self.as_integer(left), self.as_integer(right));
                let left = if inverts_left { self.complement(left) } else { left };
                let common = self.arithmetic(BinaryOp::And, left, right);
                let are_disjoint = self.compare_with(Predicate::Equal, common, 0);
                answer(self, are_disjoint)
            }
            (CompareLowest(predicate), &[left, right]) => {
                let (left, right) = (self.lanes(left)[0], self.lanes(right)[0]);
                let holds = self.compare(predicate, left, right)?;
                ensure!(holds.shape == Shape::BOOL, "an intrinsic has the wrong arguments");
                answer(self, holds)
            }
            _ => invalid!("an intrinsic has the wrong arguments"),
        })
    }

    /// A right operand of one register, such as the count of a shift, serves every left one.
    fn on_each_register(
        &mut self,
        instruction: u8,
        immediate: Option<u8>,
        operands: &[Val],
        shape: Shape,
    ) -> Result<Val> {
        let (&[left @ right] | &[left, right]) = operands else {
            invalid!("an intrinsic has the wrong arguments")
        };
        register_lane_bits(left.shape).and(register_lane_bits(shape))?;
        ensure!(left.bits() == shape.bits(), "an intrinsic has the wrong result type");
        let rights = if right.shape == Shape::integer(32) {
            let count = self.code.extend(right.first, 32, false);
            Parts::from_elem(self.code.copy(Class::Vector, count), 1)
        } else {
            register_lane_bits(right.shape).map(|_| self.parts(right))?
        };
        let pairs = self.parts(left).into_iter().zip(rights.iter().cycle());
        let parts: Parts = pairs
            .map(|(left, &right)| {
                self.code.compute(Class::Vector, Op::Native { instruction, immediate, left, right })
            })
            .collect();
        Ok(self.assemble(shape, &parts))
    }
}

/// The width of a lane, in a vector that must fill whole registers.
fn register_lane_bits(shape: Shape) -> Result<u32> {
    match shape.packed_lane() {
        Some(lane) if shape.bits().is_multiple_of(128) => Ok(lane.bits()),
        _ => invalid!("an intrinsic needs a vector of whole registers"),
    }
}
