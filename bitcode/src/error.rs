//! The one error type of this crate.

use std::fmt;

/// The result of reading, editing or writing bitcode.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, and where. One pointer wide, so that success stays cheap.
#[derive(Debug, Clone)]
pub struct Error(Box<Details>);

#[derive(Debug, Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    bit: Option<usize>,
    /// From the innermost place outward.
    places: Vec<String>,
    producer: Option<String>,
}

/// Whose fault an [`Error`] is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The input is some other kind of file.
    NotBitcode,
    /// The input is truncated or damaged.
    Malformed,
    /// The input may be valid, but is too old, too new or too large for what was asked.
    Unsupported,
    /// An edit left the module in a state that cannot be written.
    InvalidEdit,
}

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        let message = message.to_string();
        Self(Box::new(Details { kind, message, bit: None, places: Vec::new(), producer: None }))
    }

    #[cold]
    pub(crate) fn malformed(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Malformed, message)
    }

    #[cold]
    pub(crate) fn unsupported(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Unsupported, message)
    }

    #[cold]
    pub(crate) fn invalid_edit(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::InvalidEdit, message)
    }

    /// Sets the position, unless a more exact one is already known.
    #[cold]
    pub(crate) fn at_bit(mut self, bit: usize) -> Self {
        self.0.bit.get_or_insert(bit);
        self
    }

    /// Names something that encloses the fault, such as a record or a function.
    #[cold]
    pub(crate) fn within(mut self, place: impl fmt::Display) -> Self {
        self.0.places.push(place.to_string());
        self
    }

    /// Names the producer where that explains the error.
    #[cold]
    pub(crate) fn produced_by(mut self, producer: Option<&impl fmt::Display>) -> Self {
        if self.0.kind == ErrorKind::Unsupported {
            self.0.producer = producer.map(ToString::to_string);
        }
        self
    }

    /// Whose fault it is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The position of the fault, in bits from the start of the bitstream.
    pub fn bit_offset(&self) -> Option<usize> {
        self.0.bit
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let details = &*self.0;
        if details.kind == ErrorKind::Malformed {
            write!(out, "damaged bitcode: ")?;
        }
        write!(out, "{}", details.message)?;
        for place in &details.places {
            write!(out, ", in {place}")?;
        }
        if let Some(bit) = details.bit {
            write!(out, ", at byte {:#x}", bit / 8)?;
        }
        if let Some(producer) = &details.producer {
            write!(out, " (written by {producer})")?;
        }
        Ok(())
    }
}

impl std::error::Error for Error {}

/// Returns an [`ErrorKind::Malformed`] error unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::Error::malformed(format_args!($($message)+)));
        }
    };
}
pub(crate) use ensure;
