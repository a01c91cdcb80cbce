//! The text of constants.

use std::fmt::{self, Display, Formatter};

use super::instructions::gep_keywords;
use super::{DANGLING, Printer, separated, word};
use crate::ir::*;

impl Printer<'_> {
    /// Writes a constant without its type.
    pub(super) fn write_constant(&self, id: ConstantId, out: &mut Formatter<'_>) -> fmt::Result {
        use ConstantKind as Kind;
        let Some(constant) = self.view.constant(id) else { return out.write_str(DANGLING) };
        let Some(ty) = self.view.types.get(constant.ty) else { return out.write_str(DANGLING) };
        let mut expression = |keyword: &dyn Display, operands: &[Value]| {
            write!(out, "{keyword} ({})", self.list(operands))
        };
        match &constant.kind {
            Kind::Undef => out.write_str("undef"),
            Kind::Poison => out.write_str("poison"),
            Kind::Null => match ty {
                Type::Pointer { .. } | Type::TypedPointer { .. } => out.write_str("null"),
                Type::Token => out.write_str("none"),
                _ if ty.primitive_bits().is_some() => write_number(ty, &[0], out),
                _ => out.write_str("zeroinitializer"),
            },
            Kind::Integer(value) | Kind::Byte(value) => {
                self.write_scalar_or_splat(ty, &[*value, *value >> 63], out)
            }
            Kind::WideInteger(words) | Kind::WideByte(words) => {
                self.write_scalar_or_splat(ty, words, out)
            }
            Kind::Float(bits) => {
                self.write_scalar_or_splat(ty, &[bits.low as i64, bits.high as i64], out)
            }
            Kind::String(bytes) => write!(out, "c\"{bytes}\""),
            Kind::CString(bytes) => write!(out, "c\"{bytes}\\00\""),
            Kind::Aggregate(members) => match *ty {
                Type::Struct { packed, .. } | Type::NamedStruct { packed, .. } => {
                    self.write_struct(packed, members, out)
                }
                _ => write_sequence(ty, self.list(members), out),
            },
            Kind::Data(elements) => {
                let (Type::Array { element, .. } | Type::Vector { element, .. }) = *ty else {
                    return out.write_str("<data>");
                };
                let elements = elements.iter().map(|&bits| {
                    fmt::from_fn(move |out| self.write_typed_number(element, &[bits as i64], out))
                });
                write_sequence(ty, separated(elements), out)
            }

            Kind::Unary { op, operand, .. } => expression(op, &[*operand]),
            Kind::Binary { op, left, right, flags } => {
                expression(&self.binary_keywords(*op, *left, *flags), &[*left, *right])
            }
            Kind::Select { condition, if_true, if_false } => {
                expression(&"select", &[*condition, *if_true, *if_false])
            }
            Kind::Compare { left, right, predicate } => {
                let kind = if predicate.is_float() { "fcmp" } else { "icmp" };
                expression(&format_args!("{kind} {predicate}"), &[*left, *right])
            }
            Kind::ExtractElement { vector, index } => {
                expression(&"extractelement", &[*vector, *index])
            }
            Kind::InsertElement { vector, element, index } => {
                expression(&"insertelement", &[*vector, *element, *index])
            }
            Kind::ShuffleVector { left, right, mask } => {
                expression(&"shufflevector", &[*left, *right, *mask])
            }
            Kind::PointerAuth(signed) => {
                let mut operands = Vec::new();
                signed.for_each_value(|operand| operands.push(operand));
                expression(&"ptrauth", &operands)
            }
            Kind::Cast { op, operand } => {
                write!(out, "{op} ({} to {})", self.nested(*operand), self.nested(constant.ty))
            }
            Kind::GetElementPtr(gep) => self.write_constant_gep(gep, out),

            Kind::InlineAsm(asm) => write_asm(asm, out),
            Kind::BlockAddress(address) => {
                // Only the body that the block belongs to knows its name.
                write!(out, "blockaddress({}, <{:?}>)", self.bare(address.function), address.block)
            }
            Kind::DsoLocalEquivalent(global) => {
                write!(out, "dso_local_equivalent {}", self.bare(*global))
            }
            Kind::NoCfi(global) => write!(out, "no_cfi {}", self.bare(*global)),
            Kind::Unknown(record) => write!(out, "<constant record {}>", record.code),
        }
    }

    fn write_constant_gep(&self, gep: &ConstantGep, out: &mut Formatter<'_>) -> fmt::Result {
        write!(out, "getelementptr{}", gep_keywords(gep.flags))?;
        if let Some(InRange::Offsets(IntegerRange { lower, upper, .. })) = &gep.in_range {
            let low_word = |words: &Words| words.first().copied().unwrap_or(0);
            write!(out, " inrange({}, {})", low_word(lower), low_word(upper))?;
        }
        write!(out, " ({}, {}", self.nested(gep.source_type), self.nested(gep.base))?;
        for (at, &index) in (0..).zip(&gep.indices) {
            let marker = word(gep.in_range == Some(InRange::Index(at)), "inrange ");
            write!(out, ", {marker}{}", self.nested(index))?;
        }
        out.write_str(")")
    }

    fn write_scalar_or_splat(
        &self,
        ty: &Type,
        words: &[i64],
        out: &mut Formatter<'_>,
    ) -> fmt::Result {
        let Type::Vector { element, .. } = *ty else { return write_number(ty, words, out) };
        out.write_str("splat (")?;
        self.write_typed_number(element, words, out)?;
        out.write_str(")")
    }

    fn write_typed_number(
        &self,
        ty: TypeId,
        words: &[i64],
        out: &mut Formatter<'_>,
    ) -> fmt::Result {
        write!(out, "{} ", self.nested(ty))?;
        write_number(self.view.types.get(ty).unwrap_or(&Type::Void), words, out)
    }
}

