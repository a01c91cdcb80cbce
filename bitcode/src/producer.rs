//! Who wrote a module.

use std::fmt;

use crate::Name;

/// The string by which a module's writer identifies itself, such as `LLVM22.1.8`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Producer(pub Name);

impl Producer {
    /// The major version of LLVM, unless a vendor has replaced it with its own.
    pub fn llvm_major(&self) -> Option<u32> {
        let version = str::from_utf8(self.0.strip_prefix(b"LLVM")?).ok()?;
        version.split('.').next()?.parse().ok()
    }
}

impl fmt::Display for Producer {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}

#[cfg(test)]
#[test]
fn only_llvm_itself_states_a_release() {
    let major = |text: &str| Producer(text.into()).llvm_major();
    assert_eq!(major("LLVM3.8.1"), Some(3));
    assert_eq!(major("LLVM22.1.2-rust-1.95.0-stable"), Some(22));
    assert_eq!(major("APPLE_1_1500.3.9.4_0"), None);
    assert_eq!(major("zig 0.14.0"), None);
}
