//! Edits of the symbols that the user names.

use std::sync::Mutex;

use bitsmith_bitcode::Name;
use bitsmith_bitcode::ir::Visibility;
use bitsmith_bitcode::symbols::{Binding, Definition};
use foldhash::{HashMap, HashSet};

use crate::symbols::emulated_tls::{self, Emulated, name_in_bitcode};
use crate::symbols::{Inventory, Occurrence, Plan, SymbolEdit, SymbolRules};
use crate::{Error, PassReport, Patterns, Result, SymbolMap};

/// Edits symbols one by one, as objcopy does. Every rule goes by a symbol's old name.
#[derive(Debug, Default)]
pub struct EditSymbols {
    /// What reports and errors call it.
    pub name: &'static str,
    /// New names, for locals too.
    pub renames: SymbolMap,
    /// What to put before every name after that, even before the target's own underscore.
    pub prefix: Name,
    /// The definitions to make local.
    pub localize: Patterns,
    /// Whether hidden definitions become local.
    pub localize_hidden: bool,
    /// Unless it is empty, every other definition becomes local.
    pub keep_global: Patterns,
    /// The definitions to make global.
    pub globalize: Patterns,
    /// The definitions and references to make weak.
    pub weaken: Patterns,
    /// Whether every global definition becomes weak.
    pub weaken_all: bool,
    /// New visibilities, of which the last that matches counts.
    pub visibilities: Vec<(Patterns, Visibility)>,
    /// Once a library has been seen, those of `renames` that none has, as bitcode calls them.
    pub(super) unmet: Mutex<Option<HashSet<Name>>>,
}

impl EditSymbols {
    /// An edit that changes nothing yet.
    pub fn named(name: &'static str) -> Self {
        Self { name, ..Self::default() }
    }

    /// Whether it has no rule at all.
    pub fn is_idle(&self) -> bool {
        let sets = [&self.localize, &self.keep_global, &self.globalize, &self.weaken];
        !self.may_rename()
            && sets.into_iter().all(Patterns::is_empty)
            && self.visibilities.is_empty()
            && !self.localize_hidden
            && !self.weaken_all
    }

    fn may_rename(&self) -> bool {
        !self.prefix.is_empty() || !self.renames.pairs().is_empty()
    }

    fn binding(&self, symbol: &Occurrence) -> Option<Binding> {
        let is_defined = symbol.definition != Definition::Undefined;
        let is_unkept = !self.keep_global.is_empty() && !symbol.is_in(&self.keep_global);
        let is_localized =
            symbol.is_in(&self.localize) || is_unkept || (self.localize_hidden && symbol.is_hidden);
        let mut binding = (is_defined && is_localized).then_some(Binding::Local);
        if symbol.is_in(&self.globalize) && is_defined {
            binding = Some(Binding::Global);
        }
        let is_weakened = symbol.is_in(&self.weaken) || (self.weaken_all && is_defined);
        if is_weakened && binding.unwrap_or(symbol.binding) != Binding::Local {
            binding = Some(Binding::Weak);
        }
        binding
    }

    fn visibility(&self, symbol: &Occurrence) -> Option<Visibility> {
        // Every set is asked, so that none is said to match nothing.
        let matching = self.visibilities.iter().filter(|(symbols, _)| symbol.is_in(symbols));
        matching.fold(None, |_, (_, visibility)| Some(*visibility))
    }

    fn note_met_renames(&self, library: &Inventory) {
        let names = library.symbols.iter().map(|symbol| &symbol.name).chain(&library.pinned);
        let mut absent: HashSet<_> =
            self.renames.pairs().iter().map(|(old, _)| name_in_bitcode(old)).collect();
        if !absent.is_empty() {
            names.for_each(|name| _ = absent.remove(&name_in_bitcode(name)));
        }
        match &mut *self.unmet.lock().expect("no holder panics") {
            Some(unmet) => unmet.retain(|name| absent.contains(&name[..])),
            first => *first = Some(absent.iter().map(Name::new).collect()),
        }
    }
}

/// The new names that an [`EditSymbols`] gives in one library.
struct Naming<'a> {
    edit: &'a EditSymbols,
    /// The renames of thread-local variables that the map spells as their emulated symbols.
    implied: HashMap<Name, Name>,
    has_bitcode: bool,
}

