//! Floating-point arithmetic and comparisons, in each format.

use bitsmith_bitcode::ir::{BinaryOp, Predicate};

use crate::Result;
use crate::error::invalid;
use crate::lir::{
    Address, Class, Condition, ExtendedOp, ExtendedSource, FloatOp, Op, Operand, Precision, Test,
    VectorOp, Width, Zone,
};
use crate::lower::Lowering;
use crate::lower::values::{Format, Parts, Scalar, Val};

/// The names of one function of the runtime for `float`, `double`, `x86_fp80` and `fp128`.
#[derive(Debug, Clone, Copy)]
pub struct RuntimeNames(pub &'static [&'static str; 4]);

impl RuntimeNames {
    /// The formats of 16 bits are computed with as `float`.
    pub fn of(self, format: Format) -> &'static str {
        match format {
            Format::Half | Format::BFloat | Format::Single => self.0[0],
            Format::Double => self.0[1],
            Format::Extended => self.0[2],
            Format::Quad => self.0[3],
        }
    }
}

/// The names of a function of the C maths library.
macro_rules! math {
    ($name:literal) => {
        $crate::lower::arithmetic::RuntimeNames(&[
            concat!($name, "f"),
            $name,
            concat!($name, "l"),
            concat!($name, "f128"),
        ])
    };
}
pub(crate) use math;

pub fn direct_operation(op: BinaryOp) -> Option<FloatOp> {
    Some(match op {
        BinaryOp::Add => FloatOp::Add,
        BinaryOp::Subtract => FloatOp::Subtract,
        BinaryOp::Multiply => FloatOp::Multiply,
        BinaryOp::SignedDivide => FloatOp::Divide,
        _ => return None,
    })
}

