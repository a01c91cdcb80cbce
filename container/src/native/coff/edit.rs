//! Applying a plan to a COFF object.

use super::DIRECTIVES;
use super::{Aux, CoffSymbol, File, split_pointer_name};
use crate::error::{Result, refused};
use crate::native::renumbering::mark;
use crate::native::{Backend, Binding, Plan, Strip};
use bitsmith_bitcode::symbols::linker_options::{self, Fate};
use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};
use object::{LittleEndian as LE, pe};
use std::cell::LazyCell;
use std::collections::BTreeMap;

/// Symbols that only tell the linker how the object was compiled, and work by their names alone.
const LINKER_NOTES: [&[u8]; 3] = [b"@feat.00", b"@comp.id", b"@vol.md"];

impl<'a> File<'a> {
    pub(super) fn apply(mut self, plan: &'a Plan) -> Result<Option<Vec<u8>>> {
        let localized = self.rebind_symbols(plan)?;
        self.detach_comdats(&localized)?;
        self.rewrite_directives(plan, &localized)?;
        self.rename_symbols(plan);
        for (&index, &bytes) in &plan.replaced_sections {
            let section = &mut self.sections[index];
            if !section.relocations.is_empty() {
                return Err(refused!(
                    "cannot replace `{}`, which has relocations",
                    section.name.as_bstr()
                ));
            }
            section.replacement = Some(bytes.into());
        }
        self.remove_sections(&plan.removed_sections);
        let stripped_any = self.strip_symbols(plan.strip)?;
        if !plan.has_changes() && !stripped_any {
            return Ok(None);
        }
        if !plan.strip.is_requested()
            && self.sections.iter().any(|s| s.header.number_of_linenumbers.get(LE) != 0)
        {
            return Err(refused!("COFF line numbers cannot be kept; strip the debug information"));
        }
        self.renumber()?;
        self.write().map(Some)
    }

    /// Changes bindings, and returns the symbols that became local.
    fn rebind_symbols(&mut self, plan: &Plan) -> Result<Vec<usize>> {
        let mut localized = Vec::new();
        let checksum = LazyCell::new({
            let data = self.data;
            move || crc32fast::hash(data)
        });
        for (index, edit) in &plan.symbols {
            match edit.binding {
                None => {}
                Some(Binding::Weak) => self.weaken(*index, edit.name.as_deref(), *checksum)?,
                Some(Binding::Global) => self.make_strong(*index, pe::IMAGE_SYM_CLASS_EXTERNAL)?,
                Some(Binding::Local) => {
                    self.make_strong(*index, pe::IMAGE_SYM_CLASS_STATIC)?;
                    localized.push(*index);
                }
            }
        }
        // Linkers find the default of a weak external by name, so that has to stay external.
        for index in 0..self.symbols.len() {
            if let Aux::Weak { default, .. } = self.symbols[index].aux
                && localized.binary_search(&(default as usize)).is_ok()
            {
                self.symbols[default as usize].class = pe::IMAGE_SYM_CLASS_EXTERNAL;
            }
        }
        localized.retain(|&index| self.symbols[index].is_local());
        Ok(localized)
    }

    /// Sets the class of a symbol. A weak external first takes the place of its default.
    fn make_strong(&mut self, index: usize, class: pe::SymbolClass) -> Result<()> {
        if let Aux::Weak { default, .. } = self.symbols[index].aux {
            let CoffSymbol { value, section_number, typ, .. } = self.symbols[default as usize];
            let symbol = &mut self.symbols[index];
            if section_number == pe::IMAGE_SYM_UNDEFINED {
                return Err(refused!(
                    "`{}` can only be weak, being an alias of an import",
                    symbol.name.as_bstr()
                ));
            }
            (symbol.value, symbol.section_number, symbol.typ, symbol.aux) =
                (value, section_number, typ, Aux::None);
        }
        self.symbols[index].class = class;
        Ok(())
    }

