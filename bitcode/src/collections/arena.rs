//! Storage that hands out ids.

use std::ops::{Index, IndexMut};

use super::{FIRST_LOCAL, Id, ListTable};

/// Items in the order of their creation. Removing one leaves a tombstone, so other ids stay valid.
///
/// Indexing panics on an id that was removed or belongs to another arena; [`Self::get`] does not.
#[derive(Debug, Clone, PartialEq)]
pub struct Arena<I, T> {
    items: Vec<Option<T>>,
    first: usize,
    removed: usize,
    /// How many items came from the file.
    read: usize,
    /// Operands that a newer producer wrote after the known ones.
    pub(crate) unknown_operands: ListTable<I, u64>,
}

impl<I, T> Default for Arena<I, T> {
    fn default() -> Self {
        Self {
            items: Vec::new(),
            first: 0,
            removed: 0,
            read: 0,
            unknown_operands: ListTable::default(),
        }
    }
}

impl<I: Id, T> Arena<I, T> {
    /// An arena for one function body, whose ids differ from all of the module's.
    pub(crate) fn local() -> Self {
        Self { first: FIRST_LOCAL, ..Self::default() }
    }

    /// Adds an item.
    #[inline(always)]
    pub fn push(&mut self, item: T) -> I {
        let id = self.next_id();
        self.items.push(Some(item));
        id
    }

    /// The item, unless it was removed or the id belongs to another arena.
    #[inline]
    pub fn get(&self, id: I) -> Option<&T> {
        self.items.get(self.slot(id))?.as_ref()
    }

    /// The item, unless it was removed or the id belongs to another arena.
    #[inline]
    pub fn get_mut(&mut self, id: I) -> Option<&mut T> {
        let slot = self.slot(id);
        self.items.get_mut(slot)?.as_mut()
    }

    /// Takes an item out. Nothing may refer to it when the module is written.
    pub fn remove(&mut self, id: I) -> Option<T> {
        let slot = self.slot(id);
        self.items.get_mut(slot)?.take().inspect(|_| self.removed += 1)
    }

    /// Removes the items that fail the test.
    pub fn retain(&mut self, mut keep: impl FnMut(I, &T) -> bool) {
        for (index, slot) in (self.first..).zip(&mut self.items) {
            let dropped = slot.take_if(|item| !keep(I::from_index(index), item));
            self.removed += usize::from(dropped.is_some());
        }
    }

    /// Removes the items whose [slots](Self::slot) are not marked.
    pub(crate) fn retain_slots(&mut self, is_kept: &[bool]) {
        let first = self.first;
        self.retain(|id, _| is_kept[id.index() - first]);
    }

    /// The items with their ids.
    pub fn iter(&self) -> impl Iterator<Item = (I, &T)> + Clone {
        let slots = (self.first..).zip(&self.items);
        slots.filter_map(|(index, slot)| Some((I::from_index(index), slot.as_ref()?)))
    }

    /// The items with their ids.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (I, &mut T)> {
        let slots = (self.first..).zip(&mut self.items);
        slots.filter_map(|(index, slot)| Some((I::from_index(index), slot.as_mut()?)))
    }

    /// The ids of the items.
    pub fn ids(&self) -> impl Iterator<Item = I> + Clone {
        self.iter().map(|(id, _)| id)
    }

    /// The ids of the items that pass a test, in a list that outlives edits of the arena.
    pub fn ids_where(&self, mut test: impl FnMut(&T) -> bool) -> Vec<I> {
        self.iter().filter(|(_, item)| test(item)).map(|(id, _)| id).collect()
    }

    /// The items.
    pub fn values(&self) -> impl Iterator<Item = &T> + Clone {
        self.items.iter().flatten()
    }

    /// The number of items.
    pub fn len(&self) -> usize {
        self.items.len() - self.removed
    }

    /// Whether there are no items.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of ids handed out, tombstones included.
    pub fn slots(&self) -> usize {
        self.items.len()
    }

    /// The place of an id among [`Self::slots`], for tables kept beside the arena.
    #[inline(always)]
    pub fn slot(&self, id: I) -> usize {
        id.index().wrapping_sub(self.first)
    }

    #[inline]
    pub(crate) fn next_id(&self) -> I {
        I::from_index(self.first + self.items.len())
    }

    pub(crate) fn reserve(&mut self, additional: usize) {
        self.items.reserve(additional);
    }

    /// Empties the arena and keeps its memory.
    pub(crate) fn reset(&mut self) {
        self.items.clear();
        self.unknown_operands.clear();
        (self.removed, self.read) = (0, 0);
    }

    /// Moves the items into an arena without spare room. This one keeps its memory.
    pub(crate) fn take_fitted(&mut self) -> Self {
        let mut items = Vec::with_capacity(self.items.len());
        items.append(&mut self.items);
        let unknown_operands = std::mem::take(&mut self.unknown_operands);
        let taken = Self { items, unknown_operands, ..*self };
        self.reset();
        taken
    }

    /// Notes that the items so far are the file's.
    pub(crate) fn mark_as_read(&mut self) {
        self.read = self.items.len();
    }

    /// How many items came from the file.
    pub(crate) fn read_count(&self) -> usize {
        self.read
    }

    /// Whether items were added or removed since the file was read.
    pub(crate) fn is_reshaped(&self) -> bool {
        self.removed > 0 || self.items.len() != self.read
    }
}

impl<I: Id, T> Index<I> for Arena<I, T> {
    type Output = T;

    #[inline]
    #[track_caller]
    fn index(&self, id: I) -> &T {
        self.get(id).unwrap_or_else(|| missing(id))
    }
}

impl<I: Id, T> IndexMut<I> for Arena<I, T> {
    #[inline]
    #[track_caller]
    fn index_mut(&mut self, id: I) -> &mut T {
        self.get_mut(id).unwrap_or_else(|| missing(id))
    }
}

#[cold]
#[track_caller]
fn missing(id: impl Id) -> ! {
    panic!("{id:?} was removed, or belongs to another function or module")
}
