//! Tests through the public API. goblin reads what we write, so that no fault cancels itself out.

mod archives;
mod damage;
mod embedded;
// The fixtures hold x86-64 ELF code, which runs nowhere else.
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod linking;
mod strip;
mod support;
mod symbols;
