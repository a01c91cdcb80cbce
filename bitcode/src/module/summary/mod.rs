//! Keeping a summary true through edits.
//!
//! The summary that was read is only ever weakened: edges are added and promises withdrawn, so
//! what the producer knew from a profile or an analysis survives wherever it still holds.

mod facts;

pub(crate) use facts::Facts;
use foldhash::HashSet;

use super::Module;
use crate::codec::read::read_summary;
use crate::collections::SideTable;
use crate::ir::*;
use crate::{Error, ErrorKind, Result};

/// What the writer does about a module's summary.
pub(crate) enum SummaryPlan {
    Copy,
    Drop,
    Write(Summary),
}

impl Module {
    pub(crate) fn keeps_summary(&self) -> bool {
        self.source.blocks.summary.is_some() && !self.drops_summary
    }

    /// `facts` are those of every edited body.
    pub(crate) fn plan_summary(
        &self,
        facts: SideTable<GlobalId, Facts>,
        warnings: &mut Vec<String>,
    ) -> Result<SummaryPlan> {
        if !self.keeps_summary() {
            return Ok(SummaryPlan::Drop);
        }
        let may_be_stale = self.may_have_new_symbols() || !self.summary_covers(&facts);
        // The modules of a split unit share a string table, which the summary points into.
        let shares_strings = self.source.is_one_of_several;
        if !may_be_stale && !self.reencodes && !shares_strings {
            return Ok(SummaryPlan::Copy);
        }
        match self.summary() {
            Ok(None) => Ok(SummaryPlan::Drop),
            Ok(Some(mut summary)) => {
                if may_be_stale {
                    self.refresh(&mut summary, facts)?;
                }
                Ok(SummaryPlan::Write(summary))
            }
            Err(error) if error.kind() != ErrorKind::Unsupported => Err(error),
            Err(_) if !may_be_stale && !shares_strings => Ok(SummaryPlan::Copy),
            Err(error) => {
                warnings.push(format!(
                    "the summary was dropped, so the module takes part only in full LTO: {error}"
                ));
                Ok(SummaryPlan::Drop)
            }
        }
    }

    /// Whether the summary says all of this already, as it does after most small edits.
    fn summary_covers(&self, facts: &SideTable<GlobalId, Facts>) -> bool {
        let count = facts.values().count();
        let Some(span) = self.source.blocks.summary.as_ref().filter(|_| count > 0) else {
            return true;
        };
        let Ok(Summary { entries, .. }) = read_summary(&self.source, span, |id| facts.get(id).is_some()) else {
            return false;
        };
        let is_unchanged = |entry: &SummaryEntry| {
            let mut merged = entry.clone();
            facts.get(entry.global).inspect(|facts| facts.merge_into(&mut merged));
            matches!(entry.kind, EntryKind::Function(_)) && merged == *entry
        };
        let covered: HashSet<_> = entries.iter().map(|entry| entry.global).collect();
        covered.len() == count && entries.iter().all(is_unchanged)
    }

    fn refresh(&self, summary: &mut Summary, mut facts: SideTable<GlobalId, Facts>) -> Result<()> {
        self.forget_removed(summary);
        self.add_entries(summary, |id| facts.get(id).is_some())?;

        let needs_facts = |id| self.constants_rewritten && facts.get(id).is_none();
        for (function, found) in self.inspect_some_bodies(needs_facts, |_: &mut (), body| {
            Ok::<_, Error>((body.id, Facts::of(body)))
        })? {
            facts.insert(function, found);
        }
        for entry in &mut summary.entries {
            let global = &self.globals[entry.global];
            if is_local_of_assembly(entry, global) {
                continue;
            }
            copy_linkage(entry, global);
            let has_data = global
                .as_function()
                .is_some_and(|function| function.prefix.or(function.prologue).is_some());
            let has_new_operands =
                self.constants_rewritten || has_data || global.operand() != global.origin.operand;
            let mut found = facts.remove(entry.global);
            if has_new_operands {
                let (view, found) = (self.view()?, found.get_or_insert_default());
                global.for_each_value(|operand| found.mention(view, operand, Access::Any));
                if let (EntryKind::Alias(aliasee), Some(object)) =
                    (&mut entry.kind, view.aliasee_object(entry.global))
                {
                    *aliasee = SummaryTarget::Global(object);
                }
            }
            if let Some(found) = found {
                found.merge_into(entry);
            }
            if let (EntryKind::Function(function), true) =
                (&mut entry.kind, global.attributes != global.origin.attributes)
            {
                function.flags &= still_promised(self.attributes()?, global.attributes);
            }
        }
        self.pin_locals(summary)?;

        // A reader wants an alias to follow the entry of what it names.
        let defined: HashSet<_> =
            summary.entries.iter().map(|entry| SummaryTarget::Global(entry.global)).collect();
        summary.entries.retain(
            |entry| !matches!(entry.kind, EntryKind::Alias(aliasee) if !defined.contains(&aliasee)),
        );
        summary.entries.sort_by_key(|entry| matches!(entry.kind, EntryKind::Alias(_)));
        Ok(())
    }

