//! Why a module cannot be compiled.

use std::fmt;

use bitsmith_bitcode::ir::Global;

/// The result of compiling.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What stopped the compiler, and in which global. One pointer wide, so that success stays cheap.
#[derive(Debug, Clone)]
pub struct Error(Box<Details>);

#[derive(Debug, Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    place: Option<String>,
}

/// Whose fault an [`Error`] is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    /// The module may be valid, but needs something that this compiler lacks.
    Unsupported,
    /// The module is damaged or ill-typed.
    Invalid,
}

impl Error {
    #[cold]
    fn new(kind: ErrorKind, message: String) -> Self {
        Self(Box::new(Details { kind, message, place: None }))
    }

    #[cold]
    pub(crate) fn unsupported(what: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Unsupported, format!("the native engine does not support {what}"))
    }

    #[cold]
    pub(crate) fn invalid(what: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Invalid, format!("invalid IR: {what}"))
    }

    /// Names the global that holds the fault.
    #[cold]
    pub(crate) fn within(mut self, global: &Global) -> Self {
        let kind = if global.as_function().is_some() { "function" } else { "global" };
        self.0.place.get_or_insert_with(|| format!("{kind} `{}`", global.name()));
        self
    }

    /// Whose fault it is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }
}

impl From<bitsmith_bitcode::Error> for Error {
    fn from(error: bitsmith_bitcode::Error) -> Self {
        let kind = match error.kind() {
            bitsmith_bitcode::ErrorKind::Unsupported => ErrorKind::Unsupported,
            _ => ErrorKind::Invalid,
        };
        Self::new(kind, error.to_string())
    }
}

impl From<gimli::write::Error> for Error {
    fn from(error: gimli::write::Error) -> Self {
        Self::unsupported(format_args!("these DWARF tables: {error}"))
    }
}

impl From<object::write::Error> for Error {
    fn from(error: object::write::Error) -> Self {
        Self::unsupported(format_args!("this object file: {error}"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0.message)?;
        self.0.place.iter().try_for_each(|place| write!(out, ", in {place}"))
    }
}

impl std::error::Error for Error {}

/// Returns an [`ErrorKind::Unsupported`] error that names what is lacking.
macro_rules! unsupported {
    ($($what:tt)+) => { return Err($crate::Error::unsupported(format_args!($($what)+))) };
}

/// Returns an [`ErrorKind::Invalid`] error.
macro_rules! invalid {
    ($($what:tt)+) => { return Err($crate::Error::invalid(format_args!($($what)+))) };
}

/// Returns an [`ErrorKind::Invalid`] error unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($what:tt)+) => {
        if !$condition {
            $crate::error::invalid!($($what)+);
        }
    };
}

pub(crate) use {ensure, invalid, unsupported};
