//! Data kept beside an arena, which costs nothing until it is used.

use std::marker::PhantomData;

use super::{FIRST_LOCAL, Id};

/// At most one value for each id.
#[derive(Debug, Clone)]
pub struct SideTable<I, T> {
    values: Vec<Option<T>>,
    ids: PhantomData<I>,
}

impl<I, T> Default for SideTable<I, T> {
    fn default() -> Self {
        Self { values: Vec::new(), ids: PhantomData }
    }
}

/// Tables are equal if their values are, however far each has grown.
impl<I, T: PartialEq> PartialEq for SideTable<I, T> {
    fn eq(&self, other: &Self) -> bool {
        (0..self.values.len().max(other.values.len())).all(|slot| {
            let [left, right] = [self, other].map(|table| table.values.get(slot)?.as_ref());
            left == right
        })
    }
}

/// A table serves either the module's ids or one body's, so the scope can be dropped.
#[inline(always)]
fn slot(id: impl Id) -> usize {
    id.index() % FIRST_LOCAL
}

impl<I: Id, T> SideTable<I, T> {
    /// A table with room for the ids of that many slots.
    pub(crate) fn with_capacity(slots: usize) -> Self {
        Self { values: Vec::with_capacity(slots), ids: PhantomData }
    }

    /// The value for an id.
    #[inline]
    pub fn get(&self, id: I) -> Option<&T> {
        self.values.get(slot(id))?.as_ref()
    }

    /// The value for an id.
    #[inline]
    pub fn get_mut(&mut self, id: I) -> Option<&mut T> {
        self.values.get_mut(slot(id))?.as_mut()
    }

    /// Sets the value for an id.
    #[inline]
    pub fn insert(&mut self, id: I, value: T) {
        *self.entry(id) = Some(value);
    }

    /// Takes out the value for an id.
    pub fn remove(&mut self, id: I) -> Option<T> {
        self.values.get_mut(slot(id))?.take()
    }

    /// The place of the value for an id.
    #[inline]
    pub fn entry(&mut self, id: I) -> &mut Option<T> {
        if slot(id) >= self.values.len() {
            self.values.resize_with(slot(id) + 1, || None);
        }
        &mut self.values[slot(id)]
    }

    /// Every value.
    pub fn values(&self) -> impl Iterator<Item = &T> {
        self.values.iter().flatten()
    }

    /// Every value.
    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.values.iter_mut().flatten()
    }

    /// Whether no id has a value.
    pub fn is_empty(&self) -> bool {
        self.values().next().is_none()
    }

    /// Removes every value.
    pub fn clear(&mut self) {
        self.values.clear();
    }
}

/// A list for each id, all in one pool.
#[derive(Debug, Clone)]
pub struct ListTable<I, T> {
    runs: Vec<Run>,
    pool: Vec<T>,
    ids: PhantomData<I>,
}

#[derive(Debug, Clone, Copy, Default)]
struct Run {
    start: u32,
    end: u32,
}

impl Run {
    #[inline(always)]
    fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }

    fn retain<T: Copy>(&mut self, pool: &mut [T], keep: &mut impl FnMut(&T) -> bool) {
        let range = self.range();
        self.end = self.start;
        for index in range {
            if keep(&pool[index]) {
                pool[self.end as usize] = pool[index];
                self.end += 1;
            }
        }
    }
}

impl<I, T> Default for ListTable<I, T> {
    fn default() -> Self {
        Self { runs: Vec::new(), pool: Vec::new(), ids: PhantomData }
    }
}

/// Tables are equal if their lists are, in whichever order those entered the pool.
impl<I, T: PartialEq> PartialEq for ListTable<I, T> {
    fn eq(&self, other: &Self) -> bool {
        (0..self.runs.len().max(other.runs.len())).all(|slot| {
            let [left, right] = [self, other]
                .map(|table| &table.pool[table.runs.get(slot).map_or(0..0, |run| run.range())]);
            left == right
        })
    }
}

impl<I: Id, T: Copy> ListTable<I, T> {
    /// The list for an id.
    #[inline]
    pub fn get(&self, id: I) -> &[T] {
        self.runs.get(slot(id)).map_or(&[], |run| &self.pool[run.range()])
    }

    /// The list for an id.
    #[inline]
    pub fn get_mut(&mut self, id: I) -> &mut [T] {
        self.runs.get(slot(id)).map_or(&mut [], |run| &mut self.pool[run.range()])
    }

    /// Appends to the list for an id.
    #[inline]
    pub fn extend(&mut self, id: I, items: impl IntoIterator<Item = T>) {
        if slot(id) >= self.runs.len() {
            self.runs.resize(slot(id) + 1, Run::default());
        }
        let run = &mut self.runs[slot(id)];
        if run.end as usize != self.pool.len() {
            let elsewhere = run.range();
            run.start = self.pool.len() as u32;
            self.pool.extend_from_within(elsewhere);
        }
        self.pool.extend(items);
        run.end = self.pool.len() as u32;
    }

    /// Appends to the list for an id.
    #[inline]
    pub fn push(&mut self, id: I, item: T) {
        self.extend(id, [item]);
    }

    /// Replaces the list for an id.
    pub fn set(&mut self, id: I, items: impl IntoIterator<Item = T>) {
        self.remove(id);
        self.extend(id, items);
    }

    /// Empties the list for an id.
    pub fn remove(&mut self, id: I) {
        if let Some(run) = self.runs.get_mut(slot(id)) {
            *run = Run::default();
        }
    }

    /// Removes from the list for an id the items that fail the test.
    pub fn retain(&mut self, id: I, mut keep: impl FnMut(&T) -> bool) {
        if let Some(run) = self.runs.get_mut(slot(id)) {
            run.retain(&mut self.pool, &mut keep);
        }
    }

    /// Removes from every list the items that fail the test.
    pub fn retain_all(&mut self, mut keep: impl FnMut(&T) -> bool) {
        self.runs.iter_mut().for_each(|run| run.retain(&mut self.pool, &mut keep));
    }

    /// The items of every list.
    pub fn values(&self) -> impl Iterator<Item = &T> {
        self.runs.iter().flat_map(|run| &self.pool[run.range()])
    }

    /// Calls a function on the items of every list.
    pub fn for_each_mut(&mut self, mut visit: impl FnMut(&mut T)) {
        for run in &self.runs {
            self.pool[run.range()].iter_mut().for_each(&mut visit);
        }
    }

    /// Whether every list is empty.
    pub fn is_empty(&self) -> bool {
        self.values().next().is_none()
    }

    /// Empties every list.
    pub fn clear(&mut self) {
        self.runs.clear();
        self.pool.clear();
    }
}

#[test]
fn a_removed_value_leaves_no_trace() {
    let (mut table, id) = (SideTable::default(), crate::ir::GlobalId::from_index(3));
    table.insert(id, 'x');
    assert_ne!(table, SideTable::default());
    table.remove(id);
    assert_eq!(table, SideTable::default());
}
