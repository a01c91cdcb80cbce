//! `localize-symbols` and `set-visibility`, which choose what a library shows to others.

use std::borrow::Cow;

use bitsmith_bitcode::ir::Visibility;
use bitsmith_bitcode::symbols::Binding;
use foldhash::{HashMap, HashMapExt, HashSet};

use super::runtime::reason_to_keep;
use crate::symbols::emulated_tls::name_in_bitcode;
use crate::symbols::{Inventory, Occurrence, Plan, SymbolEdit, SymbolRules};
use crate::{PassReport, Patterns, Result};

/// Hides what a library defines from everything outside the member that defines it.
#[derive(Debug, Default)]
pub struct LocalizeSymbols {
    /// The symbols to leave global.
    pub keep: Patterns,
}

impl SymbolRules for LocalizeSymbols {
    fn plan<'a>(&'a self, library: &'a Inventory, _: &mut PassReport) -> Result<Plan<'a>> {
        let pinned = library.pinned.iter().map(|name| name_in_bitcode(name));
        let mut needed: HashSet<_> = pinned.chain(shared_by_members(library)).collect();
        let is_kept = |symbol: &&Occurrence| {
            symbol.is_in(&self.keep) || reason_to_keep(symbol, library).is_some()
        };
        needed.extend(library.exports().filter(is_kept).map(Occurrence::identity));
        let mut plan = Plan::new(false, move |symbol| {
            let is_kept = !symbol.is_exported() || needed.contains(&*symbol.identity());
            SymbolEdit { binding: (!is_kept).then_some(Binding::Local), ..SymbolEdit::default() }
        });
        plan.keeps_apart = true;
        Ok(plan)
    }

    fn unmatched(&self) -> Vec<String> {
        self.keep.warnings().collect()
    }
}

/// The symbols that several members use or define. Made local, each would have a copy of its own.
fn shared_by_members(library: &Inventory) -> impl Iterator<Item = Cow<'_, [u8]>> {
    let member_of = |symbol: &Occurrence| symbol.member;
    let all = &library.symbols[..];
    let has_several = all.first().map(member_of) != all.last().map(member_of);
    let symbols = if has_several { all } else { &[] };
    let mut first_members = HashMap::with_capacity(symbols.len());
    let visible = symbols.iter().filter(|symbol| symbol.binding != Binding::Local);
    visible.filter_map(move |symbol| {
        let first = *first_members.entry(symbol.identity()).or_insert(symbol.member);
        (first != symbol.member).then(|| symbol.identity())
    })
}

/// Sets the visibility of what a library defines.
#[derive(Debug, Default)]
pub struct SetVisibility {
    /// The new visibility.
    pub to: Visibility,
    /// Unless it is empty, the only symbols to change.
    pub only: Patterns,
    /// The symbols to leave alone.
    pub keep: Patterns,
}

impl SymbolRules for SetVisibility {
    fn plan<'a>(&'a self, library: &'a Inventory, _: &mut PassReport) -> Result<Plan<'a>> {
        let selected =
            library.exports().filter(|each| self.only.is_empty() || each.is_in(&self.only));
        let (kept, chosen): (Vec<_>, Vec<_>) = selected.partition(|each| each.is_in(&self.keep));
        let mut chosen: HashSet<_> = chosen.into_iter().map(Occurrence::identity).collect();
        kept.into_iter().for_each(|symbol| _ = chosen.remove(&symbol.identity()));
        // References follow, since a linker takes the narrowest visibility that any member gives.
        let mut plan = Plan::new(false, move |symbol| SymbolEdit {
            visibility: chosen.contains(&*symbol.identity()).then_some(self.to),
            ..SymbolEdit::default()
        });
        plan.keeps_apart = true;
        Ok(plan)
    }

    fn unmatched(&self) -> Vec<String> {
        self.only.warnings().chain(self.keep.warnings()).collect()
    }
}
