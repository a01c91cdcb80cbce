//! Arithmetic, comparisons and casts. This file checks shapes and picks the kind of operation;
//! the others work on scalars that are known to fit.

mod convert;
mod float;
mod integer;
mod wide;

use bitsmith_bitcode::ir::{BinaryOp, CastOp, Predicate};
pub(super) use float::{RuntimeNames, math, promoted};

use super::Lowering;
use super::values::{Parts, Scalar, Shape, Val};
use crate::Result;
use crate::error::{ensure, invalid};
use crate::lir::{Condition, VectorOp};

impl Lowering<'_> {
    #[inline]
    pub(super) fn binary(&mut self, op: BinaryOp, left: Val, right: Val) -> Result<Val> {
        ensure!(left.shape == right.shape, "the operands of {op} differ in type");
        match left.shape {
            Shape::Scalar(Scalar::Integer(_)) => Ok(self.arithmetic(op, left, right)),
            Shape::Scalar(Scalar::Float(format)) => self.float_binary(op, format, left, right),
            _ => self.vector_binary(op, left, right),
        }
    }

    fn vector_binary(&mut self, op: BinaryOp, left: Val, right: Val) -> Result<Val> {
        let Some(direct) = packed_operation(op, left.shape) else {
            return self
                .map_lanes(&[left, right], &mut |this, lanes| this.binary(op, lanes[0], lanes[1]));
        };
        let pairs = self.parts(left).into_iter().zip(self.parts(right));
        let parts: Parts =
            pairs.map(|(left, right)| self.code.vector(direct, left, right)).collect();
        Ok(self.assemble(left.shape, &parts))
    }

    pub(super) fn negate(&mut self, operand: Val) -> Result<Val> {
        self.map_lanes(&[operand], &mut |this, lanes| match lanes[0].shape {
            Shape::Scalar(Scalar::Float(_)) => Ok(this.flip_sign(lanes[0])),
            _ => invalid!("fneg of an integer"),
        })
    }

    #[inline]
    pub(super) fn compare(&mut self, predicate: Predicate, left: Val, right: Val) -> Result<Val> {
        ensure!(left.shape == right.shape, "the operands of a comparison differ in type");
        match (left.shape, predicate.is_float()) {
            (Shape::Scalar(Scalar::Integer(_)), false) => {
                Ok(self.compare_integers(predicate, left, right))
            }
            (Shape::Scalar(Scalar::Float(format)), true) => {
                Ok(self.compare_floats(predicate, format, left, right))
            }
            (Shape::Scalar(_), _) => invalid!("a predicate does not fit its operands"),
            _ => self.map_lanes(&[left, right], &mut |this, lanes| {
                this.compare(predicate, lanes[0], lanes[1])
            }),
        }
    }

    pub(super) fn select(&mut self, condition: Val, if_true: Val, if_false: Val) -> Result<Val> {
        ensure!(if_true.shape == if_false.shape, "the operands of a select differ in type");
        match (condition.shape, if_true.shape) {
            (Shape::BOOL, Shape::Aggregate(_)) => {
                let condition = self.code.condition(condition.first);
                let pairs = self.parts(if_true).into_iter().zip(self.parts(if_false));
                let triples = self.classes(if_true.shape)?.into_iter().zip(pairs);
                let parts: Parts = triples
                    .map(|(class, (one, other))| self.code.select(class, condition, one, other))
                    .collect();
                Ok(self.assemble(if_true.shape, &parts))
            }
            (Shape::BOOL, _) => Ok(self.choose_by(condition, if_true, if_false)),
            (Shape::Vector { .. }, Shape::Vector { .. }) => self
                .map_lanes(&[condition, if_true, if_false], &mut |this, lanes| {
                    this.select(lanes[0], lanes[1], lanes[2])
                }),
            _ => invalid!("the condition of a select is no i1"),
        }
    }

    /// One of two scalars or vectors of the same shape.
    pub(super) fn choose(&mut self, condition: Condition, if_true: Val, if_false: Val) -> Val {
        let class = if_true.shape.class();
        let pairs = self.parts(if_true).into_iter().zip(self.parts(if_false));
        let parts: Parts =
            pairs.map(|(one, other)| self.code.select(class, condition, one, other)).collect();
        self.assemble(if_true.shape, &parts)
    }

    pub(super) fn choose_by(&mut self, flag: Val, if_true: Val, if_false: Val) -> Val {
        self.choose(self.code.condition(flag.first), if_true, if_false)
    }

    #[inline]
    pub(super) fn cast(&mut self, op: CastOp, operand: Val, to: Shape) -> Result<Val> {
        use Scalar::{Float, Integer};
        if matches!(op, CastOp::Bitcast | CastOp::AddressSpace) {
            ensure!(operand.bits() == to.bits() && to.bits() > 0, "a bitcast changes the size");
            return Ok(self.reinterpret(operand, to));
        }
        let (Shape::Scalar(from), Shape::Scalar(to)) = (operand.shape, to) else {
            return self.vector_cast(op, operand, to);
        };
        let signed =
            matches!(op, CastOp::SignExtend | CastOp::FloatToSigned | CastOp::SignedToFloat);
        match (op, from, to) {
            (CastOp::FloatToSigned | CastOp::FloatToUnsigned, Float(format), Integer(bits)) => {
                self.float_to_integer(operand, format, bits, signed)
            }
            (CastOp::SignedToFloat | CastOp::UnsignedToFloat, Integer(_), Float(format)) => {
                self.integer_to_float(operand, format, signed)
            }
            (CastOp::FloatExtend | CastOp::FloatTruncate, Float(from), Float(to)) => {
                Ok(self.change_format(operand, from, to))
            }
            (_, Integer(_), Integer(bits)) => Ok(self.resize(operand, bits, signed)),
            _ => invalid!("{op} does not fit its types"),
        }
    }

    fn vector_cast(&mut self, op: CastOp, operand: Val, to: Shape) -> Result<Val> {
        let (Shape::Vector { .. }, Shape::Vector { lane, .. }) = (operand.shape, to) else {
            invalid!("{op} does not fit its types");
        };
        let result =
            self.map_lanes(&[operand], &mut |this, lanes| this.cast(op, lanes[0], lane.into()))?;
        ensure!(result.shape == to, "{op} changes the length of a vector");
        Ok(result)
    }
}

/// The operation that does this to all lanes of a register at once, if there is one.
fn packed_operation(op: BinaryOp, shape: Shape) -> Option<VectorOp> {
    let width = shape.packed_lane()?;
    Some(match (shape.lane()?, op) {
        (Scalar::Float(format), _) => {
            VectorOp::Packed(float::direct_operation(op)?, format.precision()?)
        }
        (_, BinaryOp::Add) => VectorOp::Add(width),
        (_, BinaryOp::Subtract) => VectorOp::Subtract(width),
        (_, BinaryOp::And) => VectorOp::And,
        (_, BinaryOp::Or) => VectorOp::Or,
        (_, BinaryOp::Xor) => VectorOp::Xor,
        _ => return None,
    })
}
