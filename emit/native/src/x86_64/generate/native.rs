//! What only the machine knows or can do: its state, and the instructions behind its intrinsics.

use super::Generator;
use super::memory::THREAD_POINTER;
use super::operands::{Place, XMM15};
use crate::lir::{Address, MachineValue, Operand, Width};
use crate::x86_64::encoding::opcodes::*;
use crate::x86_64::encoding::{Alu, DEFAULT, Gpr, Immediate, Rm, Shift};
use crate::x86_64::intrinsics::{Form, INSTRUCTIONS};

/// Where the C library keeps the stack protector's secret.
const STACK_GUARD: Rm = Rm::Thread(0x28);
/// A word below the stack pointer, which the ABI lets a function use between calls.
const RED_ZONE: Rm = Rm::Memory { base: Gpr::RSP, offset: -8 };
/// The lower of the two bits of the x87's control word that say how it rounds.
const ROUNDING_FIELD: i32 = 10;
/// C's number for each value of that field, from the right: to nearest, down, up, towards zero.
const ROUNDING_MODES: i64 = 0b00_10_11_01;

impl Generator<'_> {
    pub(super) fn read(&mut self, result: Place, value: MachineValue) {
        match value {
            MachineValue::StackPointer => self.copy(result, Place::Gpr(Gpr::RSP)),
            MachineValue::FrameAddress => self.copy(result, Place::Gpr(Gpr::RBP)),
            MachineValue::StackGuard => {
                self.define(result, |this, to| this.asm.op(MOV, Width::W64, to, STACK_GUARD));
            }
            MachineValue::ThreadPointer => {
                self.define(result, |this, to| this.asm.op(MOV, Width::W64, to, THREAD_POINTER));
            }
            MachineValue::OutgoingSize => self.copy(result, Place::Immediate(self.outgoing_size())),
            MachineValue::RoundingMode => {
                self.asm.unary(FNSTCW, DEFAULT, RED_ZONE);
                self.zero_extend(Gpr::RCX, Width::W16, RED_ZONE);
                // Twice the field, which is where its meaning starts in the table.
                self.asm.shift(Shift::Shr, DEFAULT, Gpr::RCX, Some(ROUNDING_FIELD - 1));
                self.asm.alu_immediate(Alu::And, DEFAULT, Gpr::RCX, 0b110);
                self.asm.load_constant(Gpr::RAX, ROUNDING_MODES);
                self.asm.shift(Shift::Shr, DEFAULT, Gpr::RAX, None);
                self.asm.alu_immediate(Alu::And, DEFAULT, Gpr::RAX, 0b11);
                self.copy(result, Place::Gpr(Gpr::RAX));
            }
            MachineValue::CycleCounter => self.read_halves(result, RDTSC),
        }
    }

    /// For an instruction that leaves a word in EDX and EAX.
    fn read_halves(&mut self, result: Place, instruction: &[u8]) {
        self.asm.raw(instruction);
        self.asm.shift(Shift::Shl, Width::W64, Gpr::RDX, Some(32));
        self.asm.alu(Alu::Or, Width::W64, Gpr::RAX, Gpr::RDX);
        self.copy(result, Place::Gpr(Gpr::RAX));
    }

    pub(super) fn native(
        &mut self,
        result: Place,
        instruction: u8,
        immediate: Option<u8>,
        left: Operand,
        right: Operand,
    ) {
        let (first, second) = (self.place(left), self.place(right));
        match INSTRUCTIONS[usize::from(instruction)].1 {
            Form::Vectors(opcode, _) => {
                let immediate =
                    immediate.map_or(Immediate::NONE, |byte| Immediate::byte(byte.into()));
                self.vector_in_place(result, opcode, first, second, immediate);
            }
            Form::VectorToWord(opcode, width) => {
                let vector = self.in_xmm(first, XMM15);
                self.define(result, |this, to| this.asm.op(opcode, width, to, vector));
            }
            Form::Words(opcode, width) => {
                self.in_place(result, first, second, |this, to, other| {
                    this.asm.op(opcode, width, to, other)
                })
            }
            Form::ControlRegister => {
                self.load_gpr(Gpr::RCX, first);
                self.read_halves(result, XGETBV);
            }
            Form::Memory(instruction) => {
                let memory = self.memory(Address::new(left, 0));
                self.asm.unary(instruction, DEFAULT, memory);
            }
        }
    }
}
