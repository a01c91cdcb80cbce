//! The passes that edit symbols.

mod comdats;
mod emulated_tls;
mod mentions;
mod rules;
