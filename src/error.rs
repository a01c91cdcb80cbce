//! Errors that name their file.

use std::io;

use rayon::prelude::*;

use crate::{bitcode, container, emit, passes};

/// The result of an operation on a file.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong with which file.
#[derive(Debug, thiserror::Error)]
#[error("{file}: {cause}")]
pub struct Error {
    /// The file, escaped for display.
    pub file: String,
    /// What went wrong.
    pub cause: Box<Cause>,
}

/// What went wrong.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// The file cannot be read or written.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The bitcode cannot be decoded or encoded.
    #[error(transparent)]
    Bitcode(#[from] bitcode::Error),
    /// An archive or a native file cannot be read or edited.
    #[error(transparent)]
    Container(container::Cause),
    /// A pass failed.
    #[error(transparent)]
    Pass(#[from] passes::Error),
    /// The module cannot be compiled.
    #[error(transparent)]
    Emit(#[from] emit::Error),
    /// The file is text that cannot be assembled.
    #[error("not bitcode, and cannot be read as LLVM assembly: {0}")]
    Text(emit::Error),
    /// What was asked cannot be done correctly.
    #[error("{0}")]
    Refused(String),
}

impl Error {
    pub(crate) fn new(file: &str, cause: impl Into<Cause>) -> Self {
        Self { file: file.to_owned(), cause: Box::new(cause.into()) }
    }
}

impl From<container::Error> for Error {
    fn from(error: container::Error) -> Self {
        Self { file: error.path, cause: Box::new(Cause::Container(error.cause)) }
    }
}

/// Names the file in any error.
pub(crate) trait InFile<T> {
    fn in_file(self, file: &str) -> Result<T>;
}

impl<T, E: Into<Cause>> InFile<T> for Result<T, E> {
    fn in_file(self, file: &str) -> Result<T> {
        self.map_err(|cause| Error::new(file, cause))
    }
}

/// Collects results so that the error is the first in order, however the threads ran.
pub(crate) fn in_order<R: Send>(
    results: impl IndexedParallelIterator<Item = Result<R>>,
) -> Result<Vec<R>> {
    results.collect::<Vec<_>>().into_iter().collect()
}
