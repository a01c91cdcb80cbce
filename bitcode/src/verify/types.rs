//! Which types are well formed, and which have a size.

use super::checker::{Checker, Kind, Verdict, require};
use crate::collections::Id;
use crate::ir::*;

const MOST_INTEGER_BITS: u32 = 1 << 24;

pub(super) const INTEGER: Kind = ("an integer", is_integer);
pub(super) const POINTER: Kind = ("a pointer", is_pointer);
pub(super) const VECTOR: Kind = ("a vector", |ty| matches!(ty, Type::Vector { .. }));
pub(super) const BOOL: Kind = ("an `i1`", |ty| matches!(ty, Type::Integer { bits: 1 }));

pub(super) fn is_integer(ty: &Type) -> bool {
    matches!(ty, Type::Integer { .. })
}

pub(super) fn is_pointer(ty: &Type) -> bool {
    ty.address_space().is_some()
}

/// Whether a value can have this type.
pub(super) fn is_first_class(ty: &Type) -> bool {
    !matches!(ty, Type::Void | Type::Function { .. })
}

/// Whether memory can hold a value of this type, if it has a size.
pub(super) fn is_storable(ty: &Type) -> bool {
    is_first_class(ty) && !matches!(ty, Type::Label | Type::Metadata | Type::Token)
}

bitflags::bitflags! {
    /// What holds of a type because it holds of the type itself or of any of its parts.
    #[derive(Clone, Copy, Default, PartialEq)]
    struct Facts: u8 {
        const KNOWN = 1;
        const MALFORMED = 1 << 1;
        const UNSIZED = 1 << 2;
        const SCALABLE = 1 << 3;
    }
}

/// The facts of the types that have been asked about.
#[derive(Default)]
pub(super) struct TypeFacts(Vec<Facts>);

impl TypeFacts {
    #[inline]
    fn of(&mut self, types: &Types, id: TypeId) -> Facts {
        match self.0.get(id.index()) {
            Some(&facts) if !facts.is_empty() => facts,
            _ => self.learn(types, id),
        }
    }

    #[inline(never)]
    fn learn(&mut self, types: &Types, root: TypeId) -> Facts {
        self.0.resize(types.count().max(self.0.len()), Facts::empty());
        let mut pending = smallvec::SmallVec::<[_; 16]>::from_slice(&[(root, false)]);
        while let Some((id, has_parts_ready)) = pending.pop() {
            let Some((ty, &known)) = types.get(id).zip(self.0.get(id.index())) else { continue };
            // The file's pointers may close a cycle, and the reader has checked their ids.
            let has_parts = !(is_pointer(ty) && id.index() < types.read.len());
            if has_parts_ready {
                let mut inherited = Facts::empty();
                ty.for_each_type(|part| inherited |= self.known(part));
                let inherited = match ty {
                    _ if !has_parts => Facts::empty(),
                    Type::TypedPointer { .. } | Type::Target { .. } => inherited & Facts::MALFORMED,
                    _ => inherited,
                };
                self.0[id.index()] = Facts::KNOWN | inherited | own_facts(types, ty);
            } else if known.is_empty() {
                // It counts as malformed until it is done, which is what a part that holds it sees.
                self.0[id.index()] = Facts::MALFORMED;
                pending.push((id, true));
                if has_parts {
                    ty.for_each_type(|part| pending.push((part, false)));
                }
            }
        }
        self.known(root)
    }

    fn known(&self, id: TypeId) -> Facts {
        self.0.get(id.index()).copied().unwrap_or(Facts::MALFORMED)
    }
}

fn own_facts(types: &Types, ty: &Type) -> Facts {
    let is = |id: &TypeId, test: fn(&Type) -> bool| types.get(*id).is_some_and(test);
    let is_well_formed = match ty {
        Type::Integer { bits } | Type::Byte { bits } => (1..=MOST_INTEGER_BITS).contains(bits),
        Type::Pointer { .. } => !types.has_typed_pointers(),
        Type::TypedPointer { pointee, .. } => {
            is(pointee, |ty| is_storable(ty) || matches!(ty, Type::Function { .. }))
        }
        Type::Array { element, .. } => is(element, is_storable),
        Type::Vector { length, element, .. } => *length > 0 && is(element, is_vector_element),
        Type::Struct { fields, .. } | Type::NamedStruct { fields, .. } => {
            fields.iter().all(|field| is(field, is_storable))
        }
        Type::Function { result, parameters, .. } => {
            is(result, |ty| !matches!(ty, Type::Function { .. } | Type::Label | Type::Metadata))
                && parameters.iter().all(|parameter| is(parameter, is_first_class))
        }
        _ => true,
    };
    let mut facts = Facts::empty();
    facts.set(Facts::MALFORMED, !is_well_formed);
    facts.set(Facts::UNSIZED, !is_storable(ty) || matches!(ty, Type::OpaqueStruct { .. }));
    facts.set(Facts::SCALABLE, matches!(ty, Type::Vector { scalable: true, .. }));
    facts
}

