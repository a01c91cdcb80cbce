//! Instructions as bytes.

mod opcode;
pub mod opcodes;
mod operands;

pub use self::opcode::{Alu, Extended, Flags, Map, Opcode, Shift};
pub use self::operands::{Gpr, Immediate, Rm, Symbolic, Xmm};
use crate::image::{Referent, Relocation, RelocationKind};
use crate::lir::{Label, Width};
use crate::target::{Fixup, MachineCode};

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
        if let Some(map) = opcode.map {
            bytes.push(map as u8);
        }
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
