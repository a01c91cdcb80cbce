//! Minima and maxima, and the other ways in which reductions combine two scalars.

use bitsmith_bitcode::ir::{BinaryOp, Predicate};

use crate::Result;
use crate::error::ensure;
use crate::lower::Lowering;
use crate::lower::values::{Shape, Val};

/// A way of making one scalar from two.
#[derive(Debug, Clone, Copy)]
pub enum Combine {
    Binary(BinaryOp),
    Extreme(Extreme),
}

/// A minimum or a maximum: the left operand wins if the predicate holds.
#[derive(Debug, Clone, Copy)]
pub enum Extreme {
    Integer(Predicate),
    /// A NaN loses.
    Number(Predicate),
    /// A NaN wins.
    OrNan(Predicate),
}

impl Lowering<'_> {
    pub(super) fn combine(&mut self, how: Combine, left: Val, right: Val) -> Result<Val> {
        match how {
            Combine::Binary(op) => self.binary(op, left, right),
            Combine::Extreme(which) => self.extreme(which, left, right),
        }
    }

    pub(in crate::lower) fn extreme(
        &mut self,
        which: Extreme,
        left: Val,
        right: Val,
    ) -> Result<Val> {
        let (Extreme::Integer(predicate) | Extreme::Number(predicate) | Extreme::OrNan(predicate)) =
            which;
        ensure!(matches!(left.shape, Shape::Scalar(_)), "an intrinsic needs numbers");
        let left_wins = self.compare(predicate, left, right)?;
        let winner = self.choose_by(left_wins, left, right);
        let (Extreme::Number(_) | Extreme::OrNan(_)) = which else { return Ok(winner) };

        // Of two equal numbers, which may be zeros, the negative one is the smaller.
        let signs = if predicate == Predicate::OrderedLess { BinaryOp::Or } else { BinaryOp::And };
        let are_equal = self.compare(Predicate::OrderedEqual, left, right)?;
        let right_bits = self.as_integer(right);
        let merged = self.mask_float(signs, left, right_bits);
        let winner = self.choose_by(are_equal, merged, winner);
        // So far, a NaN on either side gives the right operand.
        let suspect = if let Extreme::Number(_) = which { right } else { left };
        let takes_left = self.compare(Predicate::Unordered, suspect, suspect)?;
        Ok(self.choose_by(takes_left, left, winner))
    }
}
