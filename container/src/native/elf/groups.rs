//! Section groups, which a linker keeps or discards as a whole.

use super::File;
use crate::error::{Result, malformed};
use crate::native::encoding::push_word;
use crate::native::renumbering::{Renumbering, out_of_range};
use crate::native::{Binding, Plan};
use bstr::ByteSlice;
use object::{Endian, elf};

pub(super) struct Group {
    pub section: usize,
    pub signature: usize,
    flags: u32,
    members: Vec<usize>,
}

impl Group {
    pub fn is_comdat(&self) -> bool {
        self.flags & elf::GRP_COMDAT.0 != 0
    }
}

impl File<'_> {
    pub(super) fn groups(&self) -> Result<Vec<Group>> {
        let mut groups = Vec::new();
        for (index, section) in self.sections.iter().enumerate() {
            if section.header.sh_type != elf::SHT_GROUP {
                continue;
            }
            let (words, rest) = section.original.as_chunks();
            let mut words = words.iter().map(|&word| self.encoder.endian().read_u32(word));
            let Some(flags) = words.next().filter(|_| rest.is_empty()) else {
                return Err(malformed!("the group `{}` is cut short", section.name.as_bstr()));
            };
            let members: Vec<_> = words.map(|member| member as usize).collect();
            if let Some(&member) = members.iter().find(|&&member| member >= self.sections.len()) {
                return Err(out_of_range("section", member as u32));
            }
            let signature = section.header.sh_info as usize;
            if signature >= self.symbols.len() {
                return Err(out_of_range("symbol", section.header.sh_info));
            }
            groups.push(Group { section: index, signature, flags, members });
        }
        Ok(groups)
    }

    /// Stops the linker from trading an edited group for another object's group of that name.
    ///
    /// The other group would lack a member that was renamed while the signature was not, and
    /// references to a localized member would point into discarded sections. Members that stay
    /// global become weak, so that they still merge with their other copies.
    pub(super) fn detach_edited_comdats(&mut self, groups: &mut [Group], plan: &Plan) {
        let mut group_of = vec![None; self.sections.len()];
        for (position, group) in groups.iter().enumerate().filter(|(_, group)| group.is_comdat()) {
            group.members.iter().for_each(|&member| group_of[member] = Some(position));
        }
        let mut is_renamed = vec![false; self.symbols.len()];
        for (index, edit) in &plan.symbols {
            is_renamed[*index] |= edit.name.is_some();
        }

        for (index, edit) in &plan.symbols {
            let symbol = &self.symbols[*index];
            let Some(position) = symbol.section().and_then(|section| group_of[section]) else {
                continue;
            };
            let group = &mut groups[position];
            let has_new_global_name = !symbol.is_local() && edit.name.is_some();
            if edit.binding == Some(Binding::Local)
                || (has_new_global_name && !is_renamed[group.signature])
            {
                group.flags &= !elf::GRP_COMDAT.0;
            }
        }
        for symbol in self.symbols.iter_mut().filter(|symbol| !symbol.is_local()) {
            let group = symbol.section().and_then(|section| group_of[section]);
            if group.is_some_and(|position| !groups[position].is_comdat()) {
                symbol.bind(elf::STB_WEAK);
            }
        }
    }

    /// Frees the members of removed groups, and removes the groups that have lost every member.
    pub(super) fn prune_groups(&mut self, groups: &[Group]) {
        for group in groups {
            if self.sections[group.section].removed {
                for &member in &group.members {
                    self.sections[member].header.sh_flags.remove(elf::SHF_GROUP);
                }
            } else if !group.members.is_empty()
                && group.members.iter().all(|&member| self.sections[member].removed)
            {
                self.sections[group.section].removed = true;
            }
        }
    }

    pub(super) fn encode_group(&self, group: &Group, sections: &Renumbering) -> Result<Vec<u8>> {
        let endian = self.encoder.endian();
        let mut data = Vec::with_capacity(self.sections[group.section].original.len());
        push_word(&mut data, endian, group.flags);
        for &member in &group.members {
            if let Some(member) = sections.get(member as u32)? {
                push_word(&mut data, endian, member);
            }
        }
        Ok(data)
    }
}
