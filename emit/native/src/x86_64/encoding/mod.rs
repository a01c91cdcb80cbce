//! Instructions as bytes.

use crate::image::{Referent, Relocation, RelocationKind};
use crate::lir::{Label, Precision, Width};
use crate::target::{Fixup, MachineCode};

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

/// The bytes that select an instruction, apart from those for its width and its registers.
#[derive(Debug, Clone, Copy)]
pub struct Opcode {
    prefix: Option<u8>,
    is_escaped: bool,
    byte: u8,
}

impl Opcode {
    const fn plain(byte: u8) -> Self {
        Self { prefix: None, is_escaped: false, byte }
    }

    const fn escaped(byte: u8) -> Self {
        Self { prefix: None, is_escaped: true, byte }
    }

    const fn with_prefix(self, prefix: u8) -> Self {
        Self { prefix: Some(prefix), ..self }
    }

    /// The twin that works on bytes if that is the width. It differs in the lowest bit.
    #[inline(always)]
    pub fn sized(self, width: Width) -> Self {
        Self { byte: self.byte - u8::from(width == Width::W8), ..self }
    }

    /// The member of a family of conditional instructions.
    pub fn when(self, flags: Flags) -> Self {
        Self { byte: self.byte + flags as u8, ..self }
    }

    /// The form of an SSE instruction that works on one number.
    pub fn scalar(self, precision: Precision) -> Self {
        self.with_prefix(if precision == Precision::Single { 0xf3 } else { 0xf2 })
    }

    /// The form of an SSE instruction that works on every lane.
    pub fn packed(self, precision: Precision) -> Self {
        if precision == Precision::Single { self } else { self.with_prefix(0x66) }
    }
}

/// An instruction that has three more bits of opcode in place of a register.
#[derive(Debug, Clone, Copy)]
pub struct Extended(pub Opcode, pub u8);

/// Instructions by their mnemonics. Those that write their [`Rm`] operand end in `_TO`.
pub mod opcodes {
    use super::{Extended, Opcode};

    const fn sse2(byte: u8) -> Opcode {
        Opcode::escaped(byte).with_prefix(0x66)
    }

    const fn extended(byte: u8, extension: u8) -> Extended {
        Extended(Opcode::plain(byte), extension)
    }

    pub const MOV: Opcode = Opcode::plain(0x8b);
    pub const MOV_TO: Opcode = Opcode::plain(0x89);
    pub const MOV_IMMEDIATE: Extended = extended(0xc7, 0);
    pub const MOVZX: Opcode = Opcode::escaped(0xb7);
    pub const MOVSX: Opcode = Opcode::escaped(0xbf);
    pub const MOVSXD: Opcode = Opcode::plain(0x63);
    pub const LEA: Opcode = Opcode::plain(0x8d);
    pub const CMOV: Opcode = Opcode::escaped(0x40);
    pub const SET: Opcode = Opcode::escaped(0x90);
    pub const TEST: Opcode = Opcode::plain(0x85);
    pub const TEST_IMMEDIATE: Extended = extended(0xf7, 0);
    pub const IMUL: Opcode = Opcode::escaped(0xaf);
    pub const IMUL_IMMEDIATE: Opcode = Opcode::plain(0x69);
    pub const MUL: Extended = extended(0xf7, 4);
    pub const DIV: Extended = extended(0xf7, 6);
    pub const IDIV: Extended = extended(0xf7, 7);
    pub const BSF: Opcode = Opcode::escaped(0xbc);
    pub const BSR: Opcode = Opcode::escaped(0xbd);
    pub const XCHG: Opcode = Opcode::plain(0x87);
    pub const LOCK_XADD: Opcode = Opcode::escaped(0xc1).with_prefix(0xf0);
    pub const LOCK_CMPXCHG: Opcode = Opcode::escaped(0xb1).with_prefix(0xf0);
    pub const LOCK_CMPXCHG16B: Extended = Extended(Opcode::escaped(0xc7).with_prefix(0xf0), 1);
    pub const CALL_INDIRECT: Extended = extended(0xff, 2);
    pub const JMP_INDIRECT: Extended = extended(0xff, 4);

