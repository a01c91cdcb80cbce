//! What each pass changed.

use std::borrow::Cow;
use std::time::Duration;

use bitsmith_bitcode::Name;
use serde::{Serialize, Serializer};

use crate::{Error, Result, SymbolMap};

/// What a pipeline did.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Report {
    /// One for each pass, in order.
    pub passes: Vec<PassReport>,
    /// How long the verifier ran between the passes, if it did.
    #[serde(skip)]
    pub verify_time: Option<Duration>,
}

impl Report {
    /// Each renamed symbol, from its name before the first pass to its name after the last.
    pub fn renames(&self) -> Result<SymbolMap> {
        let mut pairs: Vec<(Name, Name)> = Vec::new();
        for pass in &self.passes {
            let step = pass.renames()?;
            let continued: foldhash::HashSet<_> =
                pairs.iter().map(|(_, current)| current.clone()).collect();
            pairs
                .iter_mut()
                .for_each(|(_, current)| *current = step.get(current).unwrap_or(current).clone());
            pairs.extend(step.pairs().iter().filter(|(old, _)| !continued.contains(old)).cloned());
        }
        let mut map = SymbolMap::default();
        pairs.into_iter().try_for_each(|(old, new)| map.insert(old, new))?;
        Ok(map)
    }
}

/// What one pass did.
#[derive(Debug, Clone, Serialize)]
pub struct PassReport {
    /// The name of the pass.
    pub pass: String,
    /// What it changed.
    pub changes: Vec<Change>,
    /// What the user should hear about even without asking for the report.
    pub warnings: Vec<String>,
    /// How long it took, with the decoding of whatever it was the first to ask for.
    #[serde(skip)]
    pub time: Duration,
    /// Whether nobody will read the changes, so that a symbol edit need not list its own.
    #[serde(skip)]
    pub is_brief: bool,
}

/// One change. In JSON, names are escaped as [`Name`] displays them.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Change {
    /// What was done, as a word that scripts can rely on, such as `removed-tag`.
    pub action: &'static str,
    /// The member of the input that was changed, if it has members and only one was.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub member: Option<std::sync::Arc<str>>,
    /// The global that was changed, by its former name.
    #[serde(serialize_with = "escaped", skip_serializing_if = "Option::is_none")]
    pub global: Option<Name>,
    /// The instruction of that function.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instruction: Option<Place>,
    /// What the global is called now.
    #[serde(serialize_with = "escaped", skip_serializing_if = "Option::is_none")]
    pub new_name: Option<Name>,
    /// Why or how, for people.
    #[serde(skip_serializing_if = "str::is_empty")]
    pub detail: Cow<'static, str>,
}

/// An instruction within its function.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Place {
    /// How many instructions precede it.
    pub index: usize,
    /// What it is, such as `load`.
    pub opcode: &'static str,
}

impl PassReport {
    /// A report of no changes.
    pub fn new(pass: &str) -> Self {
        Self {
            pass: pass.to_owned(),
            changes: Vec::new(),
            warnings: Vec::new(),
            time: Duration::ZERO,
            is_brief: false,
        }
    }

    /// The symbols that it renamed. It fails if two members gave one symbol different names.
    pub fn renames(&self) -> Result<SymbolMap> {
        let mut map = SymbolMap::default();
        for change in self.changes.iter().filter(|change| change.action == Change::RENAMED) {
            if let (Some(old), Some(new)) = (&change.global, &change.new_name) {
                map.insert(old.clone(), new.clone())
                    .map_err(|error| Error::Refused(format!("no map can be written: {error}")))?;
            }
        }
        Ok(map)
    }
}

impl Change {
    /// The action of a symbol that got a new name. Both names are linker symbols.
    pub const RENAMED: &str = "renamed";

    /// A change to the module as a whole.
    pub fn new(action: &'static str) -> Self {
        Self {
            action,
            member: None,
            global: None,
            instruction: None,
            new_name: None,
            detail: Cow::Borrowed(""),
        }
    }

    /// A change to one global.
    pub fn of(global: &Name, action: &'static str) -> Self {
        Self { global: Some(global.clone()), ..Self::new(action) }
    }

    /// Says why or how.
    pub fn detail(self, detail: impl Into<Cow<'static, str>>) -> Self {
        Self { detail: detail.into(), ..self }
    }

    /// Says what the global is called now.
    pub fn new_name(self, name: &Name) -> Self {
        Self { new_name: Some(name.clone()), ..self }
    }
}

fn escaped<S: Serializer>(name: &Option<Name>, serializer: S) -> Result<S::Ok, S::Error> {
    name.as_ref().map(Name::to_string).serialize(serializer)
}