    fn forget_removed(&self, summary: &mut Summary) {
        let exists = |target: &SummaryTarget| match *target {
            SummaryTarget::Global(id) => self.globals.get(id).is_some(),
            _ => true,
        };
        summary.entries.retain(|entry| {
            self.globals.get(entry.global).is_some_and(|global| {
                let kinds = (&entry.kind, &global.kind);
                let is_same_kind = matches!(
                    kinds,
                    (EntryKind::Function(_), GlobalKind::Function(_))
                        | (EntryKind::Variable { .. }, GlobalKind::Variable(_))
                        | (EntryKind::Alias(_), GlobalKind::Alias(_))
                );
                is_same_kind && (!global.is_declaration() || is_local_of_assembly(entry, global))
            })
        });
        if !self.globals.is_reshaped() {
            return;
        }
        for detail in &mut summary.details {
            if let SummaryDetail::TypeVtables { vtables, .. } = detail {
                vtables.retain(|vtable| exists(&vtable.target));
            }
        }
        for entry in &mut summary.entries {
            entry.references.retain(|reference| exists(&reference.target));
            match &mut entry.kind {
                EntryKind::Function(function) => {
                    function.calls.retain(|call| exists(&call.callee));
                    function.details.retain(|detail| detail.targets().iter().all(exists));
                }
                EntryKind::Variable { virtual_functions, .. } => {
                    virtual_functions.retain(|slot| exists(&slot.target))
                }
                EntryKind::Alias(_) => {}
            }
        }
    }

    /// Gives each new definition an entry that promises nothing.
    fn add_entries(
        &self,
        summary: &mut Summary,
        has_new_body: impl Fn(GlobalId) -> bool,
    ) -> Result<()> {
        let known: HashSet<_> = summary.entries.iter().map(|entry| entry.global).collect();
        let is_new = |id, global: &Global| {
            !known.contains(&id) && (global.operand() != global.origin.operand || has_new_body(id))
        };
        for (id, global) in self
            .globals
            .iter()
            .filter(|&(id, global)| !global.is_declaration() && is_new(id, global))
        {
            if global.name.is_empty() {
                return Err(Error::invalid_edit(
                    "a module with a summary needs a name for every definition",
                ));
            }
            let kind = match global.kind {
                GlobalKind::Function(_) => EntryKind::Function(FunctionSummary::default()),
                GlobalKind::Variable(_) => EntryKind::Variable {
                    flags: VariableFlags::empty(),
                    virtual_functions: Vec::new(),
                },
                GlobalKind::Alias(_) => EntryKind::Alias(SummaryTarget::Guid(0)),
                GlobalKind::Ifunc(_) => continue,
            };
            // Nothing refers to `llvm.used` and its like, yet they keep their members alive.
            let flags = EntryFlags::NOT_IMPORTABLE
                | if global.is_reserved() { EntryFlags::LIVE } else { EntryFlags::empty() };
            let (linkage, visibility) = (global.linkage, global.visibility);
            summary.entries.push(SummaryEntry {
                global: id,
                linkage,
                visibility,
                flags,
                references: Vec::new(),
                kind,
            });
        }
        Ok(())
    }

