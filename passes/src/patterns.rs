//! Choosing symbols by name or by pattern.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use bitsmith_bitcode::Name;
use foldhash::HashMap;

use crate::{Error, Options, Result};

/// A set of symbols, given by names and glob patterns. It remembers which of them ever matched.
#[derive(Debug, Default)]
pub struct Patterns {
    rules: Vec<(Name, AtomicBool)>,
    /// The next two hold indexes into `rules`.
    names: HashMap<Name, usize>,
    globs: Vec<(Glob, usize)>,
    exceptions: Vec<Glob>,
}

impl Patterns {
    /// The patterns of an option that may be repeated, and may list several between commas.
    pub fn from_option(options: &Options<'_>, key: &str) -> Result<Self> {
        let mut patterns = Self::default();
        for glob in options.all(key).flat_map(|list| list.split(',')) {
            patterns.add_glob(glob.trim().as_bytes())?;
        }
        Ok(patterns)
    }

    /// Adds one symbol, whatever characters it has.
    pub fn add_name(&mut self, name: &[u8]) {
        self.names.entry(Name::new(name)).or_insert_with_key(|name| {
            self.rules.push((name.clone(), AtomicBool::new(false)));
            self.rules.len() - 1
        });
    }

    /// Adds a pattern of `*`, `?` and `[...]`. With a leading `!`, it makes an exception to the
    /// others.
    pub fn add_glob(&mut self, text: &[u8]) -> Result<()> {
        if let Some(exception) = text.strip_prefix(b"!") {
            self.exceptions.push(Glob::new(exception)?);
        } else if text.iter().any(|byte| b"*?[".contains(byte)) {
            self.globs.push((Glob::new(text)?, self.rules.len()));
            self.rules.push((Name::new(text), AtomicBool::new(false)));
        } else {
            self.add_name(text);
        }
        Ok(())
    }

    /// Whether nothing was added.
    pub fn is_empty(&self) -> bool {
        self.rules.is_empty() && self.exceptions.is_empty()
    }

    /// Whether a symbol is in the set.
    pub fn contains(&self, symbol: &[u8]) -> bool {
        if self.rules.is_empty() {
            return false;
        }
        let by_glob =
            self.globs.iter().filter(|(glob, _)| glob.matches(symbol)).map(|(_, rule)| rule);
        let matched = self.names.get(symbol).into_iter().chain(by_glob);
        let count = matched.inspect(|&&rule| self.rules[rule].1.store(true, Relaxed)).count();
        count > 0 && !self.exceptions.iter().any(|exception| exception.matches(symbol))
    }

    /// Whether a symbol is in the set, where no patterns at all mean every symbol.
    pub fn selects(&self, symbol: &[u8]) -> bool {
        self.is_empty() || self.contains(symbol)
    }

    /// A warning for each name or pattern that has matched nothing so far.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let unmatched = self.rules.iter().filter(|(_, has_matched)| !has_matched.load(Relaxed));
        unmatched.map(|(rule, _)| format!("`{rule}` matches no symbol"))
    }
}

#[derive(Debug)]
struct Glob {
    pattern: glob::Pattern,
    /// The plain text at either end, which rules most names out at once.
    start: Name,
    end: Name,
}

impl Glob {
    fn new(text: &[u8]) -> Result<Self> {
        // In a name, `**` means no more than `*`.
        let mut text = text.to_vec();
        text.dedup_by(|next, last| (*last, *next) == (b'*', b'*'));
        let pattern = glob::Pattern::new(&String::from_utf8_lossy(&text)).map_err(|error| {
            Error::Usage(format!("`{}` is no pattern: {}", Name::escape(&text), error.msg))
        })?;
        let plain = || text.split(|byte| b"*?[]".contains(byte)).map(Name::new);
        let (start, end) = (plain().next(), plain().next_back());
        Ok(Self { pattern, start: start.unwrap_or_default(), end: end.unwrap_or_default() })
    }

    fn matches(&self, symbol: &[u8]) -> bool {
        symbol.starts_with(&self.start)
            && symbol.ends_with(&self.end)
            && self.pattern.matches(&String::from_utf8_lossy(symbol))
    }
}

#[cfg(test)]
#[test]
fn a_glob_matches_as_in_a_shell() {
    let matches = |glob: &[u8], name: &[u8]| Glob::new(glob).unwrap().matches(name);
    for glob in ["lua_*", "*open", "l?a_**n", "[kl]ua*[!x]", "lua_open"] {
        assert!(matches(glob.as_bytes(), b"lua_open"), "{glob}");
    }
    for glob in ["lua_*x", "ua*", "lua_open*n", "lua_[!o]*"] {
        assert!(!matches(glob.as_bytes(), b"lua_open"), "{glob}");
    }
    assert!(matches(b"\xff*", b"\xffa") && !matches(b"\xff*", b"\xfea"));
}
