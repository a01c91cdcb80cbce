//! Abbreviations: the shapes in which records are packed.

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
    /// The record's code.
    pub code: Scalar,
    /// The leading operands.
    pub operands: Vec<Scalar>,
    /// The rest.
    pub tail: Tail,
}

mod encoding {
    pub const FIXED: u64 = 1;
    pub const VBR: u64 = 2;
    pub const ARRAY: u64 = 3;
    pub const CHAR6: u64 = 4;
    pub const BLOB: u64 = 5;
}

const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
const NOT_CHAR6: u8 = u8::MAX;
const CHAR6_CODES: [u8; 256] = {
    let mut codes = [NOT_CHAR6; 256];
    let mut code = 0;
    while code < CHAR6.len() {
        codes[CHAR6[code] as usize] = code as u8;
        code += 1;
    }
    codes
};

impl Scalar {
    /// The fewest bits that the operand takes.
    pub(super) fn least_width(self) -> u32 {
        match self {
            Self::Literal(_) => 0,
            Self::Fixed(width) | Self::Vbr(width) => width,
            Self::Char6 => 6,
        }
    }

    #[inline(always)]
    pub(super) fn read(self, bits: &mut BitReader<'_>) -> u64 {
        match self {
            Self::Literal(value) => value,
            Self::Fixed(width) => bits.fixed(width),
            Self::Vbr(width) => bits.vbr(width),
            Self::Char6 => CHAR6[bits.fixed(6) as usize].into(),
        }
    }

    #[inline(always)]
    pub(super) fn holds(self, value: u64) -> bool {
        match self {
            Self::Literal(literal) => value == literal,
            Self::Fixed(width) => value >> width == 0,
            Self::Vbr(_) => true,
            Self::Char6 => value < 256 && CHAR6_CODES[value as usize] != NOT_CHAR6,
        }
    }

    #[inline(always)]
    pub(super) fn write(self, value: u64, bits: &mut BitWriter) {
        match self {
            Self::Literal(_) => {}
            Self::Fixed(width) => bits.fixed(value, width),
            Self::Vbr(width) => bits.vbr(value, width),
            Self::Char6 => bits.fixed(CHAR6_CODES[usize::from(value as u8)].into(), 6),
        }
    }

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
        Self { code: Scalar::Literal(code.into()), operands: operands.to_vec(), tail }
    }

    /// The shape of records with one code and any number of like operands.
    pub fn array(code: u32, element: Scalar) -> Self {
        Self::new(code, &[], Tail::Array(element))
    }

    pub(super) fn read_definition(bits: &mut BitReader<'_>) -> Result<Self> {
        let count = bits.vbr(5) as usize;
        limits::ABBREVIATION_OPERANDS.check(count)?;
        let parts = (0..count).map(|_| Part::read(bits)).collect::<Result<Vec<_>>>()?;
        let (head, tail) = match &parts[..] {
            [head @ .., Part::Array, Part::Scalar(element)] => {
                ensure!(element.least_width() > 0, "an array of operands that take no bits");
                (head, Tail::Array(*element))
            }
            [head @ .., Part::Blob] => (head, Tail::Blob),
            head => (head, Tail::None),
        };
        let mut scalars = head.iter().map(|part| match part {
            Part::Scalar(scalar) => Ok(*scalar),
            _ => Err(Error::malformed("an array or blob before the end of an abbreviation")),
        });
        let code =
            scalars.next().ok_or_else(|| Error::malformed("an abbreviation without a code"))?;
        Ok(Self { code: code?, operands: scalars.collect::<Result<_>>()?, tail })
    }

    pub(super) fn write_definition(&self, bits: &mut BitWriter) {
        let tail_parts = match self.tail {
            Tail::None => 0,
            Tail::Blob => 1,
            Tail::Array(_) => 2,
        };
        bits.vbr(1 + self.operands.len() as u64 + tail_parts, 5);
        for scalar in [&self.code].into_iter().chain(&self.operands) {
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

    /// Whether these operands, without a blob, can be written in this shape.
    #[inline(always)]
    pub(super) fn holds(&self, operands: &[u64]) -> bool {
        let Some((head, rest)) = operands.split_at_checked(self.operands.len()) else {
            return false;
        };
        let tail_holds = match self.tail {
            Tail::None => rest.is_empty(),
            Tail::Array(Scalar::Vbr(_)) => true,
            Tail::Array(element) => rest.iter().all(|&value| element.holds(value)),
            Tail::Blob => false,
        };
        tail_holds && self.head_holds(head)
    }

    #[inline(always)]
    pub(super) fn head_holds(&self, head: &[u64]) -> bool {
        self.operands.iter().zip(head).all(|(scalar, &value)| scalar.holds(value))
    }
}
