//! Doubly linked lists of ids, for orders that are edited in constant time.

use super::Id;

/// The ends of one list.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Chain<I> {
    pub first: Option<I>,
    pub last: Option<I>,
}

impl<I> Default for Chain<I> {
    fn default() -> Self {
        Self { first: None, last: None }
    }
}

/// The neighbours of each id, in whichever list holds it.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Links<I>(Vec<Link<I>>);

#[derive(Debug, Clone, Copy, PartialEq)]
struct Link<I> {
    previous: Option<I>,
    next: Option<I>,
}

impl<I> Default for Links<I> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<I: Id> Links<I> {
    #[inline]
    pub fn next(&self, id: I) -> Option<I> {
        self.0[id.index()].next
    }

    #[inline]
    pub fn previous(&self, id: I) -> Option<I> {
        self.0[id.index()].previous
    }

    #[inline]
    pub fn iter(&self, chain: Chain<I>) -> impl Iterator<Item = I> + Clone {
        std::iter::successors(chain.first, |&id| self.next(id))
    }

    /// Links an unlinked or the next new id in front of `before`, or else at the end.
    #[inline(always)]
    pub fn insert(&mut self, chain: &mut Chain<I>, id: I, before: Option<I>) {
        let previous = before.map_or(chain.last, |next| self.previous(next));
        let link = Link { previous, next: before };
        match self.0.get_mut(id.index()) {
            Some(place) => *place = link,
            None => self.0.push(link),
        }
        self.point_at(chain, link, Link { previous: Some(id), next: Some(id) });
    }

    /// Appends the next new id to a list that, unless it `is_last`, goes on with the id after it.
    #[inline(always)]
    pub fn push_in_run(&mut self, chain: &mut Chain<I>, id: I, is_last: bool) {
        let next = (!is_last).then_some(I::from_index(id.index() + 1));
        self.0.push(Link { previous: chain.last, next });
        *chain = Chain { first: chain.first.or(Some(id)), last: Some(id) };
    }

    pub fn unlink(&mut self, chain: &mut Chain<I>, id: I) {
        let link = self.0[id.index()];
        self.point_at(chain, link, link);
    }

    /// Makes the neighbours in `around` point across to those in `targets`.
    #[inline(always)]
    fn point_at(&mut self, chain: &mut Chain<I>, around: Link<I>, targets: Link<I>) {
        match around.previous {
            Some(previous) => self.0[previous.index()].next = targets.next,
            None => chain.first = targets.next,
        }
        match around.next {
            Some(next) => self.0[next.index()].previous = targets.previous,
            None => chain.last = targets.previous,
        }
    }

    pub fn reserve(&mut self, additional: usize) {
        self.0.reserve(additional);
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}
