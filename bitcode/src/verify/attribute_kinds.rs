//! What each kind of attribute applies to, and which kinds exclude each other.

use std::ops::{BitAnd, BitOr};

use crate::ir::{Attribute, AttributeKind};

/// A set of the kinds of attribute that have a name here. Newer kinds are subject to no rule.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct KindSet(u128);

/// A [`KindSet`] of constants of [`AttributeKind`].
macro_rules! kinds {
    ($($kind:ident),* $(,)?) => {
        const {
            $crate::verify::attribute_kinds::KindSet::new(&[$($crate::ir::AttributeKind::$kind),*])
        }
    };
}
pub(super) use kinds;

impl KindSet {
    pub const fn new(mut kinds: &[AttributeKind]) -> Self {
        let mut bits = 0;
        while let [kind, rest @ ..] = kinds {
            (bits, kinds) = (bits | 1 << kind.0, rest);
        }
        Self(bits)
    }

    pub fn of<'a>(attributes: impl IntoIterator<Item = &'a Attribute>) -> Self {
        let kinds = attributes.into_iter().filter_map(Attribute::kind);
        let named = kinds.filter(|kind| kind.keyword().is_some());
        Self(named.fold(0, |bits, kind| bits | 1u128.unbounded_shl(kind.0.into())))
    }

    pub fn has(self, kind: AttributeKind) -> bool {
        self.0 >> kind.0 & 1 == 1
    }

    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn first(self) -> Option<AttributeKind> {
        (self.0 != 0).then(|| AttributeKind(self.0.trailing_zeros() as u16))
    }

    /// Two members, if it has that many.
    pub fn pair(self) -> Option<(AttributeKind, AttributeKind)> {
        self.first().zip(Self(self.0 & self.0.wrapping_sub(1)).first())
    }
}

impl BitAnd for KindSet {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for KindSet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// Those that describe a result or a parameter, and never a function.
pub(super) const OF_VALUES: KindSet = kinds![
    ALIGNMENT,
    DEREFERENCEABLE,
    DEREFERENCEABLE_OR_NULL,
    IN_REG,
    NOFPCLASS,
    NON_NULL,
    NO_ALIAS,
    NO_EXT,
    NO_UNDEF,
    RANGE,
    SIGN_EXTEND,
    ZERO_EXTEND,
];

/// Those that describe only a parameter.
pub(super) const OF_PARAMETERS: KindSet = kinds![
    ALLOCATED_POINTER,
    ALLOC_ALIGN,
    BY_REF,
    BY_VAL,
    CAPTURES,
    DEAD_ON_RETURN,
    DEAD_ON_UNWIND,
    ELEMENT_TYPE,
    IMMARG,
    INITIALIZES,
    IN_ALLOCA,
    NEST,
    NO_CAPTURE,
    RETURNED,
    STRUCT_RETURN,
    SWIFT_ASYNC,
    SWIFT_ERROR,
    SWIFT_SELF,
    WRITABLE,
];

/// Those that describe a function or a parameter. Every kind in none of the three lists describes
/// only a function.
pub(super) const OF_FUNCTIONS_OR_PARAMETERS: KindSet =
    kinds![NO_FREE, PREALLOCATED, READ_NONE, READ_ONLY, STACK_ALIGNMENT, WRITE_ONLY];

pub(super) const FOR_INTEGERS: KindSet = kinds![ALLOC_ALIGN, SIGN_EXTEND, ZERO_EXTEND];

pub(super) const FOR_POINTERS: KindSet = kinds![
    ALLOCATED_POINTER,
    BY_REF,
    BY_VAL,
    CAPTURES,
    DEAD_ON_RETURN,
    DEAD_ON_UNWIND,
    DEREFERENCEABLE,
    DEREFERENCEABLE_OR_NULL,
    ELEMENT_TYPE,
    INITIALIZES,
    IN_ALLOCA,
    NEST,
    NON_NULL,
    NO_ALIAS,
    NO_CAPTURE,
    PREALLOCATED,
    READ_NONE,
    READ_ONLY,
    STRUCT_RETURN,
    SWIFT_ERROR,
    WRITABLE,
];

/// Those that pass what the parameter points to, which must therefore have a size.
pub(super) const PASSING_MEMORY: KindSet = kinds![BY_REF, BY_VAL, IN_ALLOCA, PREALLOCATED];

/// Those that at most one parameter can have.
pub(super) const UNIQUE: KindSet =
    kinds![NEST, RETURNED, STRUCT_RETURN, SWIFT_ASYNC, SWIFT_ERROR, SWIFT_SELF];

/// Those that decide how an argument is passed.
pub(super) const OF_THE_ABI: KindSet = kinds![
    BY_REF,
    BY_VAL,
    IN_ALLOCA,
    IN_REG,
    PREALLOCATED,
    STACK_ALIGNMENT,
    STRUCT_RETURN,
    SWIFT_ASYNC,
    SWIFT_ERROR,
    SWIFT_SELF,
];

/// Sets from which a result or a parameter can have at most one.
pub(super) const EXCLUSIVE_ON_VALUES: &[KindSet] = &[
    kinds![BY_REF, BY_VAL, IN_ALLOCA, IN_REG, NEST, PREALLOCATED],
    kinds![BY_REF, BY_VAL, IN_ALLOCA, NEST, PREALLOCATED, STRUCT_RETURN],
    kinds![READ_NONE, READ_ONLY, WRITE_ONLY],
    kinds![READ_NONE, READ_ONLY, WRITABLE],
    kinds![IN_ALLOCA, READ_ONLY],
    kinds![RETURNED, STRUCT_RETURN],
    kinds![SIGN_EXTEND, ZERO_EXTEND],
];

/// Sets from which a function can have at most one.
pub(super) const EXCLUSIVE_ON_FUNCTIONS: &[KindSet] = &[
    kinds![ALWAYS_INLINE, NO_INLINE],
    kinds![READ_NONE, READ_ONLY, WRITE_ONLY],
    kinds![OPTIMIZE_FOR_DEBUGGING, OPTIMIZE_FOR_SIZE, OPTIMIZE_NONE],
    kinds![OPTIMIZE_FOR_DEBUGGING, MIN_SIZE, OPTIMIZE_NONE],
    kinds![SANITIZE_REALTIME, SANITIZE_REALTIME_BLOCKING],
];
