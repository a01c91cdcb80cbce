//! New computations on the values at hand, each feeding a later instruction.

use std::cmp::Ordering::{Equal, Greater, Less};

use bitsmith_bitcode::Release;
use bitsmith_bitcode::ir::*;

use super::operations::{binary_op, predicate};
use crate::constants::is_number;
use crate::error::Outcome;
use crate::site::{Choose, Gap, Site};

/// A number or a vector of numbers to start from: one at hand, or else a constant.
fn number(site: &mut Site<'_, '_>, gap: &Gap) -> Outcome<(Value, TypeId)> {
    let types = site.types;
    let holds_numbers = |ty: &Type| match *ty {
        Type::Vector { element, .. } => is_number(&types[element]),
        _ => is_number(ty),
    };
    site.existing(gap, holds_numbers).or_else(|_| {
        let ty = site.number_type()?;
        Ok((site.constant(ty), ty))
    })
}

/// Inserts an operation on a number, whose result has the same type.
fn operate(site: &mut Site<'_, '_>, gap: &Gap, operand: Value) -> Outcome<Value> {
    let (on_floats, flags) = (site.is_float(operand), OpFlags::empty());
    let op = match site.rng.u8(..12) {
        0 if site.release >= Release::FREEZE => Op::Freeze { operand },
        1 if site.release >= Release::FLOAT_NEGATION && on_floats => {
            Op::Unary { op: UnaryOp::Negate, operand, flags }
        }
        _ => {
            let right = site.value(gap, site.editor.type_of(operand)?);
            Op::Binary { op: binary_op(site.rng, on_floats)?, left: operand, right, flags }
        }
    };
    site.insert(gap, op)
}

/// Inserts the cast of a number to another type of the same shape, unless none is needed.
fn convert(site: &mut Site<'_, '_>, gap: &Gap, value: Value, to: TypeId) -> Outcome<Value> {
    use CastOp::*;
    let (from, types) = (site.editor.type_of(value)?, site.types);
    if from == to {
        return Ok(value);
    }
    let (source, target) = (&types[types.scalar(from)], &types[types.scalar(to)]);
    let widths = source.primitive_bits().cmp(&target.primitive_bits());
    let op = match (source.is_float(), target.is_float(), widths) {
        (false, false, Less) => site.rng.pick([ZeroExtend, SignExtend])?,
        (false, false, _) => Truncate,
        (true, true, Less) => FloatExtend,
        (true, true, Greater) => FloatTruncate,
        (true, true, Equal) => Bitcast,
        (_, _, Equal) if site.rng.bool() => Bitcast,
        (true, false, _) => site.rng.pick([FloatToSigned, FloatToUnsigned])?,
        (false, true, _) => site.rng.pick([SignedToFloat, UnsignedToFloat])?,
    };
    Ok(site.editor.at(gap.position()).cast(op, value, to)?)
}

/// Inserts a comparison of something at hand, and gives its `i1`.
pub(super) fn condition(site: &mut Site<'_, '_>, gap: &Gap) -> Outcome<Value> {
    let Ok((left, ty)) = site.existing(gap, |ty| !matches!(ty, Type::Vector { .. })) else {
        return Ok(site.constant(site.types.bool()));
    };
    let (right, on_floats) = (site.value(gap, ty), site.is_float(left));
    let predicate = predicate(site.rng, on_floats)?;
    Ok(site.editor.at(gap.position()).compare(predicate, left, right)?)
}

pub(super) fn arithmetic(site: &mut Site<'_, '_>) -> Outcome {
    let gap = site.gap()?;
    let (operand, _) = number(site, &gap)?;
    let result = operate(site, &gap, operand)?;
    site.sink(&gap, result)
}

pub(super) fn casts(site: &mut Site<'_, '_>) -> Outcome {
    let gap = site.gap()?;
    let (start, ty) = number(site, &gap)?;
    let detour = site.types.shaped_like(ty, site.number_type()?);
    let converted = convert(site, &gap, start, detour)?;
    let changed = operate(site, &gap, converted)?;
    let result = convert(site, &gap, changed, ty)?;
    site.sink(&gap, result)
}

pub(super) fn select(site: &mut Site<'_, '_>) -> Outcome {
    let gap = site.gap()?;
    let (if_true, ty) = site.existing(&gap, |_| true)?;
    let (condition, if_false) = (condition(site, &gap)?, site.value(&gap, ty));
    let result = site.editor.at(gap.position()).select(condition, if_true, if_false)?;
    site.sink(&gap, result)
}

pub(super) fn vector(site: &mut Site<'_, '_>) -> Outcome {
    let gap = site.gap()?;
    let (element, scalar) = site.existing(&gap, is_number)?;
    let length = site.rng.pick([1, 2, 3, 4, 4, 8, 16])?;
    let types = site.types;
    let vector_of = |element| types.intern(Type::Vector { length, element, scalable: false });
    let lane = |site: &mut Site<'_, '_>| site.editor.integer(32, site.rng.i64(0..length.into()));

    let (vector, index) = (site.value(&gap, vector_of(scalar)), lane(site));
    let left = site.insert(&gap, Op::InsertElement { vector, element, index })?;
    let right = operate(site, &gap, left)?;
    let lanes = (0..length).map(|_| site.rng.u64(..2 * u64::from(length))).collect();
    let mask = site.editor.constant(vector_of(types.integer(32)), ConstantKind::Data(lanes));
    let (vector, index) = (site.insert(&gap, Op::ShuffleVector { left, right, mask })?, lane(site));
    let result = site.insert(&gap, Op::ExtractElement { vector, index })?;
    site.sink(&gap, result)
}
