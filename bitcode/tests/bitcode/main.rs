//! Tests of the public API, on the files in `../fixtures`. They need no LLVM.

mod additions;
mod bitstream;
mod builder;
mod control_flow;
mod damage;
mod editing;
mod identity;
mod in_passing;
mod layouts;
mod mangling;
mod random_edits;
mod round_trip;
mod summaries;
mod support;
mod tbaa;
mod threads;
mod unknown;
