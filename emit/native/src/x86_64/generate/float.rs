//! Floating point and vectors, with SSE2 and the x87.

use bitsmith_bitcode::ir::Predicate;

use super::Generator;
use super::operands::{Place, XMM14, XMM15};
use crate::lir::{
    Address, Conversion, ExtendedOp, ExtendedSource, FloatOp, Operand, Precision, VectorOp, Width,
};
use crate::x86_64::encoding::opcodes::*;
use crate::x86_64::encoding::{Alu, DEFAULT, Flags, Gpr, Immediate, Opcode};

/// The bits of the x87's control word that make it round towards zero.
const ROUND_TOWARDS_ZERO: i32 = 0xc00;
/// The shuffle that brings the upper two of four lanes down.
const UPPER_LANES: i32 = 0b11_10_11_10;

/// How to tell a predicate from the flags of an unordered comparison, which sets the zero, carry
/// and parity flags for a NaN.
enum FloatTest {
    Direct(Flags),
    Swapped(Flags),
    /// Equal and ordered, or the opposite. No single condition says so.
    Equality(bool),
}

impl FloatTest {
    fn of(predicate: Predicate) -> Self {
        match predicate {
            Predicate::OrderedGreater => Self::Direct(Flags::Above),
            Predicate::OrderedGreaterOrEqual => Self::Direct(Flags::AboveOrEqual),
            Predicate::OrderedLess => Self::Swapped(Flags::Above),
            Predicate::OrderedLessOrEqual => Self::Swapped(Flags::AboveOrEqual),
            Predicate::UnorderedLess => Self::Direct(Flags::Below),
            Predicate::UnorderedLessOrEqual => Self::Direct(Flags::BelowOrEqual),
            Predicate::UnorderedGreater => Self::Swapped(Flags::Below),
            Predicate::UnorderedGreaterOrEqual => Self::Swapped(Flags::BelowOrEqual),
            Predicate::OrderedNotEqual => Self::Direct(Flags::NotEqual),
            Predicate::UnorderedEqual => Self::Direct(Flags::Equal),
            Predicate::Ordered => Self::Direct(Flags::NoParity),
            Predicate::Unordered => Self::Direct(Flags::Parity),
            other => Self::Equality(other == Predicate::OrderedEqual),
        }
    }
}

fn arithmetic(op: FloatOp) -> Opcode {
    match op {
        FloatOp::Add => FLOAT_ADD,
        FloatOp::Subtract => FLOAT_SUB,
        FloatOp::Multiply => FLOAT_MUL,
        FloatOp::Divide => FLOAT_DIV,
        FloatOp::SquareRoot => FLOAT_SQRT,
    }
}

