//! Applying a plan to a module's globals and comdats.

use bitsmith_bitcode::collections::SideTable;
use bitsmith_bitcode::ir::*;
use bitsmith_bitcode::symbols::{Binding, Definition};
use bitsmith_bitcode::target::Mangler;
use bitsmith_bitcode::{Module, Name};
use foldhash::{HashMap, HashMapExt, HashSet};

use super::inventory::pinned_names;
use super::mentions::Fates;
use super::{Occurrence, Plan, SymbolEdit, merge_globals};
use crate::{Error, Result};

pub(super) fn apply(plan: &Plan<'_>, member: usize, modules: &mut [Module]) -> Result<()> {
    let mut edits = Vec::new();
    for module in &*modules {
        let mangling = Mangler::new(module).mangling();
        let symbols = module.symbols()?;
        let mut edited = Vec::with_capacity(symbols.len());
        for symbol in symbols {
            let (global, occurrence) = (symbol.global, Occurrence::of(symbol, member, mangling));
            let edit = plan.edit(&occurrence);
            if global.is_none()
                && (edit.binding.is_some() || edit.visibility.is_some())
                && occurrence.definition != Definition::Undefined
            {
                return Err(Error::Refused(format!(
                    "`{}` is defined in assembly, where only its name can be changed",
                    occurrence.name
                )));
            }
            edited.push(Edited { global, occurrence, edit });
        }
        edits.push(edited);
    }
    refuse_pinned_locals(modules, &edits)?;
    for (module, edits) in modules.iter_mut().zip(edits) {
        edit_module(module, &edits, plan, member)?;
    }
    Ok(())
}

fn refuse_pinned_locals(modules: &[Module], edits: &[Vec<Edited>]) -> Result<()> {
    let localized = edits.iter().flatten().filter(|each| each.edit.binding == Some(Binding::Local));
    let mut names = localized.map(|symbol| &symbol.occurrence.name).peekable();
    if names.peek().is_none() {
        return Ok(());
    }
    let pinned = HashSet::from_iter(pinned_names(modules)?);
    match names.find(|&name| pinned.contains(name)) {
        Some(name) => Err(Error::Refused(format!(
            "`{name}` cannot be made local, since assembly or the other half of a split LTO unit \
             uses it by name"
        ))),
        None => Ok(()),
    }
}

/// Gives globals new symbols, along with everything in the module that mentions them.
pub(crate) fn rename_globals(module: &mut Module, renames: &HashMap<Name, Name>) -> Result<()> {
    let plan = Plan::new(true, |symbol| SymbolEdit {
        name: renames.get(&symbol.name).cloned(),
        ..SymbolEdit::default()
    });
    plan.apply(0, std::slice::from_mut(module))
}

/// A symbol of a module, and what becomes of it.
pub(super) struct Edited {
    pub global: Option<GlobalId>,
    pub occurrence: Occurrence,
    pub edit: SymbolEdit,
}

impl Edited {
    fn final_name(&self) -> &Name {
        self.edit.name.as_ref().unwrap_or(&self.occurrence.name)
    }
}

