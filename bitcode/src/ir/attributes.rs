//! Attributes of functions, calls, results and parameters.

use foldhash::HashMap;
use smallvec::SmallVec;

use super::keywords::open;
use super::{AttributesId, IntegerRange, TypeId};
use crate::collections::{Arena, ids};
use crate::{Name, Result, limits};

/// One attribute.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Attribute {
    /// An attribute without a value, such as `nounwind`.
    Flag(AttributeKind),
    /// Such as `align 8`, or `memory(read)` in its packed form.
    Integer(AttributeKind, u64),
    /// Such as `byval(%struct)`. LLVM 9 to 11 may leave the type out.
    Type(AttributeKind, Option<TypeId>),
    /// `range(i8 0, 10)`.
    Range(AttributeKind, IntegerRange),
    /// `initializes((0, 4), (8, 12))`. The ranges have one width.
    Ranges(AttributeKind, Vec<IntegerRange>),
    /// `"key"="value"`.
    Text {
        /// What it is called.
        key: Name,
        /// Empty if it has none.
        value: Name,
    },
}

impl Attribute {
    /// Its kind, unless it is text.
    pub fn kind(&self) -> Option<AttributeKind> {
        use Attribute::*;
        match self {
            Flag(kind) | Integer(kind, _) | Type(kind, _) | Range(kind, _) | Ranges(kind, _) => {
                Some(*kind)
            }
            Text { .. } => None,
        }
    }

    /// Whether a slot can hold only one of the two.
    pub fn has_same_key(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Text { key, .. }, Self::Text { key: other_key, .. }) => key == other_key,
            _ => self.kind() == other.kind(),
        }
    }
}

/// What an attribute applies to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Slot {
    /// The function, call or variable as a whole.
    Function,
    /// The result.
    Result,
    /// The parameter with this index.
    Parameter(u32),
}

/// The attributes of one slot.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct AttributeGroup {
    /// What they apply to.
    pub slot: Slot,
    /// The attributes.
    pub attributes: Vec<Attribute>,
}

ids! {
    /// An [`AttributeGroup`].
    AttributeGroupId,
}

type GroupList = SmallVec<[AttributeGroupId; 4]>;

/// The attribute lists of a module. Lists are shared, so an edit makes a new one.
#[derive(Debug, Clone, Default)]
pub struct Attributes {
    pub(crate) groups: Arena<AttributeGroupId, AttributeGroup>,
    /// The groups of each are sorted by slot.
    pub(crate) lists: Arena<AttributesId, GroupList>,
    /// Both are filled by the first edit.
    group_ids: HashMap<AttributeGroup, AttributeGroupId>,
    list_ids: HashMap<GroupList, AttributesId>,
}

impl Attributes {
    /// Adds a list that a file holds.
    pub(crate) fn push_list(&mut self, mut list: GroupList) -> Result<()> {
        let groups = &self.groups;
        list.sort_by_key(|&group| groups[group].slot);
        for of_one_slot in list.chunk_by(|&one, &next| groups[one].slot == groups[next].slot) {
            let counts = of_one_slot.iter().map(|&group| groups[group].attributes.len().max(1));
            limits::ATTRIBUTES.check(counts.sum())?;
        }
        self.lists.push(list);
        Ok(())
    }

    /// The id of every list.
    pub fn ids(&self) -> impl Iterator<Item = AttributesId> {
        self.lists.ids()
    }

    /// The groups of a list.
    pub fn groups(&self, list: Option<AttributesId>) -> impl Iterator<Item = &AttributeGroup> {
        list.into_iter().flat_map(|list| &self.lists[list]).map(|&group| &self.groups[group])
    }

    /// The attributes that a list gives to one slot.
    pub fn at(&self, list: Option<AttributesId>, slot: Slot) -> impl Iterator<Item = &Attribute> {
        let list = list.map_or(&[][..], |list| &self.lists[list]);
        let first = list.partition_point(|&group| self.groups[group].slot < slot);
        list[first..]
            .iter()
            .map(|&group| &self.groups[group])
            .take_while(move |group| group.slot == slot)
            .flat_map(|group| &group.attributes)
    }

    /// The attribute of one kind that a list gives to a slot.
    pub fn find(
        &self,
        list: Option<AttributesId>,
        slot: Slot,
        kind: AttributeKind,
    ) -> Option<&Attribute> {
        self.at(list, slot).find(|attribute| attribute.kind() == Some(kind))
    }

