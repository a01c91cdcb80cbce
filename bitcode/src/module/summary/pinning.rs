//! Importing a function renames the locals that it uses. Some must keep their names, so neither
//! they nor their users may be imported.

use foldhash::HashSet;

use crate::ir::*;
use crate::{Module, Result};

impl Module {
    pub(super) fn pin_locals(&self, summary: &mut Summary) -> Result<()> {
        let pinned = self.pinned_locals()?;
        if pinned.is_empty() {
            return Ok(());
        }
        let is_pinned =
            |target| matches!(target, SummaryTarget::Global(id) if pinned.contains(&id));
        for entry in &mut summary.entries {
            let calls = match &entry.kind {
                EntryKind::Function(function) => &function.calls[..],
                _ => &[],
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

    fn pinned_locals(&self) -> Result<HashSet<GlobalId>> {
        let is_newly_local =
            |global: &Global| global.linkage.is_local() && !global.origin.was_local;
        let needs_its_name = |global: &Global| {
            global.section.is_some()
                || matches!(global.kind, GlobalKind::Ifunc(_))
                || (is_newly_local(global) && !self.header.assembly.is_empty())
        };
        let named = self.globals.iter().filter(|(_, global)| needs_its_name(global));
        let mut pinned: HashSet<_> = named.map(|(id, _)| id).collect();

        let has_new_locals = self.globals.values().any(is_newly_local);
        for name in ["llvm.used", "llvm.compiler.used"] {
            if let Some(list) = self.find_global(name).map(|id| &self.globals[id])
                && let Some(members) = list.operand()
                && (has_new_locals || list.operand() != list.origin.operand)
            {
                let seen = &mut HashSet::default();
                self.view()?.for_each_global_in(members, seen, |id| _ = pinned.insert(id));
            }
        }
        pinned.retain(|&id| self.globals.get(id).is_some_and(|global| global.linkage.is_local()));
        Ok(pinned)
    }
}
