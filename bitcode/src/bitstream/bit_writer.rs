//! Fixed and variable-width integers into bytes.

use std::ops::Range;

use bytes::Bytes;

use super::{BitReader, Pieces};

/// Collects bits. Long runs of existing bytes are referred to, not copied.
#[derive(Default)]
pub struct BitWriter {
    earlier: Vec<Piece>,
    earlier_length: usize,
    bytes: Vec<u8>,
    /// Less than a byte.
    pending: u64,
    pending_width: u32,
}

/// A writer for the length of one record, so small that it lives in registers.
pub(super) struct Burst<'a> {
    bytes: &'a mut Vec<u8>,
    pending: u64,
    width: u32,
}

impl Burst<'_> {
    #[inline(always)]
    pub fn fixed(&mut self, value: u64, width: u32) {
        debug_assert!(width <= u32::BITS && value >> width == 0);
        if self.width + width >= u64::BITS {
            self.flush();
        }
        self.pending |= value << self.width;
        self.width += width;
    }

    #[inline(always)]
    pub fn vbr(&mut self, mut value: u64, width: u32) {
        let more = 1 << (width - 1);
        while value >= more {
            self.fixed(value & (more - 1) | more, width);
            value >>= width - 1;
        }
        self.fixed(value, width);
    }

    /// The commonest kind of VBR. Up to four chunks are spread out at once, without a branch.
    #[inline(always)]
    pub fn vbr6(&mut self, value: u64) {
        /// By the index of a value's highest bit: its width, and the bits that say "more".
        const FRAMES: [(u32, u32); 20] = {
            let mut frames = [(0, 0); 20];
            let mut bit = 0;
            while bit < frames.len() {
                let last_chunk = bit as u32 / 5 * 6;
                frames[bit] = (last_chunk + 6, 0x0002_0820 & ((1 << last_chunk) - 1));
                bit += 1;
            }
            frames
        };
        let Some(&(width, more)) = FRAMES.get((value | 1).ilog2() as usize) else {
            return self.vbr(value, 6);
        };
        // Adding a part to itself moves it up by one bit, which opens a gap below it.
        let mut spread = value;
        for gap in [5, 11, 17] {
            spread += spread >> gap << gap;
        }
        self.fixed(spread | u64::from(more), width);
    }

    /// Moves the whole bytes out. Writing all eight and taking some back needs no branch.
    #[inline(always)]
    fn flush(&mut self) {
        let length = self.bytes.len() + self.width as usize / 8;
        self.bytes.extend_from_slice(&self.pending.to_le_bytes());
        self.bytes.truncate(length);
        self.pending >>= self.width / 8 * 8;
        self.width %= 8;
    }
}

enum Piece {
    Written(Vec<u8>),
    Shared(Bytes),
}

/// Runs shorter than this are cheaper to copy than to write separately.
const WORTH_SHARING: usize = 4096;

impl BitWriter {
    /// A writer with room for that many bytes.
    pub fn with_capacity(bytes: usize) -> Self {
        Self { bytes: Vec::with_capacity(bytes), ..Self::default() }
    }

    /// How many bits have been written.
    #[inline]
    pub fn position(&self) -> usize {
        (self.earlier_length + self.bytes.len()) * 8 + self.pending_width as usize
    }

    /// Writes a value that fits in `width` bits, at most 32.
    pub fn fixed(&mut self, value: u64, width: u32) {
        self.attempt(|bits| {
            bits.fixed(value, width);
            true
        });
    }

    /// Writes a value in chunks of `width` bits, of which the top bit says that another follows.
    pub fn vbr(&mut self, value: u64, width: u32) {
        self.attempt(|bits| {
            bits.vbr(value, width);
            true
        });
    }

