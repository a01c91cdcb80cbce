//! Output that is not in one buffer.

use std::io::{self, IoSlice};

use bytes::Bytes;

/// Linux sizes a file's cache pages by the length of the write, and huge ones can be slow to get.
const LONGEST_WRITE: usize = 256 << 10;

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
        let (mut slices, mut length) = (Vec::new(), 0);
        for part in self.0.iter().flat_map(|piece| piece.chunks(LONGEST_WRITE)) {
            if length + part.len() > LONGEST_WRITE {
                write_all(&mut out, &mut slices)?;
                slices.clear();
                length = 0;
            }
            slices.push(IoSlice::new(part));
            length += part.len();
        }
        write_all(&mut out, &mut slices)
    }
}

fn write_all(out: &mut impl io::Write, mut slices: &mut [IoSlice<'_>]) -> io::Result<()> {
    while !slices.is_empty() {
        match out.write_vectored(slices) {
            Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
            Ok(written) => IoSlice::advance_slices(&mut slices, written),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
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
