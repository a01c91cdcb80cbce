//! What the tests share.

mod inspect;
mod libraries;
mod outcome;
mod sandbox;

pub use inspect::{blocks_of, count_attachments, global_names, initializer_text};
pub use outcome::Outcome;
pub use sandbox::{Sandbox, cases};
