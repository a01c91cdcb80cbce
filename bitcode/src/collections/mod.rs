//! Containers indexed by typed ids.

mod arena;
mod chain;
mod side_table;

pub use arena::Arena;
pub(crate) use chain::{Chain, Links};
pub use side_table::{ListTable, SideTable};

/// A small number that names one thing of one kind, and goes on naming it through every edit.
pub trait Id: Copy + Eq + std::fmt::Debug {
    /// The id with this number.
    fn from_index(index: usize) -> Self;
    /// The number of this id.
    fn index(self) -> usize;
}

/// Ids from here on belong to one function body; those below belong to the module.
pub(crate) const FIRST_LOCAL: usize = 1 << 31;

/// Declares id types. `Option` of one costs no more than the id.
macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(std::num::NonZeroU32);

        impl $crate::collections::Id for $name {
            #[inline(always)]
            fn from_index(index: usize) -> Self {
                Self(std::num::NonZeroU32::MIN.saturating_add(index as u32))
            }

            #[inline(always)]
            fn index(self) -> usize {
                self.0.get() as usize - 1
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                let index = $crate::collections::Id::index(*self);
                match index.checked_sub($crate::collections::FIRST_LOCAL) {
                    Some(local) => write!(out, "{}(local {local})", stringify!($name)),
                    None => write!(out, "{}({index})", stringify!($name)),
                }
            }
        }
    )*};
}
pub(crate) use ids;
