#![doc = include_str!("../README.md")]

mod constants;
mod error;
mod invalid;
mod mutator;
mod operands;
mod reduce;
mod site;
mod specimen;
mod strategies;
mod surgery;

pub use bitsmith_bitcode::Bytes;
pub use error::{Error, Result};
pub use mutator::{Mutant, Mutator};
pub use reduce::{Judge, Verdict, reduce};
pub use specimen::Specimen;
pub use strategies::Strategy;
