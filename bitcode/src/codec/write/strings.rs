//! The string table of a file that is being written.

use bytes::Bytes;

use crate::Name;
use crate::bitstream::Pieces;

/// Names laid end to end, perhaps behind the input's own table.
#[derive(Debug, Default)]
pub(crate) struct StringTable {
    kept: Bytes,
    added: Vec<u8>,
}

impl StringTable {
    /// A table in which offsets into `table` stay valid.
    pub fn extending(table: Bytes) -> Self {
        Self { kept: table, added: Vec::new() }
    }

    /// Whether offsets into `table` stay valid.
    pub fn extends(&self, table: &Bytes) -> bool {
        table.is_empty() || std::ptr::eq(&self.kept[..], &table[..])
    }

    pub fn reserve(&mut self, bytes: usize) {
        self.added.reserve(bytes);
    }

    /// The offset of a name. One that is still a view of the kept table stays where it is.
    pub fn place(&mut self, name: &Name) -> usize {
        let offset = name.as_ptr().addr().wrapping_sub(self.kept.as_ptr().addr());
        if name.is_empty() {
            0
        } else if offset < self.kept.len() && name.len() <= self.kept.len() - offset {
            offset
        } else {
            self.added.extend_from_slice(name);
            self.kept.len() + self.added.len() - name.len()
        }
    }

    pub fn contents(&self) -> [&[u8]; 2] {
        [&self.kept, &self.added]
    }

    pub fn finish(self) -> Pieces {
        Pieces::from_iter([self.kept, self.added.into()])
    }
}
