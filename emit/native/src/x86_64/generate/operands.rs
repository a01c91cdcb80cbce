//! Bringing operands into the form that an instruction takes. Nothing here changes the flags.

use super::Generator;
use crate::allocate::Home;
use crate::image::RelocationKind;
use crate::lir::{Address, Class, Operand, Register, SlotId, Span, Width};
use crate::x86_64::FIRST_XMM;
use crate::x86_64::encoding::opcodes::*;
use crate::x86_64::encoding::{DEFAULT, Gpr, Rm, Symbolic, Xmm};

pub const XMM14: Xmm = Xmm(14);
pub const XMM15: Xmm = Xmm(15);

/// The return address and the saved frame address lie between the frame and its arguments.
const INCOMING_OFFSET: i32 = 16;

/// The linker can add this much to any symbol of the small code model without overflow.
const LARGEST_SYMBOL_OFFSET: u32 = 1 << 24;

/// Where an operand is, or where a result goes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Gpr(Gpr),
    Xmm(Xmm),
    /// In the frame, at this offset.
    Spilled(i32, Class),
    Immediate(i32),
    /// An address that takes an instruction to compute.
    AddressOf(Operand),
    Nowhere,
}

impl Place {
    pub fn is_vector(self) -> bool {
        matches!(self, Self::Xmm(_) | Self::Spilled(_, Class::Vector))
    }
}

impl From<Register> for Place {
    #[inline(always)]
    fn from(Register(number): Register) -> Self {
        number
            .checked_sub(FIRST_XMM)
            .map_or(Self::Gpr(Gpr(number)), |number| Self::Xmm(Xmm(number)))
    }
}

pub fn in_frame(offset: i32) -> Rm {
    Rm::Memory { base: Gpr::RBP, offset }
}

