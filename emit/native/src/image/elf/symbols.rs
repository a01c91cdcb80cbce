//! The symbol table: every definition but the private ones, and the declarations that are used.

use bitsmith_bitcode::Name;
use bitsmith_bitcode::collections::Id;
use bitsmith_bitcode::ir::{Global, GlobalId, Linkage, ThreadLocal, Visibility};
use bitsmith_bitcode::target::Mangler;
use foldhash::{HashMap, HashMapExt};
use object::write::elf::{Encoder, Sym};
use object::{LittleEndian, elf};

use super::{FIRST_GROUP_INDEX, Numbering, add_string};
use crate::Result;
use crate::error::{ensure, invalid};
use crate::image::{Definition, Image, Position, Referent, RelocationKind, SymbolKind};
use crate::module::Context;

/// The encoded table, and the index of everything in it.
#[derive(Default)]
pub struct Symbols {
    pub table: Vec<u8>,
    /// The section of each symbol, where the table has no room for the number.
    pub sections: Vec<u8>,
    pub names: Vec<u8>,
    pub local_count: u32,
    /// By group: the symbol that names it.
    pub signatures: Vec<u32>,
    pub has_resolvers: bool,
    pub relocation_count: usize,
    count: u32,
    /// By global: its symbol and zero, or the symbol of its section and its offset.
    of_globals: Vec<(u32, u64)>,
    /// The few functions of the runtime that are called.
    of_runtime: Vec<(&'static str, u32)>,
}

/// How relocations refer to a global.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Usage {
    #[default]
    None,
    /// Its section and an offset would do.
    Address,
    Symbol,
}

struct Collector<'a> {
    symbols: Symbols,
    encoder: Encoder<LittleEndian>,
    numbering: &'a Numbering,
    /// Several globals may have one symbol, since a name can be escaped or not.
    by_name: HashMap<Name, u32>,
}

impl Symbols {
    pub fn collect(
        context: &Context<'_>,
        image: &Image,
        numbering: &Numbering,
        encoder: Encoder<LittleEndian>,
    ) -> Result<Self> {
        let globals = context.view.globals();
        let mut symbols =
            Self { names: vec![0], of_globals: vec![(0, 0); globals.slots()], ..Self::default() };
        let usages = symbols.survey(context, image)?;
        symbols.names.reserve(globals.values().map(|global| global.name().len() + 1).sum());
        symbols.table.reserve((image.sections.len() + globals.len()) * encoder.sym_size() as usize);
        let mut collector = Collector {
            symbols,
            encoder,
            numbering,
            by_name: HashMap::with_capacity(globals.len()),
        };

        collector.add_preamble(context)?;

        // Local symbols must come first, and a definition must precede the declarations that it
        // serves.
        let (mut locals, mut visible, mut declared) = (Vec::new(), Vec::new(), Vec::new());
        for (id, global) in globals.iter() {
            match (image.definitions.get(id), usages[id.index()]) {
                (Some(Definition::Placed { position, kind, .. }), Usage::None | Usage::Address)
                    if global.linkage == Linkage::Private && *kind != SymbolKind::Resolver =>
                {
                    collector.symbols.of_globals[id.index()] =
                        (1 + position.section.0, position.offset);
                }
                (Some(_), _) if global.linkage.is_local() => locals.push(id),
                (Some(_), _) => visible.push(id),
                (None, Usage::None) => {}
                (None, _) => declared.push(id),
            }
        }
        let mangler = Mangler::new(context.module);
        let add_globals = |collector: &mut Collector<'_>, ids: &[GlobalId]| {
            ids.iter().try_for_each(|&id| {
                let (global, definition) = (&globals[id], image.definitions.get(id));
                let added = collector.add_global(id, global, mangler.symbol(id)?, definition);
                added.map_err(|error| error.within(global))
            })
        };
        add_globals(&mut collector, &locals)?;
        let leaders = collector.name_groups(context, image, &visible)?;
        collector.symbols.local_count = collector.symbols.count;
        add_globals(&mut collector, &visible)?;
        for &(routine, pointer) in &image.personalities {
            collector.add_personality(&mangler.symbol(routine)?, pointer)?;
        }
        add_globals(&mut collector, &declared)?;
        collector.add_imports(context)?;

