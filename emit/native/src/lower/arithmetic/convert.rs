//! Conversions between floating-point formats, and between them and integers.

use bitsmith_bitcode::ir::{BinaryOp, Predicate};

use super::{RuntimeNames, promoted};
use crate::Result;
use crate::lir::{BitOp, Conversion, ExtendedSource, FloatOp};
use crate::lower::Lowering;
use crate::lower::values::{Format, Scalar, Val};

const TO_SIGNED: RuntimeNames = RuntimeNames(&["__fixsfti", "__fixdfti", "__fixxfti", "__fixtfti"]);
const TO_UNSIGNED: RuntimeNames =
    RuntimeNames(&["__fixunssfti", "__fixunsdfti", "__fixunsxfti", "__fixunstfti"]);
const FROM_SIGNED: RuntimeNames =
    RuntimeNames(&["__floattisf", "__floattidf", "__floattixf", "__floattitf"]);
const FROM_UNSIGNED: RuntimeNames =
    RuntimeNames(&["__floatuntisf", "__floatuntidf", "__floatuntixf", "__floatuntitf"]);
const TO_HALF: RuntimeNames =
    RuntimeNames(&["__truncsfhf2", "__truncdfhf2", "__truncxfhf2", "__trunctfhf2"]);
const TO_BFLOAT: RuntimeNames =
    RuntimeNames(&["__truncsfbf2", "__truncdfbf2", "__truncxfbf2", "__trunctfbf2"]);

