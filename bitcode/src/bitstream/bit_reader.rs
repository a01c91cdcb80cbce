//! Fixed and variable-width integers out of bytes.

/// A position in a byte slice, in bits.
///
/// Reads never fail: past the end they give zeros. The caller compares [`Self::position`] with its
/// limit once per record, which keeps checks out of the innermost loops.
#[derive(Clone, Copy)]
pub(crate) struct BitReader<'a> {
    bytes: &'a [u8],
    pub position: usize,
}

/// How many bits of a [`BitReader::peek`] are valid, wherever it starts within a byte.
const PEEKED: u32 = 57;
/// Where a reader lands after an integer that overflows: past every limit, far from wrapping.
const NOWHERE: usize = usize::MAX / 2;

impl<'a> BitReader<'a> {
    pub fn new(bytes: &'a [u8], position: usize) -> Self {
        Self { bytes, position }
    }

    /// The next [`PEEKED`] bits or more.
    #[inline(always)]
    pub fn peek(&self) -> u64 {
        let start = self.position / 8;
        let word = match self.bytes.get(start..start + 8).and_then(<[u8]>::first_chunk) {
            Some(word) => *word,
            None => last_word(self.bytes, start),
        };
        u64::from_le_bytes(word) >> (self.position % 8)
    }

    /// Reads up to 32 bits.
    #[inline(always)]
    pub fn fixed(&mut self, width: u32) -> u64 {
        let value = self.peek() & ((1 << width) - 1);
        self.position += width as usize;
        value
    }

    /// Reads chunks of 2 to 32 bits, of which the top bit says that another follows.
    #[inline(always)]
    pub fn vbr(&mut self, width: u32) -> u64 {
        self.vbr_in(self.peek(), width)
    }

    /// The commonest kind of VBR. Two chunks hold any character, and most other operands.
    #[inline(always)]
    pub fn vbr6_in(&mut self, word: u64) -> u64 {
        const MORE: u64 = 1 << 5;
        let low = word & (MORE - 1);
        if word & MORE == 0 {
            self.position += 6;
            low
        } else if word & MORE << 6 == 0 {
            self.position += 12;
            low | word >> 1 & (MORE - 1) << 5
        } else {
            self.vbr_in(word, 6)
        }
    }

    /// Like [`Self::vbr`], for a caller that has [peeked](Self::peek) already.
    #[inline(always)]
    pub fn vbr_in(&mut self, mut word: u64, width: u32) -> u64 {
        let more = 1 << (width - 1);
        let mut value = word & (more - 1);
        let (mut used, mut shift) = (width, 0);
        while word & more != 0 {
            if used + width > PEEKED {
                (value, self.position) = Self::long_vbr(self.bytes, self.position, width);
                return value;
            }
            word >>= width;
            used += width;
            shift += width - 1;
            value |= (word & (more - 1)) << shift;
        }
        self.position += used as usize;
        value
    }

    /// Takes no `self`, so that the caller's can stay in registers.
    #[cold]
    fn long_vbr(bytes: &'a [u8], position: usize, width: u32) -> (u64, usize) {
        let mut bits = Self::new(bytes, position);
        let more = 1 << (width - 1);
        let mut value = 0;
        for shift in (0..u64::BITS).step_by(width as usize - 1) {
            let chunk = bits.fixed(width);
            value |= (chunk & (more - 1)) << shift;
            if chunk & more == 0 {
                return (value, bits.position);
            }
        }
        (0, NOWHERE)
    }

    /// Steps over `count` six-bit VBR integers, nine chunks at a time.
    #[inline(always)]
    pub fn skip_vbr6(&mut self, mut count: usize) {
        const MORE_BITS: u64 = 0x0020_8208_2082_0820;
        while count > 0 {
            let mut ends = !self.peek() & MORE_BITS;
            while ends != 0 {
                count -= 1;
                if count == 0 {
                    self.position += ends.trailing_zeros() as usize + 1;
                    return;
                }
                ends &= ends - 1;
            }
            self.position += 54;
        }
    }

    pub fn align_to_word(&mut self) {
        self.position = self.position.next_multiple_of(32);
    }
}

#[cold]
fn last_word(bytes: &[u8], start: usize) -> [u8; 8] {
    let rest = bytes.get(start..).unwrap_or_default();
    let mut word = [0; 8];
    word[..rest.len()].copy_from_slice(rest);
    word
}