    pub const MOVAPS: Opcode = Opcode::escaped(0x28);
    pub const MOVUPS: Opcode = Opcode::escaped(0x10);
    pub const MOVUPS_TO: Opcode = Opcode::escaped(0x11);
    /// `movd`, or at 64 bits `movq`.
    pub const MOVD: Opcode = sse2(0x6e);
    pub const MOVD_TO: Opcode = sse2(0x7e);
    pub const PSHUFD: Opcode = sse2(0x70);
    pub const PUNPCKLQDQ: Opcode = sse2(0x6c);
    /// By the width of a lane.
    pub const PADD: [Opcode; 4] = [sse2(0xfc), sse2(0xfd), sse2(0xfe), sse2(0xd4)];
    pub const PSUB: [Opcode; 4] = [sse2(0xf8), sse2(0xf9), sse2(0xfa), sse2(0xfb)];
    pub const ANDPS: Opcode = Opcode::escaped(0x54);
    pub const ORPS: Opcode = Opcode::escaped(0x56);
    pub const XORPS: Opcode = Opcode::escaped(0x57);
    pub const FLOAT_SQRT: Opcode = Opcode::escaped(0x51);
    pub const FLOAT_ADD: Opcode = Opcode::escaped(0x58);
    pub const FLOAT_MUL: Opcode = Opcode::escaped(0x59);
    pub const FLOAT_SUB: Opcode = Opcode::escaped(0x5c);
    pub const FLOAT_DIV: Opcode = Opcode::escaped(0x5e);
    pub const FLOAT_CMP: Opcode = Opcode::escaped(0xc2);
    pub const FLOAT_RESIZE: Opcode = Opcode::escaped(0x5a);
    pub const UCOMIS: Opcode = Opcode::escaped(0x2e);
    pub const CVTSI2S: Opcode = Opcode::escaped(0x2a);
    pub const CVTTS2SI: Opcode = Opcode::escaped(0x2c);

    pub const FLD_SINGLE: Extended = extended(0xd9, 0);
    pub const FLD_DOUBLE: Extended = extended(0xdd, 0);
    pub const FLD_EXTENDED: Extended = extended(0xdb, 5);
    pub const FILD: Extended = extended(0xdf, 5);
    pub const FSTP_SINGLE: Extended = extended(0xd9, 3);
    pub const FSTP_DOUBLE: Extended = extended(0xdd, 3);
    pub const FSTP_EXTENDED: Extended = extended(0xdb, 7);
    pub const FISTP: Extended = extended(0xdf, 7);
    pub const FLDCW: Extended = extended(0xd9, 5);
    pub const FNSTCW: Extended = extended(0xd9, 7);

    // Whole instructions. Those of the x87 work on the top two of its stack.
    pub const FADDP: &[u8] = &[0xde, 0xc1];
    pub const FSUBP: &[u8] = &[0xde, 0xe9];
    pub const FMULP: &[u8] = &[0xde, 0xc9];
    pub const FDIVP: &[u8] = &[0xde, 0xf9];
    pub const FSQRT: &[u8] = &[0xd9, 0xfa];
    pub const FXCH: &[u8] = &[0xd9, 0xc9];
    pub const FUCOMIP: &[u8] = &[0xdf, 0xe9];
    pub const FSTP_TOP: &[u8] = &[0xdd, 0xd8];
    pub const CDQ: &[u8] = &[0x99];
    pub const CQO: &[u8] = &[0x48, 0x99];
    pub const LEAVE: &[u8] = &[0xc9];
    pub const RET: &[u8] = &[0xc3];
    pub const UD2: &[u8] = &[0x0f, 0x0b];
    pub const INT3: &[u8] = &[0xcc];
    pub const PAUSE: &[u8] = &[0xf3, 0x90];
    pub const MFENCE: &[u8] = &[0x0f, 0xae, 0xf0];
    pub const RDTSC: &[u8] = &[0x0f, 0x31];