impl Lowering<'_> {
    pub(in crate::lower) fn change_format(&mut self, value: Val, from: Format, to: Format) -> Val {
        use Format::*;
        let source = |format: Format| {
            format.precision().map_or(ExtendedSource::Extended, ExtendedSource::Float)
        };
        let name = match (from, to) {
            _ if from == to => return value,
            (Half, Single) => "__extendhfsf2",
            (BFloat, Single) => {
                let bits = self.as_integer(value);
                let bits = self.resize(bits, 32, false);
                let raised = self.arithmetic_with(BinaryOp::ShiftLeft, bits, 16);
                return self.reinterpret(raised, Single);
            }
            (Half | BFloat, _) => {
                let single = self.change_format(value, from, Single);
                return self.change_format(single, Single, to);
            }
            (_, Half) => TO_HALF.of(from),
            (_, BFloat) => TO_BFLOAT.of(from),
            (Single, Quad) => "__extendsftf2",
            (Double, Quad) => "__extenddftf2",
            (_, Quad) => "__extendxftf2",
            (Quad, Single) => "__trunctfsf2",
            (Quad, Double) => "__trunctfdf2",
            (Quad, _) => "__trunctfxf2",
            _ if let (Some(_), Some(precision)) = (from.precision(), to.precision()) => {
                return Val::new(to, self.code.convert(Conversion::Resize(precision), value.first));
            }
            _ => {
                self.push_extended(source(from), &self.parts(value));
                let parts = self.pop_extended(source(to));
                return self.assemble(to, &parts);
            }
        };
        self.call_runtime(name, &[value], Some(Scalar::Float(to)))
    }

    pub(in crate::lower) fn float_to_integer(
        &mut self,
        value: Val,
        format: Format,
        bits: u32,
        signed: bool,
    ) -> Result<Val> {
        let value = self.change_format(value, format, promoted(format));
        let format = promoted(format);
        let result = match bits {
            ..=64 if format != Format::Quad && (signed || bits < 64) => {
                self.truncate_to_word(value, format)
            }
            64 if format != Format::Quad => {
                // Numbers in the upper half of the range are brought into the lower half first.
                let half_range = self.power_of_two(format, 63);
                let is_small =
                    self.compare_floats(Predicate::OrderedLess, format, value, half_range);
                let zero = self.zero(value.shape)?;
                let top_bit = self.single_bit(64, 63);
                let no_bit = self.integer(64, 0);
                let excess = self.choose_by(is_small, zero, half_range);
                let reduced = self.float_arithmetic(FloatOp::Subtract, format, &[value, excess]);
                let low = self.truncate_to_word(reduced, format);
                let high = self.choose_by(is_small, no_bit, top_bit);
                self.arithmetic(BinaryOp::Xor, low, high)
            }
            ..=128 => {
                let names = if signed { TO_SIGNED } else { TO_UNSIGNED };
                self.call_runtime(names.of(format), &[value], Some(Scalar::Integer(128)))
            }
            _ => self.float_to_wide(value, format, bits)?,
        };
        Ok(self.resize(result, bits, signed))
    }

    /// For more than 128 bits. The runtime converts a number that is scaled down to fit.
    fn float_to_wide(&mut self, value: Val, format: Format, bits: u32) -> Result<Val> {
        let (pattern, magnitude) = (self.as_integer(value), self.clear_sign(value));
        let magnitude = self.as_integer(magnitude);
        let position = format.exponent_position().into();
        let exponent = self.arithmetic_with(BinaryOp::LogicalShiftRight, magnitude, position);
        let excess = self.excess_over(exponent, format.bias() + 127);
        let scale = self.arithmetic_with(BinaryOp::ShiftLeft, excess, position);
        let scaled = self.arithmetic(BinaryOp::Subtract, magnitude, scale);
        let scaled = self.reinterpret(scaled, format);
        let leading = self.float_to_integer(scaled, format, 128, false)?;
        let [leading, excess] = [leading, excess].map(|value| self.resize(value, bits, false));
        let whole = self.arithmetic(BinaryOp::ShiftLeft, leading, excess);
        let is_negative = self.compare_with(Predicate::SignedLess, pattern, 0);
        Ok(self.negate_if(is_negative, whole))
    }

    /// For more than 128 bits. The runtime converts the leading ones, and the result is scaled up.
    fn wide_to_float(&mut self, value: Val, format: Format, signed: bool) -> Result<Val> {
        if signed {
            let is_negative = self.compare_with(Predicate::SignedLess, value, 0);
            let magnitude = self.negate_if(is_negative, value);
            let positive = self.wide_to_float(magnitude, format, false)?;
            let negative = self.flip_sign(positive);
            return Ok(self.choose_by(is_negative, negative, positive));
        }
        let bits = value.bits();
        let width = self.integer(bits, bits.into());
        let zeros = self.count_zeros(BitOp::LeadingZeros, value);
        let length = self.arithmetic(BinaryOp::Subtract, width, zeros);
        let excess = self.excess_over(length, 128);
        let leading = self.arithmetic(BinaryOp::LogicalShiftRight, value, excess);
        // The lowest bit stands for all that were dropped, so that it rounds as the whole would.
        let restored = self.arithmetic(BinaryOp::ShiftLeft, leading, excess);
        let is_inexact = self.compare_integers(Predicate::NotEqual, restored, value);
        let [leading, is_inexact] =
            [leading, is_inexact].map(|value| self.resize(value, 128, false));
        let leading = self.arithmetic(BinaryOp::Or, leading, is_inexact);
        let converted = self.integer_to_float(leading, format, false)?;

        // The scale must be finite. At its largest, the product overflows as it should.
        let excess = self.resize(excess, format.bits(), false);
        let beyond = self.excess_over(excess, format.bias());
        let power = self.arithmetic(BinaryOp::Subtract, excess, beyond);
        let power =
            self.arithmetic_with(BinaryOp::ShiftLeft, power, format.exponent_position().into());
        let one = self.with_exponent(format, format.bias());
        let scale = self.arithmetic(BinaryOp::Add, one, power);
        let scale = self.reinterpret(scale, format);
        Ok(self.float_arithmetic(FloatOp::Multiply, format, &[converted, scale]))
    }

    /// By how much an integer is above a limit, or zero.
    fn excess_over(&mut self, value: Val, limit: u32) -> Val {
        let is_above = self.compare_with(Predicate::UnsignedGreater, value, limit.into());
        let excess = self.arithmetic_with(BinaryOp::Subtract, value, limit.into());
        let zero = self.integer(value.bits(), 0);
        self.choose_by(is_above, excess, zero)
    }

    fn truncate_to_word(&mut self, value: Val, format: Format) -> Val {
        Val::word(match format.precision() {
            Some(precision) => {
                self.code.convert(Conversion::FloatToInteger(precision), value.first)
            }
            None => {
                self.push_extended(ExtendedSource::Extended, &self.parts(value));
                self.pop_extended(ExtendedSource::Integer)[0]
            }
        })
    }

    pub(in crate::lower) fn integer_to_float(
        &mut self,
        value: Val,
        to: Format,
        signed: bool,
    ) -> Result<Val> {
        let (bits, format) = (value.bits(), promoted(to));
        let result = match bits {
            ..=64 if format != Format::Quad && (signed || bits < 64) => {
                let word = self.resize(value, 64, signed);
                self.word_to_float(word, format)
            }
            64 if format.precision().is_some() => {
                // Halved with its lowest bit kept, a large number still rounds as it would have.
                let is_large = self.compare_with(Predicate::SignedLess, value, 0);
                let half = self.arithmetic_with(BinaryOp::LogicalShiftRight, value, 1);
                let lowest = self.arithmetic_with(BinaryOp::And, value, 1);
                let half = self.arithmetic(BinaryOp::Or, half, lowest);
                let word = self.choose_by(is_large, half, value);
                let converted = self.word_to_float(word, format);
                let doubled = self.float_arithmetic(FloatOp::Add, format, &[converted, converted]);
                self.choose_by(is_large, doubled, converted)
            }
            ..=128 => {
                let names = if signed { FROM_SIGNED } else { FROM_UNSIGNED };
                let value = self.resize(value, 128, signed);
                self.call_math(names, format, &[value])
            }
            _ => self.wide_to_float(value, format, signed)?,
        };
        Ok(self.change_format(result, format, to))
    }

    fn word_to_float(&mut self, word: Val, format: Format) -> Val {
        if let Some(precision) = format.precision() {
            return Val::new(
                format,
                self.code.convert(Conversion::IntegerToFloat(precision), word.first),
            );
        }
        self.push_extended(ExtendedSource::Integer, &[word.first]);
        let parts = self.pop_extended(ExtendedSource::Extended);
        self.assemble(format, &parts)
    }

    /// Two to this power, or infinity if that is too large.
    pub(in crate::lower) fn power_of_two(&mut self, format: Format, power: u32) -> Val {
        let bias = format.bias();
        let bits = self.with_exponent(format, (bias + power).min(2 * bias + 1));
        self.reinterpret(bits, format)
    }

    /// The bits of the positive number with this biased exponent and no fraction.
    pub(in crate::lower) fn with_exponent(&mut self, format: Format, exponent: u32) -> Val {
        let (bits, shift) = (format.bits(), format.exponent_position());
        // The x87 spells out the bit in front of the point.
        let leading_bit = if format == Format::Extended { 1 << (shift - 1) } else { 0 };
        let pattern = u128::from(exponent) << shift | leading_bit;
        self.scalar_with(Scalar::Integer(bits), &[pattern as i64, (pattern >> 64) as i64])
    }
}
