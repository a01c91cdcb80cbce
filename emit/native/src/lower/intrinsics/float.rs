//! Intrinsics on floating point of any format.

use bitsmith_bitcode::ir::{BinaryOp, Predicate};

use crate::Result;
use crate::error::{invalid, unsupported};
use crate::lir::{Access, FloatOp};
use crate::lower::Lowering;
use crate::lower::arithmetic::{RuntimeNames, promoted};
use crate::lower::values::{Format, Scalar, Shape, Val};

#[derive(Debug, Clone, Copy)]
pub enum FloatIntrinsic {
    Absolute,
    CopySign,
    SquareRoot,
    MultiplyAdd,
    Canonicalize,
    IsOfClass,
    ToIntegerSaturating { signed: bool },
    RoundToInteger(RuntimeNames),
    Library(RuntimeNames),
}

/// The bits of the mask of `llvm.is.fpclass` for each class, positive and negative, by rising
/// magnitude.
const CLASS_BITS: [[u32; 2]; 6] = [
    [6, 5], // zero
    [7, 4], // subnormal
    [8, 3], // normal
    [9, 2], // infinite
    [0, 0], // signalling NaN
    [1, 1], // quiet NaN
];

impl Lowering<'_> {
    pub(super) fn float_intrinsic(
        &mut self,
        which: FloatIntrinsic,
        arguments: &[Val],
        result: Scalar,
    ) -> Result<Val> {
        use FloatIntrinsic::*;
        let Some(&value @ Val { shape: Shape::Scalar(Scalar::Float(format)), .. }) =
            arguments.first()
        else {
            invalid!("an intrinsic needs floating point");
        };
        let are_alike = arguments.iter().all(|other| other.shape == value.shape);
        Ok(match (which, arguments, result) {
            (Absolute, [_], _) => self.clear_sign(value),
            (CopySign, &[_, sign], _) if are_alike => {
                let sign = self.as_integer(sign);
                let mask = self.single_bit(format.bits(), format.bits() - 1);
                let magnitude = self.clear_sign(value);
                let sign = self.arithmetic(BinaryOp::And, sign, mask);
                self.mask_float(BinaryOp::Or, magnitude, sign)
            }
            (SquareRoot, [_], _) => self.float_arithmetic(FloatOp::SquareRoot, format, arguments),
            (MultiplyAdd, &[_, _, addend], _) if are_alike => {
                let product = self.float_arithmetic(FloatOp::Multiply, format, &arguments[..2]);
                self.float_arithmetic(FloatOp::Add, format, &[product, addend])
            }
            (Canonicalize, [_], _) => {
                let one = self.power_of_two(format, 0);
                self.float_arithmetic(FloatOp::Multiply, format, &[value, one])
            }
            (IsOfClass, [_, mask], _) if let Some(mask) = self.code.as_constant(mask.first) => {
                self.is_of_class(value, format, mask)
            }
            (ToIntegerSaturating { signed }, [_], Scalar::Integer(bits)) => {
                self.saturate(value, format, bits, signed)?
            }
            (RoundToInteger(names), [_], Scalar::Integer(bits)) => {
                let arguments = self.promote_all(arguments);
                let rounded = self.call_runtime(names.of(format), &arguments, Some(Scalar::WORD));
                self.resize(rounded, bits, true)
            }
            (Library(_), [_, exponent], _)
                if !are_alike && exponent.shape != Shape::integer(32) =>
            {
                unsupported!("an exponent that is not of 32 bits");
            }
            // In `float` the sum would be rounded twice.
            (Library(names), [_, _, _], _) if format.bits() == 16 && are_alike => {
                let arguments: Vec<_> = arguments
                    .iter()
                    .map(|&argument| self.change_format(argument, format, Format::Double))
                    .collect();
                let result = self.call_math(names, Format::Double, &arguments);
                self.change_format(result, Format::Double, format)
            }
            (Library(names), ..) => self.call_math(names, format, arguments),
            _ => invalid!("an intrinsic has the wrong arguments"),
        })
    }

    pub(super) fn convert_half(&mut self, value: Val, to: Shape) -> Result<Val> {
        use Scalar::{Float, Integer};
        match (value.shape, to) {
            (Shape::Scalar(Integer(16)), Shape::Scalar(Float(format))) => {
                let half = self.reinterpret(value, Format::Half);
                Ok(self.change_format(half, Format::Half, format))
            }
            (Shape::Scalar(Float(format)), Shape::Scalar(Integer(16))) => {
                let half = self.change_format(value, format, Format::Half);
                Ok(self.as_integer(half))
            }
            _ => invalid!("an intrinsic has the wrong type"),
        }
    }

    /// `frexp` or `modf`, whose second result comes back through memory.
    pub(super) fn split_float(
        &mut self,
        names: RuntimeNames,
        value: Val,
        second: Scalar,
    ) -> Result<(Val, Val)> {
        let Shape::Scalar(Scalar::Float(format)) = value.shape else {
            invalid!("an intrinsic needs floating point")
        };
        let room = self.reserve(16, 16, false)?;
        let first = self.call_math(names, format, &[value, Val::word(room)]);
        let second = match second {
            Scalar::Integer(bits) => {
                let exponent = self.load(Shape::integer(32), room, 0, Access::Plain)?;
                self.resize(exponent, bits, true)
            }
            Scalar::Float(_) => {
                let whole = self.load(promoted(format).into(), room, 0, Access::Plain)?;
                self.change_format(whole, promoted(format), format)
            }
        };
        Ok((first, second))
    }

    /// Without its sign, each class is a range of bit patterns. The last range reached decides.
    fn is_of_class(&mut self, value: Val, format: Format, mask: i64) -> Val {
        let (bits, magnitude) = (self.as_integer(value), self.clear_sign(value));
        let is_negative = self.compare_with(Predicate::SignedLess, bits, 0);
        let magnitude = self.as_integer(magnitude);
        let infinity = self.with_exponent(format, (1 << format.exponent_bits()) - 1);
        let fraction_bits = format.exponent_position() - u32::from(format == Format::Extended);
        let quiet_bit = self.single_bit(format.bits(), fraction_bits - 1);
        let starts = [
            self.integer(format.bits(), 0),
            self.integer(format.bits(), 1),
            self.with_exponent(format, 1),
            infinity,
            self.arithmetic_with(BinaryOp::Or, infinity, 1),
            self.arithmetic(BinaryOp::Or, infinity, quiet_bit),
        ];
        let mut outcome = self.integer(1, 0);
        for (start, class) in starts.into_iter().zip(CLASS_BITS) {
            let [if_positive, if_negative] = class.map(|bit| self.integer(1, mask >> bit & 1));
            let is_wanted = self.choose_by(is_negative, if_negative, if_positive);
            let is_reached =
                self.compare_integers(Predicate::UnsignedGreaterOrEqual, magnitude, start);
            outcome = self.choose_by(is_reached, is_wanted, outcome);
        }
        outcome
    }

    fn saturate(&mut self, value: Val, format: Format, bits: u32, signed: bool) -> Result<Val> {
        let value = self.change_format(value, format, promoted(format));
        let format = promoted(format);
        let converted = self.float_to_integer(value, format, bits, signed)?;
        let upper_bound = self.power_of_two(format, bits - u32::from(signed));
        let (lower_bound, lowest) = match signed {
            true => (self.flip_sign(upper_bound), self.single_bit(bits, bits - 1)),
            false => (self.zero(value.shape)?, self.integer(bits, 0)),
        };
        let (highest, zero) = (self.complement(lowest), self.integer(bits, 0));
        let exceptions = [
            (Predicate::OrderedLessOrEqual, lower_bound, lowest),
            (Predicate::OrderedGreaterOrEqual, upper_bound, highest),
            (Predicate::Unordered, value, zero),
        ];
        Ok(exceptions.into_iter().fold(converted, |result, (predicate, bound, limit)| {
            let applies = self.compare_floats(predicate, format, value, bound);
            self.choose_by(applies, limit, result)
        }))
    }
}
