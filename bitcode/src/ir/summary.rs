//! The summary by which a link-time optimiser plans its work without reading any body.
//!
//! A stale summary miscompiles, so it is read-only here: the writer brings it up to date.

use super::{GlobalId, Linkage, Visibility};
use crate::Name;

/// Which kind of link-time optimisation a summary asks for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SummaryKind {
    /// ThinLTO.
    Thin,
    /// Full LTO.
    Full,
}

/// The summary of a module.
#[derive(Debug, Clone, PartialEq)]
pub struct Summary {
    /// The version of its records.
    pub version: u32,
    /// One for each definition.
    pub entries: Vec<SummaryEntry>,
    /// What concerns the whole module.
    pub details: Vec<SummaryDetail>,
}

impl Summary {
    /// Everything that its entries and details refer to.
    pub fn targets(&self) -> Vec<SummaryTarget> {
        let mut targets: Vec<_> = self.details.iter().flat_map(SummaryDetail::targets).collect();
        for entry in &self.entries {
            targets.extend(entry.references.iter().map(|reference| reference.target));
            match &entry.kind {
                EntryKind::Alias(aliasee) => targets.push(*aliasee),
                EntryKind::Variable { virtual_functions, .. } => {
                    targets.extend(virtual_functions.iter().map(|slot| slot.target));
                }
                EntryKind::Function(function) => {
                    targets.extend(function.calls.iter().map(|call| call.callee));
                    targets.extend(function.details.iter().flat_map(SummaryDetail::targets));
                }
            }
        }
        targets
    }
}

/// What a summary says of one definition.
#[derive(Debug, Clone, PartialEq)]
pub struct SummaryEntry {
    /// The definition.
    pub global: GlobalId,
    /// A second copy of its linkage.
    pub linkage: Linkage,
    /// A second copy of its visibility. From LLVM 13.
    pub visibility: Visibility,
    /// What the optimiser may do with it.
    pub flags: EntryFlags,
    /// The globals whose addresses it uses other than by calling them.
    pub references: Vec<SummaryReference>,
    /// What depends on the kind of global.
    pub kind: EntryKind,
}

/// The part of a [`SummaryEntry`] that depends on the kind of global.
#[derive(Debug, Clone, PartialEq)]
pub enum EntryKind {
    /// A function.
    Function(FunctionSummary),
    /// A variable.
    Variable {
        /// From version 5.
        flags: VariableFlags,
        /// For a vtable, its functions.
        virtual_functions: Vec<AtOffset>,
    },
    /// An alias of this global.
    Alias(SummaryTarget),
}

/// What a summary says of a function.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct FunctionSummary {
    /// Its size, which decides whether it is imported.
    pub instruction_count: u32,
    /// From version 4.
    pub flags: FunctionFlags,
    /// What the weights of its calls mean.
    pub weights: Weights,
    /// The functions that it calls.
    pub calls: Vec<CallEdge>,
    /// Its type tests, memory profile and use of pointer parameters.
    pub details: Vec<SummaryDetail>,
}

/// What the weight of a [`CallEdge`] means.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Weights {
    /// Edges have none.
    None,
    /// How hot the call is, and from LLVM 18 whether it is a tail call.
    #[default]
    Hotness,
    /// How often the call runs for each entry of the caller.
    RelativeFrequency,
}

/// A call from one function to another.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct CallEdge {
    /// What is called.
    pub callee: SummaryTarget,
    /// Zero if nothing is known.
    pub weight: u64,
}

/// A global in a summary.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum SummaryTarget {
    /// One of the module's.
    Global(GlobalId),
    /// One that only a profile mentions.
    Guid(u64),
}

/// A use of a global's address.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct SummaryReference {
    /// The global.
    pub target: SummaryTarget,
    /// What is done with it.
    pub access: Access,
}

/// What a function does with a global's address.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    /// Anything.
    Any,
    /// It only loads from it.
    ReadOnly,
    /// It only stores to it.
    WriteOnly,
}

/// A function in a vtable, or a vtable's address point.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct AtOffset {
    /// The function or the vtable.
    pub target: SummaryTarget,
    /// Where in the vtable.
    pub offset: u64,
}

