//! Entering and leaving a frame, and growing it. RBP always holds the frame's address.

use gimli::write::CallFrameInstruction;

use super::Generator;
use super::operands::{Place, in_frame};
use crate::lir::{Operand, STACK_ALIGN, Width};
use crate::x86_64::encoding::opcodes::*;
use crate::x86_64::encoding::{Alu, Assembler, Flags, Gpr, Rm};

const PAGE_SIZE: i32 = 4096;

impl Generator<'_> {
    pub(super) fn prologue(&mut self) {
        self.asm.push(Gpr::RBP);
        self.describe(CallFrameInstruction::CfaOffset(16));
        self.describe(CallFrameInstruction::Offset(Gpr::RBP.dwarf(), -16));
        self.asm.op(MOV_TO, Width::W64, Gpr::RSP, Gpr::RBP);
        self.describe(CallFrameInstruction::CfaRegister(Gpr::RBP.dwarf()));
        let saved = &self.allocation.saved;
        saved.iter().for_each(|register| self.asm.push(Gpr(register.0)));
        for (depth, register) in (3..).zip(saved) {
            self.describe(CallFrameInstruction::Offset(Gpr(register.0).dwarf(), -8 * depth));
        }

        let rest = self.allocation.frame_size as i32 - self.saved_size();
        if self.code.probes_stack && rest >= PAGE_SIZE {
            self.asm.op(LEA, Width::W64, Gpr::R11, Rm::Memory { base: Gpr::RSP, offset: -rest });
            self.descend_to(Gpr::R11);
        } else if rest > 0 {
            self.asm.alu_immediate(Alu::Sub, Width::W64, Gpr::RSP, rest);
        }
        if self.stack_align() > STACK_ALIGN as i32 {
            self.asm.alu_immediate(Alu::And, Width::W64, Gpr::RSP, -self.stack_align());
        }
    }

    /// Takes the frame down, for `exit` to return or to jump.
    pub(super) fn leave(&mut self, exit: impl FnOnce(&mut Assembler<'_>)) {
        if self.allocation.saved.is_empty() {
            self.asm.raw(LEAVE);
        } else {
            self.asm.op(LEA, Width::W64, Gpr::RSP, in_frame(-self.saved_size()));
            self.allocation.saved.iter().rev().for_each(|register| self.asm.pop(Gpr(register.0)));
            self.asm.pop(Gpr::RBP);
        }
        self.describe(CallFrameInstruction::Cfa(Gpr::RSP.dwarf(), 8));
        exit(&mut self.asm);
        self.describe(CallFrameInstruction::Cfa(Gpr::RBP.dwarf(), 16));
    }

    /// The room for outgoing arguments stays at the bottom, and the new bytes lie above it.
    pub(super) fn allocate(&mut self, result: Place, size: Operand) {
        self.load_gpr(Gpr::R11, Place::Gpr(Gpr::RSP));
        let size = self.word_operand(self.place(size), Gpr::RAX);
        self.asm.alu(Alu::Sub, Width::W64, Gpr::R11, size);
        self.asm.alu_immediate(Alu::And, Width::W64, Gpr::R11, -self.stack_align());
        match self.code.probes_stack {
            true => self.descend_to(Gpr::R11),
            false => self.load_gpr(Gpr::RSP, Place::Gpr(Gpr::R11)),
        }
        let offset = self.outgoing_size();
        self.define(result, |this, to| {
            this.asm.op(LEA, Width::W64, to, Rm::Memory { base: Gpr::RSP, offset })
        });
    }

    /// Lowers the stack pointer a page at a time, so that it cannot skip a guard page.
    fn descend_to(&mut self, bottom: Gpr) {
        let (again, top) = (self.asm.new_label(), Rm::Memory { base: Gpr::RSP, offset: 0 });
        self.asm.bind(again);
        self.asm.alu_immediate(Alu::Or, Width::W64, top, 0);
        self.asm.alu_immediate(Alu::Sub, Width::W64, Gpr::RSP, PAGE_SIZE);
        self.asm.alu(Alu::Cmp, Width::W64, Gpr::RSP, bottom);
        self.asm.jump(Some(Flags::Above), again);
        self.load_gpr(Gpr::RSP, Place::Gpr(bottom));
        self.asm.alu_immediate(Alu::Or, Width::W64, top, 0);
    }

    pub(super) fn outgoing_size(&self) -> i32 {
        self.code.outgoing.size.next_multiple_of(STACK_ALIGN.into()) as i32
    }

    fn saved_size(&self) -> i32 {
        8 * self.allocation.saved.len() as i32
    }

    fn stack_align(&self) -> i32 {
        self.code.outgoing.align.max(STACK_ALIGN.into()) as i32
    }

    fn describe(&mut self, step: CallFrameInstruction) {
        self.asm.out.frame_steps.push((self.asm.position(), step));
    }
}
