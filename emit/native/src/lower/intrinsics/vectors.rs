//! The intrinsics that vectorisers write to move, find and mask lanes.

use bitsmith_bitcode::ir::{BinaryOp, Predicate};

use crate::Result;
use crate::error::{ensure, invalid};
use crate::lower::Lowering;
use crate::lower::values::{Scalar, Shape, Val};

#[derive(Debug, Clone, Copy)]
pub enum VectorIntrinsic {
    Reverse,
    /// A run of lanes, from a constant index.
    Extract,
    Insert,
    /// The number of each lane.
    Steps,
    /// The lanes whose numbers, counted from a base, are below a limit.
    ActiveLanes,
    /// The number of the first lane that is not zero, or else the length.
    FirstActive,
    /// The last lane that a mask selects, or else a default.
    LastActive,
    /// A division that cannot trap in the lanes that a mask leaves out.
    MaskedDivision(BinaryOp),
}

impl Lowering<'_> {
    pub(super) fn vector_intrinsic(
        &mut self,
        which: VectorIntrinsic,
        arguments: &[Val],
        result: Shape,
    ) -> Result<Val> {
        use Scalar::Integer;
        use VectorIntrinsic::*;
        match (which, arguments, result) {
            (Reverse, &[vector], _) => {
                let mut lanes = self.lanes(vector);
                lanes.reverse();
                self.vector_of(&lanes)
            }
            (Extract, &[vector, start], Shape::Vector { length, .. }) => {
                let mut lanes = self.lanes(vector);
                let run = self.run_of(&mut lanes, start, length.into())?;
                self.vector_of(run)
            }
            (Insert, &[vector, part, start], _) => {
                let (mut lanes, new) = (self.lanes(vector), self.lanes(part));
                self.run_of(&mut lanes, start, new.len())?.copy_from_slice(&new);
                self.vector_of(&lanes)
            }
            (Steps, [], Shape::Vector { lane: Integer(bits), length }) => self.steps(bits, length),
            (ActiveLanes, &[base, limit], Shape::Vector { length, .. })
                if let Shape::Scalar(Integer(bits)) = base.shape =>
            {
                ensure!(base.shape == limit.shape, "an intrinsic has the wrong arguments");
                // With room to spare, so that no sum wraps.
                let bits = bits + u16::BITS;
                let [base, limit] = [base, limit].map(|value| self.resize(value, bits, false));
                let is_active = |number: u16| {
                    let number = self.arithmetic_with(BinaryOp::Add, base, number.into());
                    self.compare_integers(Predicate::UnsignedLess, number, limit)
                };
                let lanes: Vec<_> = (0..length).map(is_active).collect();
                self.vector_of(&lanes)
            }
            (FirstActive, &[vector, _], Shape::Scalar(Integer(bits))) => {
                let (lanes, zero) = (self.lanes(vector), self.zero(vector.shape)?);
                let are_active = self.compare(Predicate::NotEqual, vector, zero)?;
                let mut first = self.integer(bits, lanes.len() as i64);
                for (number, is_active) in self.lanes(are_active).into_iter().enumerate().rev() {
                    let number = self.integer(bits, number as i64);
                    first = self.select(is_active, number, first)?;
                }
                Ok(first)
            }
            (LastActive, &[vector, mask, default], _) => {
                let mut pairs = self.lanes(mask).into_iter().zip(self.lanes(vector));
                pairs
                    .try_fold(default, |last, (is_active, lane)| self.select(is_active, lane, last))
            }
            (MaskedDivision(op), [_, _, _], Shape::Vector { lane: Integer(bits), .. }) => self
                .map_lanes(arguments, &mut |this, lanes| {
                    let one = this.integer(bits, 1);
                    let divisor = this.select(lanes[2], lanes[1], one)?;
                    this.binary(op, lanes[0], divisor)
                }),
            _ => invalid!("an intrinsic has the wrong type"),
        }
    }

    fn steps(&mut self, bits: u32, length: u16) -> Result<Val> {
        let lanes: Vec<_> = (0..length).map(|number| self.integer(bits, number.into())).collect();
        self.vector_of(&lanes)
    }

    fn run_of<'a>(&self, lanes: &'a mut [Val], start: Val, length: usize) -> Result<&'a mut [Val]> {
        let start = self.code.as_constant(start.first);
        let run = start.and_then(|start| lanes.get_mut(start as usize..)?.get_mut(..length));
        run.ok_or_else(|| crate::Error::invalid("a run of lanes is not within its vector"))
    }
}
