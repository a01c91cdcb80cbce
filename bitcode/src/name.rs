//! Byte strings.

use std::borrow::Borrow;
use std::fmt;
use std::ops::Deref;

use bstr::ByteSlice;
use bytes::Bytes;

/// A name or other string of a module: any bytes, cheap to clone, and usually a view of the input.
///
/// `Display` escapes everything but printable ASCII as LLVM's assembly does (`\01`), so the text is
/// safe for a terminal and loses nothing.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name(Bytes);

impl Name {
    /// Copies the bytes into a new name.
    pub fn new(bytes: impl AsRef<[u8]>) -> Self {
        Self(Bytes::copy_from_slice(bytes.as_ref()))
    }

    /// The name for a slice of this one, without a copy.
    ///
    /// # Panics
    /// If the slice lies elsewhere.
    pub fn part(&self, part: &[u8]) -> Self {
        Self(self.0.slice_ref(part))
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
        &self.0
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
        Self(bytes)
    }
}

impl From<Vec<u8>> for Name {
    fn from(bytes: Vec<u8>) -> Self {
        Self(bytes.into())
    }
}

impl From<&str> for Name {
    fn from(text: &str) -> Self {
        Self::new(text)
    }
}

impl PartialEq<str> for Name {
    fn eq(&self, text: &str) -> bool {
        self.0 == text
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
