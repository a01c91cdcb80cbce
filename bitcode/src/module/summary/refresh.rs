//! Bringing each entry of a summary into step with its global.

use foldhash::HashSet;

use super::Facts;
use crate::collections::SideTable;
use crate::ir::*;
use crate::{Error, Module, Result};

impl Module {
    pub(super) fn refresh(
        &self,
        summary: &mut Summary,
        mut facts: SideTable<GlobalId, Facts>,
    ) -> Result<()> {
        self.forget_removed(summary);
        self.add_entries(summary, |id| facts.get(id).is_some())?;

        let needs_facts = |id| self.constants_rewritten && facts.get(id).is_none();
        let gather =
            |_: &mut (), body: FunctionView<'_>| Ok::<_, Error>((body.id, Facts::of(body)));
        for (function, found) in self.inspect_some_bodies(needs_facts, gather)? {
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
                if let EntryKind::Alias(aliasee) = &mut entry.kind
                    && let Some(object) = view.aliasee_object(entry.global)
                {
                    *aliasee = SummaryTarget::Global(object);
                }
            }
            if let Some(found) = found {
                found.merge_into(entry);
            }
            if let EntryKind::Function(function) = &mut entry.kind
                && global.attributes != global.origin.attributes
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
            !global.is_declaration()
                && !known.contains(&id)
                && (global.operand() != global.origin.operand || has_new_body(id))
        };
        for (id, global) in self.globals.iter().filter(|&(id, global)| is_new(id, global)) {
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
    if let EntryKind::Variable { flags, .. } = &mut entry.kind
        && let Some(variable) = global.as_variable()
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
