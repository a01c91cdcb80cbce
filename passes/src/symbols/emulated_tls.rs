//! The symbols of a thread-local variable on a target that emulates such storage.
//!
//! In bitcode the variable is `name`. In machine code it is `__emutls_v.name`, with its first value
//! in `__emutls_t.name`. Symbol edits must treat the three as one.

use std::borrow::Cow;

use bitsmith_bitcode::Name;

/// A symbol of machine code that stands for a thread-local variable.
#[derive(Clone, Copy)]
pub(crate) struct Emulated<'a> {
    /// The target's own underscore, if it has one.
    underscore: &'a [u8],
    marker: &'a [u8],
    stem: &'a [u8],
}

impl<'a> Emulated<'a> {
    pub fn parse(symbol: &'a [u8]) -> Option<Self> {
        let (underscore, rest) = symbol.split_at(symbol.starts_with(b"___").into());
        let (marker, stem) = rest.split_first_chunk()?;
        matches!(marker, b"__emutls_v." | b"__emutls_t.").then_some(Self {
            underscore,
            marker,
            stem,
        })
    }

    /// The variable's symbol in bitcode.
    pub fn variable(self) -> Cow<'a, [u8]> {
        match self.underscore {
            [] => self.stem.into(),
            underscore => [underscore, self.stem].concat().into(),
        }
    }

    /// What this symbol is called once its variable has another name.
    pub fn following(self, variable: &[u8]) -> Name {
        let stem = variable.strip_prefix(self.underscore).unwrap_or(variable);
        [self.underscore, self.marker, stem].concat().into()
    }
}

/// What bitcode calls a symbol. Apart from emulated variables, that is the symbol itself.
pub(crate) fn name_in_bitcode(symbol: &[u8]) -> Cow<'_, [u8]> {
    Emulated::parse(symbol).map_or(symbol.into(), Emulated::variable)
}

/// Renames a symbol, or the variable that it stands for.
pub(crate) fn rename(symbol: &[u8], new_name: impl FnOnce(&[u8]) -> Option<Name>) -> Option<Name> {
    match Emulated::parse(symbol) {
        Some(emulated) => Some(emulated.following(&new_name(&emulated.variable())?)),
        None => new_name(symbol),
    }
}

/// The rename of a variable that the rename of one of its symbols amounts to, if it does.
pub(crate) fn implied_rename(old: &[u8], new: &[u8]) -> Option<(Name, Name)> {
    let (old, new) = (Emulated::parse(old)?, Emulated::parse(new)?);
    (old.marker == new.marker).then(|| (Name::new(old.variable()), Name::new(new.variable())))
}