fn write_sequence(ty: &Type, elements: impl Display, out: &mut Formatter<'_>) -> fmt::Result {
    match ty {
        Type::Vector { .. } => write!(out, "<{elements}>"),
        _ => write!(out, "[{elements}]"),
    }
}

/// Writes the number that some bits, the lowest word first, are in a type.
fn write_number(ty: &Type, words: &[i64], out: &mut Formatter<'_>) -> fmt::Result {
    let word = |index: usize| words.get(index).copied().unwrap_or(0) as u64;
    let (low, high) = (word(0), word(1));
    match (ty, ty.primitive_bits().unwrap_or(64)) {
        (Type::Half, _) => write!(out, "0xH{low:04X}"),
        (Type::BFloat, _) => write!(out, "0xR{low:04X}"),
        (Type::Float, _) => write_double(f32::from_bits(low as u32).into(), out),
        (Type::Double, _) => write_double(f64::from_bits(low), out),
        (Type::X86Fp80, _) => write!(out, "0xK{high:04X}{low:016X}"),
        (Type::Fp128, _) => write!(out, "0xL{low:016X}{high:016X}"),
        (Type::PpcFp128, _) => write!(out, "0xM{low:016X}{high:016X}"),
        (Type::Integer { .. }, 1) => write!(out, "{}", low & 1 == 1),
        (_, bits @ 1..=128) => {
            let (value, unused) = (u128::from(high) << 64 | u128::from(low), 128 - bits);
            write!(out, "{}", (value << unused) as i128 >> unused)
        }
        _ => {
            out.write_str("u0x0")?;
            words.iter().rev().try_for_each(|word| write!(out, "{word:016X}"))
        }
    }
}

/// In decimal if six significant digits give the number back, and else as its bits.
fn write_double(value: f64, out: &mut Formatter<'_>) -> fmt::Result {
    let decimal = format!("{value:.5e}");
    let exact = decimal.split_once('e').filter(|_| decimal.parse() == Ok(value));
    match exact.map(|(digits, exponent)| (digits, exponent.parse::<i32>())) {
        Some((digits, Ok(exponent))) => write!(out, "{digits}0e{exponent:+03}"),
        _ => write!(out, "0x{:X}", value.to_bits()),
    }
}

fn write_asm(asm: &InlineAsm, out: &mut Formatter<'_>) -> fmt::Result {
    out.write_str("asm ")?;
    for (flag, keyword) in [
        (AsmFlags::SIDE_EFFECTS, "sideeffect "),
        (AsmFlags::ALIGN_STACK, "alignstack "),
        (AsmFlags::INTEL_DIALECT, "inteldialect "),
        (AsmFlags::CAN_UNWIND, "unwind "),
    ] {
        out.write_str(word(asm.flags.contains(flag), keyword))?;
    }
    write!(out, "\"{}\", \"{}\"", asm.text, asm.constraints)
}
