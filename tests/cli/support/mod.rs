//! What the tests share.

mod inspect;
mod libraries;
mod outcome;
mod sandbox;

pub use inspect::{count_attachments, global_names};
pub use outcome::Outcome;
pub use sandbox::{Sandbox, cases};
