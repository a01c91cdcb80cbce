//! The places where a module names a symbol in text: assembly, attributes and metadata.

use std::cell::OnceCell;

use bitsmith_bitcode::collections::{Arena, SideTable};
use bitsmith_bitcode::ir::*;
use bitsmith_bitcode::symbols::Binding;
use bitsmith_bitcode::symbols::assembly::{Assembly, Mention, Role};
use bitsmith_bitcode::symbols::linker_options::{self, Fate};
use bitsmith_bitcode::target::{ESCAPE, Mangling, Triple, external_guid};
use bitsmith_bitcode::{Module, Name};
use bstr::ByteSlice;
use foldhash::{HashMap, HashSet};

use super::apply::Edited;
use super::{NAME_LISTS, Occurrence, Plan, SymbolEdit};
use crate::{Error, Result};

const LINKER_OPTIONS: &str = "llvm.linker.options";
/// Attributes whose value is the name of a function that may come to be called.
const CALLING_ATTRIBUTES: [&str; 7] = [
    "alloc-variant-zeroed",
    "instrument-function-entry",
    "instrument-function-entry-inlined",
    "instrument-function-exit",
    "instrument-function-exit-inlined",
    "probe-stack",
    "trap-func-name",
];
/// Its value is a list of `variant(function)`.
const VECTOR_VARIANTS: &str = "vector-function-abi-variant";

/// The symbol of a name in the IR that belongs to no global.
pub(super) fn symbol_of(name: &Name, mangling: Mangling) -> Name {
    match name.split_first() {
        Some((&ESCAPE, symbol)) => name.part(symbol),
        Some((b'?', _)) if mangling.is_coff() => name.clone(),
        _ => [mangling.global_prefix(), name].concat().into(),
    }
}

/// The names in the lists by which the halves of a split LTO unit refer to each other.
pub(crate) fn listed_names(module: &Module) -> Result<Vec<Name>> {
    if !module.has_named_metadata(&NAME_LISTS)? {
        return Ok(Vec::new());
    }
    let view = module.view()?;
    let entries = NAME_LISTS
        .iter()
        .flat_map(|list| view.metadata.named(list))
        .filter_map(|entry| view.tuple(entry));
    Ok(entries.flatten().filter_map(|field| view.string((*field)?)).cloned().collect())
}

/// Answers what becomes of any name that a module mentions.
pub(super) struct Fates<'a> {
    symbols: &'a [Edited],
    names: &'a SideTable<GlobalId, Name>,
    plan: &'a Plan<'a>,
    member: usize,
    mangling: Mangling,
    /// Most modules mention nothing, and never need it.
    by_symbol: OnceCell<HashMap<&'a [u8], &'a Edited>>,
}

impl<'a> Fates<'a> {
    pub fn new(
        symbols: &'a [Edited],
        names: &'a SideTable<GlobalId, Name>,
        plan: &'a Plan<'a>,
        member: usize,
        mangling: Mangling,
    ) -> Self {
        Self { symbols, names, plan, member, mangling, by_symbol: OnceCell::new() }
    }

    /// Brings every mention up to date. The globals must still have their old names.
    pub fn update_mentions(&self, module: &mut Module) -> Result<()> {
        if self.mangling.is_coff() && module.has_named_metadata(&[LINKER_OPTIONS])? {
            self.update_linker_options(module)?;
        }
        if self.plan.may_rename {
            self.update_assembly(module)?;
            self.update_attributes(module)?;
            if module.has_named_metadata(&NAME_LISTS)? {
                self.update_name_lists(module)?;
            }
        }
        Ok(())
    }

