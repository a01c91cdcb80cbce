//! Small files that would cost a careless reader unbounded time, memory or stack.

mod counts;
mod graphs;
mod sharing;
mod sketch;

/// The length of a chain that would overflow the stack of a recursive walk.
const LONG: u64 = 50_000;
/// How many small things share a large one.
const USERS: u64 = 20_000;
/// The depth of a graph that doubles at each level.
const DOUBLINGS: u64 = 200;

/// A hostile file.
#[derive(Debug, Clone, Copy)]
pub struct Bomb {
    /// What it tries.
    pub name: &'static str,
    /// Makes the file.
    pub build: fn() -> Vec<u8>,
    /// Part of the message with which `check` turns it down, or `None` if it is valid.
    pub refusal: Option<&'static str>,
}

/// Every bomb.
pub fn all() -> impl Iterator<Item = &'static Bomb> {
    [counts::BOMBS, graphs::BOMBS, sharing::BOMBS].into_iter().flatten()
}

/// Lists the functions that build bombs, each with its refusal if it has one.
macro_rules! bombs {
    ($($build:ident $(=> $refusal:literal)?,)*) => {
        pub const BOMBS: &[super::Bomb] = &[$(super::Bomb {
            name: stringify!($build),
            build: $build,
            refusal: [$($refusal)?].first().copied(),
        }),*];
    };
}
use bombs;