fn is_vector_element(ty: &Type) -> bool {
    ty.primitive_bits().is_some()
        || is_pointer(ty)
        || matches!(ty, Type::Target { .. } | Type::Unknown(_))
}

impl<'a> Checker<'a> {
    #[inline]
    fn has_fact(&self, id: TypeId, fact: Facts) -> bool {
        self.memory.types.borrow_mut().of(self.types, id).contains(fact)
    }

    /// Once a type has passed this, it and all its parts can be looked up.
    #[inline]
    pub(super) fn check_type(&self, id: TypeId) -> Verdict {
        require!(
            !self.has_fact(id, Facts::MALFORMED),
            "the type `{}` is malformed, holds itself, or has a part that it may not have",
            self.show(id)
        );
        Ok(())
    }

    #[inline]
    pub(super) fn expect_sized(&self, what: &str, id: TypeId) -> Verdict {
        require!(!self.has_fact(id, Facts::UNSIZED), "{what} `{}` has no size", self.show(id));
        Ok(())
    }

    /// Whether it is or holds a scalable vector.
    pub(super) fn is_scalable(&self, id: TypeId) -> bool {
        self.has_fact(id, Facts::SCALABLE)
    }

    /// Writers other than LLVM's may list one type twice.
    #[inline]
    pub(super) fn is_same_type(&self, first: TypeId, second: TypeId) -> bool {
        first == second || self.are_duplicates(first, second)
    }

    #[cold]
    fn are_duplicates(&self, first: TypeId, second: TypeId) -> bool {
        let parts = match &self[first] {
            ty if ty.has_identity() => return false,
            Type::Struct { fields: parts, .. } | Type::Function { parameters: parts, .. } => {
                parts.len()
            }
            _ => 0,
        };
        self.memory.duplicates.ask((first, second), parts, || self[first] == self[second])
    }

    /// The element of a vector, or else the type itself.
    #[inline]
    pub(super) fn scalar(&self, id: TypeId) -> &'a Type {
        &self.types[self.types.scalar(id)]
    }

    /// The length of a vector, and whether it is scalable.
    #[inline]
    pub(super) fn shape(&self, id: TypeId) -> Option<(u32, bool)> {
        match self[id] {
            Type::Vector { length, scalable, .. } => Some((length, scalable)),
            _ => None,
        }
    }

    /// The size that no target can change, and whether it is scalable.
    pub(super) fn primitive_size(&self, id: TypeId) -> Option<(u64, bool)> {
        const AMX_TILE_BITS: u32 = 8192;
        let (length, scalable) = self.shape(id).unwrap_or((1, false));
        let bits = match self.scalar(id) {
            Type::X86Amx => AMX_TILE_BITS,
            scalar => scalar.primitive_bits()?,
        };
        Some((u64::from(length) * u64::from(bits), scalable))
    }

    /// Whether `bitcast` can turn one type into the other.
    pub(super) fn can_bitcast(&self, from: TypeId, to: TypeId) -> bool {
        let (source, target) = (self.scalar(from), self.scalar(to));
        let lanes = |id| self.shape(id).unwrap_or((1, false));
        match (source.address_space(), target.address_space()) {
            (Some(first), Some(second)) => first == second && lanes(from) == lanes(to),
            (None, None) => {
                let is_aggregate =
                    source.fields().is_some() || matches!(source, Type::Array { .. });
                let size = self.primitive_size(from);
                size == self.primitive_size(to) && (size.is_some() || (from == to && !is_aggregate))
            }
            _ => matches!(source, Type::Byte { .. }) || matches!(target, Type::Byte { .. }),
        }
    }

    /// Requires a pointer that, if it is typed, points to `pointee`.
    #[inline]
    pub(super) fn expect_pointer_to(&self, what: &str, pointer: Value, pointee: TypeId) -> Verdict {
        let fits = match self[self.ty(pointer)] {
            Type::Pointer { .. } => true,
            Type::TypedPointer { pointee: own, .. } => own == pointee,
            _ => false,
        };
        require!(
            fits,
            "{what} is `{}`, but must be a pointer to `{}`",
            self.show(pointer),
            self.show(pointee)
        );
        Ok(())
    }
}
