//! Instructions.

use smallvec::SmallVec;

use super::*;

/// An operation, and the type of its result.
#[derive(Debug, Clone, PartialEq)]
pub struct Instruction {
    /// What it does.
    pub op: Op,
    /// The type of its result, or `None` if it has none.
    pub ty: Option<TypeId>,
}

/// What an instruction does.
#[derive(Debug, Clone, PartialEq)]
#[expect(missing_docs, reason = "fields are named after the operands in LLVM's language reference")]
pub enum Op {
    /// `fneg`.
    Unary { op: UnaryOp, operand: Value, flags: OpFlags },
    /// `add`, `fmul`, `shl` and their like.
    Binary { op: BinaryOp, left: Value, right: Value, flags: OpFlags },
    /// `trunc`, `bitcast` and their like.
    Cast { op: CastOp, operand: Value, to: TypeId, flags: OpFlags },
    /// `icmp` or `fcmp`.
    Compare { predicate: Predicate, left: Value, right: Value, flags: OpFlags },
    /// `select`.
    Select { condition: Value, if_true: Value, if_false: Value, flags: OpFlags },
    /// `phi`.
    Phi { ty: TypeId, incoming: SmallVec<[Incoming; 2]>, flags: OpFlags },
    /// `freeze`, from LLVM 10.
    Freeze { operand: Value },

    /// `extractelement`.
    ExtractElement { vector: Value, index: Value },
    /// `insertelement`.
    InsertElement { vector: Value, element: Value, index: Value },
    /// `shufflevector`.
    ShuffleVector { left: Value, right: Value, mask: Value },
    /// `extractvalue`.
    ExtractValue { aggregate: Value, indices: SmallVec<[u32; 4]> },
    /// `insertvalue`.
    InsertValue { aggregate: Value, element: Value, indices: SmallVec<[u32; 4]> },

    /// `alloca`.
    Alloca { ty: TypeId, count: Value, options: AllocaOptions, address_space: u32 },
    /// `getelementptr`.
    GetElementPtr {
        source_type: TypeId,
        base: Value,
        indices: SmallVec<[Value; 2]>,
        flags: GepFlags,
    },
    /// `load`.
    Load {
        ty: TypeId,
        pointer: Value,
        align: Option<Align>,
        volatile: bool,
        atomic: Option<Atomic>,
    },
    /// `store`.
    Store {
        value: Value,
        pointer: Value,
        align: Option<Align>,
        volatile: bool,
        atomic: Option<Atomic>,
    },
    /// `fence`.
    Fence { atomic: Atomic },
    /// `cmpxchg`. It has an alignment from LLVM 13.
    CompareExchange {
        pointer: Value,
        expected: Value,
        new: Value,
        atomic: Atomic,
        on_failure: Ordering,
        volatile: bool,
        weak: bool,
        align: Option<Align>,
    },
    /// `atomicrmw`. It has an alignment from LLVM 13.
    AtomicRmw {
        op: RmwOp,
        pointer: Value,
        value: Value,
        atomic: Atomic,
        volatile: bool,
        align: Option<Align>,
    },
    /// `va_arg`.
    VaArg { list: Value, ty: TypeId },

    /// `call`.
    Call(Box<Call>),
    /// `invoke`.
    Invoke(Box<Invoke>),
    /// `callbr`, from LLVM 9.
    CallBranch(Box<CallBranch>),

    /// `ret`.
    Return { value: Option<Value> },
    /// `br` without a condition.
    Branch { target: BlockId },
    /// `br` with a condition.
    BranchIf { condition: Value, if_true: BlockId, if_false: BlockId },
    /// `switch`.
    Switch { condition: Value, default: BlockId, cases: Vec<Case> },
    /// `indirectbr`.
    IndirectBranch { address: Value, targets: Vec<BlockId> },
    /// `unreachable`.
    Unreachable,

