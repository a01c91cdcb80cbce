//! Keeping comdats sound through edits of their members.
//!
//! A linker keeps one comdat of each name, and expects all of that name to hold the same symbols.
//! So a comdat follows the global that it is named after. If another member changes, the comdat
//! gets a prefix where the plan has one, and is otherwise dissolved.

use bitsmith_bitcode::collections::SideTable;
use bitsmith_bitcode::ir::*;
use bitsmith_bitcode::symbols::Binding;
use bitsmith_bitcode::target::Mangling;
use bitsmith_bitcode::{Module, Name};
use foldhash::HashSet;

use super::Plan;
use super::apply::Edited;
use crate::Result;

/// What the edits do to the members of one comdat.
#[derive(Default)]
struct Members {
    /// The new name of the global that the comdat is named after.
    new_leader: Option<Name>,
    is_led_by_export: bool,
    has_export: bool,
    has_renamed_export: bool,
    has_localized: bool,
}

enum Fate {
    Unchanged,
    Renamed(Name),
    Dissolved,
}

impl Members {
    fn fate(self, comdat: &Comdat, prefix: Option<&Name>) -> Fate {
        let is_deduplicated = comdat.selection != ComdatSelection::NoDeduplicate;
        if is_deduplicated && self.has_localized {
            return Fate::Dissolved;
        }
        // Even a comdat of locals would be traded for that of another copy of the library.
        let needs_new_name = self.has_renamed_export || !self.has_export;
        match (self.new_leader, prefix) {
            (Some(name), _) => Fate::Renamed(name),
            _ if !is_deduplicated => Fate::Unchanged,
            (None, Some(prefix)) if needs_new_name && !self.is_led_by_export => {
                Fate::Renamed([&prefix[..], &comdat.name].concat().into())
            }
            _ if self.has_renamed_export => Fate::Dissolved,
            _ => Fate::Unchanged,
        }
    }
}

/// Edits the comdats of a module whose globals still have their old names.
pub(super) fn edit(
    module: &mut Module,
    symbols: &[Edited],
    names: &SideTable<GlobalId, Name>,
    plan: &Plan<'_>,
    mangling: Mangling,
) -> Result<()> {
    let mut members = survey(module, symbols, names)?;
    // COFF finds a comdat by its leader's name, and never merges one whose leader is local.
    let prefix = plan.comdat_prefix.as_ref().filter(|_| !mangling.is_coff());
    let (mut renamed, mut dissolved) = (Vec::new(), HashSet::default());
    for (id, comdat) in module.comdats().iter() {
        match members.remove(id).unwrap_or_default().fate(comdat, prefix) {
            Fate::Unchanged => {}
            Fate::Renamed(name) => renamed.push((id, name)),
            Fate::Dissolved => _ = dissolved.insert(id),
        }
    }
    for (id, name) in renamed {
        module.comdats_mut()[id].name = name;
    }
    if dissolved.is_empty() { Ok(()) } else { dissolve(module, &dissolved) }
}

fn survey(
    module: &Module,
    symbols: &[Edited],
    names: &SideTable<GlobalId, Name>,
) -> Result<SideTable<ComdatId, Members>> {
    let mut comdats = SideTable::<_, Members>::default();
    for symbol in symbols {
        let Some(id) = symbol.global else { continue };
        let Some(comdat) = comdat_of(module, id)? else { continue };
        let members = comdats.entry(comdat).get_or_insert_default();
        let is_exported = symbol.occurrence.is_exported();
        if module.comdats()[comdat].name == *module.globals()[id].name() {
            members.new_leader = names.get(id).cloned();
            members.is_led_by_export = is_exported;
        }
        members.has_export |= is_exported;
        members.has_renamed_export |= is_exported && symbol.edit.name.is_some();
        members.has_localized |= symbol.edit.binding == Some(Binding::Local);
    }
    Ok(comdats)
}

/// An alias lies in the comdat of what it names, and may lead it, as MSVC's vftables do.
fn comdat_of(module: &Module, id: GlobalId) -> Result<Option<ComdatId>> {
    if module.comdats().is_empty() {
        return Ok(None);
    }
    Ok(module.aliasee_object(id)?.and_then(|object| module.globals()[object].comdat))
}

fn dissolve(module: &mut Module, comdats: &HashSet<ComdatId>) -> Result<()> {
    let mut members = Vec::new();
    for (id, _) in module.globals().iter() {
        members
            .extend(comdat_of(module, id)?.filter(|comdat| comdats.contains(comdat)).map(|_| id));
    }
    for id in members {
        let global = module.global_mut(id);
        global.comdat = None;
        // Only the comdat let other objects define it too.
        if global.linkage == Linkage::External {
            global.linkage = Linkage::WeakOdr;
        }
    }
    module.comdats_mut().retain(|id, _| !comdats.contains(&id));
    Ok(())
}
