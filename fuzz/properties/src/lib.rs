//! What must hold of bitsmith for any input, as ordinary functions.
//!
//! The fuzz targets in `fuzz/` and this crate's own tests both run the [`TARGETS`]. The tests of
//! other crates borrow the [`tree`] of records and the ways to [`compare`] files.

pub mod bombs;
pub mod compare;
mod mutation;
mod seeds;
pub mod targets;
pub mod tree;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use fastrand::Rng;
pub use seeds::Seed;
pub use targets::TARGETS;

const MAGIC: &[u8] = b"BC\xC0\xDE";

/// A property panics if it does not hold. An error says that bitsmith refused the input, as it may.
pub type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// A property, and the means to find inputs for it.
#[derive(Debug)]
pub struct Target {
    /// What `cargo fuzz` calls it.
    pub name: &'static str,
    /// Checks the property on one input.
    pub check: fn(&[u8]) -> Outcome,
    /// The inputs to start from.
    pub seeds: fn() -> Vec<Seed>,
    /// Whether any bitcode file makes a seed.
    pub takes_bitcode: bool,
    /// Changes an input with regard to its structure. `None` leaves it to the engine's byte flips.
    pub mutate: fn(&[u8], &mut Rng) -> Option<Vec<u8>>,
}

impl Target {
    /// Runs [`Self::mutate`] in an engine's buffer, and returns the new size.
    pub fn mutate_in_place(
        &self,
        buffer: &mut [u8],
        size: usize,
        limit: usize,
        seed: u32,
    ) -> Option<usize> {
        let mutant = (self.mutate)(&buffer[..size], &mut Rng::with_seed(seed.into()).fork())?;
        buffer[..limit].get_mut(..mutant.len())?.copy_from_slice(&mutant);
        Some(mutant.len())
    }
}

/// Random choices that depend only on the input, so that a finding is one file.
fn choices_for(input: &[u8]) -> Rng {
    Rng::with_seed(BuildHasherDefault::<DefaultHasher>::new().hash_one(input))
}