impl Generator<'_> {
    #[inline(always)]
    pub(super) fn place(&self, operand: Operand) -> Place {
        match operand {
            Operand::Virtual(register) => match self.allocation.homes[register.0 as usize] {
                Home::Register(register) => register.into(),
                Home::Spilled(slot) => Place::Spilled(
                    self.slot_offset(slot),
                    self.code.registers[register.0 as usize].class,
                ),
                Home::Nowhere => Place::Nowhere,
            },
            Operand::Immediate(value) => Place::Immediate(value),
            Operand::Fixed(register) => register.into(),
            _ => Place::AddressOf(operand),
        }
    }

    #[inline(always)]
    pub(super) fn slot_offset(&self, slot: SlotId) -> i32 {
        self.allocation.slot_offsets[slot.0 as usize]
    }

    pub(super) fn load_gpr(&mut self, to: Gpr, from: Place) {
        match from {
            Place::Gpr(from) if from == to => {}
            Place::Gpr(from) => self.asm.op(MOV, Width::W64, to, from),
            Place::Xmm(from) => self.asm.sse(MOVD_TO, Width::W64, from, to),
            Place::Spilled(offset, _) => self.asm.op(MOV, Width::W64, to, in_frame(offset)),
            Place::Immediate(value) => self.asm.load_constant(to, value.into()),
            Place::AddressOf(base) => {
                let memory = self.memory(Address::new(base, 0));
                self.asm.op(LEA, Width::W64, to, memory);
            }
            Place::Nowhere => {}
        }
    }

    /// May overwrite R11.
    pub(super) fn load_xmm(&mut self, to: Xmm, from: Place) {
        match from {
            Place::Xmm(from) if from == to => {}
            Place::Xmm(from) => self.asm.sse(MOVAPS, DEFAULT, to, from),
            Place::Spilled(offset, Class::Vector) => {
                self.asm.sse(MOVAPS, DEFAULT, to, in_frame(offset))
            }
            Place::Immediate(0) => self.asm.sse(XORPS, DEFAULT, to, to),
            word => {
                let word = self.word_operand(word, Gpr::R11);
                self.asm.sse(MOVD, Width::W64, to, word);
            }
        }
    }

    /// The general register that holds a value: its own, or else `scratch`.
    #[inline(always)]
    pub(super) fn in_gpr(&mut self, value: Place, scratch: Gpr) -> Gpr {
        if let Place::Gpr(register) = value {
            return register;
        }
        self.load_gpr(scratch, value);
        scratch
    }

    pub(super) fn in_xmm(&mut self, value: Place, scratch: Xmm) -> Xmm {
        if let Place::Xmm(register) = value {
            return register;
        }
        self.load_xmm(scratch, value);
        scratch
    }

    /// A value as a general register or as memory.
    #[inline(always)]
    pub(super) fn word_operand(&mut self, value: Place, scratch: Gpr) -> Rm {
        match value {
            Place::Spilled(offset, _) => in_frame(offset),
            _ => self.in_gpr(value, scratch).into(),
        }
    }

    /// A value as a vector register or as aligned memory.
    pub(super) fn vector_operand(&mut self, value: Place, scratch: Xmm) -> Rm {
        match value {
            Place::Spilled(offset, Class::Vector) => in_frame(offset),
            _ => self.in_xmm(value, scratch).into(),
        }
    }

    /// May overwrite R11 and RCX.
    #[inline]
    pub(super) fn memory(&mut self, address: Address) -> Rm {
        let displaced = |base, start: i32| Some((base, start.checked_add(address.offset)?));
        let known = match address.base {
            Operand::Slot(slot) => displaced(Gpr::RBP, self.slot_offset(slot)),
            Operand::Incoming => displaced(Gpr::RBP, INCOMING_OFFSET),
            Operand::Outgoing => displaced(Gpr::RSP, 0),
            Operand::Global(global)
                if address.index().is_none()
                    && address.offset.unsigned_abs() < LARGEST_SYMBOL_OFFSET =>
            {
                let referent = Symbolic(global, RelocationKind::Relative32);
                return Rm::Linked { referent, offset: address.offset };
            }
            _ => None,
        };
        let (base, offset) = known
            .unwrap_or_else(|| (self.in_gpr(self.place(address.base), Gpr::R11), address.offset));
        match address.index() {
            None => Rm::Memory { base, offset },
            Some(index) => {
                let index = self.in_gpr(self.place(Operand::Virtual(index)), Gpr::RCX);
                Rm::Indexed { base, index, scale: address.scale, offset }
            }
        }
    }

    /// Has `compute` leave a word in the result's register, or in RAX on its way there.
    #[inline(always)]
    pub(super) fn define(&mut self, result: Place, compute: impl FnOnce(&mut Self, Gpr)) {
        let register = if let Place::Gpr(own) = result { own } else { Gpr::RAX };
        compute(self, register);
        if result != Place::Gpr(register) {
            self.copy(result, Place::Gpr(register));
        }
    }

    /// Has `compute` leave a vector in the result's register, or in XMM15 on its way there.
    pub(super) fn define_vector(&mut self, result: Place, compute: impl FnOnce(&mut Self, Xmm)) {
        let register = if let Place::Xmm(own) = result { own } else { XMM15 };
        compute(self, register);
        self.copy(result, Place::Xmm(register));
    }

    /// Overwrites no scratch but R11 and XMM15, so that arguments and results are safe.
    pub(super) fn copy(&mut self, to: Place, from: Place) {
        match (to, from) {
            (Place::Gpr(to), _) => self.load_gpr(to, from),
            (Place::Xmm(to), _) => self.load_xmm(to, from),
            (Place::Spilled(offset, Class::Word), Place::Immediate(value)) => {
                self.asm.with_immediate(MOV_IMMEDIATE, Width::W64, in_frame(offset), value);
            }
            (Place::Spilled(offset, Class::Word), _) if to != from => {
                let from = self.in_gpr(from, Gpr::R11);
                self.asm.op(MOV_TO, Width::W64, from, in_frame(offset));
            }
            (Place::Spilled(offset, Class::Vector), _) if to != from => {
                let from = self.in_xmm(from, XMM15);
                self.asm.sse(MOVUPS_TO, DEFAULT, from, in_frame(offset));
            }
            _ => {}
        }
    }

    pub(super) fn moves(&mut self, moves: Span) {
        match &self.code.moves[moves.range()] {
            [] => {}
            [only] => self.copy(self.place(only.to), self.place(only.from)),
            moves => {
                let mut order = std::mem::take(&mut self.asm.out.move_order);
                for step in order.order(moves, self.allocation, XMM14.register()) {
                    self.copy(self.place(step.to), self.place(step.from));
                }
                self.asm.out.move_order = order;
            }
        }
    }
}
