//! Comdat sections, each named by its leader or tied to a parent section.

use super::{Aux, File};
use crate::error::{Result, refused};
use crate::native::Backend;
use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};
use object::{LittleEndian as LE, pe};

/// MinGW names a comdat's sections `.text$name` and so on, and its linker matches them by name.
const MINGW_SECTIONS: [&[u8]; 8] = [
    b".text",
    b".data",
    b".rdata",
    b".bss",
    b".pdata",
    b".xdata",
    b".eh_frame",
    b".gcc_except_table",
];

impl File<'_> {
    fn comdat(&self, section: usize) -> Option<&pe::ImageAuxSymbolSection> {
        let section = &self.sections[section];
        match &self.symbols[section.definition?].aux {
            Aux::Section(aux) if section.has(pe::IMAGE_SCN_LNK_COMDAT) => Some(aux),
            _ => None,
        }
    }

    /// The section whose fate an associative section shares.
    pub(super) fn parent(&self, section: usize) -> Option<usize> {
        let aux = self
            .comdat(section)
            .filter(|aux| aux.selection == pe::IMAGE_COMDAT_SELECT_ASSOCIATIVE)?;
        let high = if self.is_big { aux.high_number.get(LE) } else { 0 };
        ((usize::from(high) << 16) | usize::from(aux.number.get(LE))).checked_sub(1)
    }

    /// Whether the linker may choose another object's copy of the section.
    pub(super) fn is_mergeable(&self, section: usize) -> bool {
        let root = self.parent(section).unwrap_or(section);
        self.comdat(root).is_some_and(|aux| aux.selection != pe::IMAGE_COMDAT_SELECT_NODUPLICATES)
    }

    /// The comdat that `symbol` names, if any.
    pub(super) fn comdat_led_by(&self, symbol: usize) -> Option<usize> {
        let section = self.symbols[symbol].section()?;
        let is_leader =
            self.sections[section].leader == Some(symbol) && self.parent(section).is_none();
        self.comdat(section).filter(|_| is_leader).map(|_| section)
    }

    pub(super) fn select(&mut self, section: usize, selection: pe::ComdatSelection) {
        if let Some(Aux::Section(aux)) =
            self.sections[section].definition.map(|at| &mut self.symbols[at].aux)
        {
            aux.selection = selection;
        }
    }

    /// The section's kind, and the symbol that it is named after, if it is named as MinGW does.
    fn mingw_name(&self, section: usize) -> Option<(&[u8], Vec<u8>)> {
        let (kind, suffix) =
            self.comdat(section).and(self.sections[section].name.split_once_str("$"))?;
        let prefix = if suffix.starts_with(b".") { b"" } else { self.global_prefix() };
        MINGW_SECTIONS.contains(&kind).then(|| (kind, [prefix, suffix].concat()))
    }

    /// Makes sure that the linker keeps the sections of newly local symbols.
    pub(super) fn detach_comdats(&mut self, localized: &[usize]) -> Result<()> {
        let mut leaders = HashSet::default();
        for &symbol in localized {
            if let Some(section) = self.comdat_led_by(symbol) {
                self.select(section, pe::IMAGE_COMDAT_SELECT_NODUPLICATES);
                leaders.insert(self.symbols[symbol].name.to_vec());
            }
        }
        for section in 0..self.sections.len() {
            let is_unwind_info =
                self.sections[section].leader.is_none() && self.parent(section).is_none();
            if is_unwind_info
                && self.mingw_name(section).is_some_and(|(_, name)| leaders.contains(&name))
            {
                self.select(section, pe::IMAGE_COMDAT_SELECT_NODUPLICATES);
            }
        }
        let mut symbols = localized.iter().map(|&symbol| &self.symbols[symbol]);
        let may_be_discarded = |section| self.is_mergeable(section);
        match symbols.find(|symbol| symbol.section().is_some_and(may_be_discarded)) {
            Some(symbol) => Err(refused!(
                "cannot localize `{}` without the symbol that names its comdat",
                symbol.name.as_bstr()
            )),
            None => Ok(()),
        }
    }

    pub(super) fn rename_mingw_sections(&mut self, renames: &HashMap<Vec<u8>, Vec<u8>>) {
        for index in 0..self.sections.len() {
            let Some((kind, old)) = self.mingw_name(index) else { continue };
            let Some(new) = renames.get(&old) else { continue };
            let name = [kind, b"$", new.strip_prefix(self.global_prefix()).unwrap_or(new)].concat();
            if let Some(definition) = self.sections[index].definition {
                self.symbols[definition].name = name.clone().into();
            }
            self.sections[index].name = name.into();
        }
    }

    /// Removes sections along with those that are tied to them.
    pub(super) fn remove_sections(&mut self, sections: &[usize]) {
        let mut children = vec![Vec::new(); self.sections.len()];
        for section in 0..self.sections.len() {
            if let Some(parent) = self.parent(section) {
                children[parent].push(section);
            }
        }
        let mut pending = sections.to_vec();
        while let Some(section) = pending.pop() {
            self.sections[section].removed = true;
            pending.append(&mut children[section]);
        }
        for symbol in &mut self.symbols {
            symbol.removed |=
                symbol.section().is_some_and(|section| self.sections[section].removed);
        }
    }
}
