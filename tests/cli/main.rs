//! End-to-end tests of the binary: one file for each command, convention or pass.
//!
//! They need only Rust and a C linker, because the binary reads `.ll` through rustc's libLLVM.

mod archives;
mod bad_input;
mod binutils;
mod bombs;
mod demo;
mod dump;
mod emit;
mod extract;
mod files;
mod fuzz;
mod info;
mod manual;
mod mutate;
mod passes;
mod reduce;
mod response_files;
mod rewrite;
mod support;
mod symbol_edits;
mod usage;
