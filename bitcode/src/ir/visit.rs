//! Finding and replacing the ids inside any piece of IR.

use smallvec::SmallVec;

use super::*;
use crate::Name;

/// An id found by [`Visit::visit`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reference {
    /// An operand.
    Value(Value),
    /// A block of the same body.
    Block(BlockId),
    /// Metadata that is not wrapped in a [`Value`].
    Metadata(MetadataId),
    /// A type.
    Type(TypeId),
}

/// An id found by [`Visit::visit_mut`].
#[derive(Debug)]
pub enum ReferenceMut<'a> {
    /// An operand.
    Value(&'a mut Value),
    /// A block of the same body.
    Block(&'a mut BlockId),
    /// Metadata that is not wrapped in a [`Value`].
    Metadata(&'a mut MetadataId),
    /// A type.
    Type(&'a mut TypeId),
}

/// IR that holds ids. Implementations come from the same statement as the record's layout.
pub trait Visit {
    /// Reports each id held directly, in the order of the record.
    fn visit(&self, visit: &mut impl FnMut(Reference));

    /// Offers each id held directly for replacement.
    fn visit_mut(&mut self, visit: &mut impl FnMut(ReferenceMut<'_>));

    /// Reports each operand.
    #[inline]
    fn for_each_value(&self, mut visit: impl FnMut(Value)) {
        self.visit(&mut |reference| {
            if let Reference::Value(value) = reference {
                visit(value);
            }
        });
    }

    /// Offers each operand for replacement.
    #[inline]
    fn for_each_value_mut(&mut self, mut visit: impl FnMut(&mut Value)) {
        self.visit_mut(&mut |reference| {
            if let ReferenceMut::Value(value) = reference {
                visit(value);
            }
        });
    }

    /// Reports each metadata id, wrapped in a value or not.
    #[inline]
    fn for_each_metadata(&self, mut visit: impl FnMut(MetadataId)) {
        self.visit(&mut |reference| {
            if let Reference::Metadata(id) | Reference::Value(Value::Metadata(id)) = reference {
                visit(id);
            }
        });
    }

    /// Reports each type.
    #[inline]
    fn for_each_type(&self, mut visit: impl FnMut(TypeId)) {
        self.visit(&mut |reference| {
            if let Reference::Type(id) = reference {
                visit(id);
            }
        });
    }
}

macro_rules! is_an_id {
    ($($id:ty => $variant:ident),*) => {$(
        impl Visit for $id {
            #[inline]
            fn visit(&self, visit: &mut impl FnMut(Reference)) {
                visit(Reference::$variant(*self));
            }

            #[inline]
            fn visit_mut(&mut self, visit: &mut impl FnMut(ReferenceMut<'_>)) {
                visit(ReferenceMut::$variant(self));
            }
        }
    )*};
}

is_an_id!(Value => Value, BlockId => Block, MetadataId => Metadata, TypeId => Type);

/// Implements [`Visit`] for a struct, given the fields that hold ids.
macro_rules! holds_ids {
    ($type:ty { $($field:ident),* }) => {
        #[allow(unused_variables, reason = "there may be no fields")]
        impl $crate::ir::Visit for $type {
            #[inline]
            fn visit(&self, visit: &mut impl FnMut($crate::ir::Reference)) {
                $($crate::ir::Visit::visit(&self.$field, visit);)*
            }

            #[inline]
            fn visit_mut(&mut self, visit: &mut impl FnMut($crate::ir::ReferenceMut<'_>)) {
                $($crate::ir::Visit::visit_mut(&mut self.$field, visit);)*
            }
        }
    };
}
pub(crate) use holds_ids;

macro_rules! holds_no_ids {
    ($($type:ty),*) => { $($crate::ir::holds_ids!($type {});)* };
}
pub(crate) use holds_no_ids;

holds_no_ids!(
    bool,
    u8,
    u32,
    u64,
    i64,
    Name,
    Align,
    OpFlags,
    GepFlags,
    SyncScopeId,
    BundleTagId,
    KindId
);

macro_rules! holds_items {
    ($([$($generics:tt)*] $container:ty),*) => {$(
        impl<T: Visit, $($generics)*> Visit for $container {
            #[inline]
            fn visit(&self, visit: &mut impl FnMut(Reference)) {
                self.iter().for_each(|item| item.visit(visit));
            }

            #[inline]
            fn visit_mut(&mut self, visit: &mut impl FnMut(ReferenceMut<'_>)) {
                self.iter_mut().for_each(|item| item.visit_mut(visit));
            }
        }
    )*};
}

holds_items!([] Option<T>, [] Vec<T>, [const N: usize] SmallVec<[T; N]>);

impl<T: Visit> Visit for Box<T> {
    #[inline]
    fn visit(&self, visit: &mut impl FnMut(Reference)) {
        (**self).visit(visit);
    }

    #[inline]
    fn visit_mut(&mut self, visit: &mut impl FnMut(ReferenceMut<'_>)) {
        (**self).visit_mut(visit);
    }
}