impl Lowering<'_> {
    pub(super) fn float_binary(
        &mut self,
        op: BinaryOp,
        format: Format,
        left: Val,
        right: Val,
    ) -> Result<Val> {
        match direct_operation(op) {
            Some(op) => Ok(self.float_arithmetic(op, format, &[left, right])),
            None if op == BinaryOp::SignedRemainder => {
                Ok(self.call_math(math!("fmod"), format, &[left, right]))
            }
            None => invalid!("{op} of floating point"),
        }
    }

    /// On one or two operands, as the operation needs.
    pub(in crate::lower) fn float_arithmetic(
        &mut self,
        op: FloatOp,
        format: Format,
        operands: &[Val],
    ) -> Val {
        let (left, right) = (operands[0].first, operands[operands.len() - 1].first);
        match (format, format.precision()) {
            (_, Some(precision)) => {
                Val::new(format, self.code.vector(VectorOp::Scalar(op, precision), left, right))
            }
            (Format::Extended, _) => {
                for &operand in operands {
                    self.push_extended(ExtendedSource::Extended, &self.parts(operand));
                }
                self.code.perform(self.extended_op(ExtendedOp::Compute(op)));
                let parts = self.pop_extended(ExtendedSource::Extended);
                self.assemble(format, &parts)
            }
            (Format::Quad, _) => {
                let name = match op {
                    FloatOp::Add => "__addtf3",
                    FloatOp::Subtract => "__subtf3",
                    FloatOp::Multiply => "__multf3",
                    FloatOp::Divide => "__divtf3",
                    FloatOp::SquareRoot => math!("sqrt").of(format),
                };
                self.call_runtime(name, operands, Some(Scalar::Float(format)))
            }
            _ => {
                let operands = self.promote_all(operands);
                let result = self.float_arithmetic(op, Format::Single, &operands);
                self.change_format(result, Format::Single, format)
            }
        }
    }

    /// Calls a function of the runtime whose result has this format.
    pub(in crate::lower) fn call_math(
        &mut self,
        names: RuntimeNames,
        format: Format,
        arguments: &[Val],
    ) -> Val {
        let (arguments, promoted) = (self.promote_all(arguments), promoted(format));
        let result = self.call_runtime(names.of(format), &arguments, Some(Scalar::Float(promoted)));
        self.change_format(result, promoted, format)
    }

    /// Turns the numbers of 16 bits into `float`, and leaves everything else.
    pub(in crate::lower) fn promote_all(&mut self, values: &[Val]) -> Vec<Val> {
        let promote = |&value: &Val| match value.shape.lane() {
            Some(Scalar::Float(format)) => self.change_format(value, format, promoted(format)),
            _ => value,
        };
        values.iter().map(promote).collect()
    }

    pub(in crate::lower) fn compare_floats(
        &mut self,
        predicate: Predicate,
        format: Format,
        left: Val,
        right: Val,
    ) -> Val {
        if matches!(predicate, Predicate::FloatFalse | Predicate::FloatTrue) {
            return self.integer(1, (predicate == Predicate::FloatTrue).into());
        }
        match (format, format.precision()) {
            (_, Some(precision)) => {
                let test = Test::Float(predicate, precision);
                Val::bool(self.code.set(Condition { test, left: left.first, right: right.first }))
            }
            (Format::Extended, _) => {
                for side in [left, right] {
                    self.push_extended(ExtendedSource::Extended, &self.parts(side));
                }
                let comparison = self.extended_op(ExtendedOp::Compare(predicate));
                Val::bool(self.code.compute(Class::Word, comparison))
            }
            (Format::Quad, _) => self.compare_quads(predicate, left, right),
            _ => {
                let sides = self.promote_all(&[left, right]);
                self.compare_floats(predicate, Format::Single, sides[0], sides[1])
            }
        }
    }

    /// Each function gives a number to compare with zero, and for a NaN one that fails its own
    /// test.
    fn compare_quads(&mut self, predicate: Predicate, left: Val, right: Val) -> Val {
        use Predicate::*;
        let mut both = |op, predicates: [Predicate; 2]| {
            let [one, other] =
                predicates.map(|predicate| self.compare_quads(predicate, left, right));
            self.arithmetic(op, one, other)
        };
        let (name, with_zero) = match predicate {
            OrderedNotEqual => return both(BinaryOp::And, [Ordered, UnorderedNotEqual]),
            UnorderedEqual => return both(BinaryOp::Or, [Unordered, OrderedEqual]),
            OrderedEqual => ("__eqtf2", Equal),
            UnorderedNotEqual => ("__netf2", NotEqual),
            OrderedGreater => ("__gttf2", SignedGreater),
            UnorderedLessOrEqual => ("__gttf2", SignedLessOrEqual),
            OrderedGreaterOrEqual => ("__getf2", SignedGreaterOrEqual),
            UnorderedLess => ("__getf2", SignedLess),
            OrderedLess => ("__lttf2", SignedLess),
            UnorderedGreaterOrEqual => ("__lttf2", SignedGreaterOrEqual),
            OrderedLessOrEqual => ("__letf2", SignedLessOrEqual),
            UnorderedGreater => ("__letf2", SignedGreater),
            Ordered => ("__unordtf2", Equal),
            _ => ("__unordtf2", NotEqual),
        };
        let outcome = self.call_runtime(name, &[left, right], Some(Scalar::Integer(32)));
        self.compare_with(with_zero, outcome, 0)
    }

    pub(in crate::lower) fn flip_sign(&mut self, value: Val) -> Val {
        let sign = self.single_bit(value.bits(), value.bits() - 1);
        self.mask_float(BinaryOp::Xor, value, sign)
    }

    pub(in crate::lower) fn clear_sign(&mut self, value: Val) -> Val {
        let sign = self.single_bit(value.bits(), value.bits() - 1);
        let others = self.complement(sign);
        self.mask_float(BinaryOp::And, value, others)
    }

    /// Applies `and`, `or` or `xor` to the bits of a number and an integer.
    pub(in crate::lower) fn mask_float(&mut self, op: BinaryOp, value: Val, mask: Val) -> Val {
        if value.shape.class() == Class::Vector {
            let op = match op {
                BinaryOp::And => VectorOp::And,
                BinaryOp::Or => VectorOp::Or,
                _ => VectorOp::Xor,
            };
            let mask = self.reinterpret(mask, value.shape);
            return Val::new(value.shape, self.code.vector(op, value.first, mask.first));
        }
        let bits = self.as_integer(value);
        let masked = self.arithmetic(op, bits, mask);
        self.reinterpret(masked, value.shape)
    }

    /// The x87 exchanges values only with memory.
    fn transfer_area(&mut self) -> Operand {
        Operand::Slot(
            *self.transfer_slot.get_or_insert_with(|| self.code.new_slot(16, 16, Zone::Near)),
        )
    }

    fn extended_op(&self, op: ExtendedOp) -> Op {
        Op::Extended {
            op,
            address: Address::new(self.transfer_slot.map_or(Operand::ZERO, Operand::Slot), 0),
        }
    }

    pub(in crate::lower) fn push_extended(&mut self, source: ExtendedSource, parts: &[Operand]) {
        let area = self.transfer_area();
        for (&(_, width, offset), &part) in transfer_layout(source).iter().zip(parts) {
            self.code.store(width, area, offset, part);
        }
        self.code.perform(self.extended_op(ExtendedOp::Push(source)));
    }

    pub(in crate::lower) fn pop_extended(&mut self, source: ExtendedSource) -> Parts {
        let area = self.transfer_area();
        self.code.perform(self.extended_op(ExtendedOp::Pop(source)));
        let load = |&(class, width, offset)| self.code.load(class, width, area, offset);
        transfer_layout(source).iter().map(load).collect()
    }
}

/// The format that numbers of this one are computed in.
pub fn promoted(format: Format) -> Format {
    if format.bits() == 16 { Format::Single } else { format }
}

/// The class, the width and the offset of each part.
fn transfer_layout(source: ExtendedSource) -> &'static [(Class, Width, i32)] {
    match source {
        ExtendedSource::Float(Precision::Single) => &[(Class::Vector, Width::W32, 0)],
        ExtendedSource::Float(Precision::Double) => &[(Class::Vector, Width::W64, 0)],
        ExtendedSource::Extended => &[(Class::Word, Width::W64, 0), (Class::Word, Width::W16, 8)],
        ExtendedSource::Integer => &[(Class::Word, Width::W64, 0)],
    }
}
