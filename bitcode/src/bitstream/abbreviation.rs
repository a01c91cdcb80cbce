//! Abbreviations: the shapes in which records are packed.

use std::sync::Arc;

use smallvec::SmallVec;

use super::field::Field;
use super::{BitReader, BitWriter};
use crate::error::ensure;
use crate::{Error, Result, limits};

/// How one operand is packed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scalar {
    /// Always this value, in no bits.
    Literal(u64),
    /// This many bits, from 1 to 32.
    Fixed(u32),
    /// Chunks of this many bits, from 2 to 32.
    Vbr(u32),
    /// A character of `[a-zA-Z0-9._]` in six bits.
    Char6,
}

/// What follows the fixed operands of a record.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tail {
    /// Nothing.
    None,
    /// A count, then that many operands.
    Array(Scalar),
    /// A count, then that many word-aligned bytes.
    Blob,
}

/// The shape of a record.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Abbreviation {
    pub(super) code: Field,
    pub(super) operands: Arc<[Field]>,
    pub(super) tail: Tail,
}

mod encoding {
    pub const FIXED: u64 = 1;
    pub const VBR: u64 = 2;
    pub const ARRAY: u64 = 3;
    pub const CHAR6: u64 = 4;
    pub const BLOB: u64 = 5;
}

impl Scalar {
    fn write_definition(self, bits: &mut BitWriter) {
        match self {
            Self::Literal(value) => {
                bits.fixed(1, 1);
                bits.vbr(value, 8);
            }
            Self::Fixed(width) | Self::Vbr(width) => {
                let is_fixed = matches!(self, Self::Fixed(_));
                write_encoding(if is_fixed { encoding::FIXED } else { encoding::VBR }, bits);
                bits.vbr(width.into(), 5);
            }
            Self::Char6 => write_encoding(encoding::CHAR6, bits),
        }
    }
}

fn write_encoding(encoding: u64, bits: &mut BitWriter) {
    bits.fixed(0, 1);
    bits.fixed(encoding, 3);
}

/// One element of a definition.
enum Part {
    Scalar(Scalar),
    Array,
    Blob,
}

impl Part {
    #[inline(always)]
    fn read(bits: &mut BitReader<'_>) -> Result<Self> {
        if bits.fixed(1) == 1 {
            return Ok(Self::Scalar(Scalar::Literal(bits.vbr(8))));
        }
        Ok(match bits.fixed(3) {
            kind @ (encoding::FIXED | encoding::VBR) => Self::Scalar(match (kind, bits.vbr(5)) {
                (_, 0) => Scalar::Literal(0),
                (encoding::FIXED, width @ ..=32) => Scalar::Fixed(width as u32),
                (_, width @ 2..=32) => Scalar::Vbr(width as u32),
                (_, width) => {
                    return Err(Error::malformed(format_args!("an operand {width} bits wide")));
                }
            }),
            encoding::CHAR6 => Self::Scalar(Scalar::Char6),
            encoding::ARRAY => Self::Array,
            encoding::BLOB => Self::Blob,
            other => {
                return Err(Error::malformed(format_args!("unknown operand encoding {other}")));
            }
        })
    }
}

impl Abbreviation {
    /// The shape of records with one code.
    pub fn new(code: u32, operands: &[Scalar], tail: Tail) -> Self {
        Self::with_code(Scalar::Literal(code.into()), operands, tail)
    }

    /// The shape of records whose code is packed like an operand.
    pub fn with_code(code: Scalar, operands: &[Scalar], tail: Tail) -> Self {
        let operands = operands.iter().copied().map(Field::new).collect();
        Self { code: Field::new(code), operands, tail }
    }

    /// The shape of records with one code and any number of like operands.
    pub fn array(code: u32, element: Scalar) -> Self {
        Self::new(code, &[], Tail::Array(element))
    }

    /// How the record's code is packed.
    pub fn code(&self) -> Scalar {
        self.code.scalar
    }

    /// How the leading operands are packed.
    pub fn operands(&self) -> impl ExactSizeIterator<Item = Scalar> {
        self.operands.iter().map(|field| field.scalar)
    }

    /// What follows them.
    pub fn tail(&self) -> Tail {
        self.tail
    }

    pub(super) fn read_definition(bits: &mut BitReader<'_>) -> Result<Self> {
        let count = bits.vbr(5) as usize;
        limits::ABBREVIATION_OPERANDS.check(count)?;
        let (mut scalars, mut tail) = (SmallVec::<[_; 24]>::new(), Tail::None);
        while tail == Tail::None && scalars.len() < count {
            match (Part::read(bits)?, count - scalars.len()) {
                (Part::Scalar(scalar), _) => scalars.push(scalar),
                (Part::Blob, 1) => tail = Tail::Blob,
                (Part::Array, 2) if let Part::Scalar(element) = Part::read(bits)? => {
                    let has_bits = Field::new(element).width > 0;
                    ensure!(has_bits, "an array of operands that take no bits");
                    tail = Tail::Array(element);
                }
                _ => {
                    let cause = "an array or blob before the end of an abbreviation";
                    return Err(Error::malformed(cause));
                }
            }
        }
        match &scalars[..] {
            [code, operands @ ..] => Ok(Self::with_code(*code, operands, tail)),
            [] => Err(Error::malformed("an abbreviation without a code")),
        }
    }

    pub(super) fn write_definition(&self, bits: &mut BitWriter) {
        let tail_parts = match self.tail {
            Tail::None => 0,
            Tail::Blob => 1,
            Tail::Array(_) => 2,
        };
        bits.vbr(1 + self.operands.len() as u64 + tail_parts, 5);
        for scalar in [self.code()].into_iter().chain(self.operands()) {
            scalar.write_definition(bits);
        }
        match self.tail {
            Tail::None => {}
            Tail::Blob => write_encoding(encoding::BLOB, bits),
            Tail::Array(element) => {
                write_encoding(encoding::ARRAY, bits);
                element.write_definition(bits);
            }
        }
    }
}
