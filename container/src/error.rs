//! What went wrong, and in which file.

use std::io;

/// A failure, with the file or member that it concerns.
#[derive(Debug, thiserror::Error)]
#[error("{path}: {cause}")]
pub struct Error {
    /// The display path, such as `lib.a(member.o)`.
    pub path: String,
    /// What went wrong there.
    pub cause: Cause,
}

/// The reason for an [`Error`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// The input is damaged.
    #[error("malformed file: {0}")]
    Malformed(String),
    /// The input is sound, but the request cannot be carried out correctly.
    #[error("{0}")]
    Refused(String),
    /// An edit would leave two global definitions with this name.
    #[error("the edit would define the symbol `{0}` twice")]
    Collision(String),
    /// Loading a thin archive's member, or writing the output, failed.
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Cause {
    pub(crate) fn at(self, path: &str) -> Error {
        Error { path: path.to_owned(), cause: self }
    }
}

// The `object` crate stays out of the public API, so its errors convert through a private trait
// instead of `From`.
pub(crate) trait OrMalformed<T> {
    fn or_malformed(self) -> Result<T>;
}

impl<T> OrMalformed<T> for object::read::Result<T> {
    fn or_malformed(self) -> Result<T> {
        self.map_err(|error| Cause::Malformed(error.to_string()))
    }
}

impl<T> OrMalformed<T> for object::write::Result<T> {
    fn or_malformed(self) -> Result<T> {
        self.map_err(|error| Cause::Malformed(error.to_string()))
    }
}

/// Inside the crate a failure has no path yet; the public entry points add it.
pub(crate) type Result<T, E = Cause> = std::result::Result<T, E>;

macro_rules! malformed {
    ($($message:tt)*) => { $crate::error::Cause::Malformed(format!($($message)*)) };
}

macro_rules! refused {
    ($($message:tt)*) => { $crate::error::Cause::Refused(format!($($message)*)) };
}

pub(crate) use {malformed, refused};

/// Narrows a size or offset to the 32 bits that its format allows.
pub(crate) fn fit_u32(value: impl TryInto<u32>) -> Result<u32> {
    value.try_into().map_err(|_| refused!("the output would exceed its format's limit of 4 GiB"))
}
