//! `localize-symbols` and `set-visibility`, which choose what a library shows to others.

use bitsmith_bitcode::ir::Visibility;
use bitsmith_bitcode::symbols::Binding;
use foldhash::{HashMap, HashSet};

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
        // Two members that both define a symbol need it too, or each would get a copy of its own.
        let mut needed: HashSet<_> =
            library.pinned.iter().map(|name| name_in_bitcode(name)).collect();
        let mut members = HashMap::default();
        for symbol in library.symbols.iter().filter(|symbol| symbol.binding != Binding::Local) {
            let is_kept = symbol.is_exported() && symbol.is_in(&self.keep);
            let first_member = *members.entry(symbol.identity()).or_insert(symbol.member);
            if is_kept || first_member != symbol.member || reason_to_keep(symbol, library).is_some()
            {
                needed.insert(symbol.identity());
            }
        }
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
