//! Resolving [`Edits`] against one object: the decisions that are the same for every format.

use super::embedded::{is_command_line, purpose};
use super::{Backend, Binding, Definition, Edits, SectionId, Strip, Symbol, SymbolEdit};
use crate::error::{Cause, Result, refused};
use bstr::ByteSlice;
use foldhash::HashMap;
use std::collections::BTreeMap;

/// New contents, by section.
pub(super) type Replacements<'a> = BTreeMap<usize, &'a [u8]>;

/// The changes that really change something, by position in the file.
#[derive(Default)]
pub(super) struct Plan<'a> {
    pub symbols: Vec<(usize, SymbolEdit)>,
    /// New names for [`Backend::mentioned_names`].
    pub mentions: HashMap<Vec<u8>, Vec<u8>>,
    /// In rising order.
    pub removed_sections: Vec<usize>,
    pub replaced_sections: Replacements<'a>,
    pub strip: Strip,
}

impl<'a> Plan<'a> {
    pub fn new(file: &dyn Backend, edits: &'a Edits) -> Result<Plan<'a>> {
        let mut plan = Plan { strip: edits.strip, ..Plan::default() };
        if let Some(rule) = edits.symbols {
            plan.add_symbols(file, rule)?;
        }
        if let Some(rule) = edits.comdats {
            plan.add_comdats(file, rule)?;
        }
        plan.add_sections(file, edits)?;
        Ok(plan)
    }

    /// Whether anything changes, apart from the symbols that stripping may yet find.
    pub fn has_changes(&self) -> bool {
        self.edits_symbols()
            || !self.removed_sections.is_empty()
            || !self.replaced_sections.is_empty()
    }

    pub fn edits_symbols(&self) -> bool {
        !self.symbols.is_empty() || !self.mentions.is_empty()
    }

    pub fn removes(&self, section: usize) -> bool {
        self.removed_sections.binary_search(&section).is_ok()
    }

    fn add_symbols(
        &mut self,
        file: &dyn Backend,
        rule: &dyn Fn(&Symbol) -> SymbolEdit,
    ) -> Result<()> {
        let symbols = file.symbols()?;
        let mut edits = Vec::with_capacity(symbols.len());
        for symbol in &symbols {
            edits.push(effective(symbol, rule(symbol))?);
        }
        check_collisions(&symbols, &edits)?;

        let mentions = file.mentioned_names()?;
        if !mentions.is_empty() {
            let globals =
                symbols.iter().zip(&edits).filter(|(symbol, _)| symbol.binding != Binding::Local);
            let decided: HashMap<_, _> =
                globals.map(|(symbol, edit)| (&*symbol.name, edit)).collect();
            for name in mentions {
                let new_name = match decided.get(&*name) {
                    Some(edit) => edit.name.clone(),
                    None => {
                        let import = Symbol::new(0, &name, Definition::Undefined, Binding::Global);
                        let import = Symbol { letter: 'U', ..import };
                        effective(&import, rule(&import))?.name
                    }
                };
                self.mentions.extend(new_name.map(|new_name| (name, new_name)));
            }
        }

        let indexed = symbols.iter().map(|symbol| symbol.index).zip(edits);
        self.symbols.reserve(symbols.len());
        self.symbols.extend(indexed.filter(|(_, edit)| *edit != SymbolEdit::default()));
        Ok(())
    }

    fn add_comdats(
        &mut self,
        file: &dyn Backend,
        rule: &dyn Fn(&[u8]) -> Option<Vec<u8>>,
    ) -> Result<()> {
        for comdat in file.comdats()?.iter().filter(|comdat| !comdat.is_named_by_global) {
            if let Some(name) = rule(&comdat.name).filter(|name| **name != *comdat.name) {
                check_name(&name)?;
                self.symbols.push((comdat.symbol, SymbolEdit::rename(name)));
            }
        }
        Ok(())
    }

    fn add_sections(&mut self, file: &dyn Backend, edits: &'a Edits) -> Result<()> {
        let sections = file.sections();
        for section in &sections {
            let name = &*section.name;
            if (section.is_debug && edits.strip.is_requested())
                || (edits.remove_bitcode && (purpose(name).is_some() || is_command_line(name)))
                || edits.remove_sections.is_some_and(|rule| rule(name))
            {
                self.removed_sections.push(section.index);
            }
        }
        for &(SectionId(index), ref bytes) in &edits.replace_bitcode {
            let section = match sections.binary_search_by_key(&index, |section| section.index) {
                Ok(found) if purpose(&sections[found].name).is_some() => &sections[found],
                _ => return Err(refused!("section {index} holds no bitcode to replace")),
            };
            if section.data != bytes && !self.removes(index) {
                self.replaced_sections.insert(index, bytes);
            }
        }
        Ok(())
    }
}

/// What is left of `edit` without the parts that would not, or may not, change `symbol`.
fn effective(symbol: &Symbol, mut edit: SymbolEdit) -> Result<SymbolEdit> {
    if let Some(name) = &mut edit.name {
        check_name(name)?;
        if let Some(start) = symbol.version_start.filter(|_| !name.contains(&b'@')) {
            name.extend(&symbol.name[start..]);
        }
    }
    let is_possible = |binding| match symbol.definition {
        Definition::Undefined => binding == Binding::Weak,
        Definition::Common => binding != Binding::Local,
        Definition::Defined => true,
    };
    Ok(SymbolEdit {
        name: edit.name.filter(|name| **name != *symbol.name),
        binding: edit.binding.filter(|&binding| binding != symbol.binding && is_possible(binding)),
        visibility: edit.visibility.filter(|&visibility| visibility != symbol.visibility),
    })
}

fn check_name(name: &[u8]) -> Result<()> {
    if name.is_empty() || name.contains(&0) {
        return Err(refused!("{:?} cannot be the name of a symbol", name.as_bstr()));
    }
    Ok(())
}

/// A reference may take the name of a definition, which redirects it. Two definitions may not meet.
fn check_collisions(symbols: &[Symbol], edits: &[SymbolEdit]) -> Result<()> {
    let mut was_edited = HashMap::with_capacity_and_hasher(symbols.len(), Default::default());
    for (symbol, edit) in symbols.iter().zip(edits) {
        let is_local = edit.binding.unwrap_or(symbol.binding) == Binding::Local;
        if is_local || symbol.definition == Definition::Undefined {
            continue;
        }
        let name = edit.name.as_deref().unwrap_or(&symbol.name);
        let is_edited = edit.name.is_some() || symbol.binding == Binding::Local;
        if was_edited.insert(name, is_edited).is_some_and(|other| other || is_edited) {
            return Err(Cause::Collision(name.as_bstr().to_string()));
        }
    }
    Ok(())
}
