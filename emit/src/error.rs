//! Why an emitter can fail.

use std::fmt::Write;
use std::path::PathBuf;

/// A failure to compile or assemble. The caller adds the name of the file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The module cannot be decoded or written.
    #[error(transparent)]
    Bitcode(#[from] bitsmith_bitcode::Error),
    /// No libLLVM was found that can do the job.
    #[error("{}", describe_search(producer.as_deref(), rejected))]
    NoLlvm {
        /// The module's identification string.
        producer: Option<String>,
        /// What was found instead.
        rejected: Vec<Rejection>,
    },
    /// The input is damaged, or is not valid IR.
    #[error("{0}")]
    InvalidInput(String),
    /// The module is valid, but compiling it as asked would change its meaning.
    #[error("{0}")]
    Unsupported(String),
    /// The code generator reported an error, such as one in inline assembly.
    #[error("{0}")]
    Codegen(String),
    /// LLVM aborted, crashed, or ran out of memory or time.
    #[error("{0}")]
    Crashed(String),
    /// The worker process could not be started.
    #[error("cannot start the LLVM worker: {0}")]
    Worker(String),
}

/// A libLLVM that was passed over.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rejection {
    /// Where it is.
    pub path: PathBuf,
    /// Why it would not do.
    pub reason: String,
}

fn describe_search(producer: Option<&str>, rejected: &[Rejection]) -> String {
    let mut text = String::from("no libLLVM can compile this module");
    if let Some(producer) = producer {
        let _ = write!(text, ", which was written by {producer}");
    }
    if rejected.is_empty() {
        text += "\n  none was found on the system or in rustc's sysroot";
    }
    for Rejection { path, reason } in rejected {
        let _ = write!(text, "\n  {}: {reason}", path.display());
    }
    text + "\ninstall a newer LLVM or Rust toolchain, or name a libLLVM with --llvm or \
            BITSMITH_LLVM"
}
