//! Assigning file numbers to ids, once for each write.

use std::sync::OnceLock;

use crate::collections::{Arena, Id, SideTable};
use crate::ir::*;
use crate::{Error, Module, Result};

/// The number of each slot of an arena.
#[derive(Debug, Default)]
pub(crate) struct Numbers {
    first: u32,
    count: u32,
    /// Empty if the slots are numbered in order.
    table: Vec<u32>,
}

const UNNUMBERED: u32 = u32::MAX;

impl Numbers {
    /// For an arena that stays undecoded, and so keeps its numbers however many they are.
    fn unbounded(first: u32) -> Self {
        Self { first, count: u32::MAX - first, table: Vec::new() }
    }

    pub fn set_in_order(&mut self, first: u32, count: usize) {
        (self.first, self.count) = (first, count as u32);
        self.table.clear();
    }

    /// Numbers the given slots consecutively, and leaves the others without a number.
    #[inline]
    pub fn set(&mut self, first: u32, slots: usize, order: impl Iterator<Item = usize>) {
        self.set_some(first, slots, order.map(|slot| (slot, true)));
    }

    /// Like [`Self::set`], for only the marked slots. Filtering would cost a branch for each.
    #[inline]
    fn set_some(&mut self, first: u32, slots: usize, order: impl Iterator<Item = (usize, bool)>) {
        self.set_in_order(first, 0);
        self.table.resize(slots, UNNUMBERED);
        let mut next = first;
        for (slot, is_numbered) in order {
            self.table[slot] = std::hint::select_unpredictable(is_numbered, next, UNNUMBERED);
            next += u32::from(is_numbered);
        }
        self.count = next - first;
    }

    /// Numbers an arena's items in the given order, unless they are the file's own.
    pub fn set_for<I: Id, T>(
        &mut self,
        first: u32,
        arena: &Arena<I, T>,
        order: impl Iterator<Item = I>,
    ) {
        match arena.is_reshaped() {
            true => self.set(first, arena.slots(), order.map(|id| arena.slot(id))),
            false => self.set_in_order(first, arena.len()),
        }
    }

    #[inline(always)]
    pub fn get(&self, slot: usize) -> Option<u32> {
        if self.table.is_empty() {
            (slot < self.count as usize).then(|| self.first + slot as u32)
        } else {
            self.table.get(slot).copied().filter(|&number| number != UNNUMBERED)
        }
    }

    /// The number after the last.
    pub fn end(&self) -> u32 {
        self.first + self.count
    }

    pub fn count(&self) -> u32 {
        self.count
    }
}

/// The numbers of a module's ids.
#[derive(Debug, Default)]
pub(crate) struct Numbering {
    pub globals: Numbers,
    pub comdats: Numbers,
    pub constants: Numbers,
    pub metadata: Numbers,
    read_types: usize,
    added_types: Numbers,
    pub added_type_order: Vec<TypeId>,
    /// The bodies whose blocks have new numbers. Only a block address needs to know them.
    moved_blocks: SideTable<GlobalId, OnceLock<Numbers>>,
    /// Whether bodies are edited as they are written, so that any block may yet move.
    pub edits_in_passing: bool,
    /// Whether anything that another block may refer to has a new number.
    pub renumbered: bool,
    pub stack_address_space: u32,
}

/// The numbers of one body's ids.
#[derive(Debug, Default)]
pub(crate) struct LocalNumbers {
    pub arguments: Numbers,
    pub constants: Numbers,
    pub instructions: Numbers,
    pub metadata: Numbers,
    pub blocks: Numbers,
}

impl Numbering {
    pub fn new(module: &Module, edits_in_passing: bool) -> Self {
        let mut numbering = Self {
            stack_address_space: module.data_layout().stack_address_space,
            edits_in_passing,
            ..Self::default()
        };
        let (globals, comdats) = (module.globals(), module.comdats());
        numbering.globals.set_for(0, globals, global_order(globals));
        numbering.comdats.set_for(0, comdats, comdats.ids());

        let first_constant = numbering.globals.end();
        match module.constants.decoded() {
            Some(constants) => {
                numbering.constants.set_for(first_constant, constants, constants.ids())
            }
            None => numbering.constants = Numbers::unbounded(first_constant),
        }
        match module.metadata.decoded() {
            Some(metadata) => {
                numbering.metadata.set_for(0, &metadata.items, metadata_order(&metadata.items))
            }
            None => numbering.metadata = Numbers::unbounded(0),
        }
        match module.types.decoded() {
            Some(types) => numbering.number_types(types),
            None => numbering.read_types = usize::MAX,
        }
        for (function, _) in module.edited_bodies().filter(|(_, body)| !body.keeps_block_numbers())
        {
            numbering.moved_blocks.insert(function, OnceLock::new());
        }
        numbering.renumbered = edits_in_passing
            || module.is_reshaped()
            || !numbering.moved_blocks.is_empty()
            || numbering.stack_address_space != module.source.stack_address_space;
        numbering
    }

