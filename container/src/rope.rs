//! Output as a list of shared byte ranges, so that nesting containers copies no member.

use bytes::Bytes;
use std::io::{self, BufWriter, Write};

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

    pub fn write(&self, out: impl Write) -> io::Result<()> {
        // Headers and small members share a system call; large members bypass the buffer.
        let mut out = BufWriter::with_capacity(64 << 10, out);
        self.pieces.iter().try_for_each(|piece| out.write_all(piece))?;
        out.flush()
    }
}

impl From<Bytes> for Rope {
    fn from(bytes: Bytes) -> Rope {
        Rope { len: bytes.len() as u64, pieces: vec![bytes] }
    }
}
