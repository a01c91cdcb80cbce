//! Arithmetic on words, and conditions.

use bitsmith_bitcode::ir::Predicate;

use super::Generator;
use super::operands::{Place, XMM15};
use crate::lir::{BitOp, Condition, IntegerOp, Operand, Test, Width};
use crate::x86_64::encoding::opcodes::*;
use crate::x86_64::encoding::{Alu, DEFAULT, Flags, Gpr, Immediate, Rm, Shift};

impl Generator<'_> {
    pub(super) fn binary(
        &mut self,
        result: Place,
        op: IntegerOp,
        width: Width,
        left: Operand,
        right: Operand,
    ) {
        let (mut left, mut right) = (self.place(left), self.place(right));
        if right == result && op.is_commutative() {
            (left, right) = (right, left);
        }
        let alu = match op {
            IntegerOp::Add => Alu::Add,
            IntegerOp::Subtract => Alu::Sub,
            IntegerOp::And => Alu::And,
            IntegerOp::Or => Alu::Or,
            IntegerOp::Xor => Alu::Xor,
            IntegerOp::Multiply => return self.multiply(result, width, left, right),
            IntegerOp::ShiftLeft => return self.shift(result, Shift::Shl, width, left, right),
            IntegerOp::RotateLeft => return self.shift(result, Shift::Rol, width, left, right),
            IntegerOp::ShiftRight { signed } => {
                return self.shift(
                    result,
                    if signed { Shift::Sar } else { Shift::Shr },
                    width,
                    left,
                    right,
                );
            }
            IntegerOp::MultiplyHigh | IntegerOp::Divide { .. } | IntegerOp::Remainder { .. } => {
                return self.double_width(result, op, width, left, right);
            }
        };
        match (alu, left, right) {
            (Alu::Add, Place::Gpr(base), Place::Immediate(offset)) if left != result => {
                self.define(result, |this, to| {
                    this.asm.op(LEA, width, to, Rm::Memory { base, offset })
                });
            }
            (_, _, Place::Immediate(value)) => self.define(result, |this, to| {
                this.load_gpr(to, left);
                this.asm.alu_immediate(alu, width, to, value);
            }),
            _ => self.in_place(result, left, right, |this, to, right| {
                this.asm.alu(alu, width, to, right)
            }),
        }
    }

    /// For an instruction that overwrites its left operand.
    #[inline(always)]
    pub(super) fn in_place(
        &mut self,
        result: Place,
        left: Place,
        right: Place,
        emit: impl FnOnce(&mut Self, Gpr, Rm),
    ) {
        let register = match result {
            Place::Gpr(own) if right != result || left == result => own,
            _ => Gpr::RAX,
        };
        self.load_gpr(register, left);
        let right = self.word_operand(right, Gpr::RDX);
        emit(self, register, right);
        self.copy(result, Place::Gpr(register));
    }

    fn multiply(&mut self, result: Place, width: Width, left: Place, right: Place) {
        if let Place::Immediate(factor) = right {
            let left = self.word_operand(left, Gpr::RAX);
            let factor = Immediate::sized(factor, width);
            self.define(result, |this, to| {
                this.asm.encode(IMUL_IMMEDIATE, width, to.0, left, factor)
            });
        } else {
            self.in_place(result, left, right, |this, to, right| {
                this.asm.op(IMUL, width, to, right)
            });
        }
    }

    fn shift(&mut self, result: Place, op: Shift, width: Width, value: Place, count: Place) {
        let known = if let Place::Immediate(known) = count { Some(known) } else { None };
        if known.is_none() {
            self.load_gpr(Gpr::RCX, count);
        }
        self.define(result, |this, to| {
            this.load_gpr(to, value);
            this.asm.shift(op, width, to, known);
        });
    }

    /// The instructions that work on RDX and RAX as one number.
    fn double_width(
        &mut self,
        result: Place,
        op: IntegerOp,
        width: Width,
        left: Place,
        right: Place,
    ) {
        self.load_gpr(Gpr::RAX, left);
        let right = self.word_operand(right, Gpr::RCX);
        let instruction = match op {
            IntegerOp::Divide { signed: true } | IntegerOp::Remainder { signed: true } => {
                self.asm.raw(if width == Width::W64 { CQO } else { CDQ });
                IDIV
            }
            IntegerOp::MultiplyHigh => MUL,
            _ => {
                self.asm.alu(Alu::Xor, DEFAULT, Gpr::RDX, Gpr::RDX);
                DIV
            }
        };
        self.asm.unary(instruction, width, right);
        let half = if matches!(op, IntegerOp::Divide { .. }) { Gpr::RAX } else { Gpr::RDX };
        self.copy(result, Place::Gpr(half));
    }

    pub(super) fn unary(&mut self, result: Place, op: BitOp, operand: Operand) {
        let operand = self.place(operand);
        // A bit scan gives the number of a bit, and for zero nothing.
        let (scan, for_zero) = match op {
            BitOp::TrailingZeros => (BSF, 64),
            BitOp::LeadingZeros => (BSR, 64 ^ 63),
            BitOp::SwapBytes => {
                return self.define(result, |this, to| {
                    this.load_gpr(to, operand);
                    this.asm.bswap(to);
                });
            }
        };
        let operand = self.word_operand(operand, Gpr::RAX);
        self.asm.load_constant(Gpr::RDX, for_zero);
        self.define(result, |this, to| {
            this.asm.op(scan, Width::W64, to, operand);
            this.asm.op(CMOV.when(Flags::Equal), DEFAULT, to, Gpr::RDX);
            if op == BitOp::LeadingZeros {
                this.asm.alu_immediate(Alu::Xor, DEFAULT, to, 63);
            }
        });
    }

    pub(super) fn extend(&mut self, result: Place, from: Width, signed: bool, operand: Operand) {
        let operand = self.word_operand(self.place(operand), Gpr::RAX);
        self.define(result, |this, to| match (signed, from) {
            (false, _) => this.zero_extend(to, from, operand),
            (true, Width::W32) => this.asm.op(MOVSXD, Width::W64, to, operand),
            (true, _) => this.asm.op(MOVSX.sized(from), Width::W64, to, operand),
        });
    }

    #[inline(always)]
    pub(super) fn zero_extend(&mut self, to: Gpr, from: Width, operand: Rm) {
        let (opcode, width) = match from {
            Width::W8 => (MOVZX.sized(from), from),
            Width::W16 => (MOVZX, DEFAULT),
            _ => (MOV, from),
        };
        self.asm.op(opcode, width, to, operand);
    }

    /// Sets the flags, and says what they are if the condition holds.
    pub(super) fn test(&mut self, condition: Condition) -> Flags {
        let (left, right) = (self.place(condition.left), self.place(condition.right));
        let (predicate, width) = match condition.test {
            Test::Integer(predicate, width) => (predicate, width),
            Test::Float(predicate, precision) => {
                return self.test_floats(predicate, precision, left, right);
            }
            Test::LowBit(bit) => {
                let left = self.word_operand(left, Gpr::RAX);
                self.asm.with_immediate(TEST_IMMEDIATE, Width::W8, left, 1);
                return if bit { Flags::NotEqual } else { Flags::Equal };
            }
        };
        match (left, right) {
            (Place::Gpr(left), Place::Immediate(0)) => {
                self.asm.op(TEST.sized(width), width, left, left)
            }
            (_, Place::Immediate(value)) => {
                let left = self.word_operand(left, Gpr::RAX);
                self.asm.alu_immediate(Alu::Cmp, width, left, value);
            }
            _ => {
                let left = self.in_gpr(left, Gpr::RAX);
                let right = self.word_operand(right, Gpr::RDX);
                self.asm.alu(Alu::Cmp, width, left, right);
            }
        }
        match predicate {
            Predicate::Equal => Flags::Equal,
            Predicate::UnsignedGreater => Flags::Above,
            Predicate::UnsignedGreaterOrEqual => Flags::AboveOrEqual,
            Predicate::UnsignedLess => Flags::Below,
            Predicate::UnsignedLessOrEqual => Flags::BelowOrEqual,
            Predicate::SignedGreater => Flags::Greater,
            Predicate::SignedGreaterOrEqual => Flags::GreaterOrEqual,
            Predicate::SignedLess => Flags::Less,
            Predicate::SignedLessOrEqual => Flags::LessOrEqual,
            _ => Flags::NotEqual,
        }
    }

    pub(super) fn set(&mut self, result: Place, flags: Flags) {
        self.asm.op(SET.when(flags), Width::W8, Gpr::RAX, Gpr::RAX);
        self.define(result, |this, to| this.zero_extend(to, Width::W8, Gpr::RAX.into()));
    }

    pub(super) fn select(
        &mut self,
        result: Place,
        condition: Condition,
        if_true: Operand,
        if_false: Operand,
    ) {
        // The operand that the result overwrites is the one to start from.
        let (condition, chosen, otherwise) = match (self.place(if_true), self.place(if_false)) {
            (if_true, if_false) if if_true == result => (condition.negated(), if_false, if_true),
            (if_true, if_false) => (condition, if_true, if_false),
        };
        if result.is_vector() {
            let (flags, done) = (self.test(condition.negated()), self.asm.new_label());
            let register = if let Place::Xmm(own) = result { own } else { XMM15 };
            self.load_xmm(register, otherwise);
            self.asm.jump(Some(flags), done);
            self.load_xmm(register, chosen);
            self.asm.bind(done);
            self.copy(result, Place::Xmm(register));
        } else {
            let flags = self.test(condition);
            self.in_place(result, otherwise, chosen, |this, to, chosen| {
                this.asm.op(CMOV.when(flags), Width::W64, to, chosen);
            });
        }
    }
}
