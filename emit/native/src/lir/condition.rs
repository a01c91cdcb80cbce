//! The comparisons that branches and selections test.

use bitsmith_bitcode::ir::Predicate;

use super::{Operand, Precision, Width};

/// A comparison.
#[derive(Debug, Clone, Copy)]
pub struct Condition {
    pub test: Test,
    pub left: Operand,
    pub right: Operand,
}

/// How a [`Condition`] compares.
#[derive(Debug, Clone, Copy)]
pub enum Test {
    Integer(Predicate, Width),
    /// Neither of the two constant predicates.
    Float(Predicate, Precision),
    /// Whether the lowest bit of the left operand is this.
    LowBit(bool),
}

impl Condition {
    /// A comparison of whole words.
    pub fn words(predicate: Predicate, left: Operand, right: Operand) -> Self {
        Self { test: Test::Integer(predicate, Width::W64), left, right }
    }

    /// The condition that holds exactly when this one does not.
    pub fn negated(self) -> Self {
        let test = match self.test {
            Test::Integer(predicate, width) => Test::Integer(predicate.inverse(), width),
            Test::Float(predicate, precision) => Test::Float(predicate.inverse(), precision),
            Test::LowBit(bit) => Test::LowBit(!bit),
        };
        Self { test, ..self }
    }
}
