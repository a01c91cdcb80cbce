//! The operations of the low-level IR.

use bitsmith_bitcode::ir::{GlobalId, InstructionId, Ordering, Predicate};

use super::{Address, Label, Operand, SlotId, Span};

/// What an instruction does.
#[derive(Debug, Clone, Copy)]
pub enum Op {
    /// Nothing: what dead code becomes.
    Nothing,
    /// What follows comes from the source line of this instruction.
    Line(InstructionId),

    Constant(i64),
    /// The low 64 bits of the operand, in the class of the result.
    Copy(Operand),
    /// Assignments that all read before any writes.
    Moves(Span),
    Binary {
        op: IntegerOp,
        width: Width,
        left: Operand,
        right: Operand,
    },
    Unary {
        op: BitOp,
        operand: Operand,
    },
    /// From 8, 16 or 32 bits to 64.
    Extend {
        from: Width,
        signed: bool,
        operand: Operand,
    },
    /// 1 if the condition holds, or else 0.
    Set(Condition),
    Select {
        condition: Condition,
        if_true: Operand,
        if_false: Operand,
    },

    Vector {
        op: VectorOp,
        left: Operand,
        right: Operand,
    },
    Convert {
        op: Conversion,
        operand: Operand,
    },
    /// Works on the stack of the x87, on targets that have its type.
    Extended {
        op: ExtendedOp,
        address: Address,
    },
    /// An instruction that only this target has, by its number in the target's own table.
    Native {
        instruction: u8,
        immediate: Option<u8>,
        left: Operand,
        right: Operand,
    },

    Address(Address),
    /// The address of a global that another file may define.
    FarAddress(GlobalId),
    /// The address of this thread's copy, in the executable's own block or at a looked-up offset.
    ThreadAddress {
        global: GlobalId,
        is_own: bool,
    },
    LabelAddress(Label),
    /// Fills the rest of the register with zeros.
    Load {
        width: Width,
        address: Address,
        access: Access,
    },
    Store {
        width: Width,
        address: Address,
        value: Operand,
        access: Access,
    },
    /// Sequentially consistent, as are the next three. Gives the old value.
    AtomicExchange {
        width: Width,
        pointer: Operand,
        value: Operand,
    },
    AtomicAdd {
        width: Width,
        pointer: Operand,
        value: Operand,
    },
    CompareExchange {
        width: Width,
        pointer: Operand,
        expected: Operand,
        new: Operand,
    },
    /// For 128 bits. The slot holds the expected value and the new one, and gets the old one.
    CompareExchangeWide {
        pointer: Operand,
        values: SlotId,
    },
    Fence(Ordering),

    /// Takes bytes from the stack, and gives an address with at least the stack's alignment.
    Allocate(Operand),
    SetStackPointer(Operand),
    Read(MachineValue),
    Signal(Signal),

    Label(Label),
    /// Where the unwinder enters. Saves the exception and the selector as two words of the slot.
    Landing(SlotId),
    Jump(Label),
    Branch {
        condition: Condition,
        target: Label,
    },
    /// The index must be in range.
    JumpTable {
        index: Operand,
        targets: Span,
    },
    JumpIndirect {
        address: Operand,
        targets: Span,
    },
    /// Goes on at an address in another frame, with that frame's address and stack pointer.
    JumpToFrame {
        address: Operand,
        frame: Operand,
        stack: Operand,
    },
    /// An index into [`Code::calls`](super::Code::calls).
    Call(u32),
    /// Returns, after these moves.
    Return(Span),
}

impl Op {
    /// Whether it can go if nothing uses its result.
    #[inline]
    pub fn is_pure(&self) -> bool {
        use Op::*;
        matches!(
            self,
            Constant(_)
                | Copy(_)
                | Binary { .. }
                | Unary { .. }
                | Extend { .. }
                | Set(_)
                | Select { .. }
                | Vector { .. }
                | Convert { .. }
                | Address(_)
                | FarAddress(_)
                | ThreadAddress { .. }
                | LabelAddress(_)
                | Load { access: Access::Plain, .. }
        )
    }

