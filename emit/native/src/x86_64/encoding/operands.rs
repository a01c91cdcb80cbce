//! The operands of instructions: registers, memory and constants.

use crate::image::RelocationKind;
use crate::lir::Width;

/// A general register, by its number in the encoding.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Gpr(pub u8);

impl Gpr {
    pub const RAX: Self = Self(0);
    pub const RCX: Self = Self(1);
    pub const RDX: Self = Self(2);
    pub const RBX: Self = Self(3);
    pub const RSP: Self = Self(4);
    pub const RBP: Self = Self(5);
    pub const RSI: Self = Self(6);
    pub const RDI: Self = Self(7);
    pub const R8: Self = Self(8);
    pub const R9: Self = Self(9);
    pub const R10: Self = Self(10);
    pub const R11: Self = Self(11);
    pub const R12: Self = Self(12);
    pub const R13: Self = Self(13);
    pub const R14: Self = Self(14);
    pub const R15: Self = Self(15);

    /// Its number in DWARF, which orders the first eight differently.
    pub fn dwarf(self) -> gimli::Register {
        let first_eight = [0, 2, 1, 3, 7, 6, 4, 5];
        gimli::Register(first_eight.get(usize::from(self.0)).copied().unwrap_or(self.0.into()))
    }
}

/// A vector register.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Xmm(pub u8);

/// The operand that the ModRM byte describes: a register of either kind, or memory.
#[derive(Debug, Clone, Copy)]
pub enum Rm {
    Register(u8),
    Memory {
        base: Gpr,
        offset: i32,
    },
    Indexed {
        base: Gpr,
        index: Gpr,
        scale: u8,
        offset: i32,
    },
    /// Relative to the next instruction, as the linker works it out.
    Linked {
        referent: Symbolic,
        offset: i32,
    },
    /// At this offset in the thread's control block.
    Thread(i32),
}

/// A global, and how to reach it.
#[derive(Debug, Clone, Copy)]
pub struct Symbolic(pub bitsmith_bitcode::ir::GlobalId, pub RelocationKind);

impl From<Gpr> for Rm {
    fn from(register: Gpr) -> Self {
        Self::Register(register.0)
    }
}

impl From<Xmm> for Rm {
    fn from(register: Xmm) -> Self {
        Self::Register(register.0)
    }
}

/// The constant at the end of an instruction.
#[derive(Debug, Clone, Copy)]
pub struct Immediate {
    pub(super) value: i32,
    pub(super) bytes: u8,
}

impl Immediate {
    pub const NONE: Self = Self { value: 0, bytes: 0 };

    pub fn byte(value: i32) -> Self {
        Self { value, bytes: 1 }
    }

    /// For an operation of this width. Those on 64 bits take 32.
    pub fn sized(value: i32, width: Width) -> Self {
        Self { value, bytes: width.bytes().min(4) as u8 }
    }
}
