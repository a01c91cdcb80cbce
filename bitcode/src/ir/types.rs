//! Types, and the table that keeps each of them once.

use std::ops::Index;
use std::sync::{Mutex, OnceLock, PoisonError};

use foldhash::HashMap;

use super::{TypeId, UnknownRecord};
use crate::Name;
use crate::collections::{Id, ListTable};

/// A type. Two types are equal exactly when their ids are.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[expect(missing_docs, reason = "each variant explains its fields")]
pub enum Type {
    /// No value.
    Void,
    /// IEEE binary16.
    Half,
    /// The top half of a `float`.
    BFloat,
    /// IEEE binary32.
    Float,
    /// IEEE binary64.
    Double,
    /// The x87's 80 bits.
    X86Fp80,
    /// IEEE binary128.
    Fp128,
    /// PowerPC's pair of doubles.
    PpcFp128,
    /// A block.
    Label,
    /// Metadata passed to an intrinsic.
    Metadata,
    /// An MMX register, up to LLVM 19.
    X86Mmx,
    /// An AMX tile.
    X86Amx,
    /// A value that only its users may look at.
    Token,
    /// `iN`.
    Integer { bits: u32 },
    /// `bN`: raw memory, from LLVM 23.
    Byte { bits: u32 },
    /// `ptr`.
    Pointer { address_space: u32 },
    /// `T*`, the default up to LLVM 14.
    TypedPointer { pointee: TypeId, address_space: u32 },
    /// `[N x T]`.
    Array { length: u64, element: TypeId },
    /// `<N x T>`, or `<vscale x N x T>` if scalable.
    Vector { length: u32, element: TypeId, scalable: bool },
    /// A signature.
    Function { variadic: bool, result: TypeId, parameters: Vec<TypeId> },
    /// A struct that is the same as any other with its fields.
    Struct { packed: bool, fields: Vec<TypeId> },
    /// A struct that differs from every other. Its name may be empty.
    NamedStruct { name: Name, packed: bool, fields: Vec<TypeId> },
    /// A named struct whose fields are unknown.
    OpaqueStruct { name: Name },
    /// `target("name", types..., integers...)`.
    Target { name: Name, types: Vec<TypeId>, integers: Vec<u32> },
    /// A type from a newer producer.
    Unknown(Box<UnknownRecord>),
}

impl Type {
    /// Whether it is a scalar floating-point type.
    pub fn is_float(&self) -> bool {
        use Type::*;
        matches!(self, Half | BFloat | Float | Double | X86Fp80 | Fp128 | PpcFp128)
    }

    /// The width of an integer, byte or floating-point type, which no target can change.
    pub fn primitive_bits(&self) -> Option<u32> {
        Some(match *self {
            Self::Integer { bits } | Self::Byte { bits } => bits,
            Self::Half | Self::BFloat => 16,
            Self::Float => 32,
            Self::Double | Self::X86Mmx => 64,
            Self::X86Fp80 => 80,
            Self::Fp128 | Self::PpcFp128 => 128,
            _ => return None,
        })
    }

    /// The address space, if it is a pointer of either kind.
    #[inline]
    pub fn address_space(&self) -> Option<u32> {
        match *self {
            Self::Pointer { address_space } | Self::TypedPointer { address_space, .. } => {
                Some(address_space)
            }
            _ => None,
        }
    }

    /// The fields, if it is a struct that has them.
    pub fn fields(&self) -> Option<&[TypeId]> {
        match self {
            Self::Struct { fields, .. } | Self::NamedStruct { fields, .. } => Some(fields),
            _ => None,
        }
    }

    /// The type of a struct's field or an array's element.
    pub fn member(&self, index: u64) -> Option<TypeId> {
        match *self {
            Self::Array { length, element } => (index < length).then_some(element),
            _ => self.fields()?.get(usize::try_from(index).ok()?).copied(),
        }
    }

    /// Whether it differs from every other type, however alike they look.
    pub fn has_identity(&self) -> bool {
        matches!(self, Self::NamedStruct { .. } | Self::OpaqueStruct { .. })
    }
}

/// The parts of a [`Type::Function`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Signature<'a> {
    /// What it returns.
    pub result: TypeId,
    /// What it takes.
    pub parameters: &'a [TypeId],
    /// Whether it takes more after those.
    pub variadic: bool,
}

/// The types of a module. Any thread may add one, and the output does not depend on their order.
#[derive(Debug, Clone)]
pub struct Types {
    pub(crate) read: Vec<Type>,
    pub(crate) added: boxcar::Vec<Type>,
    pub(crate) unknown_operands: ListTable<TypeId, u64>,
    read_ids: OnceLock<HashMap<Type, TypeId>>,
    added_ids: AddedIds,
    typed_pointers: bool,
    /// The results of most instructions, which should cost no look-up.
    common: [OnceLock<TypeId>; 4],
}

#[derive(Debug, Default)]
struct AddedIds(Mutex<HashMap<Type, TypeId>>);

impl Clone for AddedIds {
    fn clone(&self) -> Self {
        Self(Mutex::new(self.0.lock().unwrap_or_else(PoisonError::into_inner).clone()))
    }
}

