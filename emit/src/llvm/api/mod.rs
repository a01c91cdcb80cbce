//! Safe wrappers around the part of LLVM's C API that the engine needs.
//!
//! A worker loads one library and never unloads it. Lifetimes do the rest: a [`Module`] borrows
//! its [`Context`], a [`Value`] borrows its module, and whatever can delete values takes the
//! module by `&mut`. So a handle is live wherever it can be named, and a `SAFETY` comment here
//! says only what else the call requires.

#![allow(unsafe_code)]

mod context;
mod ffi;
mod library;
mod machine;
mod module;
mod strings;
mod value;

pub use context::Context;
pub use library::{has_process_options, load, release, set_process_option};
pub use machine::{CodeModel, MachineSettings, TargetMachine, Tuning, host, normalize_triple};
pub use module::Module;
pub use value::{Function, Global, Linkage, Value};
