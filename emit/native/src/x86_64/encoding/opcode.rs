//! What selects an instruction, and the families of instructions that share encodings.

use crate::lir::{Precision, Width};

/// The bytes that select an instruction, apart from those for its width and its registers.
#[derive(Debug, Clone, Copy)]
pub struct Opcode {
    pub(super) prefix: Option<u8>,
    pub(super) is_escaped: bool,
    /// What follows the escape in an opcode of three bytes.
    pub(super) map: Option<Map>,
    pub(super) byte: u8,
}

/// The two tables of three-byte opcodes.
#[derive(Debug, Clone, Copy)]
pub enum Map {
    WithoutImmediate = 0x38,
    WithImmediate = 0x3a,
}

impl Opcode {
    pub const fn plain(byte: u8) -> Self {
        Self { prefix: None, is_escaped: false, map: None, byte }
    }

    pub const fn escaped(byte: u8) -> Self {
        Self { prefix: None, is_escaped: true, map: None, byte }
    }

    pub const fn with_prefix(self, prefix: u8) -> Self {
        Self { prefix: Some(prefix), ..self }
    }

    pub const fn in_map(self, map: Map) -> Self {
        Self { map: Some(map), ..self }
    }

    /// The twin that works on bytes if that is the width. It differs in the lowest bit.
    #[inline(always)]
    pub const fn sized(self, width: Width) -> Self {
        Self { byte: self.byte - matches!(width, Width::W8) as u8, ..self }
    }

    /// The member of a family of conditional instructions.
    pub fn when(self, flags: Flags) -> Self {
        Self { byte: self.byte + flags as u8, ..self }
    }

    /// The form of an SSE instruction that works on one number.
    pub const fn scalar(self, precision: Precision) -> Self {
        self.with_prefix(if let Precision::Single = precision { 0xf3 } else { 0xf2 })
    }

    /// The form of an SSE instruction that works on every lane.
    pub const fn packed(self, precision: Precision) -> Self {
        if let Precision::Single = precision { self } else { self.with_prefix(0x66) }
    }
}

/// An instruction that has three more bits of opcode in place of a register.
#[derive(Debug, Clone, Copy)]
pub struct Extended(pub Opcode, pub u8);

/// The instructions that share the encodings of `add`.
#[derive(Debug, Clone, Copy)]
pub enum Alu {
    Add = 0,
    Or = 1,
    And = 4,
    Sub = 5,
    Xor = 6,
    Cmp = 7,
}

/// The instructions that share the encodings of `shl`.
#[derive(Debug, Clone, Copy)]
pub enum Shift {
    Rol = 0,
    Shl = 4,
    Shr = 5,
    Sar = 7,
}

/// A condition on the flags.
#[derive(Debug, Clone, Copy)]
pub enum Flags {
    Below = 2,
    AboveOrEqual = 3,
    Equal = 4,
    NotEqual = 5,
    BelowOrEqual = 6,
    Above = 7,
    Parity = 10,
    NoParity = 11,
    Less = 12,
    GreaterOrEqual = 13,
    LessOrEqual = 14,
    Greater = 15,
}
