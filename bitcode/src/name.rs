//! Byte strings.

use std::borrow::Borrow;
use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;

use bstr::ByteSlice;
use bytes::Bytes;

/// A name or other string of a module: any bytes, cheap to clone, and usually a view of the input.
///
/// `Display` escapes everything but printable ASCII as LLVM's assembly does (`\01`), so the text is
/// safe for a terminal and loses nothing.
#[derive(Clone)]
pub struct Name(Storage);

/// Most text that has to be unpacked from records is short, and so needs no allocation.
#[derive(Clone)]
enum Storage {
    Inline { length: u8, bytes: [u8; INLINE] },
    Shared(Bytes),
}

/// As much as fits without making a name larger than its `Bytes`.
const INLINE: usize = 3 * size_of::<usize>() - 1;

impl Name {
    /// Copies the bytes into a new name.
    pub fn new(bytes: impl AsRef<[u8]>) -> Self {
        Self::collect(bytes.as_ref().iter().copied())
    }

    /// The name that has one byte in each operand.
    pub(crate) fn from_operands(operands: &[u64]) -> Self {
        Self::collect(operands.iter().map(|&byte| byte as u8))
    }

    #[inline]
    fn collect(source: impl ExactSizeIterator<Item = u8>) -> Self {
        if source.len() > INLINE {
            return Vec::from_iter(source).into();
        }
        let (length, mut bytes) = (source.len() as u8, [0; INLINE]);
        bytes.iter_mut().zip(source).for_each(|(place, byte)| *place = byte);
        Self(Storage::Inline { length, bytes })
    }

    /// The name for a slice of this one, without an allocation.
    ///
    /// # Panics
    /// It may, if the slice lies elsewhere.
    pub fn part(&self, part: &[u8]) -> Self {
        match &self.0 {
            Storage::Inline { .. } => Self::new(part),
            Storage::Shared(bytes) => bytes.slice_ref(part).into(),
        }
    }

    /// Displays any bytes the way a name is displayed.
    pub fn escape(bytes: &[u8]) -> impl fmt::Display {
        let is_plain = |byte: &u8| matches!(byte, b' '..=b'~') && !matches!(byte, b'\\' | b'"');
        fmt::from_fn(move |out| {
            let mut rest = bytes;
            loop {
                let length = rest.iter().position(|byte| !is_plain(byte)).unwrap_or(rest.len());
                let (plain, special) = rest.split_at(length);
                out.write_str(str::from_utf8(plain).expect("plain bytes are ASCII"))?;
                let Some((byte, after)) = special.split_first() else { return Ok(()) };
                write!(out, "\\{byte:02X}")?;
                rest = after;
            }
        })
    }
}

impl Deref for Name {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match &self.0 {
            Storage::Inline { length, bytes } => &bytes[..INLINE.min(usize::from(*length))],
            Storage::Shared(bytes) => bytes,
        }
    }
}

impl Default for Name {
    #[inline]
    fn default() -> Self {
        Self(Storage::Inline { length: 0, bytes: [0; INLINE] })
    }
}

impl PartialEq for Name {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl Eq for Name {}

impl PartialOrd for Name {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Name {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        (**self).cmp(other)
    }
}

impl Hash for Name {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        (**self).hash(state);
    }
}

impl AsRef<[u8]> for Name {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl Borrow<[u8]> for Name {
    fn borrow(&self) -> &[u8] {
        self
    }
}

impl From<Bytes> for Name {
    fn from(bytes: Bytes) -> Self {
        Self(Storage::Shared(bytes))
    }
}

impl From<Vec<u8>> for Name {
    fn from(bytes: Vec<u8>) -> Self {
        Bytes::from(bytes).into()
    }
}

impl From<&str> for Name {
    fn from(text: &str) -> Self {
        Self::new(text)
    }
}

impl PartialEq<str> for Name {
    fn eq(&self, text: &str) -> bool {
        **self == *text.as_bytes()
    }
}

impl PartialEq<&str> for Name {
    fn eq(&self, text: &&str) -> bool {
        self == *text
    }
}

impl fmt::Display for Name {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        Self::escape(self).fmt(out)
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self.as_bstr(), out)
    }
}

#[test]
fn a_name_is_its_bytes_however_they_are_stored() {
    assert_eq!(size_of::<Name>(), size_of::<Bytes>());
    for length in 0..2 * INLINE {
        let bytes = Vec::from_iter(0..length as u8);
        let (copied, shared) = (Name::new(&bytes), Name::from(bytes.clone()));
        assert_eq!((&copied[..], &copied), (&bytes[..], &shared));
        assert!(foldhash::HashSet::from_iter([copied.clone()]).contains(&shared));
        assert_eq!(copied.part(&copied[length / 2..])[..], bytes[length / 2..]);
    }
}