        let mut symbols = collector.symbols;
        for (group, leader) in leaders {
            (symbols.signatures[group], _) = symbols.of_globals[leader.index()];
        }
        Ok(symbols)
    }

    /// Notes what the relocations refer to.
    fn survey(&mut self, context: &Context<'_>, image: &Image) -> Result<Vec<Usage>> {
        use RelocationKind::*;
        let mut usages = vec![Usage::None; self.of_globals.len()];
        for (_, chunk) in image.sections.iter().flat_map(|section| &section.chunks) {
            self.relocation_count += chunk.relocations.len();
            for relocation in &chunk.relocations {
                match relocation.referent {
                    Referent::Global(global) => {
                        ensure!(
                            context.view.globals().get(global).is_some(),
                            "a global is used after its removal"
                        );
                        let is_plain = matches!(
                            relocation.kind,
                            Absolute64 | Absolute32 | Relative64 | Relative32 | Call
                        );
                        let usage = &mut usages[global.index()];
                        *usage =
                            (*usage).max(if is_plain { Usage::Address } else { Usage::Symbol });
                    }
                    Referent::Runtime(name)
                        if self.of_runtime.iter().all(|known| known.0 != name) =>
                    {
                        self.of_runtime.push((name, 0));
                    }
                    _ => {}
                }
            }
        }
        Ok(usages)
    }

    /// The index of a symbol, and the offset from it.
    #[inline]
    pub fn resolve(&self, referent: Referent) -> (u32, u64) {
        match referent {
            Referent::Global(global) => self.of_globals[global.index()],
            Referent::Runtime(name) => {
                let known = self.of_runtime.iter().find(|(known, _)| *known == name);
                (known.map_or(0, |&(_, symbol)| symbol), 0)
            }
            Referent::Section(section) => (1 + section.0, 0),
        }
    }
}

fn blank_symbol(binding: elf::SymbolBind, kind: elf::SymbolType) -> Sym {
    let (st_info, st_other) = (elf::SymbolInfo::new(binding, kind), elf::SymbolOther(0));
    Sym {
        section: None,
        st_name: 0,
        st_info,
        st_other,
        st_shndx: elf::SHN_UNDEF,
        st_value: 0,
        st_size: 0,
    }
}