    /// The numbers of a function's blocks, unless they are the file's.
    pub fn moved_blocks(&self, module: &Module, function: GlobalId) -> Option<&Numbers> {
        let body = module.edited_body(function)?;
        Some(self.moved_blocks.get(function)?.get_or_init(|| {
            let mut numbers = Numbers::default();
            number_blocks(&mut numbers, body);
            numbers
        }))
    }

    #[inline(always)]
    pub fn ty(&self, id: TypeId) -> Result<u32> {
        match id.index().checked_sub(self.read_types) {
            None => Ok(id.index() as u32),
            Some(added) => self
                .added_types
                .get(added)
                .ok_or_else(|| Error::unsupported("a type that the file does not list")),
        }
    }

    /// Threads add types in any order. Sorting them by depth and then by content undoes that.
    fn number_types(&mut self, types: &Types) {
        self.read_types = types.read.len();
        let mut depths: Vec<usize> = Vec::new();
        for (_, ty) in types.added.iter() {
            let mut depth = 0;
            ty.for_each_type(|part| {
                let added = part.index().checked_sub(self.read_types);
                depth = depth.max(added.map_or(0, |added| depths[added] + 1));
            });
            depths.push(depth);
        }
        let mut order: Vec<usize> = (0..depths.len()).collect();
        order.sort_by_key(|&added| depths[added]);

        let mut numbers = vec![UNNUMBERED; depths.len()];
        for level in order.chunk_by_mut(|&left, &right| depths[left] == depths[right]) {
            level.sort_by_cached_key(|&added| {
                let mut ty = types.added[added].clone();
                ty.visit_mut(&mut |part| {
                    if let ReferenceMut::Type(part) = part
                        && let Some(added) = part.index().checked_sub(self.read_types)
                    {
                        *part = TypeId::from_index(numbers[added] as usize);
                    }
                });
                ty
            });
            for &added in &*level {
                numbers[added] = (self.read_types + self.added_type_order.len()) as u32;
                self.added_type_order.push(TypeId::from_index(self.read_types + added));
            }
        }
        self.added_types =
            Numbers { first: self.read_types as u32, count: numbers.len() as u32, table: numbers };
    }
}

impl LocalNumbers {
    pub fn set(&mut self, module: &Numbering, body: &Body, argument_count: usize) {
        self.arguments.set_in_order(module.constants.end(), argument_count);
        self.constants.set_for(self.arguments.end(), &body.constants, body.constants.ids());
        let results = body.instructions().map(|id| (id.index(), body[id].ty.is_some()));
        self.instructions.set_some(self.constants.end(), body.instructions.slots(), results);
        self.metadata.set_for(
            module.metadata.end(),
            &body.metadata,
            metadata_order(&body.metadata),
        );
        number_blocks(&mut self.blocks, body);
    }
}

fn number_blocks(numbers: &mut Numbers, body: &Body) {
    numbers.set(0, body.blocks.slots(), body.blocks().map(Id::index));
}

/// The ids of an arena: as they were if they are the file's own, or else the `leading` ones first.
fn partitioned<I: Id, T>(
    arena: &Arena<I, T>,
    leading: fn(&T) -> bool,
) -> impl Iterator<Item = I> + Clone {
    let is_reshaped = arena.is_reshaped();
    let first = arena.iter().filter(move |(_, item)| !is_reshaped || leading(item));
    let rest = arena
        .iter()
        .take(if is_reshaped { usize::MAX } else { 0 })
        .filter(move |(_, item)| !leading(item));
    first.chain(rest).map(|(id, _)| id)
}

/// A summary's reader does not count ifuncs, so they must come last.
pub(super) fn global_order(
    globals: &Arena<GlobalId, Global>,
) -> impl Iterator<Item = GlobalId> + Clone {
    partitioned(globals, |global| !matches!(global.kind, GlobalKind::Ifunc(_)))
}

/// A string must be defined before its users.
pub(super) fn metadata_order(
    items: &Arena<MetadataId, Metadata>,
) -> impl Iterator<Item = MetadataId> + Clone {
    partitioned(items, |item| matches!(item, Metadata::String(_)))
}