    /// Reports the operands that it holds itself, which leaves out those of moves.
    #[inline(always)]
    pub fn for_each_input(&self, mut visit: impl FnMut(Operand)) {
        use Op::*;
        let address_inputs = |address: &super::Address| {
            [address.base, address.index().map_or(Operand::ZERO, Operand::Virtual)]
        };
        match *self {
            Copy(operand)
            | Unary { operand, .. }
            | Extend { operand, .. }
            | Convert { operand, .. }
            | CompareExchangeWide { pointer: operand, .. }
            | Allocate(operand)
            | SetStackPointer(operand)
            | JumpTable { index: operand, .. }
            | JumpIndirect { address: operand, .. } => visit(operand),
            Binary { left, right, .. }
            | Vector { left, right, .. }
            | Native { left, right, .. }
            | Set(Condition { left, right, .. })
            | Branch { condition: Condition { left, right, .. }, .. }
            | AtomicExchange { pointer: left, value: right, .. }
            | AtomicAdd { pointer: left, value: right, .. } => {
                visit(left);
                visit(right);
            }
            Select { condition, if_true, if_false } => {
                [condition.left, condition.right, if_true, if_false].into_iter().for_each(visit);
            }
            CompareExchange { pointer, expected, new, .. } => {
                [pointer, expected, new].into_iter().for_each(visit);
            }
            JumpToFrame { address, frame, stack } => {
                [address, frame, stack].into_iter().for_each(visit);
            }
            Address(ref address) | Load { ref address, .. } | Extended { ref address, .. } => {
                address_inputs(address).into_iter().for_each(visit);
            }
            Store { ref address, value, .. } => {
                visit(value);
                address_inputs(address).into_iter().for_each(visit);
            }
            Nothing
            | Line(_)
            | Constant(_)
            | Moves(_)
            | FarAddress(_)
            | ThreadAddress { .. }
            | LabelAddress(_)
            | Fence(_)
            | Read(_)
            | Signal(_)
            | Label(_)
            | Landing(_)
            | Jump(_)
            | Call(_)
            | Return(_) => {}
        }
    }
}

/// How many bits an operation works on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Width {
    W8,
    W16,
    W32,
    W64,
    W128,
}

impl Width {
    /// The width with exactly this many bits.
    #[inline]
    pub fn exactly(bits: u32) -> Option<Self> {
        Some(match bits {
            8 => Self::W8,
            16 => Self::W16,
            32 => Self::W32,
            64 => Self::W64,
            128 => Self::W128,
            _ => return None,
        })
    }

    /// The widest one within this many bytes.
    pub fn within(bytes: u32) -> Self {
        Self::exactly(8 << bytes.clamp(1, 16).ilog2()).unwrap_or(Self::W8)
    }

    /// The width at which to do arithmetic on this many bits.
    #[inline]
    pub fn for_arithmetic(bits: u32) -> Self {
        if bits <= 32 { Self::W32 } else { Self::W64 }
    }

    pub fn bytes(self) -> u32 {
        1 << self as u32
    }

    pub fn bits(self) -> u32 {
        self.bytes() * 8
    }
}

/// Arithmetic on 32 or 64 bits. The former clears the upper half. Shift counts wrap at the width.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum IntegerOp {
    Add,
    Subtract,
    Multiply,
    /// The upper half of the unsigned product.
    MultiplyHigh,
    Divide {
        signed: bool,
    },
    Remainder {
        signed: bool,
    },
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight {
        signed: bool,
    },
    RotateLeft,
}

impl IntegerOp {
    /// The shift that brings in zeros.
    pub const SHIFT_RIGHT: Self = Self::ShiftRight { signed: false };

    pub fn is_commutative(self) -> bool {
        use IntegerOp::*;
        matches!(self, Add | Multiply | MultiplyHigh | And | Or | Xor)
    }
}

/// An operation on the 64 bits of one word. The counts give 64 for zero.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BitOp {
    LeadingZeros,
    TrailingZeros,
    SwapBytes,
}

/// The floating-point formats that vector registers compute in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Precision {
    Single,
    Double,
}

