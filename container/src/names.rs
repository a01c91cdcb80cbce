//! A cap on the names that one file may hold.

use crate::error::{Result, refused};
use bitsmith_bitcode::limits::NAME_EXPANSION;

/// The bytes of names that a file may yet yield.
///
/// Any number of symbols, sections or members can point to one long name. Each pays for it as it
/// is read, which keeps time and memory in proportion to the file.
pub(crate) struct NameBudget(usize);

impl NameBudget {
    pub fn of(file: &[u8]) -> NameBudget {
        NameBudget(file.len().saturating_mul(NAME_EXPANSION.most))
    }

    /// Pays for a name, and hands it back.
    pub fn admit<'a>(&mut self, name: &'a [u8]) -> Result<&'a [u8]> {
        let most = NAME_EXPANSION.most;
        let spent = || refused!("its names add up to more than {most} times the size of the file");
        self.0 = self.0.checked_sub(name.len()).ok_or_else(spent)?;
        Ok(name)
    }
}
