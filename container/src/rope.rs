//! Output as a list of shared byte ranges, so that nesting containers copies no member.

use bitsmith_bitcode::bitstream::Pieces;
use bytes::Bytes;

#[derive(Default)]
pub(crate) struct Rope {
    pieces: Vec<Bytes>,
    len: u64,
}

impl Rope {
    pub fn len(&self) -> u64 {
        self.len
    }

    pub fn push(&mut self, piece: impl Into<Bytes>) {
        let piece = piece.into();
        self.len += piece.len() as u64;
        self.pieces.push(piece);
    }

    pub fn append(&mut self, other: Rope) {
        self.len += other.len;
        self.pieces.extend(other.pieces);
    }

    pub fn pad(&mut self, alignment: u64, filler: u8) {
        let missing = self.len.next_multiple_of(alignment) - self.len;
        if missing > 0 {
            self.push(vec![filler; missing as usize]);
        }
    }

    pub fn into_pieces(self) -> Pieces {
        self.pieces.into_iter().collect()
    }
}

impl From<Bytes> for Rope {
    fn from(bytes: Bytes) -> Rope {
        Rope { len: bytes.len() as u64, pieces: vec![bytes] }
    }
}
