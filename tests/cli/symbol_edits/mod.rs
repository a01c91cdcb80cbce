//! The passes that edit symbols.

mod comdats;
mod mentions;
mod rules;
