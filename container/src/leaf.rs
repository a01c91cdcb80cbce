//! The files inside a container.

use crate::{Edits, Error, Kind, Object};
use bytes::Bytes;
use std::sync::OnceLock;

/// A file that is not itself a container. Leaves can be edited in parallel.
#[derive(Clone, Debug)]
pub struct Leaf {
    path: String,
    name: Bytes,
    /// Found on first use, so that callers who work in parallel also identify in parallel.
    kind: OnceLock<Kind>,
    bytes: Bytes,
    changed: bool,
    pub(crate) index_symbols: Option<IndexSymbols>,
}

/// What an archive's index says about a member that only the caller can read.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct IndexSymbols {
    /// The linker names of the global symbols that the member defines.
    pub names: Vec<Vec<u8>>,
    /// The member's target. It matters only in COFF archives.
    pub machine: WindowsMachine,
}

/// The targets that a COFF archive tells apart: on Arm64, emulation-compatible code has an index
/// of its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum WindowsMachine {
    /// Native Arm64.
    Arm64,
    /// Arm64EC or Arm64X.
    Arm64Ec,
    /// x86-64, or any other target.
    #[default]
    Other,
}

impl Leaf {
    pub(crate) fn new(path: String, name: Bytes, bytes: Bytes) -> Leaf {
        Leaf { path, name, kind: OnceLock::new(), bytes, changed: false, index_symbols: None }
    }

    pub(crate) fn is_rust_metadata(&self) -> bool {
        self.name.starts_with(b"lib.rmeta")
    }

    /// The path for messages, such as `lib.a(member.o)` or `fat.a(arm64)(member.o)`.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// The name in the enclosing container: a member's name, a slice's architecture, or the name
    /// given to [`Container::open`](crate::Container::open). It is neither unique nor safe as a
    /// path.
    pub fn name(&self) -> &[u8] {
        &self.name
    }

    /// What the leaf holds now.
    pub fn kind(&self) -> Kind {
        // rustc dresses its metadata as an object only to get it past linkers.
        let identify =
            || if self.is_rust_metadata() { Kind::Foreign } else { Kind::of(&self.bytes) };
        *self.kind.get_or_init(identify)
    }

    /// The contents. In a Darwin archive they end with up to seven bytes of padding.
    pub fn bytes(&self) -> &Bytes {
        &self.bytes
    }

    /// Whether the contents have been replaced with different ones.
    pub fn is_changed(&self) -> bool {
        self.changed
    }

    /// Replaces the contents, which may be of another kind. Replacing them with equal bytes is no
    /// change; otherwise earlier [`IndexSymbols`] are forgotten.
    pub fn replace(&mut self, bytes: impl Into<Bytes>) {
        let bytes = bytes.into();
        if bytes != self.bytes {
            self.bytes = bytes;
            self.changed = true;
            self.index_symbols = None;
            self.kind = OnceLock::new();
        }
    }

    /// Says what the archive index should list for this leaf. Replaced bitcode needs this call;
    /// untouched bitcode otherwise keeps its entries from the old index.
    pub fn set_index_symbols(&mut self, symbols: IndexSymbols) {
        self.index_symbols = Some(symbols);
    }

    /// Whether a native leaf has 64-bit addresses.
    pub fn is_64_bit(&self) -> bool {
        use object::Object as _;
        let bytes = object::File::parse(&*self.bytes)
            .ok()
            .and_then(|file| file.architecture().address_size());
        bytes == Some(object::AddressSize::U64)
    }

    /// Parses a native leaf.
    pub fn object(&self) -> Result<Object<'_>, Error> {
        Object::parse(&self.path, self.kind(), &self.bytes)
    }

    /// Applies [`Object::rewrite`] to a native leaf, and returns whether that changed it.
    pub fn edit(&mut self, edits: &Edits) -> Result<bool, Error> {
        let Some(bytes) = self.object()?.rewrite(edits)? else { return Ok(false) };
        let kind = self.kind();
        self.replace(bytes);
        self.kind = kind.into();
        Ok(true)
    }
}
