//! WebAssembly files, whose custom sections can be replaced and removed.

use super::encoding::{push_uleb, read_uleb};
use super::{Backend, Binding, Definition, Plan, Section, Symbol, Visibility};
use crate::error::{OrMalformed, Result, malformed, refused};
use crate::names::NameBudget;
use object::read::wasm::WasmFile;
use object::{Object as _, ObjectSymbol as _, SymbolKind, SymbolScope};

const HEADER_SIZE: usize = 8;
const CUSTOM_SECTION: u8 = 0;
const RELOCATIONS_PREFIX: &[u8] = b"reloc.";

/// Symbols and relocations refer to sections by position, so a removed section leaves an empty one
/// behind, under the name that `llvm-objcopy` uses.
const PLACEHOLDER_NAME: &[u8] = b".objcopy.removed";

pub(super) struct File<'a> {
    data: &'a [u8],
    sections: Vec<RawSection<'a>>,
}

struct RawSection<'a> {
    encoded: &'a [u8],
    /// The name and contents, if it is a custom section.
    custom: Option<(&'a [u8], &'a [u8])>,
}

fn take_sized<'a>(data: &mut &'a [u8]) -> Result<&'a [u8]> {
    let size = read_uleb(data)? as usize;
    data.split_off(..size).ok_or_else(|| malformed!("a WebAssembly section is cut short"))
}

fn push_custom(out: &mut Vec<u8>, name: &[u8], contents: &[u8]) {
    let mut sized_name = Vec::new();
    push_uleb(&mut sized_name, name.len() as u64);
    sized_name.extend(name);
    out.push(CUSTOM_SECTION);
    push_uleb(out, (sized_name.len() + contents.len()) as u64);
    out.extend(sized_name);
    out.extend(contents);
}

impl<'a> File<'a> {
    pub fn parse(data: &'a [u8]) -> Result<Self> {
        let (mut sections, mut rest) = (Vec::new(), &data[HEADER_SIZE..]);
        while let [id, after_id @ ..] = rest {
            let start = std::mem::replace(&mut rest, after_id);
            let mut payload = take_sized(&mut rest)?;
            let custom = if *id == CUSTOM_SECTION {
                Some((take_sized(&mut payload)?, payload))
            } else {
                None
            };
            sections.push(RawSection { encoded: &start[..start.len() - rest.len()], custom });
        }
        Ok(File { data, sections })
    }
}

impl<'a> Backend<'a> for File<'a> {
    fn sections(&self) -> Vec<Section<'_, 'a>> {
        let describe = |(index, section): (usize, &RawSection<'a>)| {
            let (name, data) = section.custom?;
            Some(Section { index, name: name.into(), data, is_debug: name.starts_with(b".debug") })
        };
        self.sections.iter().enumerate().filter_map(describe).collect()
    }

    fn symbols(&self) -> Result<Vec<Symbol<'a>>> {
        let file = WasmFile::parse(self.data).or_malformed()?;
        let mut names = NameBudget::of(self.data);
        let mut symbols = Vec::new();
        for entry in
            file.symbols().filter(|s| !matches!(s.kind(), SymbolKind::File | SymbolKind::Section))
        {
            let definition =
                if entry.is_undefined() { Definition::Undefined } else { Definition::Defined };
            let binding = match entry.is_local() {
                true => Binding::Local,
                false if entry.is_weak() => Binding::Weak,
                false => Binding::Global,
            };
            let letter = match (definition, binding) {
                (Definition::Undefined, Binding::Weak) => 'w',
                (Definition::Undefined, _) => 'U',
                (_, Binding::Weak) => 'W',
                _ => binding.case(if entry.kind() == SymbolKind::Text { 't' } else { 'd' }),
            };
            let name = names.admit(entry.name_bytes().or_malformed()?)?;
            let is_hidden = entry.scope() == SymbolScope::Linkage;
            symbols.push(Symbol {
                letter,
                value: entry.address(),
                size: entry.size(),
                visibility: if is_hidden { Visibility::Hidden } else { Visibility::Default },
                ..Symbol::new(entry.index().0, name, definition, binding)
            });
        }
        Ok(symbols)
    }

    fn rewrite(self: Box<Self>, plan: &Plan) -> Result<Option<Vec<u8>>> {
        if plan.edits_symbols() || plan.strip.takes_unused_symbols() {
            return Err(refused!("editing the symbols of a WebAssembly object is not supported"));
        }
        if !plan.has_changes() {
            return Ok(None);
        }
        let mut out = self.data[..HEADER_SIZE].to_vec();
        for (index, section) in self.sections.iter().enumerate() {
            let (name, mut contents) = section.custom.unwrap_or_default();
            let relocates_removed = name.starts_with(RELOCATIONS_PREFIX)
                && plan.removes(read_uleb(&mut contents)? as usize);
            if plan.removes(index) || relocates_removed {
                push_custom(&mut out, PLACEHOLDER_NAME, &[]);
            } else if let Some(bytes) = plan.replaced_sections.get(&index) {
                push_custom(&mut out, name, bytes);
            } else {
                out.extend(section.encoded);
            }
        }
        Ok(Some(out))
    }
}
