//! Why a module cannot be mutated, and why one edit comes to nothing.

use bitsmith_bitcode as bitcode;
use bitsmith_bitcode::verify::Finding;

/// The result of reading or mutating a module.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a module cannot be mutated or reduced.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// It cannot be decoded or encoded.
    #[error(transparent)]
    Bitcode(#[from] bitcode::Error),
    /// LLVM would reject it.
    #[error("the module is not valid: {0}")]
    Invalid(Box<Finding>),
    /// It offers nothing that the strategies in use can change.
    #[error("no strategy in use applies to this module")]
    NothingApplies,
    /// A name is not among those of the mutator's strategies.
    #[error("there is no strategy `{0}` in this mode")]
    UnknownStrategy(String),
}

/// Why an edit came to nothing. This is routine: the caller tries another.
#[derive(Debug)]
pub(crate) enum Miss {
    /// It found nothing to work on, and has changed nothing.
    Inapplicable,
    /// It stopped half way or broke a rule, so the module must be thrown away.
    Spoiled,
}

pub(crate) type Outcome<T = ()> = Result<T, Miss>;

impl From<bitcode::Error> for Miss {
    fn from(_: bitcode::Error) -> Self {
        Self::Spoiled
    }
}

/// Gives up on an edit that has not begun, unless the condition holds.
pub(crate) fn applies_if(condition: bool) -> Outcome {
    if condition { Ok(()) } else { Err(Miss::Inapplicable) }
}