    /// Whether a list gives a slot an attribute of this kind.
    pub fn has(&self, list: Option<AttributesId>, slot: Slot, kind: AttributeKind) -> bool {
        self.find(list, slot, kind).is_some()
    }

    /// The value of a text attribute of the function slot.
    pub fn text(&self, list: Option<AttributesId>, wanted: &str) -> Option<&Name> {
        self.at(list, Slot::Function).find_map(|attribute| match attribute {
            Attribute::Text { key, value } if key == wanted => Some(value),
            _ => None,
        })
    }

    /// Changes the values of text attributes in every list at once.
    pub fn replace_text(&mut self, mut replacement: impl FnMut(&Name, &Name) -> Option<Name>) {
        self.group_ids.clear();
        for attribute in self.groups.iter_mut().flat_map(|(_, group)| &mut group.attributes) {
            if let Attribute::Text { key, value } = attribute
                && let Some(new) = replacement(key, value)
            {
                *value = new;
            }
        }
    }

    /// The key and the value of every text attribute of any list.
    pub fn all_text(&self) -> impl Iterator<Item = (&Name, &Name)> {
        self.groups.values().flat_map(|group| &group.attributes).filter_map(|attribute| {
            match attribute {
                Attribute::Text { key, value } => Some((key, value)),
                _ => None,
            }
        })
    }

    /// The list that results from editing the attributes of one slot.
    pub fn edited(
        &mut self,
        list: Option<AttributesId>,
        slot: Slot,
        edit: impl FnOnce(&mut Vec<Attribute>),
    ) -> Option<AttributesId> {
        if self.group_ids.is_empty() {
            self.group_ids = self.groups.iter().map(|(id, group)| (group.clone(), id)).collect();
            self.list_ids = self.lists.iter().map(|(id, list)| (list.clone(), id)).collect();
        }
        let mut attributes = self.at(list, slot).cloned().collect();
        edit(&mut attributes);

        let mut groups = list.map(|list| self.lists[list].clone()).unwrap_or_default();
        groups.retain(|&mut group| self.groups[group].slot != slot);
        if !attributes.is_empty() {
            let entry = self.group_ids.entry(AttributeGroup { slot, attributes });
            groups.push(*entry.or_insert_with_key(|group| self.groups.push(group.clone())));
            groups.sort_by_key(|&group| self.groups[group].slot);
        }
        let entry = (!groups.is_empty()).then(|| self.list_ids.entry(groups))?;
        Some(*entry.or_insert_with_key(|groups| self.lists.push(groups.clone())))
    }
}

