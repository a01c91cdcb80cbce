//! Constants at the edges of their types, where compilers go wrong.

use bitsmith_bitcode::Release;
use bitsmith_bitcode::ir::*;
use fastrand::Rng;

/// Whether any instruction may be given a value of this type: a number, a pointer, or a vector.
pub(crate) fn is_plain(types: &Types, ty: TypeId) -> bool {
    let scalar = &types[types.scalar(ty)];
    is_number(scalar) || scalar.address_space().is_some()
}

pub(crate) fn is_number(ty: &Type) -> bool {
    is_integer(ty) || ty.is_float()
}

pub(crate) fn is_integer(ty: &Type) -> bool {
    matches!(ty, Type::Integer { .. })
}

/// A constant of a plain type. For a vector, it is one that has no elements to list.
pub(crate) fn interesting(rng: &mut Rng, release: Release, ty: &Type) -> ConstantKind {
    match (rng.u8(..32), ty) {
        (0, _) => ConstantKind::Undef,
        (1, _) if release >= Release::POISON => ConstantKind::Poison,
        (_, &Type::Integer { bits }) => integer(bits, edge_integer(rng, bits)),
        (_, Type::Half) => float(rng, 5, 10),
        (_, Type::BFloat) => float(rng, 8, 7),
        (_, Type::Float) => float(rng, 8, 23),
        (_, Type::Double) => float(rng, 11, 52),
        _ => ConstantKind::Null,
    }
}

/// An integer in the spelling that LLVM writes, so that equal numbers compare equal.
pub(crate) fn integer(bits: u32, value: i64) -> ConstantKind {
    match ConstantKind::integer(bits, value) {
        ConstantKind::Integer(0) => ConstantKind::Null,
        other => other,
    }
}

pub(crate) fn edge_integer(rng: &mut Rng, bits: u32) -> i64 {
    let width = bits.clamp(1, 64);
    let near = match rng.u8(..6) {
        0 => 0,
        1 => 1 << (width - 1),
        2 => 1 << rng.u32(..width),
        3 => bits.into(),
        4 => rng.i64(-16..=16),
        _ => rng.i64(..),
    };
    near.wrapping_add(rng.i64(-1..=1))
}

/// Zeros, subnormals, numbers near one, the largest, infinities and NaNs of an IEEE format.
fn float(rng: &mut Rng, exponent_bits: u32, fraction_bits: u32) -> ConstantKind {
    let (top, full) = ((1u64 << exponent_bits) - 1, (1u64 << fraction_bits) - 1);
    let exponents = [0, 1, top / 2, top / 2 + 1, top - 1, top, rng.u64(..=top)];
    let fractions = [0, 0, 1, full / 2 + 1, full, rng.u64(..=full)];
    let exponent = exponents[rng.usize(..exponents.len())];
    let fraction = fractions[rng.usize(..fractions.len())];
    match (u64::from(rng.bool()) << exponent_bits | exponent) << fraction_bits | fraction {
        0 => ConstantKind::Null,
        low => ConstantKind::Float(FloatBits { low, high: 0 }),
    }
}
