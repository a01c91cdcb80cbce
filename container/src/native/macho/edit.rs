//! Applying a plan to a Mach-O object.
//!
//! Code and data hold addresses within the object, so sections keep theirs. Removing one leaves a
//! gap, which linkers ignore.

use super::renumber::Target;
use super::{File, MachSymbol};
use crate::error::{Result, malformed, refused};
use crate::native::renumbering::mark;
use crate::native::{Binding, Definition, Plan, Replacements, Strip};
use bstr::ByteSlice;
use foldhash::HashMap;
use object::macho;

impl MachSymbol<'_> {
    fn rebind(&mut self, binding: Binding) -> Result<()> {
        if binding == Binding::Weak && self.definition() == Definition::Common {
            return Err(refused!(
                "the common symbol `{}` cannot be weak in Mach-O",
                self.name.as_bstr()
            ));
        }
        // On a definition, the two flags together mean "weak, and may be hidden".
        self.entry.n_desc.remove(macho::N_WEAK_DEF | macho::N_WEAK_REF);
        if binding == Binding::Local {
            self.entry.n_type.remove(macho::N_EXT | macho::N_PEXT);
        } else {
            self.entry.n_type.insert(macho::N_EXT);
        }
        if binding == Binding::Weak {
            self.entry.n_desc.insert(self.weak_flag());
        }
        Ok(())
    }
}

impl<'a> File<'a> {
    pub(super) fn apply(mut self, plan: &'a Plan) -> Result<Option<Vec<u8>>> {
        self.edit_symbols(plan)?;
        self.replace_sections(&plan.replaced_sections)?;
        plan.removed_sections.iter().for_each(|&index| self.sections[index].removed = true);
        for symbol in &mut self.symbols {
            symbol.removed = symbol.section().is_some_and(|index| self.sections[index].removed);
        }
        self.strip_symbols(plan.strip)?;
        if !plan.has_changes() && !self.symbols.iter().any(|symbol| symbol.removed) {
            return Ok(None);
        }
        self.renumber()?;
        self.write().map(Some)
    }

    fn edit_symbols(&mut self, plan: &'a Plan) -> Result<()> {
        for (index, edit) in &plan.symbols {
            let symbol = &mut self.symbols[*index];
            symbol.name = edit.name.as_deref().unwrap_or(symbol.name);
            if let Some(binding) = edit.binding {
                symbol.rebind(binding)?;
            }
            match edit.visibility {
                _ if symbol.is_local() || symbol.definition() == Definition::Undefined => {}
                Some(visibility) if visibility.is_hidden() => {
                    symbol.entry.n_type.insert(macho::N_PEXT)
                }
                Some(_) => symbol.entry.n_type.remove(macho::N_PEXT),
                None => {}
            }
        }
        for target in self.symbols.iter_mut().filter_map(|symbol| symbol.alias_of.as_mut()) {
            *target = plan.mentions.get(*target).map_or(target, |name| name);
        }
        Ok(())
    }

    /// A section that outgrows its addresses moves behind all the others.
    fn replace_sections(&mut self, replacements: &Replacements<'a>) -> Result<()> {
        if replacements.is_empty() {
            return Ok(());
        }
        self.check_replaceable(replacements)?;
        let overflow = || malformed!("section addresses overflow");
        let (mut end, mut old_addresses) = (self.end_address(), HashMap::default());
        for (&index, &bytes) in replacements {
            let section = &mut self.sections[index];
            let (header, size) = (&mut section.header, bytes.len() as u64);
            old_addresses.insert(index, header.addr);
            if size > header.size {
                let alignment = 1u64.checked_shl(header.align).ok_or_else(overflow)?;
                header.addr = end.checked_next_multiple_of(alignment).ok_or_else(overflow)?;
            }
            header.size = size;
            end = end.max(header.addr.checked_add(size).ok_or_else(overflow)?);
            section.replacement = Some(bytes.into());
        }
        for symbol in &mut self.symbols {
            if let Some(index) = symbol.section()
                && let Some(&old_address) = old_addresses.get(&index)
            {
                let header = &self.sections[index].header;
                let offset = symbol.entry.n_value.saturating_sub(old_address);
                symbol.entry.n_value = header.addr + offset.min(header.size);
            }
        }
        Ok(())
    }

    fn check_replaceable(&self, replacements: &Replacements) -> Result<()> {
        let relocations = self.sections.iter().flat_map(|section| &*section.relocations);
        let targets = relocations.filter_map(|&relocation| match self.decode(relocation)? {
            (_, Target::Section(index)) => Some(index as usize),
            (_, Target::Symbol(_)) => None,
        });
        let fixed = (0..self.sections.len()).filter(|&index| {
            self.sections[index].is_zero_fill || !self.sections[index].relocations.is_empty()
        });
        match targets.chain(fixed).find(|index| replacements.contains_key(index)) {
            Some(index) => Err(refused!(
                "cannot replace `{}`, which takes part in relocations",
                self.sections[index].name.as_bstr()
            )),
            None => Ok(()),
        }
    }

    pub(super) fn end_address(&self) -> u64 {
        self.sections.iter().map(|s| s.header.addr.saturating_add(s.header.size)).max().unwrap_or(0)
    }

    fn strip_symbols(&mut self, strip: Strip) -> Result<()> {
        if !strip.is_requested() {
            return Ok(());
        }
        let mut used = vec![false; self.symbols.len()];
        for &relocation in self.sections.iter().filter(|s| !s.removed).flat_map(|s| &*s.relocations)
        {
            if let Some((_, Target::Symbol(symbol))) = self.decode(relocation) {
                mark(&mut used, symbol)?;
            }
        }
        for symbol in self.indirect_symbols.iter().filter_map(|symbol| symbol.index()) {
            mark(&mut used, symbol)?;
        }
        for (symbol, used) in self.symbols.iter_mut().zip(used) {
            let pinning = macho::REFERENCED_DYNAMICALLY | macho::N_NO_DEAD_STRIP;
            let is_pinned = symbol.entry.n_desc.intersects(pinning);
            let is_undefined = symbol.definition() == Definition::Undefined;
            symbol.removed |= symbol.is_stab()
                || (!used && !is_pinned && strip.takes_unused(symbol.is_local(), is_undefined));
        }
        Ok(())
    }
}