impl Collector<'_> {
    fn add(&mut self, symbol: &Sym) -> u32 {
        let section = self.encoder.symbol(&mut self.symbols.table, symbol);
        self.symbols.sections.extend(section.unwrap_or(0).to_le_bytes());
        self.symbols.count += 1;
        self.symbols.count - 1
    }

    fn add_named(&mut self, name: &[u8], symbol: Sym) -> Result<u32> {
        let st_name = add_string(&mut self.symbols.names, &[name])?;
        Ok(self.add(&Sym { st_name, ..symbol }))
    }

    /// Adds the null symbol, one for each section, and the name of the source file.
    fn add_preamble(&mut self, context: &Context<'_>) -> Result<()> {
        let local = |kind| blank_symbol(elf::STB_LOCAL, kind);
        self.add(&local(elf::STT_NOTYPE));
        for &index in &self.numbering.sections {
            self.add(&Sym { section: Some(index), ..local(elf::STT_SECTION) });
        }
        if let Some(source) = &context.view.header().source_filename {
            let base = source.rsplit(|&byte| byte == b'/').next().unwrap_or_default();
            self.add_named(base, Sym { st_shndx: elf::SHN_ABS, ..local(elf::STT_FILE) })?;
        }
        Ok(())
    }

    /// Adds the undefined symbols that no global stands for.
    fn add_imports(&mut self, context: &Context<'_>) -> Result<()> {
        let import = || blank_symbol(elf::STB_GLOBAL, elf::STT_NOTYPE);
        for name in &context.required_symbols {
            self.declare(name.clone(), import())?;
        }
        for index in 0..self.symbols.of_runtime.len() {
            let (name, _) = self.symbols.of_runtime[index];
            self.symbols.of_runtime[index] = (name, self.declare(name.into(), import())?);
        }
        Ok(())
    }

    /// The symbol of this name, which is added if it is new.
    fn declare(&mut self, name: Name, symbol: Sym) -> Result<u32> {
        let index = *self.by_name.entry(name.clone()).or_insert(self.symbols.count);
        if index == self.symbols.count { self.add_named(&name, symbol) } else { Ok(index) }
    }

    fn add_global(
        &mut self,
        id: GlobalId,
        global: &Global,
        name: Name,
        definition: Option<&Definition>,
    ) -> Result<()> {
        let binding = match global.linkage {
            linkage if linkage.is_local() && definition.is_some() => elf::STB_LOCAL,
            _ if matches!(definition, Some(Definition::Common { .. })) => elf::STB_GLOBAL,
            linkage if linkage.is_weak() => elf::STB_WEAK,
            _ => elf::STB_GLOBAL,
        };
        let mut symbol = match definition {
            Some(&Definition::Placed { position, size, kind }) => {
                self.symbols.has_resolvers |= kind == SymbolKind::Resolver;
                let kind = match kind {
                    SymbolKind::Function => elf::STT_FUNC,
                    SymbolKind::Resolver => elf::STT_GNU_IFUNC,
                    SymbolKind::Variable => elf::STT_OBJECT,
                    SymbolKind::ThreadLocal => elf::STT_TLS,
                };
                let section = Some(self.numbering.sections[position.section.0 as usize]);
                Sym {
                    section,
                    st_value: position.offset,
                    st_size: size,
                    ..blank_symbol(binding, kind)
                }
            }
            Some(&Definition::Common { size, align }) => Sym {
                st_shndx: elf::SHN_COMMON,
                st_value: align,
                st_size: size,
                ..blank_symbol(binding, elf::STT_OBJECT)
            },
            None if global.thread_local != ThreadLocal::No => blank_symbol(binding, elf::STT_TLS),
            None => blank_symbol(binding, elf::STT_NOTYPE),
        };
        symbol.st_other = symbol.st_other.with_visibility(match global.visibility {
            Visibility::Default => elf::STV_DEFAULT,
            Visibility::Hidden => elf::STV_HIDDEN,
            Visibility::Protected => elf::STV_PROTECTED,
        });
        let (next, index) = (self.symbols.count, self.declare(name, symbol)?);
        ensure!(definition.is_none() || index == next, "a symbol is defined twice");
        self.symbols.of_globals[id.index()] = (index, 0);
        Ok(())
    }

    /// Gives the pointer to a personality routine the name that GCC and LLVM give theirs.
    fn add_personality(&mut self, routine: &[u8], pointer: Position) -> Result<u32> {
        let section = Some(self.numbering.sections[pointer.section.0 as usize]);
        let mut symbol = Sym {
            section,
            st_value: pointer.offset,
            st_size: 8,
            ..blank_symbol(elf::STB_WEAK, elf::STT_OBJECT)
        };
        symbol.st_other = symbol.st_other.with_visibility(elf::STV_HIDDEN);
        self.declare([b"DW.ref.", routine].concat().into(), symbol)
    }

    /// A group is named by a symbol. Most have a visible member of their name, whose symbol is yet
    /// to come: those are given back. The others get a local symbol now.
    fn name_groups(
        &mut self,
        context: &Context<'_>,
        image: &Image,
        visible: &[GlobalId],
    ) -> Result<Vec<(usize, GlobalId)>> {
        let comdats = context.module.comdats();
        let mut leader_of = vec![None; comdats.slots()];
        for &id in visible {
            if let Some(Definition::Placed { position, .. }) = image.definitions.get(id)
                && let Some(comdat) = image.sections[position.section.0 as usize].key.comdat
                && comdats[comdat].name == *context.view[id].name()
            {
                leader_of[comdat.index()] = Some(id);
            }
        }
        let mut leaders = Vec::with_capacity(self.numbering.groups.len());
        for (group, &(comdat, _)) in self.numbering.groups.iter().enumerate() {
            let Some(name) = comdats.get(comdat).map(|comdat| &comdat.name) else {
                invalid!("a comdat is missing")
            };
            let own = Sym {
                section: Some(FIRST_GROUP_INDEX + group as u32),
                ..blank_symbol(elf::STB_LOCAL, elf::STT_NOTYPE)
            };
            let signature = match leader_of[comdat.index()] {
                Some(leader) => {
                    leaders.push((group, leader));
                    0
                }
                None => self.add_named(name, own)?,
            };
            self.symbols.signatures.push(signature);
        }
        Ok(leaders)
    }
}
