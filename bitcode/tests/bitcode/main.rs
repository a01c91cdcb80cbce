//! Tests of the public API, on the files in `../fixtures`. They need no LLVM.

mod bitstream;
mod damage;
mod editing;
mod identity;
mod layouts;
mod mangling;
mod round_trip;
mod summaries;
mod support;
mod threads;
mod unknown;