    // Each of these is followed by a 32-bit distance.
    pub const CALL: &[u8] = &[0xe8];
    pub const JMP: &[u8] = &[0xe9];
    /// The linker recognises these two by their padding, and may replace them.
    pub const PADDED_LEA_RDI: &[u8] = &[0x66, 0x48, 0x8d, 0x3d];
    pub const PADDED_CALL: &[u8] = &[0x66, 0x66, 0x48, 0xe8];
}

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

/// The constant at the end of an instruction.
#[derive(Debug, Clone, Copy)]
pub struct Immediate {
    value: i32,
    bytes: u8,
}

impl Immediate {
    const NONE: Self = Self { value: 0, bytes: 0 };

    pub fn byte(value: i32) -> Self {
        Self { value, bytes: 1 }
    }

    /// For an operation of this width. Those on 64 bits take 32.
    pub fn sized(value: i32, width: Width) -> Self {
        Self { value, bytes: width.bytes().min(4) as u8 }
    }
}

/// The width of an instruction that needs no prefix for it.
pub const DEFAULT: Width = Width::W32;

const REX: u8 = 0x40;
const REX_WIDE: u8 = 0x48;
const OPERAND_SIZE_PREFIX: u8 = 0x66;
const FS_PREFIX: u8 = 0x64;
const ESCAPE: u8 = 0x0f;
/// In the place of a base register: a SIB byte follows. In the place of an index: there is none.
const SIB: u8 = 4;
/// In the place of a base register without a displacement: there is only a displacement.
const NO_BASE: u8 = 5;

/// One instruction in the making. The longest has 15 bytes, so that whole words can be put in it.
#[derive(Default)]
struct Bytes {
    buffer: [u8; 20],
    length: usize,
}

impl Bytes {
    #[inline(always)]
    fn push(&mut self, byte: u8) {
        self.push_if(true, byte);
    }

    #[inline(always)]
    fn push_if(&mut self, is_wanted: bool, byte: u8) {
        self.buffer[self.length % 16] = byte;
        self.length += usize::from(is_wanted);
    }

    #[inline(always)]
    fn push_number(&mut self, value: i32, bytes: u8) {
        self.buffer[self.length % 16..][..4].copy_from_slice(&value.to_le_bytes());
        self.length += usize::from(bytes);
    }
}

/// Three fields of two, three and three bits, as in the ModRM and SIB bytes.
#[inline(always)]
fn fields(high: u8, middle: u8, low: u8) -> u8 {
    high << 6 | (middle & 7) << 3 | low & 7
}

/// Appends instructions to the code of a function.
pub struct Assembler<'a> {
    pub out: &'a mut MachineCode,
}

