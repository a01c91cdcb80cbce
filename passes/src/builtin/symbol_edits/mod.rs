//! `rename-symbols`, `prefix-symbols`, `localize-symbols` and the other edits of symbols.

use std::collections::BTreeSet;

use bitsmith_bitcode::ir::Visibility;
use bitsmith_bitcode::symbols::{Binding, Definition};
use bitsmith_bitcode::{Bitcode, Module, Name};
use bstr::ByteSlice;
use foldhash::{HashMap, HashSet, HashSetExt};

use super::runtime_symbols::reason_to_keep;
use crate::symbols::{Inventory, Occurrence, Plan, SymbolEdit, SymbolRules};
use crate::{
    Change, Error, OptionInfo, Pass, PassInfo, PassReport, Patterns, Reach, Result, SymbolMap,
};

const KEEP: OptionInfo =
    OptionInfo { name: "keep", value: "GLOBS", help: "Leave these symbols as they are" };
const ONLY: OptionInfo =
    OptionInfo { name: "only", value: "GLOBS", help: "Change only these symbols" };

pub(super) const RENAME: PassInfo = PassInfo {
    name: "rename-symbols",
    summary: "Rename symbols, definitions and references alike",
    options: &[OptionInfo { name: "map", value: "FILE", help: "Lines of `old new`" }],
    add: |options, pipeline| {
        let renames = SymbolMap::read(options.required("map")?)?;
        pipeline.push(EditSymbols { renames, ..EditSymbols::named(RENAME.name) });
        Ok(())
    },
};

pub(super) const PREFIX: PassInfo = PassInfo {
    name: "prefix-symbols",
    summary: "Prefix the symbols that the input defines, and every reference to them",
    options: &[
        OptionInfo { name: "prefix", value: "TEXT", help: "What to put before each name" },
        KEEP,
    ],
    add: |options, pipeline| {
        let (prefix, keep) =
            (options.required("prefix")?.into(), Patterns::from_option(options, KEEP.name)?);
        pipeline.push(PrefixSymbols { prefix, keep });
        Ok(())
    },
};

pub(super) const LOCALIZE: PassInfo = PassInfo {
    name: "localize-symbols",
    summary: "Make every definition local that is not kept, and that no other member needs",
    options: &[KEEP],
    add: |options, pipeline| {
        pipeline.push(LocalizeSymbols { keep: Patterns::from_option(options, KEEP.name)? });
        Ok(())
    },
};

pub(super) const GLOBALIZE: PassInfo = PassInfo {
    name: "globalize-symbols",
    summary: "Make local and weak definitions global",
    options: &[ONLY],
    add: |options, pipeline| {
        let globalize = Patterns::from_option(options, ONLY.name)?;
        if globalize.is_empty() {
            options.required(ONLY.name)?;
        }
        pipeline.push(EditSymbols { globalize, ..EditSymbols::named(GLOBALIZE.name) });
        Ok(())
    },
};

pub(super) const WEAKEN: PassInfo = PassInfo {
    name: "weaken-symbols",
    summary: "Make every definition weak, or the chosen definitions and references",
    options: &[ONLY],
    add: |options, pipeline| {
        let weaken = Patterns::from_option(options, ONLY.name)?;
        pipeline.push(EditSymbols {
            weaken_all: weaken.is_empty(),
            weaken,
            ..EditSymbols::named(WEAKEN.name)
        });
        Ok(())
    },
};

pub(super) const VISIBILITY: PassInfo = PassInfo {
    name: "set-visibility",
    summary: "Set the visibility of the symbols that the input defines",
    options: &[
        OptionInfo { name: "to", value: "default|hidden|protected", help: "The new visibility" },
        ONLY,
        KEEP,
    ],
    add: |options, pipeline| {
        options.required("to")?;
        let choices = [Visibility::Default, Visibility::Hidden, Visibility::Protected]
            .map(|choice| (choice.keyword(), choice));
        let (only, keep) = (
            Patterns::from_option(options, ONLY.name)?,
            Patterns::from_option(options, KEEP.name)?,
        );
        pipeline.push(SetVisibility { to: options.choice("to", &choices)?, only, keep });
        Ok(())
    },
};