/// A record that qualifies a function's entry or the whole summary.
#[derive(Debug, Clone, PartialEq)]
pub enum SummaryDetail {
    /// The vtables that are compatible with a type.
    TypeVtables {
        /// The type's identifier.
        type_id: Name,
        /// Its vtables.
        vtables: Vec<AtOffset>,
    },
    /// A call on a path to a profiled allocation.
    Callsite {
        /// What is called.
        callee: SummaryTarget,
        /// The inlined frames.
        stack: Vec<u64>,
    },
    /// Which bytes a function reaches through its pointer parameters.
    ParameterAccess(Vec<ParameterAccess>),
    /// A record that mentions no global, such as flags, type tests or stack ids.
    Plain {
        /// One of [`codes::summary`](crate::codes::summary).
        code: u32,
        /// Its operands.
        operands: Vec<u64>,
    },
}

impl SummaryDetail {
    /// Everything that it refers to.
    pub fn targets(&self) -> Vec<SummaryTarget> {
        match self {
            Self::TypeVtables { vtables, .. } => {
                vtables.iter().map(|vtable| vtable.target).collect()
            }
            Self::Callsite { callee, .. } => vec![*callee],
            Self::ParameterAccess(accesses) => {
                accesses.iter().flat_map(|access| &access.calls).map(|call| call.callee).collect()
            }
            Self::Plain { .. } => Vec::new(),
        }
    }
}

/// Which bytes a function reaches through one parameter.
#[derive(Debug, Clone, PartialEq)]
pub struct ParameterAccess {
    /// The index of the parameter.
    pub parameter: u64,
    /// The first offset that it touches itself.
    pub start: i64,
    /// The offset after the last.
    pub end: i64,
    /// Where it passes the pointer on.
    pub calls: Vec<PassedParameter>,
}

/// A pointer parameter passed on to another function.
#[derive(Debug, Clone, PartialEq)]
pub struct PassedParameter {
    /// The index of the callee's parameter.
    pub parameter: u64,
    /// The callee.
    pub callee: SummaryTarget,
    /// The least offset that is added.
    pub start: i64,
    /// The offset after the greatest.
    pub end: i64,
}

bitflags::bitflags! {
    /// What the optimiser may do with a definition.
    #[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
    pub struct EntryFlags: u16 {
        /// It must not be copied into another module.
        const NOT_IMPORTABLE = 1 << 4;
        /// It is kept even if nothing refers to it.
        const LIVE = 1 << 5;
        /// It is `dso_local`.
        const DSO_LOCAL = 1 << 6;
        /// It need not be exported if every copy says so.
        const CAN_AUTO_HIDE = 1 << 7;
    }

    /// What is known of a function's behaviour.
    #[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
    pub struct FunctionFlags: u16 {
        /// It touches no memory.
        const READ_NONE = 1;
        /// It writes no memory.
        const READ_ONLY = 1 << 1;
        /// It is `norecurse`.
        const NO_RECURSE = 1 << 2;
        /// Its result is `noalias`.
        const RESULT_DOES_NOT_ALIAS = 1 << 3;
        /// It is `noinline`.
        const NO_INLINE = 1 << 4;
        /// It is `alwaysinline`.
        const ALWAYS_INLINE = 1 << 5;
        /// It is `nounwind`.
        const NO_UNWIND = 1 << 6;
        /// One of its instructions may throw.
        const MAY_THROW = 1 << 7;
        /// It calls something that has no edge.
        const HAS_UNKNOWN_CALL = 1 << 8;
        /// Its entry block ends in `unreachable`.
        const MUST_BE_UNREACHABLE = 1 << 9;
    }

    /// What is known of a variable.
    #[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
    pub struct VariableFlags: u16 {
        /// The link may find that it is never written.
        const MAY_BE_READ_ONLY = 1;
        /// The link may find that it is never read.
        const MAY_BE_WRITE_ONLY = 1 << 1;
        /// It is `constant`.
        const CONSTANT = 1 << 2;
    }
}