    fn own_symbol(&self, symbol: &[u8]) -> Option<&'a Edited> {
        // In reverse, so that a global wins over the assembly's reference to it.
        let index = || {
            self.symbols.iter().rev().map(|symbol| (&symbol.occurrence.name[..], symbol)).collect()
        };
        self.by_symbol.get_or_init(index).get(symbol).copied()
    }

    /// The module's own symbol comes first, since it may be a local.
    fn of_symbol(&self, symbol: &[u8]) -> SymbolEdit {
        match self.own_symbol(symbol) {
            Some(own) => own.edit.clone(),
            None => self.plan.edit(&Occurrence::reference(
                Name::new(symbol),
                self.member,
                self.mangling.global_prefix(),
            )),
        }
    }

    /// The new form of a word in assembly. Renaming everything spares what is no symbol at all.
    fn of_mention(&self, mention: &Mention<'_>) -> Option<Name> {
        let is_label = mention.is_temporary(self.mangling);
        let is_spared = self.plan.renames_all
            && (is_label || mention.role == Role::Keyword)
            && self.own_symbol(&mention.name).is_none();
        if is_spared { None } else { self.of_symbol(&mention.name).name }
    }

    /// The new form of a name in the IR.
    fn of_name(&self, name: &Name, own: &HashMap<Name, GlobalId>) -> Option<Name> {
        if let Some(&id) = own.get(name) {
            return self.names.get(id).cloned();
        }
        let new = self.of_symbol(&symbol_of(name, self.mangling)).name?;
        let plain = new.strip_prefix(self.mangling.global_prefix()).map(|plain| new.part(plain));
        Some(
            plain
                .filter(|plain| symbol_of(plain, self.mangling) == new)
                .unwrap_or_else(|| [&[ESCAPE], &new[..]].concat().into()),
        )
    }

    fn update_assembly(&self, module: &mut Module) -> Result<()> {
        let triple = module.header().triple.clone();
        let renamed = |assembly: Assembly<'_>| assembly.renamed(|mention| self.of_mention(mention));
        for index in 0..module.header().assembly.len() {
            let old = &module.header().assembly[index].text;
            if let Some(text) = renamed(Assembly::of_module(old, Triple(&triple)))? {
                module.header_mut().assembly[index].text = text;
            }
        }

        let (mut texts, mut owners) = (HashMap::default(), HashSet::default());
        for asm in module.inline_assembly()? {
            if let Some(text) = renamed(Assembly::inline(&asm.text, asm.flags, Triple(&triple)))? {
                owners.insert(asm.function);
                texts.insert((asm.text, asm.flags), text);
            }
        }
        let update = |constants: &mut Arena<ConstantId, Constant>| {
            for (_, constant) in constants.iter_mut() {
                if let ConstantKind::InlineAsm(asm) = &mut constant.kind
                    && let Some(text) = texts.get(&(asm.text.clone(), asm.flags))
                {
                    asm.text = text.clone();
                }
            }
        };
        if owners.contains(&None) {
            update(module.constants_mut()?);
        }
        module.edit_bodies(
            |function| owners.contains(&Some(function)),
            |function| {
                update(&mut function.body_mut().constants);
                Ok::<_, Error>(())
            },
        )?;
        Ok(())
    }

    fn update_attributes(&self, module: &mut Module) -> Result<()> {
        let names_functions = |key: &Name| {
            key == VECTOR_VARIANTS || CALLING_ATTRIBUTES.iter().any(|known| key == known)
        };
        let texts: HashSet<_> =
            module.attributes()?.all_text().filter(|(key, _)| names_functions(key)).collect();
        if texts.is_empty() {
            return Ok(());
        }
        let own = globals_by_name(module);
        let renamed = |name: &[u8]| {
            self.of_name(&Name::new(name), &own).map_or(name.to_vec(), |name| name.to_vec())
        };
        let mut values = HashMap::default();
        for (key, value) in texts {
            let new = match key == VECTOR_VARIANTS {
                true => renamed_variants(value, renamed),
                false if value == "inline-asm" => continue,
                false => renamed(value),
            };
            if new != **value {
                values.insert((key.clone(), value.clone()), Name::from(new));
            }
        }
        if !values.is_empty() {
            module
                .attributes_mut()?
                .replace_text(|key, value| values.get(&(key.clone(), value.clone())).cloned());
        }
        Ok(())
    }

    fn update_name_lists(&self, module: &mut Module) -> Result<()> {
        let own = globals_by_name(module);
        let renamed = |name: &Name| {
            let may_have_version = !self.mangling.is_coff() && !own.contains_key(name);
            let end = name.find_byte(b'@').filter(|_| may_have_version).unwrap_or(name.len());
            let (stem, version) = name.split_at(end);
            Some([&self.of_name(&name.part(stem), &own)?, version].concat().into())
        };
        NAME_LISTS.iter().try_for_each(|list| rewrite_list(module, list, |name| Ok(renamed(name))))
    }

    fn update_linker_options(&self, module: &mut Module) -> Result<()> {
        let prefix = self.mangling.global_prefix();
        rewrite_list(module, LINKER_OPTIONS, |text| {
            let names = linker_options::symbol_names(text, prefix).into_iter();
            let edits: HashMap<_, _> =
                names.map(|name| (Name::new(&name), self.of_symbol(&name))).collect();
            let new = linker_options::rewrite(text, prefix, |name| match &edits[name] {
                SymbolEdit { binding: Some(Binding::Local), .. } => Fate::Localized,
                SymbolEdit { name: Some(new), .. } => Fate::Renamed(new),
                _ => Fate::Unchanged,
            })?;
            Ok((new != **text).then(|| new.into()))
        })
    }
}