impl Naming<'_> {
    fn renamed(&self, name: &[u8]) -> Option<Name> {
        let renames = &self.edit.renames;
        let of_variable = |name: &[u8]| renames.get(name).or(self.implied.get(name)).cloned();
        match Emulated::parse(name).and_then(|_| renames.get(name)) {
            Some(new) => Some(new.clone()),
            None => emulated_tls::rename(name, of_variable),
        }
    }

    fn new_name(&self, symbol: &Occurrence) -> Option<Name> {
        let (name, prefix) = (&symbol.name, &self.edit.prefix);
        let renamed = self.renamed(name);
        // The linker makes these up from the names of sections, which do not change.
        let is_section_bound = symbol.definition == Definition::Undefined
            && (name.starts_with(b"__start_") || name.starts_with(b"__stop_"));
        if prefix.is_empty() || is_section_bound {
            return renamed;
        }
        let name = renamed.as_ref().unwrap_or(name);
        let prefixed = |name: &[u8]| Some([prefix, name].concat().into());
        // Without bitcode to agree with, the result is that of any other objcopy.
        if self.has_bitcode { emulated_tls::rename(name, prefixed) } else { prefixed(name) }
    }

    /// Bitcode cannot follow an emulated variable's symbol to just any name.
    fn refuse_parted_variables(&self, library: &Inventory) -> Result<()> {
        let parted = self.edit.renames.pairs().iter().filter_map(|(old, new)| {
            let emulated = Emulated::parse(old)?;
            let variable = self.renamed(&emulated.variable());
            let expected = variable.map_or(old.clone(), |variable| emulated.following(&variable));
            (expected != *new).then(|| (emulated.variable(), old))
        });
        let parted: HashMap<_, _> = parted.filter(|_| self.has_bitcode).collect();
        let mut shared = library.symbols.iter().filter(|symbol| symbol.binding != Binding::Local);
        match shared.find_map(|symbol| Some((&symbol.name, parted.get(&symbol.name[..])?))) {
            Some((variable, old)) => Err(Error::Refused(format!(
                "`{old}` is the thread-local variable that bitcode calls `{variable}`; rename \
                 only `{variable}`, and it will follow"
            ))),
            None => Ok(()),
        }
    }
}

impl SymbolRules for EditSymbols {
    fn plan<'a>(&'a self, library: &'a Inventory, _: &mut PassReport) -> Result<Plan<'a>> {
        let pairs = self.renames.pairs().iter();
        let implied = pairs.filter_map(|(old, new)| emulated_tls::implied_rename(old, new));
        let naming =
            Naming { edit: self, implied: implied.collect(), has_bitcode: library.has_bitcode };
        naming.refuse_parted_variables(library)?;
        self.note_met_renames(library);
        let mut plan = Plan::new(self.may_rename(), move |symbol| SymbolEdit {
            name: naming.new_name(symbol),
            binding: self.binding(symbol),
            visibility: self.visibility(symbol),
        });
        plan.renames_all = !self.prefix.is_empty();
        plan.comdat_prefix = plan.renames_all.then(|| self.prefix.clone());
        plan.keeps_apart = !self.needs_symbols();
        Ok(plan)
    }

    fn needs_symbols(&self) -> bool {
        // The few names that a prefix spares start with an underscore.
        !self.renames.pairs().is_empty()
            || !self.globalize.is_empty()
            || self.prefix.starts_with(b"_")
    }

    fn unmatched(&self) -> Vec<String> {
        let unmet = self.unmet.lock().expect("no holder panics");
        let is_unmet = |old| unmet.as_ref().is_none_or(|set| set.contains(&*name_in_bitcode(old)));
        let unmet = self.renames.pairs().iter().filter(|(old, _)| is_unmet(old));
        let sets = [&self.localize, &self.keep_global, &self.globalize, &self.weaken];
        let sets = sets.into_iter().chain(self.visibilities.iter().map(|(symbols, _)| symbols));
        unmet
            .map(|(old, _)| format!("`{old}` matches no symbol"))
            .chain(sets.flat_map(Patterns::warnings))
            .collect()
    }
}