impl Generator<'_> {
    pub(super) fn vector(&mut self, result: Place, op: VectorOp, left: Operand, right: Operand) {
        let opcode = match op {
            VectorOp::Scalar(op, precision) => arithmetic(op).scalar(precision),
            VectorOp::Packed(op, precision) => arithmetic(op).packed(precision),
            VectorOp::Add(lane) => PADD[lane as usize],
            VectorOp::Subtract(lane) => PSUB[lane as usize],
            VectorOp::And => ANDPS,
            VectorOp::Or => ORPS,
            VectorOp::Xor => XORPS,
            VectorOp::JoinHalves => PUNPCKLQDQ,
        };
        self.vector_in_place(result, opcode, self.place(left), self.place(right), Immediate::NONE);
    }

    /// For an instruction that overwrites its left operand.
    pub(super) fn vector_in_place(
        &mut self,
        result: Place,
        opcode: Opcode,
        left: Place,
        right: Place,
        immediate: Immediate,
    ) {
        let register = match result {
            Place::Xmm(own) if right != result || left == result => own,
            _ => XMM15,
        };
        self.load_xmm(register, left);
        let right = self.vector_operand(right, XMM14);
        self.asm.encode(opcode, DEFAULT, register.0, right, immediate);
        self.copy(result, Place::Xmm(register));
    }

    pub(super) fn convert(&mut self, result: Place, op: Conversion, operand: Operand) {
        let operand = self.place(operand);
        match op {
            Conversion::IntegerToFloat(precision) => self.define_vector(result, |this, to| {
                let operand = this.word_operand(operand, Gpr::RAX);
                // The conversion keeps the other lanes, and would wait for them.
                this.asm.sse(XORPS, DEFAULT, to, to);
                this.asm.sse(CVTSI2S.scalar(precision), Width::W64, to, operand);
            }),
            Conversion::FloatToInteger(precision) => self.define(result, |this, to| {
                let operand = this.vector_operand(operand, XMM15);
                this.asm.op(CVTTS2SI.scalar(precision), Width::W64, to, operand);
            }),
            Conversion::Resize(precision) => self.define_vector(result, |this, to| {
                let from = if precision == Precision::Single {
                    Precision::Double
                } else {
                    Precision::Single
                };
                let operand = this.vector_operand(operand, XMM15);
                this.asm.sse(FLOAT_RESIZE.scalar(from), DEFAULT, to, operand);
            }),
            Conversion::HighHalf => {
                let operand = self.vector_operand(operand, XMM15);
                self.asm.encode(PSHUFD, DEFAULT, XMM15.0, operand, Immediate::byte(UPPER_LANES));
                self.copy(result, Place::Xmm(XMM15));
            }
        }
    }

    pub(super) fn test_floats(
        &mut self,
        predicate: Predicate,
        precision: Precision,
        left: Place,
        right: Place,
    ) -> Flags {
        let (left, right, flags) = match FloatTest::of(predicate) {
            FloatTest::Direct(flags) => (left, right, flags),
            FloatTest::Swapped(flags) => (right, left, flags),
            FloatTest::Equality(is_equal) => {
                self.load_xmm(XMM15, left);
                let right = self.vector_operand(right, XMM14);
                self.asm.encode(
                    FLOAT_CMP.scalar(precision),
                    DEFAULT,
                    XMM15.0,
                    right,
                    Immediate::byte(0),
                );
                self.asm.sse(MOVD_TO, DEFAULT, XMM15, Gpr::RAX);
                self.asm.op(TEST, DEFAULT, Gpr::RAX, Gpr::RAX);
                return if is_equal { Flags::NotEqual } else { Flags::Equal };
            }
        };
        let (left, right) = (self.in_xmm(left, XMM15), self.vector_operand(right, XMM14));
        self.asm.sse(UCOMIS.packed(precision), DEFAULT, left, right);
        flags
    }

    pub(super) fn extended(&mut self, result: Place, op: ExtendedOp, address: Address) {
        use ExtendedSource::{Extended, Float, Integer};
        let transfer = match op {
            ExtendedOp::Push(Float(Precision::Single)) => FLD_SINGLE,
            ExtendedOp::Push(Float(Precision::Double)) => FLD_DOUBLE,
            ExtendedOp::Push(Extended) => FLD_EXTENDED,
            ExtendedOp::Push(Integer) => FILD,
            ExtendedOp::Pop(Float(Precision::Single)) => FSTP_SINGLE,
            ExtendedOp::Pop(Float(Precision::Double)) => FSTP_DOUBLE,
            ExtendedOp::Pop(Extended) => FSTP_EXTENDED,
            ExtendedOp::Pop(Integer) => return self.pop_integer(address),
            ExtendedOp::Compare(predicate) => return self.compare_extended(result, predicate),
            ExtendedOp::Compute(op) => {
                return self.asm.raw(match op {
                    FloatOp::Add => FADDP,
                    FloatOp::Subtract => FSUBP,
                    FloatOp::Multiply => FMULP,
                    FloatOp::Divide => FDIVP,
                    FloatOp::SquareRoot => FSQRT,
                });
            }
        };
        let memory = self.memory(address);
        self.asm.unary(transfer, DEFAULT, memory);
    }

    /// Before SSE3, truncating means changing the rounding mode and changing it back.
    fn pop_integer(&mut self, address: Address) {
        let [integer, old_mode, new_mode] = [0, 8, 10]
            .map(|offset| self.memory(Address { offset: address.offset + offset, ..address }));
        self.asm.unary(FNSTCW, DEFAULT, old_mode);
        self.zero_extend(Gpr::RAX, Width::W16, old_mode);
        self.asm.alu_immediate(Alu::Or, DEFAULT, Gpr::RAX, ROUND_TOWARDS_ZERO);
        self.asm.op(MOV_TO, Width::W16, Gpr::RAX, new_mode);
        self.asm.unary(FLDCW, DEFAULT, new_mode);
        self.asm.unary(FISTP, DEFAULT, integer);
        self.asm.unary(FLDCW, DEFAULT, old_mode);
    }

    fn compare_extended(&mut self, result: Place, predicate: Predicate) {
        let test = FloatTest::of(predicate);
        // The instruction takes the top of the stack as its left operand.
        if matches!(test, FloatTest::Direct(_)) {
            self.asm.raw(FXCH);
        }
        self.asm.raw(FUCOMIP);
        self.asm.raw(FSTP_TOP);
        let flags = match test {
            FloatTest::Direct(flags) | FloatTest::Swapped(flags) => flags,
            FloatTest::Equality(is_equal) => {
                self.asm.op(SET.when(Flags::Equal), Width::W8, Gpr::RAX, Gpr::RAX);
                self.asm.op(SET.when(Flags::NoParity), Width::W8, Gpr::RAX, Gpr::RDX);
                self.asm.alu(Alu::And, Width::W8, Gpr::RAX, Gpr::RDX);
                if is_equal { Flags::NotEqual } else { Flags::Equal }
            }
        };
        self.set(result, flags);
    }
}