    /// Lets a function write several values, and takes them back unless it succeeds.
    #[inline(always)]
    pub(super) fn attempt(&mut self, write: impl FnOnce(&mut Burst<'_>) -> bool) -> bool {
        let length = self.bytes.len();
        let mut burst =
            Burst { bytes: &mut self.bytes, pending: self.pending, width: self.pending_width };
        let has_succeeded = write(&mut burst);
        if has_succeeded {
            burst.flush();
            (self.pending, self.pending_width) = (burst.pending, burst.width);
        } else {
            self.bytes.truncate(length);
        }
        has_succeeded
    }

    /// Pads with zeros to a multiple of 32 bits.
    pub fn align_to_word(&mut self) {
        let padding = self.position().wrapping_neg() % 32;
        self.fixed(0, padding as u32);
    }

    /// Writes bytes between two word boundaries.
    pub fn aligned_bytes(&mut self, bytes: &[u8]) {
        self.align_to_word();
        self.bytes.extend_from_slice(bytes);
        self.pad_bytes();
    }

    /// Like [`Self::aligned_bytes`], but long runs are not copied.
    pub fn aligned_pieces(&mut self, pieces: impl IntoIterator<Item = Bytes>) {
        self.align_to_word();
        for piece in pieces {
            if piece.len() < WORTH_SHARING {
                self.bytes.extend_from_slice(&piece);
            } else {
                self.earlier_length += self.bytes.len() + piece.len();
                self.earlier.push(Piece::Written(std::mem::take(&mut self.bytes)));
                self.earlier.push(Piece::Shared(piece));
            }
        }
        self.pad_bytes();
    }

    /// Copies the bits in `range` of `source`. They and this writer must be at the start of a word.
    pub(crate) fn copy_bits(&mut self, source: &Bytes, range: Range<usize>) {
        debug_assert!(self.position().is_multiple_of(32) && range.start.is_multiple_of(32));
        let rest = range.end % 32;
        self.aligned_pieces([source.slice(range.start / 8..(range.end - rest) / 8)]);
        self.fixed(BitReader::new(source, range.end - rest).fixed(rest as u32), rest as u32);
    }

    fn pad_bytes(&mut self) {
        let length = (self.earlier_length + self.bytes.len()).next_multiple_of(4);
        self.bytes.resize(length - self.earlier_length, 0);
    }

    /// Fills in 32 zero bits that were written at `position`, before the latest alignment.
    pub fn patch(&mut self, position: usize, value: u32) {
        let mut start = self.earlier_length;
        let mut bytes = &mut self.bytes;
        let mut earlier = self.earlier.iter_mut().rev();
        while start > position / 8 {
            match earlier.next().expect("the first piece starts at zero") {
                Piece::Shared(shared) => start -= shared.len(),
                Piece::Written(written) => (start, bytes) = (start - written.len(), written),
            }
        }
        let patch = (u64::from(value) << (position % 8)).to_le_bytes();
        for (byte, bits) in bytes[position / 8 - start..].iter_mut().zip(patch) {
            *byte |= bits;
        }
    }

    /// The whole bytes written so far, in order.
    pub fn written(&self) -> impl Iterator<Item = &[u8]> {
        let earlier = self.earlier.iter().map(|piece| match piece {
            Piece::Written(bytes) => &bytes[..],
            Piece::Shared(bytes) => &bytes[..],
        });
        earlier.chain([&self.bytes[..]])
    }

    /// Pads to a word and hands over the bytes in one buffer.
    pub fn into_bytes(mut self) -> Vec<u8> {
        self.align_to_word();
        if self.earlier.is_empty() { self.bytes } else { self.finish().to_vec() }
    }

    /// Pads to a word and hands over the bytes.
    pub fn finish(mut self) -> Pieces {
        self.align_to_word();
        let pieces = self.earlier.into_iter().chain([Piece::Written(self.bytes)]);
        pieces
            .map(|piece| match piece {
                Piece::Written(bytes) => bytes.into(),
                Piece::Shared(bytes) => bytes,
            })
            .collect()
    }
}
