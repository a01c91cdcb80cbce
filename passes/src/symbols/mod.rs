//! Edits of symbols, planned once over a whole library and applied to each of its members.
//!
//! [`SymbolRules`] turn the [`Inventory`] of a library into a [`Plan`]. The plan is applied to
//! bitcode here, and to native objects by whoever can read them.

mod apply;
mod comdats;
pub(crate) mod emulated_tls;
mod follow;
mod inventory;
mod mentions;
mod merge;
mod plan;
mod weak_aliases;

pub(crate) use apply::rename_globals;
pub use follow::FollowRenames;
pub use inventory::{Inventory, Occurrence};
pub(crate) use mentions::listed_names;
pub(crate) use merge::merge_globals;
pub use plan::{Plan, SymbolEdit, SymbolRules};

/// Lists in which one half of a split LTO unit refers to the other's functions by their names.
const NAME_LISTS: [&str; 3] = ["cfi.functions", "aliases", "symvers"];
