//! Changing what an instruction computes from its operands.

use bitsmith_bitcode::ir::*;
use fastrand::Rng;

use crate::error::{Miss, Outcome};
use crate::operands::flags_of;
use crate::site::{Choose, Site};

/// The updates of integers that every release has.
pub(super) const INTEGER_UPDATES: [RmwOp; 11] = [
    RmwOp::EXCHANGE,
    RmwOp::ADD,
    RmwOp::SUBTRACT,
    RmwOp::AND,
    RmwOp::NAND,
    RmwOp::OR,
    RmwOp::XOR,
    RmwOp::SIGNED_MAX,
    RmwOp::SIGNED_MIN,
    RmwOp::UNSIGNED_MAX,
    RmwOp::UNSIGNED_MIN,
];

pub(super) fn binary_op(rng: &mut Rng, on_floats: bool) -> Outcome<BinaryOp> {
    use BinaryOp::*;
    let on_any = [Add, Subtract, Multiply, SignedDivide, SignedRemainder];
    let on_integers = [
        UnsignedDivide,
        UnsignedRemainder,
        ShiftLeft,
        LogicalShiftRight,
        ArithmeticShiftRight,
        And,
        Or,
        Xor,
    ];
    rng.pick(on_any.into_iter().chain(on_integers.into_iter().filter(|_| !on_floats)))
}

#[rustfmt::skip]
pub(super) fn predicate(rng: &mut Rng, on_floats: bool) -> Outcome<Predicate> {
    use Predicate::*;
    match on_floats {
        true => rng.pick([
            FloatFalse, FloatTrue, Ordered, OrderedEqual, OrderedNotEqual, OrderedGreater,
            OrderedGreaterOrEqual, OrderedLess, OrderedLessOrEqual, Unordered, UnorderedEqual,
            UnorderedNotEqual, UnorderedGreater, UnorderedGreaterOrEqual, UnorderedLess,
            UnorderedLessOrEqual,
        ]),
        false => rng.pick([
            Equal, NotEqual, UnsignedGreater, UnsignedGreaterOrEqual, UnsignedLess,
            UnsignedLessOrEqual, SignedGreater, SignedGreaterOrEqual, SignedLess, SignedLessOrEqual,
        ]),
    }
}

/// The cast between the same types that takes the other view of the sign.
fn twin(op: CastOp) -> Option<CastOp> {
    use CastOp::*;
    let pairs = [
        (ZeroExtend, SignExtend),
        (FloatToUnsigned, FloatToSigned),
        (UnsignedToFloat, SignedToFloat),
    ];
    let mut both_ways = pairs.into_iter().flat_map(|(left, right)| [(left, right), (right, left)]);
    both_ways.find(|&(own, _)| own == op).map(|(_, twin)| twin)
}

pub(super) fn change_opcode(site: &mut Site<'_, '_>) -> Outcome {
    let has_siblings = |_: View<'_>, op: &Op| match *op {
        Op::Cast { op, .. } => twin(op).is_some(),
        _ => matches!(op, Op::Binary { .. } | Op::AtomicRmw { .. }),
    };
    site.alter(has_siblings, |site, _, operation| {
        match operation {
            Op::Binary { op, left, flags, .. } => {
                let on_floats = site.is_float(*left);
                (*op, *flags) = (binary_op(site.rng, on_floats)?, OpFlags::empty());
            }
            Op::Cast { op, flags, .. } => {
                (*op, *flags) = (twin(*op).unwrap_or(*op), OpFlags::empty())
            }
            Op::AtomicRmw { op, value, .. } if !site.is_float(*value) && op.keyword().is_some() => {
                *op = site.rng.pick(INTEGER_UPDATES)?;
            }
            _ => {}
        }
        Ok(())
    })
}

pub(super) fn change_predicate(site: &mut Site<'_, '_>) -> Outcome {
    site.alter(
        |_, op| matches!(op, Op::Compare { .. }),
        |site, _, op| {
            if let Op::Compare { predicate: own, .. } = op {
                *own = predicate(site.rng, own.is_float())?;
            }
            Ok(())
        },
    )
}

pub(super) fn toggle_flag(site: &mut Site<'_, '_>) -> Outcome {
    use Op::*;
    let may_have_flags = |_: View<'_>, op: &Op| {
        matches!(
            op,
            Unary { .. } | Binary { .. } | Cast { .. } | Compare { .. } | GetElementPtr { .. }
        )
    };
    site.alter(may_have_flags, |site, _, op| {
        let on_floats = match op {
            GetElementPtr { flags, .. } => {
                flags.toggle(site.rng.pick(site.release.address_flags().iter())?);
                return Ok(());
            }
            Unary { operand, .. }
            | Binary { left: operand, .. }
            | Compare { left: operand, .. } => site.is_float(*operand),
            _ => false,
        };
        let flag = site.rng.pick(site.release.flags_for(op, on_floats).iter())?;
        flags_of(op).ok_or(Miss::Inapplicable)?.toggle(flag);
        Ok(())
    })
}