impl Types {
    /// `typed_by_default` decides the kind of pointer in a module that has none yet.
    pub(crate) fn new(read: Vec<Type>, typed_by_default: bool) -> Self {
        let first_pointer = read.iter().find(|ty| ty.address_space().is_some());
        Self {
            typed_pointers: first_pointer
                .map_or(typed_by_default, |ty| matches!(ty, Type::TypedPointer { .. })),
            read,
            added: boxcar::Vec::new(),
            unknown_operands: ListTable::default(),
            read_ids: OnceLock::new(),
            added_ids: AddedIds::default(),
            common: Default::default(),
        }
    }

    /// The number of types.
    pub fn count(&self) -> usize {
        self.read.len() + self.added.count()
    }

    /// The type, unless the id belongs to another module.
    #[inline]
    pub fn get(&self, id: TypeId) -> Option<&Type> {
        self.read.get(id.index()).or_else(|| self.added.get(id.index() - self.read.len()))
    }

    /// Whether pointers name what they point to, as they do up to LLVM 14.
    #[inline]
    pub fn has_typed_pointers(&self) -> bool {
        self.typed_pointers
    }

    /// The id of a type, which is added if it is new. A named struct is always new.
    pub fn intern(&self, ty: Type) -> TypeId {
        if let Some(id) = self.find_read(&ty) {
            return id;
        }
        let mut added_ids = self.added_ids.0.lock().unwrap_or_else(PoisonError::into_inner);
        let add = |ty: &Type| TypeId::from_index(self.read.len() + self.added.push(ty.clone()));
        if ty.has_identity() { add(&ty) } else { *added_ids.entry(ty).or_insert_with_key(add) }
    }

    fn find_read(&self, wanted: &Type) -> Option<TypeId> {
        /// For so few, building the map would take longer than the searches that it saves.
        const FEW: usize = 64;
        let literals = || {
            let numbered = self.read.iter().enumerate().filter(|(_, ty)| !ty.has_identity());
            numbered.map(|(index, ty)| (ty, TypeId::from_index(index)))
        };
        if self.read.len() <= FEW {
            return literals().find_map(|(ty, id)| (ty == wanted).then_some(id));
        }
        // In reverse, so that the first of equal types wins.
        let index = || literals().rev().map(|(ty, id)| (ty.clone(), id)).collect();
        self.read_ids.get_or_init(index).get(wanted).copied()
    }

    /// A search costs far less than the map that [`Self::intern`] builds, which many runs skip.
    #[inline]
    fn common(&self, place: usize, make: impl FnOnce() -> Type) -> TypeId {
        *self.common[place].get_or_init(|| {
            let ty = make();
            let known = self.read.iter().position(|known| *known == ty);
            known.map_or_else(|| self.intern(ty), TypeId::from_index)
        })
    }

    /// `void`.
    #[inline]
    pub fn void(&self) -> TypeId {
        self.common(0, || Type::Void)
    }

    /// `i1`.
    #[inline]
    pub fn bool(&self) -> TypeId {
        self.common(1, || Type::Integer { bits: 1 })
    }

    /// `iN`.
    pub fn integer(&self, bits: u32) -> TypeId {
        match bits {
            32 => self.common(2, || Type::Integer { bits }),
            _ => self.intern(Type::Integer { bits }),
        }
    }

    /// A pointer of this module's kind. An opaque one forgets its pointee.
    #[inline]
    pub fn pointer_to(&self, pointee: TypeId, address_space: u32) -> TypeId {
        match (self.typed_pointers, address_space) {
            (true, _) => self.intern(Type::TypedPointer { pointee, address_space }),
            (false, 0) => self.common(3, || Type::Pointer { address_space }),
            (false, _) => self.intern(Type::Pointer { address_space }),
        }
    }

    /// `ptr`, or `i8*` where pointers are typed: C's `void *`.
    pub fn byte_pointer(&self) -> TypeId {
        match self.typed_pointers {
            true => self.pointer_to(self.integer(8), 0),
            false => self.intern(Type::Pointer { address_space: 0 }),
        }
    }

    /// `[length x element]`.
    pub fn array(&self, element: TypeId, length: u64) -> TypeId {
        self.intern(Type::Array { length, element })
    }

    /// A function type that is not variadic.
    pub fn function(&self, result: TypeId, parameters: &[TypeId]) -> TypeId {
        self.intern(Type::Function { variadic: false, result, parameters: parameters.to_vec() })
    }

    /// The parts of a function type.
    #[inline]
    pub fn signature(&self, id: TypeId) -> Option<Signature<'_>> {
        match self[id] {
            Type::Function { variadic, result, ref parameters } => {
                Some(Signature { result, parameters, variadic })
            }
            _ => None,
        }
    }

    /// The element of a vector, or else the type itself.
    #[inline]
    pub fn scalar(&self, id: TypeId) -> TypeId {
        match self[id] {
            Type::Vector { element, .. } => element,
            _ => id,
        }
    }

    /// A vector of `element` as long as `shape` if that is a vector, or else `element`.
    #[inline]
    pub fn shaped_like(&self, shape: TypeId, element: TypeId) -> TypeId {
        match self[shape] {
            Type::Vector { length, scalable, .. } => {
                self.intern(Type::Vector { length, element, scalable })
            }
            _ => element,
        }
    }
}

impl Index<TypeId> for Types {
    type Output = Type;

    #[inline]
    fn index(&self, id: TypeId) -> &Type {
        self.read.get(id.index()).unwrap_or_else(|| &self.added[id.index() - self.read.len()])
    }
}