    /// `landingpad`.
    LandingPad { ty: TypeId, cleanup: bool, clauses: Vec<Clause> },
    /// `resume`.
    Resume { exception: Value },
    /// `catchswitch`. Without `unwind`, it unwinds to the caller.
    CatchSwitch { parent: Value, handlers: Vec<BlockId>, unwind: Option<BlockId> },
    /// `catchpad`.
    CatchPad { parent: Value, arguments: Vec<Value> },
    /// `cleanuppad`.
    CleanupPad { parent: Value, arguments: Vec<Value> },
    /// `catchret`.
    CatchReturn { pad: Value, target: BlockId },
    /// `cleanupret`. Without `unwind`, it unwinds to the caller.
    CleanupReturn { pad: Value, unwind: Option<BlockId> },
}

/// The value of a phi when control comes from one block.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Incoming {
    /// The value.
    pub value: Value,
    /// The predecessor.
    pub block: BlockId,
}

/// One case of a switch.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Case {
    /// An integer constant.
    pub value: Value,
    /// Where control goes for it.
    pub target: BlockId,
}

/// One clause of a landing pad.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Clause {
    /// Whether it catches or filters.
    pub kind: ClauseKind,
    /// The type information, or an array of it.
    pub value: Value,
}

/// What makes an access atomic.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Atomic {
    /// How it is ordered against other accesses.
    pub ordering: Ordering,
    /// Among which threads.
    pub scope: SyncScopeId,
}

/// The keywords of an `alloca`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct AllocaOptions {
    /// `align`
    pub align: Option<Align>,
    /// `inalloca`
    pub in_alloca: bool,
    /// `swifterror`
    pub swift_error: bool,
}

/// What `call`, `invoke` and `callbr` have in common.
#[derive(Debug, Clone, PartialEq)]
pub struct Call {
    /// The function type by which the callee is called.
    pub signature: TypeId,
    /// A function, a pointer or inline assembly.
    pub callee: Value,
    /// The arguments.
    pub arguments: SmallVec<[Value; 4]>,
    /// It must match the callee's.
    pub convention: CallingConvention,
    /// The attributes of this call site.
    pub attributes: Option<AttributesId>,
    /// Only `call` can carry one.
    pub tail: Option<TailCall>,
    /// Fast-math flags. Only `call` can carry them.
    pub flags: OpFlags,
    /// Operand bundles.
    pub bundles: Vec<Bundle>,
}

/// A call's tail marker.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TailCall {
    /// `tail`
    May,
    /// `musttail`
    Must,
    /// `notail`
    Never,
}

/// A tagged list of extra operands on a call.
#[derive(Debug, Clone, PartialEq)]
pub struct Bundle {
    /// What they are for.
    pub tag: BundleTagId,
    /// The operands.
    pub inputs: Vec<Value>,
}

/// A call that may unwind to a handler.
#[derive(Debug, Clone, PartialEq)]
pub struct Invoke {
    /// The call.
    pub call: Call,
    /// Where control goes when it returns.
    pub normal: BlockId,
    /// Where control goes when it unwinds.
    pub unwind: BlockId,
}

/// A call of assembly that may jump.
#[derive(Debug, Clone, PartialEq)]
pub struct CallBranch {
    /// The call.
    pub call: Call,
    /// Where control goes when the assembly ends.
    pub default: BlockId,
    /// Where it may jump.
    pub targets: Vec<BlockId>,
}

impl Op {
    /// The call, if this is `call`, `invoke` or `callbr`.
    #[inline]
    pub fn as_call(&self) -> Option<&Call> {
        match self {
            Self::Call(call) => Some(call),
            Self::Invoke(invoke) => Some(&invoke.call),
            Self::CallBranch(branch) => Some(&branch.call),
            _ => None,
        }
    }

    /// The call, if this is `call`, `invoke` or `callbr`.
    #[inline]
    pub fn as_call_mut(&mut self) -> Option<&mut Call> {
        match self {
            Self::Call(call) => Some(call),
            Self::Invoke(invoke) => Some(&mut invoke.call),
            Self::CallBranch(branch) => Some(&mut branch.call),
            _ => None,
        }
    }