impl Assembler<'_> {
    #[inline]
    pub fn position(&self) -> u32 {
        self.out.chunk.bytes.len() as u32
    }

    #[inline]
    pub fn raw(&mut self, bytes: &[u8]) {
        self.out.chunk.bytes.extend_from_slice(bytes);
    }

    /// An instruction with a general register and another operand.
    #[inline]
    pub fn op(&mut self, opcode: Opcode, width: Width, register: Gpr, other: impl Into<Rm>) {
        self.encode(opcode, width, register.0, other.into(), Immediate::NONE);
    }

    /// An instruction with a vector register and another operand.
    #[inline]
    pub fn sse(&mut self, opcode: Opcode, width: Width, register: Xmm, other: impl Into<Rm>) {
        self.encode(opcode, width, register.0, other.into(), Immediate::NONE);
    }

    /// An instruction with one operand.
    pub fn unary(
        &mut self,
        Extended(opcode, extension): Extended,
        width: Width,
        operand: impl Into<Rm>,
    ) {
        self.encode(opcode, width, extension, operand.into(), Immediate::NONE);
    }

    /// An instruction with one operand and a constant of its width.
    pub fn with_immediate(
        &mut self,
        Extended(opcode, extension): Extended,
        width: Width,
        operand: Rm,
        value: i32,
    ) {
        self.encode(opcode.sized(width), width, extension, operand, Immediate::sized(value, width));
    }

    /// Any instruction with a ModRM byte. `field` is a register or an extension of the opcode.
    pub fn encode(
        &mut self,
        opcode: Opcode,
        width: Width,
        field: u8,
        other: Rm,
        immediate: Immediate,
    ) {
        let (base, index) = match other {
            Rm::Register(number) | Rm::Memory { base: Gpr(number), .. } => (number, 0),
            Rm::Indexed { base, index, .. } => (base.0, index.0),
            Rm::Linked { .. } | Rm::Thread(_) => (0, 0),
        };
        let rex = if width == Width::W64 { REX_WIDE } else { REX };
        let rex = rex | (field >> 3) << 2 | (index >> 3) << 1 | base >> 3;
        // Without the prefix, the byte registers from the fourth on are AH and its like.
        let has_late_byte =
            width == Width::W8 && (field >= 4 || matches!(other, Rm::Register(4..)));

        let mut bytes = Bytes::default();
        bytes.push_if(matches!(other, Rm::Thread(_)), FS_PREFIX);
        bytes.push_if(width == Width::W16, OPERAND_SIZE_PREFIX);
        bytes.push_if(opcode.prefix.is_some(), opcode.prefix.unwrap_or(0));
        bytes.push_if(rex != REX || has_late_byte, rex);
        bytes.push_if(opcode.is_escaped, ESCAPE);
        bytes.push(opcode.byte);

        let displacement = |offset: i32| match offset {
            0 if base & 7 != NO_BASE => (0, 0),
            -128..128 => (1, 1),
            _ => (2, 4),
        };
        match other {
            Rm::Register(number) => bytes.push(fields(3, field, number)),
            Rm::Memory { offset, .. } => {
                let (mode, length) = displacement(offset);
                bytes.push(fields(mode, field, base));
                bytes.push_if(base & 7 == SIB, fields(0, SIB, base));
                bytes.push_number(offset, length);
            }
            Rm::Indexed { scale, offset, .. } => {
                let (mode, length) = displacement(offset);
                bytes.push(fields(mode, field, SIB));
                bytes.push(fields(scale.trailing_zeros() as u8, index, base));
                bytes.push_number(offset, length);
            }
            Rm::Linked { referent: Symbolic(global, kind), offset } => {
                bytes.push(fields(0, field, NO_BASE));
                let addend = i64::from(offset) - 4 - i64::from(immediate.bytes);
                self.relocate(
                    self.position() + bytes.length as u32,
                    kind,
                    Referent::Global(global),
                    addend,
                );
                bytes.push_number(0, 4);
            }
            Rm::Thread(offset) => {
                bytes.push(fields(0, field, SIB));
                bytes.push(fields(0, SIB, NO_BASE));
                bytes.push_number(offset, 4);
            }
        }
        bytes.push_number(immediate.value, immediate.bytes);
        self.append(&bytes);
    }

    /// A copy of fixed size is two instructions, where one of any size is a call.
    #[inline(always)]
    fn append(&mut self, bytes: &Bytes) {
        let code = &mut self.out.chunk.bytes;
        let end = code.len() + bytes.length;
        code.extend_from_slice(&bytes.buffer[..16]);
        code.truncate(end);
    }

    pub fn relocate(&mut self, offset: u32, kind: RelocationKind, referent: Referent, addend: i64) {
        self.out.chunk.relocations.push(Relocation { offset, kind, referent, addend });
    }

    /// An instruction that has its register in the low bits of its opcode.
    #[inline(always)]
    fn short_form(opcode: Opcode, width: Width, register: Gpr) -> Bytes {
        let rex = if width == Width::W64 { REX_WIDE } else { REX } | register.0 >> 3;
        let mut bytes = Bytes::default();
        bytes.push_if(rex != REX, rex);
        bytes.push_if(opcode.is_escaped, ESCAPE);
        bytes.push(opcode.byte | register.0 & 7);
        bytes
    }

    pub fn push(&mut self, register: Gpr) {
        self.append(&Self::short_form(Opcode::plain(0x50), DEFAULT, register));
    }

    pub fn pop(&mut self, register: Gpr) {
        self.append(&Self::short_form(Opcode::plain(0x58), DEFAULT, register));
    }

    pub fn bswap(&mut self, register: Gpr) {
        self.append(&Self::short_form(Opcode::escaped(0xc8), Width::W64, register));
    }

    /// Leaves the flags alone.
    pub fn load_constant(&mut self, register: Gpr, value: i64) {
        if let Ok(negative @ ..0) = i32::try_from(value) {
            return self.with_immediate(
                opcodes::MOV_IMMEDIATE,
                Width::W64,
                register.into(),
                negative,
            );
        }
        let is_wide = u32::try_from(value).is_err();
        let width = if is_wide { Width::W64 } else { Width::W32 };
        let mut bytes = Self::short_form(Opcode::plain(0xb8), width, register);
        bytes.push_number(value as i32, 4);
        bytes.push_number((value >> 32) as i32, if is_wide { 4 } else { 0 });
        self.append(&bytes);
    }

    pub fn alu(&mut self, op: Alu, width: Width, register: Gpr, other: impl Into<Rm>) {
        self.op(Opcode::plain((op as u8) << 3 | 3).sized(width), width, register, other);
    }

    pub fn alu_immediate(&mut self, op: Alu, width: Width, operand: impl Into<Rm>, value: i32) {
        if width != Width::W8 && i8::try_from(value).is_ok() {
            self.encode(
                Opcode::plain(0x83),
                width,
                op as u8,
                operand.into(),
                Immediate::byte(value),
            );
        } else {
            self.with_immediate(
                Extended(Opcode::plain(0x81), op as u8),
                width,
                operand.into(),
                value,
            );
        }
    }

    /// Shifts by a constant, or else by CL.
    pub fn shift(&mut self, op: Shift, width: Width, register: Gpr, count: Option<i32>) {
        let (byte, count) =
            count.map_or((0xd3, Immediate::NONE), |count| (0xc1, Immediate::byte(count)));
        self.encode(Opcode::plain(byte), width, op as u8, register.into(), count);
    }

    /// An instruction that ends in the distance to a symbol.
    pub fn towards(&mut self, instruction: &[u8], kind: RelocationKind, referent: Referent) {
        self.raw(instruction);
        self.relocate(self.position(), kind, referent, -4);
        self.raw(&[0; 4]);
    }

    pub fn new_label(&mut self) -> Label {
        self.out.labels.push(MachineCode::UNBOUND);
        Label(self.out.labels.len() as u32 - 1)
    }

    pub fn bind(&mut self, label: Label) {
        self.out.labels[label.0 as usize] = self.position();
    }

    /// Jumps, always or under a condition. Only a jump backwards is known to be short.
    pub fn jump(&mut self, condition: Option<Flags>, target: Label) {
        let short_distance =
            i64::from(self.out.labels[target.0 as usize]) - i64::from(self.position() + 2);
        match (i8::try_from(short_distance), condition) {
            (Ok(distance), None) => return self.raw(&[0xeb, distance as u8]),
            (Ok(distance), Some(flags)) => return self.raw(&[0x70 + flags as u8, distance as u8]),
            (Err(_), None) => self.raw(opcodes::JMP),
            (Err(_), Some(flags)) => self.raw(&[ESCAPE, 0x80 + flags as u8]),
        }
        self.distance(self.position() + 4, target);
    }

    pub fn load_label(&mut self, register: Gpr, target: Label) {
        self.raw(&[
            REX_WIDE | (register.0 >> 3) << 2,
            opcodes::LEA.byte,
            fields(0, register.0, NO_BASE),
        ]);
        self.distance(self.position() + 4, target);
    }

    /// Appends the 32-bit distance from an offset to a label.
    pub fn distance(&mut self, origin: u32, target: Label) {
        self.out.fixups.push(Fixup { field: self.position(), origin, target });
        self.raw(&[0; 4]);
    }

    /// Fills in the distances, once every label is bound.
    pub fn finish(&mut self) {
        for index in 0..self.out.fixups.len() {
            let Fixup { field, origin, target } = self.out.fixups[index];
            let distance = self.out.offset_of(target).wrapping_sub(origin);
            self.out.chunk.bytes[field as usize..][..4].copy_from_slice(&distance.to_le_bytes());
        }
    }
}
