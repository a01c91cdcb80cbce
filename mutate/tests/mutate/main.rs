//! Seeded tests of the mutator and the reducer, on the fixtures of the `bitcode` crate.

mod mutator;
mod reducer;
mod support;
