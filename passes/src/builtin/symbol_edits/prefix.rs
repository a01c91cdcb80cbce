//! `prefix-symbols`

use std::borrow::Cow;
use std::collections::BTreeSet;

use bitsmith_bitcode::Name;
use bitsmith_bitcode::symbols::{Binding, Definition};
use bstr::ByteSlice;
use foldhash::{HashSet, HashSetExt};

use super::runtime::reason_to_keep;
use crate::symbols::{Inventory, Occurrence, Plan, SymbolEdit, SymbolRules, emulated_tls};
use crate::{Change, Error, PassReport, Patterns, Result};

/// Symbols by their [identity](Occurrence::identity).
type Identities<'a> = HashSet<Cow<'a, [u8]>>;

/// Prefixes what a library defines, so that it can share a program with another copy of itself.
#[derive(Debug, Default)]
pub struct PrefixSymbols {
    /// What to put before each name, behind the target's own underscore.
    pub prefix: Name,
    /// The symbols to leave alone.
    pub keep: Patterns,
}

impl PrefixSymbols {
    fn prefixed(&self, symbol: &Occurrence) -> Option<Name> {
        emulated_tls::rename(&symbol.name, |name| {
            let (lead, rest) = split_lead(name, symbol.global_prefix);
            Some([lead, &self.prefix, rest].concat().into())
        })
    }

    /// The name that the prefix would turn into this symbol's, if there is one.
    fn unprefixed(&self, symbol: &Occurrence) -> Option<Vec<u8>> {
        let identity = symbol.identity();
        let (lead, rest) = split_lead(&identity, symbol.global_prefix);
        Some([lead, rest.strip_prefix(&self.prefix[..])?].concat())
    }

    /// An import must not be captured by a definition's new name.
    fn refuse_capture(&self, import: &Occurrence, renamed: &Identities<'_>) -> Result<()> {
        let is_captured =
            |old: &Vec<u8>| renamed.contains(&old[..]) && !renamed.contains(&import.identity());
        match self.unprefixed(import).filter(is_captured) {
            Some(old) => Err(Error::Refused(format!(
                "`{}` would be called `{}`, which the input imports",
                Name::escape(&old),
                import.name
            ))),
            None => Ok(()),
        }
    }

    /// The exports that keep their names. Those that the user did not ask for are reported.
    fn kept<'a>(&self, library: &'a Inventory, report: &mut PassReport) -> Identities<'a> {
        let mut kept = HashSet::new();
        for symbol in library.exports() {
            if symbol.is_in(&self.keep) {
                kept.insert(symbol.identity());
            } else if let Some(reason) = reason_to_keep(symbol, library)
                && kept.insert(symbol.identity())
            {
                report.changes.push(Change::of(&symbol.name, "kept").detail(reason));
            }
        }
        kept
    }
}

/// Parts a name behind the target's underscore, or the `@` that a fastcall function has instead.
fn split_lead<'a>(name: &'a [u8], global_prefix: &[u8]) -> (&'a [u8], &'a [u8]) {
    let has_lead =
        !global_prefix.is_empty() && (name.starts_with(global_prefix) || name.starts_with(b"@"));
    name.split_at(has_lead.into())
}

/// The sections that a library walks from end to end, apart from those of instrumentation.
fn shared_sections<'a>(imports: impl Iterator<Item = &'a Occurrence>) -> BTreeSet<Name> {
    let is_instrumentation = |section: &[u8]| {
        ["__llvm_", "__sancov_", "asan_", "hwasan_"]
            .iter()
            .any(|lead| section.starts_with_str(lead))
    };
    let sections = imports.filter_map(|import| import.name.strip_prefix(b"__start_"));
    sections.filter(|section| !is_instrumentation(section)).map(Name::new).collect()
}

impl SymbolRules for PrefixSymbols {
    fn plan<'a>(&'a self, library: &'a Inventory, report: &mut PassReport) -> Result<Plan<'a>> {
        let kept = self.kept(library, report);
        let mut renamed = HashSet::with_capacity(library.symbols.len());
        renamed.extend(
            library.exports().map(Occurrence::identity).filter(|name| !kept.contains(name)),
        );
        let imports =
            || library.symbols.iter().filter(|symbol| symbol.definition == Definition::Undefined);
        imports().try_for_each(|import| self.refuse_capture(import, &renamed))?;
        for section in shared_sections(imports()) {
            report.warnings.push(format!(
                "the section `{section}` keeps its name, so copies of the library will see each \
                 other's entries in it"
            ));
        }

        // A new name can only meet an old one that is spelled with the prefix already.
        let is_rival =
            |symbol| self.unprefixed(symbol).is_some_and(|old| renamed.contains(&old[..]));
        // A prefix may itself look like a lead, and then it has two readings.
        let keeps_apart = !matches!(self.prefix.first(), Some(b'_' | b'@'))
            && !library.symbols.iter().any(is_rival);

        let mut plan = Plan::new(!renamed.is_empty(), move |symbol| {
            // Most symbols are definitions, and for those the far smaller set has the answer.
            let is_renamed = match symbol.is_exported() {
                true => !kept.contains(&*symbol.identity()),
                false => symbol.binding != Binding::Local && renamed.contains(&*symbol.identity()),
            };
            SymbolEdit {
                name: is_renamed.then(|| self.prefixed(symbol)).flatten(),
                ..SymbolEdit::default()
            }
        });
        plan.comdat_prefix = Some(self.prefix.clone());
        plan.keeps_apart = keeps_apart;
        Ok(plan)
    }

    fn unmatched(&self) -> Vec<String> {
        self.keep.warnings().collect()
    }
}