    /// Whether it ends a block.
    #[inline(always)]
    pub fn is_terminator(&self) -> bool {
        use Op::*;
        matches!(
            self,
            Return { .. }
                | Branch { .. }
                | BranchIf { .. }
                | Switch { .. }
                | IndirectBranch { .. }
                | Unreachable
                | Invoke(_)
                | CallBranch(_)
                | Resume { .. }
                | CatchSwitch { .. }
                | CatchReturn { .. }
                | CleanupReturn { .. }
        )
    }

    /// Whether only phis may precede it in its block: it is a phi or an exception pad.
    pub fn leads_its_block(&self) -> bool {
        use Op::*;
        matches!(
            self,
            Phi { .. }
                | LandingPad { .. }
                | CatchSwitch { .. }
                | CatchPad { .. }
                | CleanupPad { .. }
        )
    }

    /// Whether it may carry an access tag: a load, store, `call`, `va_arg` or atomic update.
    pub fn is_memory_access(&self) -> bool {
        use Op::*;
        matches!(
            self,
            Load { .. }
                | Store { .. }
                | Call(_)
                | VaArg { .. }
                | AtomicRmw { .. }
                | CompareExchange { .. }
        )
    }

    /// Reports the block at the end of each edge that leaves this instruction.
    #[inline]
    pub fn for_each_successor(&self, mut visit: impl FnMut(BlockId)) {
        if self.is_terminator() {
            self.visit(&mut |reference| {
                if let Reference::Block(block) = reference {
                    visit(block);
                }
            });
        }
    }

    /// The block at the end of each edge that leaves it, with repeats.
    pub fn successors(&self) -> Vec<BlockId> {
        let mut blocks = Vec::new();
        self.for_each_successor(|block| blocks.push(block));
        blocks
    }

    /// The keyword of LLVM's assembly. Floating-point arithmetic has its integer twin's.
    pub fn mnemonic(&self) -> &'static str {
        match self {
            Self::Unary { op, .. } => op.keyword(),
            Self::Binary { op, .. } => op.keyword(),
            Self::Cast { op, .. } => op.keyword(),
            Self::Compare { predicate, .. } if predicate.is_float() => "fcmp",
            Self::Compare { .. } => "icmp",
            Self::Select { .. } => "select",
            Self::Phi { .. } => "phi",
            Self::Freeze { .. } => "freeze",
            Self::ExtractElement { .. } => "extractelement",
            Self::InsertElement { .. } => "insertelement",
            Self::ShuffleVector { .. } => "shufflevector",
            Self::ExtractValue { .. } => "extractvalue",
            Self::InsertValue { .. } => "insertvalue",
            Self::Alloca { .. } => "alloca",
            Self::GetElementPtr { .. } => "getelementptr",
            Self::Load { .. } => "load",
            Self::Store { .. } => "store",
            Self::Fence { .. } => "fence",
            Self::CompareExchange { .. } => "cmpxchg",
            Self::AtomicRmw { .. } => "atomicrmw",
            Self::VaArg { .. } => "va_arg",
            Self::Call(_) => "call",
            Self::Invoke(_) => "invoke",
            Self::CallBranch(_) => "callbr",
            Self::Return { .. } => "ret",
            Self::Branch { .. } | Self::BranchIf { .. } => "br",
            Self::Switch { .. } => "switch",
            Self::IndirectBranch { .. } => "indirectbr",
            Self::Unreachable => "unreachable",
            Self::LandingPad { .. } => "landingpad",
            Self::Resume { .. } => "resume",
            Self::CatchSwitch { .. } => "catchswitch",
            Self::CatchPad { .. } => "catchpad",
            Self::CleanupPad { .. } => "cleanuppad",
            Self::CatchReturn { .. } => "catchret",
            Self::CleanupReturn { .. } => "cleanupret",
        }
    }
}

#[cfg(all(test, target_pointer_width = "64"))]
#[test]
fn instructions_grow_only_on_purpose() {
    assert_eq!(size_of::<Option<Instruction>>(), 56);
}
