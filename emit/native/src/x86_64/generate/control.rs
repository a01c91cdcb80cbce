//! Calls, landing pads and jumps through memory.

use super::Generator;
use super::operands::{Place, in_frame};
use crate::image::{Referent, RelocationKind};
use crate::lir::{Call, CallEnding, Callee, Operand, SlotId, Span, Width};
use crate::target::HandledCall;
use crate::x86_64::encoding::opcodes::*;
use crate::x86_64::encoding::{Alu, Assembler, DEFAULT, Extended, Gpr, Rm};

impl Generator<'_> {
    pub(super) fn call(&mut self, call: &Call) {
        self.moves(call.arguments);
        let start = self.asm.position();
        if let CallEnding::Tail = call.ending {
            return self.leave(|asm| transfer(asm, call.callee, JMP, JMP_INDIRECT));
        }
        transfer(&mut self.asm, call.callee, CALL, CALL_INDIRECT);
        if let CallEnding::Handled { landing, action } = call.ending {
            let end = self.asm.position();
            self.asm.out.handled_calls.push(HandledCall { start, end, landing, action });
        }
    }

    pub(super) fn landing(&mut self, slot: SlotId) {
        let start = self.slot_offset(slot);
        self.asm.op(MOV_TO, Width::W64, Gpr::RAX, in_frame(start));
        self.asm.op(MOV_TO, Width::W64, Gpr::RDX, in_frame(start + 8));
    }

    /// The table follows the jump and holds distances from itself, so it needs no relocations.
    pub(super) fn jump_table(&mut self, index: Operand, targets: Span) {
        let table = self.asm.new_label();
        let index = self.in_gpr(self.place(index), Gpr::RAX);
        self.asm.load_label(Gpr::R11, table);
        self.asm.op(
            MOVSXD,
            Width::W64,
            Gpr::RAX,
            Rm::Indexed { base: Gpr::R11, index, scale: 4, offset: 0 },
        );
        self.asm.alu(Alu::Add, Width::W64, Gpr::RAX, Gpr::R11);
        self.asm.unary(JMP_INDIRECT, DEFAULT, Gpr::RAX);
        // A trap keeps the processor from decoding the table as it runs ahead.
        self.asm.raw(INT3);
        while !self.asm.position().is_multiple_of(4) {
            self.asm.raw(INT3);
        }
        self.asm.bind(table);
        let origin = self.asm.position();
        for &target in &self.code.targets[targets.range()] {
            self.asm.distance(origin, target);
        }
    }

    pub(super) fn jump_indirect(&mut self, address: Operand) {
        let address = self.word_operand(self.place(address), Gpr::RAX);
        self.asm.unary(JMP_INDIRECT, DEFAULT, address);
    }

    pub(super) fn jump_to_frame(&mut self, address: Operand, frame: Operand, stack: Operand) {
        // Operands may lie in this frame, so all are read before it is left.
        for (scratch, operand) in [(Gpr::RAX, address), (Gpr::RCX, frame), (Gpr::RDX, stack)] {
            self.load_gpr(scratch, self.place(operand));
        }
        self.load_gpr(Gpr::RBP, Place::Gpr(Gpr::RCX));
        self.load_gpr(Gpr::RSP, Place::Gpr(Gpr::RDX));
        self.asm.unary(JMP_INDIRECT, DEFAULT, Gpr::RAX);
    }
}

#[inline(always)]
fn transfer(asm: &mut Assembler<'_>, callee: Callee, direct: &[u8], indirect: Extended) {
    match callee {
        Callee::Global(global) => {
            asm.towards(direct, RelocationKind::Call, Referent::Global(global))
        }
        Callee::Runtime(name) => asm.towards(direct, RelocationKind::Call, Referent::Runtime(name)),
        Callee::Register(register) => asm.unary(indirect, DEFAULT, Gpr(register.0)),
        Callee::ThreadLocalLookup(global) => {
            asm.towards(PADDED_LEA_RDI, RelocationKind::ThreadLookup, Referent::Global(global));
            asm.towards(PADDED_CALL, RelocationKind::Call, Referent::Runtime("__tls_get_addr"));
        }
    }
}
