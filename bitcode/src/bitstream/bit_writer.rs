//! Fixed and variable-width integers into bytes.

use std::io::{self, IoSlice};

use bytes::Bytes;

/// Collects bits. Long runs of existing bytes are referred to, not copied.
#[derive(Default)]
pub struct BitWriter {
    earlier: Vec<Piece>,
    earlier_length: usize,
    bytes: Vec<u8>,
    pending: u64,
    pending_width: u32,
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

    /// Writes a value that fits in `width` bits, at most 63.
    #[inline(always)]
    pub fn fixed(&mut self, value: u64, width: u32) {
        debug_assert!(width < u64::BITS && value >> width == 0);
        self.pending |= value << self.pending_width;
        self.pending_width += width;
        if self.pending_width >= u64::BITS {
            self.bytes.extend_from_slice(&self.pending.to_le_bytes());
            self.pending_width -= u64::BITS;
            self.pending = value >> (width - self.pending_width);
        }
    }

    /// Writes a value in chunks of `width` bits, of which the top bit says that another follows.
    #[inline(always)]
    pub fn vbr(&mut self, mut value: u64, width: u32) {
        let more = 1 << (width - 1);
        while value >= more {
            self.fixed(value & (more - 1) | more, width);
            value >>= width - 1;
        }
        self.fixed(value, width);
    }

    /// Pads with zeros to a multiple of 32 bits.
    pub fn align_to_word(&mut self) {
        let length = self.pending_width.next_multiple_of(32) as usize / 8;
        self.bytes.extend_from_slice(&self.pending.to_le_bytes()[..length]);
        (self.pending, self.pending_width) = (0, 0);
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

/// Bytes in several runs, some of which may still be views of the input.
#[derive(Debug, Clone, Default)]
pub struct Pieces(Vec<Bytes>);

impl Pieces {
    /// The number of bytes.
    pub fn len(&self) -> usize {
        self.0.iter().map(Bytes::len).sum()
    }

    /// Whether there are no bytes.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Copies the bytes into one buffer.
    pub fn to_vec(&self) -> Vec<u8> {
        self.0.concat()
    }

    /// Gives the bytes as one run, copying only if there are several.
    pub fn into_bytes(self) -> Bytes {
        match &self.0[..] {
            [only] => only.clone(),
            _ => self.to_vec().into(),
        }
    }

    /// Writes the bytes without joining them first.
    pub fn write_to(&self, mut out: impl io::Write) -> io::Result<()> {
        let mut slices: Vec<_> = self.0.iter().map(|piece| IoSlice::new(piece)).collect();
        let mut rest = &mut slices[..];
        while !rest.is_empty() {
            match out.write_vectored(rest) {
                Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
                Ok(written) => IoSlice::advance_slices(&mut rest, written),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}

impl From<Bytes> for Pieces {
    fn from(bytes: Bytes) -> Self {
        Self::from_iter([bytes])
    }
}

impl From<Vec<u8>> for Pieces {
    fn from(bytes: Vec<u8>) -> Self {
        Bytes::from(bytes).into()
    }
}

impl FromIterator<Bytes> for Pieces {
    fn from_iter<I: IntoIterator<Item = Bytes>>(pieces: I) -> Self {
        Self(pieces.into_iter().filter(|piece| !piece.is_empty()).collect())
    }
}

impl IntoIterator for Pieces {
    type Item = Bytes;
    type IntoIter = std::vec::IntoIter<Bytes>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}