/// Makes a pass of some [`SymbolRules`].
macro_rules! symbol_pass {
    ($($rules:ty: |$this:pat_param| $name:expr;)*) => {$(
        impl Pass for $rules {
            fn name(&self) -> &str {
                let $this = self;
                $name
            }

            fn reach(&self) -> Reach<'_> {
                Reach::Symbols(self)
            }

            fn warnings(&self) -> Vec<String> {
                self.unmatched()
            }

            fn run(&self, module: &mut Module, report: &mut PassReport) -> Result<()> {
                self.edit_modules(std::slice::from_mut(module), report)
            }

            fn run_on_file(&self, file: &mut Bitcode, report: &mut PassReport) -> Result<()> {
                self.edit_modules(file.modules_mut(), report)
            }
        }
    )*};
}

symbol_pass! {
    EditSymbols: |edit| edit.name;
    PrefixSymbols: |_| PREFIX.name;
    LocalizeSymbols: |_| LOCALIZE.name;
    SetVisibility: |_| VISIBILITY.name;
}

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
    /// Those of `renames` that have been met.
    met: std::sync::Mutex<HashSet<Name>>,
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

    fn decide(&self, symbol: &Occurrence) -> SymbolEdit {
        let name = &symbol.name;
        let is_defined = symbol.definition != Definition::Undefined;
        let is_unkept = !self.keep_global.is_empty() && !self.keep_global.contains(name);
        let is_localized =
            self.localize.contains(name) || is_unkept || (self.localize_hidden && symbol.is_hidden);
        let mut binding = (is_defined && is_localized).then_some(Binding::Local);
        if self.globalize.contains(name) && is_defined {
            binding = Some(Binding::Global);
        }
        let is_weakened = self.weaken.contains(name) || (self.weaken_all && is_defined);
        if is_weakened && binding.unwrap_or(symbol.binding) != Binding::Local {
            binding = Some(Binding::Weak);
        }

        let renamed = self.renames.get(name);
        // The linker makes these up from the names of sections, which do not change.
        let is_section_bound = name.starts_with(b"__start_") || name.starts_with(b"__stop_");
        let name = match self.prefix.is_empty() || (is_section_bound && !is_defined) {
            true => renamed.cloned(),
            false => Some([&self.prefix[..], renamed.unwrap_or(name)].concat().into()),
        };
        let visibilities =
            self.visibilities.iter().filter(|(symbols, _)| symbols.contains(&symbol.name));
        SymbolEdit {
            name,
            binding,
            visibility: visibilities.fold(None, |_, (_, visibility)| Some(*visibility)),
        }
    }
}

impl SymbolRules for EditSymbols {
    fn plan<'a>(&'a self, library: &Inventory, _: &mut PassReport) -> Result<Plan<'a>> {
        let names = library.symbols.iter().map(|symbol| &symbol.name).chain(&library.pinned);
        self.met
            .lock()
            .expect("no holder panics")
            .extend(names.filter(|name| self.renames.get(name).is_some()).cloned());
        let mut plan = Plan::new(self.may_rename(), |symbol| self.decide(symbol));
        plan.renames_all = !self.prefix.is_empty();
        plan.comdat_prefix = plan.renames_all.then(|| self.prefix.clone());
        Ok(plan)
    }

    fn unmatched(&self) -> Vec<String> {
        let met = self.met.lock().expect("no holder panics");
        let unmet = self.renames.pairs().iter().filter(|(old, _)| !met.contains(old));
        let sets = [&self.localize, &self.keep_global, &self.globalize, &self.weaken];
        let sets = sets.into_iter().chain(self.visibilities.iter().map(|(symbols, _)| symbols));
        unmet
            .map(|(old, _)| format!("`{old}` matches no symbol"))
            .chain(sets.flat_map(Patterns::warnings))
            .collect()
    }
}

/// Prefixes what a library defines, so that it can share a program with another copy of itself.
#[derive(Debug, Default)]
pub struct PrefixSymbols {
    /// What to put before each name, behind the target's own underscore.
    pub prefix: Name,
    /// The symbols to leave alone.
    pub keep: Patterns,
}

impl PrefixSymbols {
    fn prefixed(&self, symbol: &Occurrence) -> Name {
        // A fastcall function's `@` takes the place of the underscore.
        let has_lead = !symbol.global_prefix.is_empty()
            && (symbol.name.starts_with(symbol.global_prefix) || symbol.name.starts_with(b"@"));
        let (lead, rest) = symbol.name.split_at(has_lead.into());
        [lead, &self.prefix, rest].concat().into()
    }