/// Floating-point arithmetic.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FloatOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    /// Of the right operand.
    SquareRoot,
}

/// An operation on two vector registers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum VectorOp {
    /// On the lowest lane.
    Scalar(FloatOp, Precision),
    /// On every lane.
    Packed(FloatOp, Precision),
    Add(Width),
    Subtract(Width),
    And,
    Or,
    Xor,
    /// The low half of the left operand, then the low half of the right one.
    JoinHalves,
}

/// A conversion of one operand. Integers are signed words.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Conversion {
    IntegerToFloat(Precision),
    /// Rounds towards zero.
    FloatToInteger(Precision),
    /// To this precision from the other.
    Resize(Precision),
    /// The upper half of a vector, as a word.
    HighHalf,
}

/// An operation on the x87's stack. Only pushing and popping look at the address.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ExtendedOp {
    Push(ExtendedSource),
    /// An integer is rounded towards zero, and may overwrite the four bytes behind it.
    Pop(ExtendedSource),
    /// Replaces the operands, of which the right one is on top.
    Compute(FloatOp),
    /// Pops two operands, of which the right one is on top, and gives 1 or 0.
    Compare(Predicate),
}

/// What the x87 finds or leaves in memory.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ExtendedSource {
    Float(Precision),
    Extended,
    Integer,
}

/// What a load or a store promises.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Plain,
    Volatile,
    Atomic(Ordering),
}

/// Something that the machine knows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MachineValue {
    StackPointer,
    /// Where the caller's frame address lies, with the return address behind it.
    FrameAddress,
    /// The stack protector's secret.
    StackGuard,
    CycleCounter,
    ThreadPointer,
    /// As C's `FLT_ROUNDS` numbers it.
    RoundingMode,
    /// From the stack pointer up to the latest dynamic alloca.
    OutgoingSize,
}

/// An instruction without operands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Signal {
    Trap,
    Breakpoint,
    /// Tells the processor that this is a spin loop.
    Pause,
    /// Waits for all earlier instructions.
    LoadFence,
}

/// A comparison.
#[derive(Debug, Clone, Copy)]
pub struct Condition {
    pub test: Test,
    pub left: Operand,
    pub right: Operand,
}

/// How a [`Condition`] compares.
#[derive(Debug, Clone, Copy)]
pub enum Test {
    Integer(Predicate, Width),
    /// Neither of the two constant predicates.
    Float(Predicate, Precision),
    /// Whether the lowest bit of the left operand is this.
    LowBit(bool),
}

impl Condition {
    /// A comparison of whole words.
    pub fn words(predicate: Predicate, left: Operand, right: Operand) -> Self {
        Self { test: Test::Integer(predicate, Width::W64), left, right }
    }

    /// The condition that holds exactly when this one does not.
    pub fn negated(self) -> Self {
        let test = match self.test {
            Test::Integer(predicate, width) => Test::Integer(opposite(predicate), width),
            Test::Float(predicate, precision) => Test::Float(opposite(predicate), precision),
            Test::LowBit(bit) => Test::LowBit(!bit),
        };
        Self { test, ..self }
    }
}

fn opposite(predicate: Predicate) -> Predicate {
    macro_rules! pairs {
        ($($one:ident $other:ident,)*) => {
            match predicate {
                $(Predicate::$one => Predicate::$other, Predicate::$other => Predicate::$one,)*
            }
        };
    }
    pairs! {
        FloatFalse FloatTrue,
        Ordered Unordered,
        OrderedEqual UnorderedNotEqual,
        OrderedNotEqual UnorderedEqual,
        OrderedGreater UnorderedLessOrEqual,
        OrderedGreaterOrEqual UnorderedLess,
        OrderedLess UnorderedGreaterOrEqual,
        OrderedLessOrEqual UnorderedGreater,
        Equal NotEqual,
        UnsignedGreater UnsignedLessOrEqual,
        UnsignedLess UnsignedGreaterOrEqual,
        SignedGreater SignedLessOrEqual,
        SignedLess SignedGreaterOrEqual,
    }
}
