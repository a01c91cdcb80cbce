//! Low-level code to machine code, one instruction at a time.
//!
//! Operands are wherever the allocator put them, and scratch registers bridge the difference:
//! RAX, RDX and XMM15 for values, R11 and RCX for addresses, and XMM14 for second operands and for
//! cycles of moves. A result may share its register with an operand that dies, so it is written
//! only once they have all been read.

mod control;
mod float;
mod frame;
mod integer;
mod memory;
mod native;
mod operands;

use super::encoding::opcodes::*;
use super::encoding::{Assembler, Gpr};
use crate::allocate::Allocation;
use crate::lir::{Code, Instruction, Op, Operand, Signal};
use crate::target::MachineCode;

use self::operands::Place;

struct Generator<'a> {
    code: &'a Code,
    allocation: &'a Allocation,
    asm: Assembler<'a>,
}

pub fn function(code: &Code, allocation: &Allocation, out: &mut MachineCode) {
    out.reset(code.label_count);
    let mut generator = Generator { code, allocation, asm: Assembler { out } };
    generator.prologue();
    for instruction in &code.instructions {
        if !matches!(instruction.op, Op::Nothing) {
            generator.instruction(instruction);
        }
    }
    generator.asm.finish();
}

impl Generator<'_> {
    #[inline(always)]
    fn instruction(&mut self, instruction: &Instruction) {
        let result = instruction
            .result
            .map_or(Place::Nowhere, |result| self.place(Operand::Virtual(result)));
        match instruction.op {
            Op::Nothing => {}
            Op::Line(source) => self.asm.out.lines.push((self.asm.position(), source)),

            Op::Constant(value) => {
                self.define(result, |this, to| this.asm.load_constant(to, value))
            }
            Op::Copy(operand) => self.copy(result, self.place(operand)),
            Op::Moves(moves) => self.moves(moves),
            Op::Binary { op, width, left, right } => self.binary(result, op, width, left, right),
            Op::Unary { op, operand } => self.unary(result, op, operand),
            Op::Extend { from, signed, operand } => self.extend(result, from, signed, operand),
            Op::Set(condition) => {
                let flags = self.test(condition);
                self.set(result, flags);
            }
            Op::Select { condition, if_true, if_false } => {
                self.select(result, condition, if_true, if_false)
            }

            Op::Vector { op, left, right } => self.vector(result, op, left, right),
            Op::Convert { op, operand } => self.convert(result, op, operand),
            Op::Extended { op, address } => self.extended(result, op, address),
            Op::Native { instruction, immediate, left, right } => {
                self.native(result, instruction, immediate, left, right)
            }

            Op::Address(address) => self.load_address(result, address),
            Op::FarAddress(global) => self.far_address(result, global),
            Op::ThreadAddress { global, is_own } => self.thread_address(result, global, is_own),
            Op::LabelAddress(label) => {
                self.define(result, |this, to| this.asm.load_label(to, label))
            }
            Op::Load { width, address, .. } => self.load(result, width, address),
            Op::Store { width, address, value, access } => {
                self.store(width, address, value, access)
            }
            Op::AtomicExchange { width, pointer, value } => {
                self.exchange(result, XCHG, width, pointer, value)
            }
            Op::AtomicAdd { width, pointer, value } => {
                self.exchange(result, LOCK_XADD, width, pointer, value)
            }
            Op::CompareExchange { width, pointer, expected, new } => {
                self.compare_exchange(result, width, pointer, expected, new);
            }
            Op::CompareExchangeWide { pointer, values } => {
                self.compare_exchange_wide(pointer, values)
            }
            Op::Fence(ordering) => self.fence(ordering),

            Op::Allocate(size) => self.allocate(result, size),
            Op::SetStackPointer(pointer) => self.copy(Place::Gpr(Gpr::RSP), self.place(pointer)),
            Op::Read(value) => self.read(result, value),
            Op::Signal(Signal::Trap) => self.asm.raw(UD2),
            Op::Signal(Signal::Breakpoint) => self.asm.raw(INT3),
            Op::Signal(Signal::Pause) => self.asm.raw(PAUSE),
            Op::Signal(Signal::LoadFence) => self.asm.raw(LFENCE),

            Op::Label(label) => self.asm.bind(label),
            Op::Landing(slot) => self.landing(slot),
            Op::Jump(target) => self.asm.jump(None, target),
            Op::Branch { condition, target } => {
                let flags = self.test(condition);
                self.asm.jump(Some(flags), target);
            }
            Op::JumpTable { index, targets } => self.jump_table(index, targets),
            Op::JumpIndirect { address, .. } => self.jump_indirect(address),
            Op::JumpToFrame { address, frame, stack } => self.jump_to_frame(address, frame, stack),
            Op::Call(call) => self.call(&self.code.calls[call as usize]),
            Op::Return(moves) => {
                self.moves(moves);
                self.leave(|asm| asm.raw(RET));
            }
        }
    }
}
