//! Why a pipeline cannot be built or run.

use std::io;
use std::path::PathBuf;

/// The result of building or running passes.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a pipeline cannot be built or run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The text of a pipeline is wrong.
    #[error("{0}")]
    Usage(String),
    /// The edit cannot be done correctly on this module.
    #[error("{0}")]
    Refused(String),
    /// The module cannot be decoded.
    #[error(transparent)]
    Bitcode(#[from] bitsmith_bitcode::Error),
    /// A file that an option names cannot be read.
    #[error("{}: {cause}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: io::Error,
    },
    /// The verifier rejects the input of a pipeline, or what one of its passes made.
    #[error("{}", crate::verify_each::describe(.after.as_deref(), .errors))]
    Invalid {
        /// The pass that broke the module, unless it was broken already.
        after: Option<String>,
        /// What is wrong.
        errors: Vec<bitsmith_bitcode::verify::Finding>,
    },
    /// One pass of a pipeline failed.
    #[error("{pass}: {cause}")]
    InPass {
        /// Its name.
        pass: String,
        /// Why it failed.
        cause: Box<Error>,
    },
}

impl Error {
    /// Names the pass in which the error arose.
    pub fn in_pass(self, pass: &str) -> Self {
        Self::InPass { pass: pass.to_owned(), cause: Box::new(self) }
    }
}
