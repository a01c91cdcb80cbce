//! The passes that edit symbols.

mod aliases;
mod comdats;
mod mentions;
mod rules;