fn edit_module(
    module: &mut Module,
    symbols: &[Edited],
    plan: &Plan<'_>,
    member: usize,
) -> Result<()> {
    let mangler = Mangler::new(module);
    let mut names = SideTable::default();
    for symbol in symbols {
        // An unnamed global has only the symbol that it is given when its code is generated.
        let needs_name =
            |id| symbol.edit.binding.is_some() && module.globals()[id].name().is_empty();
        if let Some(id) = symbol.global.filter(|&id| symbol.edit.name.is_some() || needs_name(id)) {
            names.insert(id, mangler.name_for(id, symbol.final_name())?);
        }
    }
    let mangling = mangler.mangling();
    // Names in the IR differ, but two spellings may still give one symbol.
    let is_respelled = |symbol: &Edited| {
        symbol.global.is_some_and(|id| *module.globals()[id].name() != symbol.occurrence.name)
    };
    let may_merge = !names.is_empty() && (!plan.keeps_apart || symbols.iter().any(is_respelled));
    let merges = if may_merge { find_merges(module, symbols)? } else { Vec::new() };

    Fates::new(symbols, &names, plan, member, mangling).update_mentions(module)?;
    super::comdats::edit(module, symbols, &names, plan, mangling)?;
    let mut has_weak_alias = false;
    for symbol in symbols.iter().filter(|symbol| symbol.edit != SymbolEdit::default()) {
        let Some(id) = symbol.global else { continue };
        let global = module.global_mut(id);
        if let Some(name) = names.remove(id) {
            global.set_name(name);
        }
        rebind(global, &symbol.edit);
        has_weak_alias |= matches!(global.kind, GlobalKind::Alias(_))
            && symbol.edit.binding == Some(Binding::Weak);
    }
    if has_weak_alias {
        super::weak_aliases::bypass(module)?;
    }
    for (merged, &(_, kept)) in merge_globals(module, &merges)?.iter().zip(&merges) {
        // A link fails on a strong reference, whatever weak ones there are.
        if module.globals()[kept].linkage == Linkage::ExternalWeak
            && merged.linkage != Linkage::ExternalWeak
        {
            module.global_mut(kept).linkage = Linkage::External;
        }
    }
    Ok(())
}

/// A reference that gets the name of another global becomes that global. Any other clash is
/// refused.
fn find_merges(module: &Module, symbols: &[Edited]) -> Result<Vec<(GlobalId, GlobalId)>> {
    let mut by_name = HashMap::with_capacity(symbols.len());
    let mut merges = Vec::new();
    let globals = || symbols.iter().filter_map(|symbol| Some((symbol.global?, symbol)));
    let is_reference =
        |(_, symbol): &(_, &Edited)| symbol.occurrence.definition == Definition::Undefined;
    for (id, symbol) in
        globals().filter(|symbol| !is_reference(symbol)).chain(globals().filter(is_reference))
    {
        let &mut (kept, first) = by_name.entry(symbol.final_name()).or_insert((id, symbol));
        if kept == id || (first.edit.name.is_none() && symbol.edit.name.is_none()) {
            continue;
        }
        let is_local = first.edit.binding.unwrap_or(first.occurrence.binding) == Binding::Local;
        if !is_reference(&(id, symbol))
            || is_local
            || !module.globals()[id].can_merge_with(&module.globals()[kept])
        {
            let (first, second, name) =
                (&first.occurrence.name, &symbol.occurrence.name, symbol.final_name());
            return Err(Error::Refused(format!(
                "`{first}` and `{second}` would both be called `{name}`"
            )));
        }
        merges.push((id, kept));
    }
    Ok(merges)
}

fn rebind(global: &mut Global, edit: &SymbolEdit) {
    match (edit.binding, global.linkage) {
        (Some(Binding::Local), _) => {
            (global.linkage, global.dso_local) = (Linkage::Internal, true);
            (global.visibility, global.dll_storage) = (Visibility::Default, DllStorage::Default);
        }
        (Some(Binding::Global), _) => global.linkage = Linkage::External,
        (Some(Binding::Weak), _) if global.is_declaration() => {
            global.linkage = Linkage::ExternalWeak;
            global.dso_local = global.visibility != Visibility::Default;
        }
        (Some(Binding::Weak), Linkage::External) => global.linkage = Linkage::Weak,
        _ => {}
    }
    if let Some(visibility) = edit.visibility {
        // Whatever was local only by its visibility can now be overridden from outside.
        global.dso_local = visibility != Visibility::Default
            || (global.dso_local && global.visibility == Visibility::Default);
        global.visibility = visibility;
        if visibility != Visibility::Default {
            global.dll_storage = DllStorage::Default;
        }
    }
}
