//! Deciding what becomes of each symbol.

use bitsmith_bitcode::ir::Visibility;
use bitsmith_bitcode::symbols::{Binding, Definition};
use bitsmith_bitcode::{Module, Name};
use foldhash::{HashMap, HashMapExt, HashSet, HashSetExt};

use super::emulated_tls::name_in_bitcode;
use super::{Inventory, Occurrence};
use crate::{Change, Error, PassReport, Result};

/// The changes to one symbol. The default changes nothing.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct SymbolEdit {
    /// The new name.
    pub name: Option<Name>,
    /// The new binding.
    pub binding: Option<Binding>,
    /// The new visibility.
    pub visibility: Option<Visibility>,
}

/// A kind of symbol edit.
pub trait SymbolRules: Sync {
    /// Decides on every symbol, knowing all that the library has.
    fn plan<'a>(&'a self, library: &'a Inventory, report: &mut PassReport) -> Result<Plan<'a>>;

    /// Whether the plan depends on the library's symbols, or must be checked against them.
    fn needs_symbols(&self) -> bool {
        true
    }

    /// A warning for each rule that has matched nothing in any library so far.
    fn unmatched(&self) -> Vec<String>;

    /// Plans and edits the modules of one file, as a library of their own.
    fn edit_modules(&self, modules: &mut [Module], report: &mut PassReport) -> Result<()> {
        let library = Inventory::of_bitcode(0, modules)?;
        let plan = self.plan(&library, report)?;
        plan.check(&library, report)?;
        plan.apply(0, modules)
    }
}

/// What becomes of each symbol of a library.
pub struct Plan<'a> {
    decide: Box<dyn Fn(&Occurrence) -> SymbolEdit + Sync + 'a>,
    /// What to put before the name of a comdat that is not named after a symbol.
    pub comdat_prefix: Option<Name>,
    /// Whether any symbol may get a new name.
    pub may_rename: bool,
    /// Whether every name gets a new one, even a name that the library is not known to have.
    pub renames_all: bool,
    /// Whether it is certain that different names stay different, and that locals stay local.
    pub keeps_apart: bool,
}

impl<'a> Plan<'a> {
    /// A plan that asks a function, which must give every member the same name for one symbol.
    pub fn new(may_rename: bool, decide: impl Fn(&Occurrence) -> SymbolEdit + Sync + 'a) -> Self {
        Self {
            decide: Box::new(decide),
            comdat_prefix: None,
            may_rename,
            renames_all: false,
            keeps_apart: false,
        }
    }

    /// The edit of a symbol, less whatever would change nothing or cannot apply to it.
    pub fn edit(&self, symbol: &Occurrence) -> SymbolEdit {
        let edit = (self.decide)(symbol);
        // As in objcopy, a reference can only become weak, and a common symbol stays as it is.
        let binding = edit.binding.filter(|&binding| match symbol.definition {
            _ if binding == symbol.binding
                || (binding, symbol.binding) == (Binding::Weak, Binding::Local) =>
            {
                false
            }
            Definition::Undefined => binding == Binding::Weak,
            Definition::Common => false,
            Definition::Defined => true,
        });
        let is_local = binding.unwrap_or(symbol.binding) == Binding::Local;
        let visibility = edit
            .visibility
            .filter(|&new| !(is_local || (new == Visibility::Hidden && symbol.is_hidden)));
        SymbolEdit { name: edit.name.filter(|name| *name != symbol.name), binding, visibility }
    }

    /// Refuses a plan that would join two definitions, and reports each symbol's changes once.
    pub fn check(&self, library: &Inventory, report: &mut PassReport) -> Result<()> {
        if !self.keeps_apart {
            self.refuse_collisions(library)?;
        }
        if !report.is_brief {
            self.list_changes(library, &mut report.changes);
        }
        Ok(())
    }

    fn refuse_collisions(&self, library: &Inventory) -> Result<()> {
        let mut definitions = HashMap::with_capacity(library.symbols.len());
        for symbol in library.symbols.iter().filter(|each| each.definition != Definition::Undefined)
        {
            let edit = self.edit(symbol);
            if edit.binding.unwrap_or(symbol.binding) == Binding::Local {
                continue;
            }
            let name = edit.name.as_ref().unwrap_or(&symbol.name);
            let identity = match &edit.name {
                Some(new) => name_in_bitcode(new).into_owned().into(),
                None => symbol.identity(),
            };
            let first: &Occurrence = definitions.entry(identity).or_insert(symbol);
            let was_local = [first, symbol].iter().any(|either| either.binding == Binding::Local);
            if first.identity() != symbol.identity() || (was_local && first.member != symbol.member)
            {
                let (first, second) = (&first.name, &symbol.name);
                return Err(Error::Refused(format!(
                    "the definitions of `{first}` and `{second}` would both be called `{name}`"
                )));
            }
        }
        Ok(())
    }

    /// Exports come first, and then what else was renamed: locals, and references to other files.
    fn list_changes<'l>(&self, library: &'l Inventory, changes: &mut Vec<Change>) {
        let mut listed = HashSet::with_capacity(library.symbols.len());
        let mut add = |name: &'l Name, action, new_name| {
            if listed.insert((name, action)) {
                changes.push(Change { new_name, ..Change::of(name, action) });
            }
        };
        let mut others = Vec::new();
        for symbol in &library.symbols {
            let edit = self.edit(symbol);
            let is_export = symbol.definition != Definition::Undefined
                && edit.binding.unwrap_or(symbol.binding) != Binding::Local;
            match edit.name {
                Some(new) if is_export => add(&symbol.name, Change::RENAMED, Some(new)),
                Some(new) => others.push((&symbol.name, new)),
                None => {}
            }
            let rebound = edit.binding.map(|binding| match binding {
                Binding::Local => "localized",
                Binding::Global => "globalized",
                Binding::Weak => "weakened",
            });
            for action in rebound.into_iter().chain(edit.visibility.map(|_| "set-visibility")) {
                add(&symbol.name, action, None);
            }
        }
        others.into_iter().for_each(|(old, new)| add(old, Change::RENAMED, Some(new)));
    }

    /// Edits the modules of a member that is a bitcode file.
    pub fn apply(&self, member: usize, modules: &mut [Module]) -> Result<()> {
        super::apply::apply(self, member, modules)
    }
}
