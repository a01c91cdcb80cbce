//! The numbers by which summaries and profiles know a global.

use md5::{Digest, Md5};

use super::ESCAPE;
use crate::ir::GlobalId;
use crate::{Module, Release};

/// The form of a name that GUIDs and profiles use: without the escape, and with nothing added.
///
/// This is not a linker symbol. On Mach-O, `foo` and `\01_foo` are one symbol and two GUID names.
pub fn guid_name(name: &[u8]) -> &[u8] {
    name.strip_prefix(&[ESCAPE]).unwrap_or(name)
}

/// The GUID of a global that is not local, by its name in the IR.
pub fn external_guid(name: &[u8]) -> u64 {
    low_bits(Md5::new_with_prefix(guid_name(name)))
}

fn low_bits(hasher: Md5) -> u64 {
    u128::from_le_bytes(hasher.finalize().into()) as u64
}

impl Module {
    /// The number by which ThinLTO and profiles know a global.
    pub fn guid(&self, id: GlobalId) -> u64 {
        let global = &self.globals()[id];
        if global.origin.guid != 0 && !global.has_new_identity() {
            return global.origin.guid;
        }
        let mut hasher = Md5::new();
        if global.linkage.is_local() {
            let file = self.header().source_filename.as_deref().filter(|file| !file.is_empty());
            hasher.update(file.unwrap_or(b"<unknown>"));
            let is_old = Release::stated_by(self).is_some_and(|own| own < Release::GUID_SEMICOLON);
            hasher.update(if is_old { b":" } else { b";" });
        }
        hasher.update(guid_name(global.name()));
        low_bits(hasher)
    }
}
