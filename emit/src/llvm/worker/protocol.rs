//! The messages between the engine and a worker.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::Options;
pub use crate::encoding::{receive, send};

/// Makes a process a worker, and names the library that it loads.
pub const WORKER_VARIABLE: &str = "BITSMITH_LLVM_WORKER";

/// A worker's first bytes. They prove that it is one, and that it speaks these messages.
pub const GREETING: &[u8] = concat!("bitsmith worker ", env!("CARGO_PKG_VERSION"), "\n").as_bytes();

/// Follows the greeting: the library's major release, or why it did not load.
pub type Loaded = Result<u32, String>;

#[derive(Serialize, Deserialize)]
pub enum Job<'a> {
    Compile {
        #[serde(with = "bytes")]
        bitcode: Cow<'a, [u8]>,
        options: Cow<'a, Options>,
    },
    Assemble {
        #[serde(with = "bytes")]
        text: Cow<'a, [u8]>,
    },
}

#[derive(Serialize, Deserialize)]
pub struct Reply {
    pub result: Result<Output, Failure>,
    /// False once the job has changed one of LLVM's process-wide options.
    pub reusable: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Output {
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
    pub warnings: Vec<String>,
}

/// Why a job failed. All but the first become the [`Error`](crate::Error) of the same name.
#[derive(Debug, Serialize, Deserialize)]
pub enum Failure {
    /// This library cannot do the job, but another might.
    Unsuitable(String),
    InvalidInput(String),
    Unsupported(String),
    Codegen(String),
    Crashed(String),
    Worker(String),
}

/// Moves a buffer in one piece, where serde would visit each byte.
mod bytes {
    use std::borrow::Cow;

    pub use serde_bytes::serialize;

    pub fn deserialize<'de, 'a, D>(deserializer: D) -> Result<Cow<'a, [u8]>, D::Error>
    where
        D: serde::Deserializer<'de>,
    {
        serde_bytes::deserialize(deserializer).map(Cow::Owned)
    }
}