/// Renames the function of each `variant(function)` in a list.
fn renamed_variants(list: &[u8], renamed: impl Fn(&[u8]) -> Vec<u8>) -> Vec<u8> {
    let variants = list.split_str(",").map(|variant| {
        match variant.strip_suffix(b")").and_then(|open| open.split_once_str("(")) {
            Some((shape, function)) => [shape, b"(", &renamed(function), b")"].concat(),
            None => variant.to_vec(),
        }
    });
    bstr::join(",", variants)
}

fn globals_by_name(module: &Module) -> HashMap<Name, GlobalId> {
    module.globals().iter().map(|(id, global)| (global.name().clone(), id)).collect()
}

/// Replaces strings in the entries of a named list. Strings and entries may be shared with other
/// metadata, so new ones are added. LLVM 23 lists a name's GUID beside it, which follows.
fn rewrite_list(
    module: &mut Module,
    list: &str,
    mut rewrite: impl FnMut(&Name) -> Result<Option<Name>>,
) -> Result<()> {
    let entries: Vec<_> = module.metadata()?.named(list).collect();
    let mut updated = entries.clone();
    for entry in &mut updated {
        let Some(old_fields) = module.view()?.tuple(*entry).map(<[_]>::to_vec) else { continue };
        let (mut fields, mut guids) = (old_fields.clone(), HashMap::default());
        for field in fields.iter_mut().flatten() {
            let view = module.view()?;
            let number = view.wrapped(*field).and_then(|value| view.integer(value));
            let item = if let Some(old) = view.string(*field) {
                let Some(new) = rewrite(old)? else { continue };
                guids.insert((external_guid(old), 64), external_guid(&new));
                Metadata::String(new)
            } else if let Some(&guid) = number.and_then(|number| guids.get(&number)) {
                let (ty, guid) = (view.types.integer(64), ConstantKind::Integer(guid as i64));
                Metadata::Value(module.add_constant(ty, guid)?)
            } else {
                continue;
            };
            *field = module.metadata_mut()?.items.push(item);
        }
        if fields != old_fields {
            let tuple = Metadata::Tuple { distinct: false, operands: fields.into() };
            *entry = module.metadata_mut()?.items.push(tuple);
        }
    }
    if updated != entries {
        module.metadata_mut()?.set_named(list, updated);
    }
    Ok(())
}
