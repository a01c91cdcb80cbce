//! Symbols and sections by index: which are in use, and what their new numbers are.

use crate::error::{Cause, Result, malformed, refused};
use bstr::ByteSlice;

/// The new number of each symbol or section, by its old number.
pub(super) struct Renumbering {
    what: &'static str,
    new: Vec<Option<u32>>,
}

impl Renumbering {
    /// Numbers the survivors among `count` items in the order given.
    pub fn new(
        what: &'static str,
        count: usize,
        survivors: impl IntoIterator<Item = usize>,
    ) -> Self {
        let mut new = vec![None; count];
        for (number, old) in (0..).zip(survivors) {
            new[old] = Some(number);
        }
        Renumbering { what, new }
    }

    /// Keeps the order, giving each item as many numbers as its width. Width zero removes it.
    pub fn with_widths(what: &'static str, widths: impl Iterator<Item = u32>) -> Self {
        let numbers = widths.scan(0, |next, width| {
            *next += width;
            Some((width > 0).then_some(*next - width))
        });
        Renumbering { what, new: numbers.collect() }
    }

    /// The new number, or `None` if the item was removed.
    pub fn get(&self, old: u32) -> Result<Option<u32>> {
        self.new.get(old as usize).copied().ok_or_else(|| out_of_range(self.what, old))
    }

    pub fn is_identity(&self) -> bool {
        (0..).zip(&self.new).all(|(old, new)| *new == Some(old))
    }

    pub fn removes_any(&self) -> bool {
        self.new.contains(&None)
    }
}

pub(super) fn out_of_range(what: &str, index: u32) -> Cause {
    malformed!("there is no {what} {index}")
}

pub(super) fn still_needed(removed: &[u8], user: &[u8]) -> Cause {
    refused!("cannot remove `{}`, because `{}` refers to it", removed.as_bstr(), user.as_bstr())
}

/// Sets the flag of a symbol that something refers to.
pub(super) fn mark(used: &mut [bool], symbol: u32) -> Result<u32> {
    *used.get_mut(symbol as usize).ok_or_else(|| out_of_range("symbol", symbol))? = true;
    Ok(symbol)
}