    /// Does what a compiler does for a weak symbol: makes its comdat mergeable, or else turns it
    /// into a weak external, whose default gets a name that `checksum` keeps unique.
    fn weaken(&mut self, index: usize, new_name: Option<&[u8]>, checksum: u32) -> Result<()> {
        if let Some(section) = self.comdat_led_by(index) {
            if !self.is_mergeable(section) {
                self.select(section, pe::IMAGE_COMDAT_SELECT_ANY);
            }
            return self.make_strong(index, pe::IMAGE_SYM_CLASS_EXTERNAL);
        }
        let default_index = self.symbols.len() as u32;
        let symbol = &mut self.symbols[index];
        let suffix = format!(".default.{checksum:08x}");
        let name = [b".weak.", new_name.unwrap_or(&symbol.name), suffix.as_bytes()].concat();
        let mut default =
            CoffSymbol { name: name.into(), class: pe::IMAGE_SYM_CLASS_EXTERNAL, ..symbol.clone() };
        if symbol.is_undefined() {
            default.section_number = pe::IMAGE_SYM_ABSOLUTE;
        } else if symbol.section_number == pe::IMAGE_SYM_UNDEFINED {
            return Err(refused!(
                "the common symbol `{}` cannot be weak in COFF",
                symbol.name.as_bstr()
            ));
        }
        *symbol = CoffSymbol {
            name: std::mem::take(&mut symbol.name),
            class: pe::IMAGE_SYM_CLASS_WEAK_EXTERNAL,
            aux: Aux::Weak { default: default_index, search: pe::IMAGE_WEAK_EXTERN_SEARCH_ALIAS },
            ..CoffSymbol::default()
        };
        self.symbols.push(default);
        Ok(())
    }

    fn rewrite_directives(&mut self, plan: &Plan, localized: &[usize]) -> Result<()> {
        let localized: HashSet<_> =
            localized.iter().map(|&index| &*self.symbols[index].name).collect();
        let fate = |name: &[u8]| match plan.mentions.get(name) {
            _ if localized.contains(name) => Fate::Localized,
            Some(new) => Fate::Renamed(new),
            None => Fate::Unchanged,
        };
        let prefix = self.global_prefix();
        for section in self.sections.iter_mut().filter(|section| *section.name == *DIRECTIVES) {
            let options = linker_options::rewrite(section.original, prefix, fate);
            section.replacement = Some(options.map_err(|error| refused!("{error}"))?.into());
        }
        Ok(())
    }

    fn rename_symbols(&mut self, plan: &Plan) {
        // A pointer follows its target, unless the caller has a name for it.
        let pointers = self.symbols.iter().enumerate().filter_map(|(index, symbol)| {
            let (prefix, target) =
                split_pointer_name(&symbol.name).filter(|_| !symbol.is_local())?;
            Some((index, [prefix, plan.mentions.get(target)?].concat()))
        });
        let requested =
            plan.symbols.iter().filter_map(|(index, edit)| Some((*index, edit.name.clone()?)));
        let new_names: BTreeMap<_, _> = pointers.chain(requested).collect();

        let mut renames = HashMap::default();
        for (index, name) in new_names {
            if LINKER_NOTES.contains(&&*self.symbols[index].name) {
                continue;
            }
            let old = std::mem::replace(&mut self.symbols[index].name, name.clone().into());
            renames.insert(old.into_owned(), name);
        }
        self.rename_mingw_sections(&renames);
    }

    /// Returns whether any symbol went.
    fn strip_symbols(&mut self, strip: Strip) -> Result<bool> {
        if !strip.takes_unused_symbols() {
            return Ok(false);
        }
        let mut used = vec![false; self.symbols.len()];
        for section in self.sections.iter().filter(|section| !section.removed) {
            section.map_symbols(|symbol| mark(&mut used, symbol).map(Some))?;
            for relocation in section.relocations.iter() {
                mark(&mut used, relocation.symbol_table_index.get(LE))?;
            }
            // These two describe the comdat.
            if section.has(pe::IMAGE_SCN_LNK_COMDAT) {
                for &symbol in section.definition.iter().chain(&section.leader) {
                    used[symbol] = true;
                }
            }
        }
        for symbol in &self.symbols {
            if let Aux::Weak { default, .. } = symbol.aux {
                mark(&mut used, default)?;
            }
        }

        let mut stripped_any = false;
        for (symbol, used) in self.symbols.iter_mut().zip(used) {
            // Absolute symbols stay, for the sake of `LINKER_NOTES`.
            let is_static =
                symbol.class == pe::IMAGE_SYM_CLASS_STATIC && symbol.section().is_some();
            if !used && !symbol.removed && strip.takes_unused(is_static, symbol.is_undefined()) {
                (symbol.removed, stripped_any) = (true, true);
            }
        }
        Ok(stripped_any)
    }
}
