//! Types, reduced to what code generation cares about.

use bitsmith_bitcode::ir::{Type, TypeId, Types};

use crate::error::{ensure, unsupported};
use crate::lir::{Class, Precision, Width};
use crate::{Result, limits};

/// A floating-point format.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// Kept in a word, and computed with as `Single`, like the next one.
    Half,
    BFloat,
    Single,
    Double,
    /// The x87's, kept in two words.
    Extended,
    Quad,
}

impl Format {
    pub fn bits(self) -> u32 {
        match self {
            Self::Half | Self::BFloat => 16,
            Self::Single => 32,
            Self::Double => 64,
            Self::Extended => 80,
            Self::Quad => 128,
        }
    }

    pub fn exponent_bits(self) -> u32 {
        match self {
            Self::Half => 5,
            Self::BFloat | Self::Single => 8,
            Self::Double => 11,
            Self::Extended | Self::Quad => 15,
        }
    }

    /// The number of the lowest bit of the exponent.
    pub fn exponent_position(self) -> u32 {
        self.bits() - 1 - self.exponent_bits()
    }

    /// What the exponent of one is.
    pub fn bias(self) -> u32 {
        (1 << (self.exponent_bits() - 1)) - 1
    }

    /// Its precision, if vector registers compute in it.
    pub fn precision(self) -> Option<Precision> {
        match self {
            Self::Single => Some(Precision::Single),
            Self::Double => Some(Precision::Double),
            _ => None,
        }
    }
}

/// A number. A pointer is an integer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scalar {
    Integer(u32),
    Float(Format),
}

impl Scalar {
    pub const WORD: Self = Self::Integer(64);

    #[inline]
    fn of(ty: &Type) -> Result<Self> {
        Ok(match *ty {
            Type::Pointer { address_space: 0 } | Type::TypedPointer { address_space: 0, .. } => {
                Self::WORD
            }
            Type::Integer { bits } | Type::Byte { bits } => {
                if !(1..=limits::INTEGER_BITS).contains(&bits) {
                    unsupported!("an integer of {bits} bits");
                }
                Self::Integer(bits)
            }
            Type::Half => Self::Float(Format::Half),
            Type::BFloat => Self::Float(Format::BFloat),
            Type::Float => Self::Float(Format::Single),
            Type::Double => Self::Float(Format::Double),
            Type::X86Fp80 => Self::Float(Format::Extended),
            Type::Fp128 => Self::Float(Format::Quad),
            _ => unsupported!("a value of the type {ty:?}"),
        })
    }

    #[inline]
    pub fn bits(self) -> u32 {
        match self {
            Self::Integer(bits) => bits,
            Self::Float(format) => format.bits(),
        }
    }

    #[inline]
    fn class(self) -> Class {
        match self {
            Self::Float(Format::Single | Format::Double | Format::Quad) => Class::Vector,
            _ => Class::Word,
        }
    }
}

/// How a value is split into parts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Scalar(Scalar),
    /// Either [packed](Self::packed_lane), or the parts of one lane after another.
    Vector {
        lane: Scalar,
        length: u16,
    },
    /// The parts of one member after another.
    Aggregate(TypeId),
}

impl From<Scalar> for Shape {
    #[inline(always)]
    fn from(scalar: Scalar) -> Self {
        Self::Scalar(scalar)
    }
}

impl From<Format> for Shape {
    fn from(format: Format) -> Self {
        Self::Scalar(Scalar::Float(format))
    }
}

impl Shape {
    pub const BOOL: Self = Self::integer(1);
    pub const WORD: Self = Self::Scalar(Scalar::WORD);

    pub const fn integer(bits: u32) -> Self {
        Self::Scalar(Scalar::Integer(bits))
    }

    #[inline]
    pub fn of(types: &Types, ty: TypeId) -> Result<Self> {
        match types[ty] {
            Type::Struct { .. } | Type::NamedStruct { .. } | Type::Array { .. } => {
                Ok(Self::Aggregate(ty))
            }
            Type::Vector { length, element, scalable: false } => {
                Self::vector(Scalar::of(&types[element])?, length as usize)
            }
            ref scalar => Scalar::of(scalar).map(Self::Scalar),
        }
    }

    pub fn vector(lane: Scalar, length: usize) -> Result<Self> {
        ensure!(length > 0, "a vector without lanes");
        if length * lane.bits().div_ceil(64) as usize > limits::VALUE_PARTS {
            unsupported!("a vector of {length} lanes");
        }
        Ok(Self::Vector { lane, length: length as u16 })
    }

    /// The width of a scalar or a whole vector.
    #[inline]
    pub fn bits(self) -> u32 {
        match self {
            Self::Scalar(scalar) => scalar.bits(),
            Self::Vector { lane, length } => lane.bits() * u32::from(length),
            Self::Aggregate(_) => 0,
        }
    }

    /// The width of a lane, if it is a vector that lies in vector registers as it does in memory.
    #[inline]
    pub fn packed_lane(self) -> Option<Width> {
        let Self::Vector { lane, length: 2.. } = self else { return None };
        Width::exactly(lane.bits()).filter(|&width| width < Width::W128)
    }

    /// The scalar that it is or is a vector of.
    pub fn lane(self) -> Option<Scalar> {
        match self {
            Self::Scalar(lane) | Self::Vector { lane, .. } => Some(lane),
            Self::Aggregate(_) => None,
        }
    }

    /// The class of every part of a scalar or a vector.
    #[inline]
    pub fn class(self) -> Class {
        match self.packed_lane() {
            Some(_) => Class::Vector,
            None => self.lane().map_or(Class::Word, Scalar::class),
        }
    }

    /// The number of parts of a scalar or a vector.
    pub fn part_count(self) -> usize {
        match self {
            Self::Vector { lane, length } if self.packed_lane().is_none() => {
                usize::from(length) * Self::Scalar(lane).part_count()
            }
            _ => self.bits().div_ceil(if self.class() == Class::Word { 64 } else { 128 }) as usize,
        }
    }
}
