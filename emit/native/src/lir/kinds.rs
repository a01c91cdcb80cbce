//! The widths and kinds of arithmetic that tell one operation from its relatives.

use bitsmith_bitcode::ir::{Ordering, Predicate};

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
