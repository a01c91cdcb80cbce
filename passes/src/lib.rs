//! Composable passes over LLVM bitcode.
//!
//! A [`Pipeline`] is spelled as in `opt`, and its [`Report`] says what each pass changed.
//!
//! ```
//! use bitsmith_bitcode::Bitcode;
//! use bitsmith_passes::Pipeline;
//!
//! # let input = include_bytes!("../../bitcode/tests/fixtures/tour-22.bc").to_vec();
//! let mut file = Bitcode::parse(input)?;
//! let pipeline: Pipeline = "strip-invalid-tbaa<scope=module>,resolve-escapes".parse()?;
//! let report = pipeline.run(&mut file)?;
//! assert_eq!(report.passes[1].pass, "resolve-escapes");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Your own [`Pass`] joins a pipeline through [`Pipeline::push`], or by name through a [`Registry`].

pub mod builtin;
mod check;
mod error;
mod options;
mod pipeline;
mod registry;
mod report;
mod text_file;
mod verify_each;

use bitsmith_bitcode::{Bitcode, Module};
pub use check::check;
pub use error::{Error, Result};
pub use options::{OptionInfo, Options};
pub use pipeline::Pipeline;
pub use registry::{PassInfo, Registry};
pub use report::{Change, PassReport, Place, Report};
pub use text_file::read_text_file;

/// An edit of a module.
///
/// A pass takes `&mut` access only to what it changes, so that the rest is copied as bytes. After
/// an error the module may be half edited, and must not be written.
pub trait Pass: Send + Sync {
    /// What reports and errors call it.
    fn name(&self) -> &str;

    /// Edits one module, and records what it changed.
    fn run(&self, module: &mut Module, report: &mut PassReport) -> Result<()>;

    /// Edits each module of a file. Override it if the two halves of a split LTO unit must agree.
    fn run_on_file(&self, file: &mut Bitcode, report: &mut PassReport) -> Result<()> {
        file.modules_mut().iter_mut().try_for_each(|module| self.run(module, report))
    }
}
