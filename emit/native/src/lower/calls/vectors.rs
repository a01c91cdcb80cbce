//! The vectors that cross a call in another form than the one they are kept in.

use bitsmith_bitcode::ir::CastOp;

use super::pieces::Cargo;
use crate::Result;
use crate::lir::Operand;
use crate::lower::Lowering;
use crate::lower::values::{Parts, Scalar, Shape, Val};

/// How a scalar or a vector is passed.
pub enum Form {
    Kept,
    /// Flags travel in the lanes of a whole register, which has this shape.
    Widened(Shape),
    /// No set of whole registers fits it, so each lane is an argument of its own.
    Scattered {
        lane: Scalar,
        length: u16,
    },
}

impl Form {
    pub fn of(leaf: Shape) -> Self {
        let Shape::Vector { lane, length } = leaf else { return Self::Kept };
        match (lane, length) {
            (Scalar::Integer(1), 2 | 4 | 8 | 16) => Self::Widened(Shape::Vector {
                lane: Scalar::Integer(128 / u32::from(length)),
                length,
            }),
            _ if leaf.packed_lane().is_some() && leaf.bits() > 128 && !length.is_power_of_two() => {
                Self::Scattered { lane, length }
            }
            _ => Self::Kept,
        }
    }
}

impl Lowering<'_> {
    /// Adds a value to the cargo of a call.
    #[inline]
    pub(super) fn pack(&mut self, value: Val, cargo: &mut Cargo) -> Result<()> {
        if let Shape::Scalar(_) = value.shape {
            self.append_parts(value, cargo);
            return Ok(());
        }
        let parts = self.parts(value);
        let mut rest = &parts[..];
        self.for_each_leaf(value.shape, |this, shape, _| {
            let leaf = this.take_leaf(shape, &mut rest);
            let passed = match Form::of(shape) {
                Form::Kept => vec![leaf],
                Form::Widened(wide) => vec![this.cast(CastOp::ZeroExtend, leaf, wide)?],
                Form::Scattered { .. } => this.lanes(leaf),
            };
            passed.into_iter().for_each(|passed| this.append_parts(passed, cargo));
            Ok(())
        })
    }

    /// Takes a value from the front of the cargo of a call.
    #[inline]
    pub(super) fn unpack(&mut self, shape: Shape, cargo: &mut &[Operand]) -> Result<Val> {
        if let Shape::Scalar(_) = shape {
            return Ok(self.take_leaf(shape, cargo));
        }
        let mut parts = Parts::new();
        self.for_each_leaf(shape, |this, shape, _| {
            let leaf = match Form::of(shape) {
                Form::Kept => this.take_leaf(shape, cargo),
                Form::Widened(wide) => {
                    let wide = this.take_leaf(wide, cargo);
                    this.cast(CastOp::Truncate, wide, shape)?
                }
                Form::Scattered { lane, length } => {
                    let lanes: Vec<_> =
                        (0..length).map(|_| this.take_leaf(lane.into(), cargo)).collect();
                    this.vector_of(&lanes)?
                }
            };
            this.append_parts(leaf, &mut parts);
            Ok(())
        })?;
        Ok(self.assemble(shape, &parts))
    }
}
