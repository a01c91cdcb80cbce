//! Keeps LLVM in a process of its own, because it aborts and segfaults on bad input.
//!
//! A worker's standard input is a socket that carries jobs one way and replies the other. Its
//! standard output and error go to a file, so nothing that LLVM prints can disturb the socket or
//! fill a pipe, and its last words outlive it.

mod client;
pub mod limits;
mod log;
mod pool;
mod protocol;
mod server;

pub use pool::Pool;
pub use protocol::{Failure, Job, Output};
pub use server::serve_if_worker;
