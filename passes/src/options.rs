//! The options between a pass's angle brackets.

use serde::Serialize;

use crate::{Error, Result};

/// An option that a pass takes.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct OptionInfo {
    /// What stands before the `=`.
    pub name: &'static str,
    /// What may stand after it, such as `FILE` or `tag|module`.
    pub value: &'static str,
    /// What it does.
    pub help: &'static str,
}

/// The options given to one pass: `key=value`, separated by `;`.
#[derive(Debug, Clone, Default)]
pub struct Options<'a> {
    pairs: Vec<(&'a str, &'a str)>,
}

impl<'a> Options<'a> {
    /// Splits the text, and refuses any key that is not `known`.
    pub(crate) fn parse(text: &'a str, known: &[OptionInfo]) -> Result<Self> {
        let parse_pair = |pair: &'a str| {
            let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
            let (key, value) = (key.trim(), value.trim());
            match known.iter().find(|option| option.name == key) {
                Some(option) if value.is_empty() => {
                    Err(format!("`{key}` needs a value: {key}={}", option.value))
                }
                Some(_) => check_value(key, value, known).map(|()| (key, value)),
                None if known.is_empty() => {
                    Err(format!("unknown option `{key}`; this pass takes none"))
                }
                None => {
                    let names: Vec<_> = known.iter().map(|option| option.name).collect();
                    Err(format!("unknown option `{key}`; this pass takes {}", names.join(", ")))
                }
            }
        };
        let pairs = text.split(';').filter(|pair| !pair.trim().is_empty()).map(parse_pair);
        Ok(Self { pairs: pairs.collect::<Result<_, _>>().map_err(Error::Usage)? })
    }

    /// Every value given for a key.
    pub fn all(&self, key: &str) -> impl Iterator<Item = &'a str> {
        self.pairs.iter().filter(move |(given, _)| *given == key).map(|(_, value)| *value)
    }

    /// The value of a key that may be given at most once.
    pub fn optional(&self, key: &str) -> Result<Option<&'a str>> {
        let mut values = self.all(key);
        match (values.next(), values.next()) {
            (value, None) => Ok(value),
            _ => Err(Error::Usage(format!("`{key}` is given twice"))),
        }
    }

    /// The value of a key that must be given once.
    pub fn required(&self, key: &str) -> Result<&'a str> {
        self.optional(key)?.ok_or_else(|| Error::Usage(format!("the option `{key}` is required")))
    }

    /// The meaning of a key's value among named choices, or else the default.
    pub fn choice<T: Copy + Default>(&self, key: &str, choices: &[(&str, T)]) -> Result<T> {
        let Some(value) = self.optional(key)? else { return Ok(T::default()) };
        choices.iter().find(|(name, _)| *name == value).map(|(_, choice)| *choice).ok_or_else(
            || {
                let names: Vec<_> = choices.iter().map(|(name, _)| *name).collect();
                Error::Usage(format!("`{key}` is one of {}, not `{value}`", names.join(", ")))
            },
        )
    }
}

/// A value may hold almost anything, so these slips would otherwise end up in the names of symbols.
fn check_value(key: &str, value: &str, known: &[OptionInfo]) -> Result<(), String> {
    let words = value.split([',', ' ', ':']).skip(1);
    let mut keys = words.filter_map(|word| Some(word.split_once('=')?.0));
    if let Some(next) = keys.find(|&next| known.iter().any(|option| option.name == next)) {
        return Err(format!("options are separated by `;`, which is missing before `{next}=`"));
    }
    match value.as_bytes() {
        [first @ (b'"' | b'\''), .., last] if first == last => {
            Err(format!("the value of `{key}` takes no quotes; quote the whole pipeline instead"))
        }
        _ => Ok(()),
    }
}
