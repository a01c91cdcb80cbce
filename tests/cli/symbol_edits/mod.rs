//! The passes that edit symbols.

mod aliases;
mod comdats;
mod emulated_tls;
mod mentions;
mod rules;
