//! Mutates and reduces LLVM bitcode. Every result is valid, and in the version of its parent.
//!
//! ```
//! use bitsmith_mutate::{Mutator, Specimen};
//!
//! # let input = include_bytes!("../../bitcode/tests/fixtures/tour-14.bc").to_vec();
//! let parent = Specimen::new(input)?;
//! let mutant = Mutator::valid().mutate(&parent, &parent, 7)?;
//! println!("{} bytes, made by {}", mutant.bytes.len(), mutant.recipe());
//! # Ok::<(), bitsmith_mutate::Error>(())
//! ```

mod constants;
mod error;
mod invalid;
mod mutator;
mod operands;
mod reduce;
mod release;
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