    /// An import must not be captured by a definition's new name.
    fn refuse_capture(&self, import: &Occurrence, renamed: &HashSet<Name>) -> Result<()> {
        let name = &import.name;
        let (lead, rest) = name.split_at(import.global_prefix.len().min(name.len()));
        let old = rest.strip_prefix(&self.prefix[..]).map(|rest| Name::from([lead, rest].concat()));
        match old.filter(|old| renamed.contains(old) && !renamed.contains(name)) {
            Some(old) => Err(Error::Refused(format!(
                "`{old}` would be called `{name}`, which the input imports"
            ))),
            None => Ok(()),
        }
    }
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
    fn plan<'a>(&'a self, library: &Inventory, report: &mut PassReport) -> Result<Plan<'a>> {
        let mut renamed = HashSet::with_capacity(library.symbols.len());
        let mut kept = HashSet::default();
        for symbol in library.symbols.iter().filter(|symbol| symbol.is_exported()) {
            if self.keep.contains(&symbol.name) {
                kept.insert(symbol.name.clone());
            } else if let Some(reason) = reason_to_keep(symbol, library) {
                if kept.insert(symbol.name.clone()) {
                    report.changes.push(Change::of(&symbol.name, "kept").detail(reason));
                }
            } else {
                renamed.insert(symbol.name.clone());
            }
        }
        let imports =
            || library.symbols.iter().filter(|symbol| symbol.definition == Definition::Undefined);
        imports().try_for_each(|import| self.refuse_capture(import, &renamed))?;
        for section in shared_sections(imports()) {
            report.warnings.push(format!(
                "the section `{section}` keeps its name, so copies of the library will see each \
                 other's entries in it"
            ));
        }

        let mut plan = Plan::new(!renamed.is_empty(), move |symbol| {
            // Most symbols are definitions, and for those the far smaller set has the answer.
            let is_renamed = match symbol.is_exported() {
                true => !kept.contains(&symbol.name),
                false => symbol.binding != Binding::Local && renamed.contains(&symbol.name),
            };
            SymbolEdit { name: is_renamed.then(|| self.prefixed(symbol)), ..SymbolEdit::default() }
        });
        plan.comdat_prefix = Some(self.prefix.clone());
        Ok(plan)
    }

    fn unmatched(&self) -> Vec<String> {
        self.keep.warnings().collect()
    }
}

/// Hides what a library defines from everything outside the member that defines it.
#[derive(Debug, Default)]
pub struct LocalizeSymbols {
    /// The symbols to leave global.
    pub keep: Patterns,
}

impl SymbolRules for LocalizeSymbols {
    fn plan<'a>(&'a self, library: &Inventory, _: &mut PassReport) -> Result<Plan<'a>> {
        // Two members that both define a symbol need it too, or each would get a copy of its own.
        let mut needed: HashSet<_> = library.pinned.iter().cloned().collect();
        let mut members = HashMap::default();
        for symbol in library.symbols.iter().filter(|symbol| symbol.binding != Binding::Local) {
            if *members.entry(&symbol.name).or_insert(symbol.member) != symbol.member
                || reason_to_keep(symbol, library).is_some()
            {
                needed.insert(symbol.name.clone());
            }
        }
        Ok(Plan::new(false, move |symbol| {
            let is_kept = !symbol.is_exported()
                || self.keep.contains(&symbol.name)
                || needed.contains(&symbol.name);
            SymbolEdit { binding: (!is_kept).then_some(Binding::Local), ..SymbolEdit::default() }
        }))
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
    fn plan<'a>(&'a self, library: &Inventory, _: &mut PassReport) -> Result<Plan<'a>> {
        let defined =
            library.symbols.iter().filter(|symbol| symbol.is_exported()).map(|symbol| &symbol.name);
        let chosen: HashSet<_> = defined
            .filter(|name| self.only.selects(name) && !self.keep.contains(name))
            .cloned()
            .collect();
        // References follow, since a linker takes the narrowest visibility that any member gives.
        Ok(Plan::new(false, move |symbol| SymbolEdit {
            visibility: chosen.contains(&symbol.name).then_some(self.to),
            ..SymbolEdit::default()
        }))
    }

    fn unmatched(&self) -> Vec<String> {
        self.only.warnings().chain(self.keep.warnings()).collect()
    }
}
