//! Reading and writing one operand.

use super::bit_writer::Burst;
use super::{BitReader, Scalar};

const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
const CHAR6_CODES: [Option<u8>; 128] = {
    let mut codes = [None; 128];
    let mut code = 0;
    while code < CHAR6.len() {
        codes[CHAR6[code] as usize] = Some(code as u8);
        code += 1;
    }
    codes
};

/// A [`Scalar`] with its usual case worked out: the value is `base` plus one chunk below `limit`.
/// That covers literals, fixed fields and short VBRs alike, so a loop need not tell them apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Field {
    pub scalar: Scalar,
    /// The bits in a chunk.
    pub width: u32,
    mask: u32,
    base: u64,
    limit: u64,
}

impl Field {
    pub const fn new(scalar: Scalar) -> Self {
        let (width, base, limit) = match scalar {
            Scalar::Literal(value) => (0, value, 1),
            Scalar::Fixed(width) => (width, 0, 1 << width),
            Scalar::Vbr(width) => (width, 0, 1 << (width - 1)),
            Scalar::Char6 => (6, 0, 0),
        };
        Self { scalar, width, mask: ((1_u64 << width) - 1) as u32, base, limit }
    }

    #[inline(always)]
    pub fn read(&self, bits: &mut BitReader<'_>) -> u64 {
        let word = bits.peek();
        let chunk = word & u64::from(self.mask);
        if chunk < self.limit {
            bits.position += self.width as usize;
            self.base + chunk
        } else if self.scalar == Scalar::Vbr(6) {
            bits.vbr6_in(word)
        } else if self.scalar == Scalar::Char6 {
            bits.position += self.width as usize;
            CHAR6[chunk as usize % CHAR6.len()].into()
        } else {
            bits.vbr_in(word, self.width)
        }
    }

    /// Writes the value if the field can hold it.
    #[inline(always)]
    pub fn try_write(&self, value: u64, bits: &mut Burst<'_>) -> bool {
        let chunk = value.wrapping_sub(self.base);
        if chunk < self.limit {
            bits.fixed(chunk, self.width);
        } else if let Scalar::Vbr(width) = self.scalar {
            bits.vbr(value, width);
        } else if self.scalar == Scalar::Char6
            && let Some(&Some(code)) =
                usize::try_from(value).ok().and_then(|at| CHAR6_CODES.get(at))
        {
            bits.fixed(code.into(), self.width);
        } else {
            return false;
        }
        true
    }
}