open! {
    /// Which built-in attribute an [`Attribute`] is. A release rejects kinds newer than itself.
    AttributeKind, "attribute" {
        ALIGNMENT = 1 "align",
        ALWAYS_INLINE = 2 "alwaysinline",
        BY_VAL = 3 "byval",
        INLINE_HINT = 4 "inlinehint",
        IN_REG = 5 "inreg",
        MIN_SIZE = 6 "minsize",
        NAKED = 7 "naked",
        NEST = 8 "nest",
        NO_ALIAS = 9 "noalias",
        NO_BUILTIN = 10 "nobuiltin",
        NO_CAPTURE = 11 "nocapture",
        NO_DUPLICATE = 12 "noduplicate",
        NO_IMPLICIT_FLOAT = 13 "noimplicitfloat",
        NO_INLINE = 14 "noinline",
        NON_LAZY_BIND = 15 "nonlazybind",
        NO_RED_ZONE = 16 "noredzone",
        NO_RETURN = 17 "noreturn",
        NO_UNWIND = 18 "nounwind",
        OPTIMIZE_FOR_SIZE = 19 "optsize",
        READ_NONE = 20 "readnone",
        READ_ONLY = 21 "readonly",
        RETURNED = 22 "returned",
        RETURNS_TWICE = 23 "returns_twice",
        SIGN_EXTEND = 24 "signext",
        STACK_ALIGNMENT = 25 "alignstack",
        STACK_PROTECT = 26 "ssp",
        STACK_PROTECT_REQ = 27 "sspreq",
        STACK_PROTECT_STRONG = 28 "sspstrong",
        STRUCT_RETURN = 29 "sret",
        SANITIZE_ADDRESS = 30 "sanitize_address",
        SANITIZE_THREAD = 31 "sanitize_thread",
        SANITIZE_MEMORY = 32 "sanitize_memory",
        UNWIND_TABLE = 33 "uwtable",
        ZERO_EXTEND = 34 "zeroext",
        BUILTIN = 35 "builtin",
        COLD = 36 "cold",
        OPTIMIZE_NONE = 37 "optnone",
        IN_ALLOCA = 38 "inalloca",
        NON_NULL = 39 "nonnull",
        JUMP_TABLE = 40 "jumptable",
        DEREFERENCEABLE = 41 "dereferenceable",
        DEREFERENCEABLE_OR_NULL = 42 "dereferenceable_or_null",
        CONVERGENT = 43 "convergent",
        SAFESTACK = 44 "safestack",
        ARGUMENT_MEMORY_ONLY = 45 "argmemonly",
        SWIFT_SELF = 46 "swiftself",
        SWIFT_ERROR = 47 "swifterror",
        NO_RECURSE = 48 "norecurse",
        INACCESSIBLE_MEMORY_ONLY = 49 "inaccessiblememonly",
        INACCESSIBLE_OR_ARGUMENT_MEMORY_ONLY = 50 "inaccessiblemem_or_argmemonly",
        ALLOC_SIZE = 51 "allocsize",
        WRITE_ONLY = 52 "writeonly",
        SPECULATABLE = 53 "speculatable",
        STRICT_FP = 54 "strictfp",
        SANITIZE_HWADDRESS = 55 "sanitize_hwaddress",
        NOCF_CHECK = 56 "nocf_check",
        OPT_FOR_FUZZING = 57 "optforfuzzing",
        SHADOWCALLSTACK = 58 "shadowcallstack",
        SPECULATIVE_LOAD_HARDENING = 59 "speculative_load_hardening",
        IMMARG = 60 "immarg",
        WILL_RETURN = 61 "willreturn",
        NO_FREE = 62 "nofree",
        NO_SYNC = 63 "nosync",
        SANITIZE_MEMTAG = 64 "sanitize_memtag",
        PREALLOCATED = 65 "preallocated",
        NO_MERGE = 66 "nomerge",
        NULL_POINTER_IS_VALID = 67 "null_pointer_is_valid",
        NO_UNDEF = 68 "noundef",
        BY_REF = 69 "byref",
        MUST_PROGRESS = 70 "mustprogress",
        NO_CALLBACK = 71 "nocallback",
        HOT = 72 "hot",
        NO_PROFILE = 73 "noprofile",
        VSCALE_RANGE = 74 "vscale_range",
        SWIFT_ASYNC = 75 "swiftasync",
        NO_SANITIZE_COVERAGE = 76 "nosanitize_coverage",
        ELEMENT_TYPE = 77 "elementtype",
        DISABLE_SANITIZER_INSTRUMENTATION = 78 "disable_sanitizer_instrumentation",
        NO_SANITIZE_BOUNDS = 79 "nosanitize_bounds",
        ALLOC_ALIGN = 80 "allocalign",
        ALLOCATED_POINTER = 81 "allocptr",
        ALLOC_KIND = 82 "allockind",
        PRESPLIT_COROUTINE = 83 "presplitcoroutine",
        FNRETTHUNK_EXTERN = 84 "fn_ret_thunk_extern",
        SKIP_PROFILE = 85 "skipprofile",
        MEMORY = 86 "memory",
        NOFPCLASS = 87 "nofpclass",
        OPTIMIZE_FOR_DEBUGGING = 88 "optdebug",
        WRITABLE = 89 "writable",
        CORO_ONLY_DESTROY_WHEN_COMPLETE = 90 "coro_only_destroy_when_complete",
        DEAD_ON_UNWIND = 91 "dead_on_unwind",
        RANGE = 92 "range",
        SANITIZE_NUMERICAL_STABILITY = 93 "sanitize_numerical_stability",
        INITIALIZES = 94 "initializes",
        HYBRID_PATCHABLE = 95 "hybrid_patchable",
        SANITIZE_REALTIME = 96 "sanitize_realtime",
        SANITIZE_REALTIME_BLOCKING = 97 "sanitize_realtime_blocking",
        CORO_ELIDE_SAFE = 98 "coro_elide_safe",
        NO_EXT = 99 "noext",
        NO_DIVERGENCE_SOURCE = 100 "nodivergencesource",
        SANITIZE_TYPE = 101 "sanitize_type",
        CAPTURES = 102 "captures",
        DEAD_ON_RETURN = 103 "dead_on_return",
        SANITIZE_ALLOC_TOKEN = 104 "sanitize_alloc_token",
        NO_CREATE_UNDEF_OR_POISON = 105 "nocreateundeforpoison",
    }
}
