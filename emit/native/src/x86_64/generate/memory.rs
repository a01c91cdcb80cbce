//! Addresses, loads, stores and atomics.

use bitsmith_bitcode::ir::{GlobalId, Ordering};

use super::Generator;
use super::operands::{Place, XMM15, in_frame};
use crate::image::{Referent, RelocationKind};
use crate::lir::{Access, Address, Operand, SlotId, Width};
use crate::x86_64::encoding::opcodes::*;
use crate::x86_64::encoding::{Alu, DEFAULT, Gpr, Opcode, Rm, Symbolic};

/// The thread's control block starts with its own address.
pub const THREAD_POINTER: Rm = Rm::Thread(0);

impl Generator<'_> {
    pub(super) fn load_address(&mut self, result: Place, address: Address) {
        let memory = self.memory(address);
        self.define(result, |this, to| this.asm.op(LEA, Width::W64, to, memory));
    }

    pub(super) fn far_address(&mut self, result: Place, global: GlobalId) {
        let entry = Rm::Linked { referent: Symbolic(global, RelocationKind::TableLoad), offset: 0 };
        self.define(result, |this, to| this.asm.op(MOV, Width::W64, to, entry));
    }

    pub(super) fn thread_address(&mut self, result: Place, global: GlobalId, is_own: bool) {
        self.define(result, |this, to| {
            this.asm.op(MOV, Width::W64, to, THREAD_POINTER);
            if is_own {
                // The linker overwrites the offset, which must take the long form.
                this.asm.op(LEA, Width::W64, to, Rm::Memory { base: to, offset: i32::MIN });
                let field = this.asm.position() - 4;
                this.asm.out.chunk.bytes[field as usize..].fill(0);
                this.asm.relocate(field, RelocationKind::ThreadOffset, Referent::Global(global), 0);
            } else {
                let referent = Symbolic(global, RelocationKind::ThreadOffsetLoad);
                this.asm.alu(Alu::Add, Width::W64, to, Rm::Linked { referent, offset: 0 });
            }
        });
    }

    #[inline(always)]
    pub(super) fn load(&mut self, result: Place, width: Width, address: Address) {
        let memory = self.memory(address);
        if width == Width::W128 {
            self.define_vector(result, |this, to| this.asm.sse(MOVUPS, DEFAULT, to, memory));
        } else if result.is_vector() && width >= Width::W32 {
            self.define_vector(result, |this, to| this.asm.sse(MOVD, width, to, memory));
        } else {
            self.define(result, |this, to| this.zero_extend(to, width, memory));
        }
    }

    #[inline(always)]
    pub(super) fn store(&mut self, width: Width, address: Address, value: Operand, access: Access) {
        let value = self.place(value);
        if access == Access::Atomic(Ordering::SequentiallyConsistent) {
            self.load_gpr(Gpr::RAX, value);
            let memory = self.memory(address);
            self.asm.op(XCHG.sized(width), width, Gpr::RAX, memory);
        } else if width == Width::W128 {
            let (value, memory) = (self.in_xmm(value, XMM15), self.memory(address));
            self.asm.sse(MOVUPS_TO, DEFAULT, value, memory);
        } else if let (Place::Xmm(value), true) = (value, width >= Width::W32) {
            let memory = self.memory(address);
            self.asm.sse(MOVD_TO, width, value, memory);
        } else if let Place::Immediate(value) = value {
            let memory = self.memory(address);
            self.asm.with_immediate(MOV_IMMEDIATE, width, memory, value);
        } else {
            let (value, memory) = (self.in_gpr(value, Gpr::RAX), self.memory(address));
            self.asm.op(MOV_TO.sized(width), width, value, memory);
        }
    }

    /// For an instruction that leaves the old contents of memory in its register.
    pub(super) fn exchange(
        &mut self,
        result: Place,
        opcode: Opcode,
        width: Width,
        pointer: Operand,
        value: Operand,
    ) {
        self.load_gpr(Gpr::RAX, self.place(value));
        let memory = self.memory(Address::new(pointer, 0));
        self.asm.op(opcode.sized(width), width, Gpr::RAX, memory);
        self.copy(result, Place::Gpr(Gpr::RAX));
    }

    pub(super) fn compare_exchange(
        &mut self,
        result: Place,
        width: Width,
        pointer: Operand,
        expected: Operand,
        new: Operand,
    ) {
        self.load_gpr(Gpr::RAX, self.place(expected));
        let new = self.in_gpr(self.place(new), Gpr::RDX);
        let memory = self.memory(Address::new(pointer, 0));
        self.asm.op(LOCK_CMPXCHG.sized(width), width, new, memory);
        self.copy(result, Place::Gpr(Gpr::RAX));
    }

    pub(super) fn compare_exchange_wide(&mut self, pointer: Operand, values: SlotId) {
        let start = self.slot_offset(values);
        let words = |registers: &'static [Gpr]| {
            (0..).map(move |index| in_frame(start + 8 * index)).zip(registers)
        };
        self.load_gpr(Gpr::R11, self.place(pointer));
        // The instruction insists on RBX, which is no scratch register.
        self.load_xmm(XMM15, Place::Gpr(Gpr::RBX));
        for (word, &register) in words(&[Gpr::RAX, Gpr::RDX, Gpr::RBX, Gpr::RCX]) {
            self.asm.op(MOV, Width::W64, register, word);
        }
        self.asm.unary(LOCK_CMPXCHG16B, Width::W64, Rm::Memory { base: Gpr::R11, offset: 0 });
        self.load_gpr(Gpr::RBX, Place::Xmm(XMM15));
        for (word, &register) in words(&[Gpr::RAX, Gpr::RDX]) {
            self.asm.op(MOV_TO, Width::W64, register, word);
        }
    }

    /// The processor reorders nothing but a store and a later load.
    pub(super) fn fence(&mut self, ordering: Ordering) {
        if ordering == Ordering::SequentiallyConsistent {
            self.asm.raw(MFENCE);
        }
    }
}