    /// Importing a function renames the locals that it uses. Some must keep their names, so
    /// neither they nor their users may be imported.
    fn pin_locals(&self, summary: &mut Summary) -> Result<()> {
        let mut pinned = HashSet::default();
        let is_newly_local =
            |global: &Global| global.linkage.is_local() && !global.origin.was_local;
        for (id, global) in self.globals.iter().filter(|(_, global)| global.linkage.is_local()) {
            let is_in_assembly = is_newly_local(global) && !self.header.assembly.is_empty();
            if global.section.is_some()
                || is_in_assembly
                || matches!(global.kind, GlobalKind::Ifunc(_))
            {
                pinned.insert(id);
            }
        }
        let lists = ["llvm.used", "llvm.compiler.used"]
            .map(|name| self.find_global(name).map(|id| &self.globals[id]));
        let has_new_locals = self.globals.values().any(is_newly_local);
        for list in lists
            .into_iter()
            .flatten()
            .filter(|list| has_new_locals || list.operand() != list.origin.operand)
        {
            let (view, seen) = (self.view()?, &mut HashSet::default());
            let mut pin = |id| {
                pinned.extend(
                    self.globals.get(id).filter(|global| global.linkage.is_local()).map(|_| id),
                )
            };
            list.operand()
                .into_iter()
                .for_each(|members| view.for_each_global_in(members, seen, &mut pin));
        }
        if pinned.is_empty() {
            return Ok(());
        }
        let is_pinned =
            |target| matches!(target, SummaryTarget::Global(id) if pinned.contains(&id));
        for entry in &mut summary.entries {
            let calls = if let EntryKind::Function(function) = &entry.kind {
                &function.calls[..]
            } else {
                &[]
            };
            if pinned.contains(&entry.global)
                || entry.references.iter().any(|reference| is_pinned(reference.target))
                || calls.iter().any(|call| is_pinned(call.callee))
            {
                entry.flags |= EntryFlags::NOT_IMPORTABLE;
            }
        }
        Ok(())
    }
}

/// A symbol that module-level assembly defines locally is an external declaration in the IR. Only
/// its entry tells the linker that it is local, and must not be matched with another module's.
fn is_local_of_assembly(entry: &SummaryEntry, global: &Global) -> bool {
    global.is_declaration() && entry.linkage.is_local() && !global.origin.was_local
}

fn copy_linkage(entry: &mut SummaryEntry, global: &Global) {
    // Older summaries have no visibility, and say "default" for all.
    if entry.visibility != Visibility::Default || global.visibility != global.origin.visibility {
        entry.visibility = global.visibility;
    }
    if entry.linkage != global.linkage || global.dso_local != global.origin.dso_local {
        entry.flags.set(EntryFlags::DSO_LOCAL, global.dso_local || global.linkage.is_local());
    }
    entry.linkage = global.linkage;
    if global.linkage != Linkage::LinkOnceOdr || global.unnamed_address == UnnamedAddress::Nowhere {
        entry.flags.remove(EntryFlags::CAN_AUTO_HIDE);
    }
    if let (EntryKind::Variable { flags, .. }, Some(variable)) =
        (&mut entry.kind, global.as_variable())
    {
        if !variable.constant {
            flags.remove(VariableFlags::CONSTANT);
        }
        let may_be_replaced =
            matches!(global.linkage, Linkage::Weak | Linkage::LinkOnce | Linkage::Common);
        if may_be_replaced || global.comdat.is_some() || global.dll_storage == DllStorage::Export {
            flags.remove(VariableFlags::MAY_BE_READ_ONLY | VariableFlags::MAY_BE_WRITE_ONLY);
        }
    }
}

/// The flags that may stay set for a function whose attributes have changed to these.
fn still_promised(attributes: &Attributes, list: Option<AttributesId>) -> FunctionFlags {
    let mut flags = !(FunctionFlags::READ_NONE | FunctionFlags::READ_ONLY);
    for (flag, slot, kind) in [
        (FunctionFlags::NO_RECURSE, Slot::Function, AttributeKind::NO_RECURSE),
        (FunctionFlags::NO_INLINE, Slot::Function, AttributeKind::NO_INLINE),
        (FunctionFlags::ALWAYS_INLINE, Slot::Function, AttributeKind::ALWAYS_INLINE),
        (FunctionFlags::NO_UNWIND, Slot::Function, AttributeKind::NO_UNWIND),
        (FunctionFlags::RESULT_DOES_NOT_ALIAS, Slot::Result, AttributeKind::NO_ALIAS),
    ] {
        flags.set(flag, attributes.has(list, slot, kind));
    }
    flags
}
