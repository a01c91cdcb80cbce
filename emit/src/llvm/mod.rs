//! The LLVM engine.
//!
//! `engine` and `discovery` run in the caller's process and choose a library. `api` and `compile`
//! run in a worker process and use it. `worker` joins the two sides.

mod api;
mod compile;
mod discovery;
mod engine;
mod worker;

pub use engine::LlvmEngine;
pub use worker::serve_if_worker;

/// The oldest major release of libLLVM that [`LlvmEngine`] loads.
pub const OLDEST_LLVM: u32 = 14;
