//! Gives each virtual register one home for its whole life, and each slot its place in the frame.
//!
//! Every target keeps a few registers out of this as scratch. With them its code generator can
//! carry out any operation wherever the operands are, so no code is inserted here.

mod frame;
mod liveness;
mod moves;
mod scan;

pub use moves::MoveOrder;

use crate::Result;
use crate::lir::{Class, Code, Register, SlotId};

/// Where a virtual register lives.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Home {
    /// Nothing reads it.
    Nowhere,
    Register(Register),
    Spilled(SlotId),
}

/// The registers of one class that may be handed out, each list in order of preference.
pub struct RegisterPool {
    /// Those that a call overwrites.
    pub volatile: &'static [Register],
    /// Those that a function must save before it uses them.
    pub preserved: &'static [Register],
}

/// The registers of a target.
pub struct RegisterFile {
    pub words: RegisterPool,
    pub vectors: RegisterPool,
}

impl RegisterFile {
    fn pool(&self, class: Class) -> &RegisterPool {
        match class {
            Class::Word => &self.words,
            Class::Vector => &self.vectors,
        }
    }
}

/// Where everything of one function is. Its buffers pass on to the next function.
#[derive(Default)]
pub struct Allocation {
    /// By virtual register.
    pub homes: Vec<Home>,
    /// The preserved registers in use. They are saved just below the frame address, a word each.
    pub saved: Vec<Register>,
    /// From the frame address to each slot.
    pub slot_offsets: Vec<i32>,
    /// From the frame address down to the stack pointer.
    pub frame_size: u32,
    liveness: liveness::Liveness,
    spills: scan::Spills,
}

impl Allocation {
    /// Allocates for `code`, which loses its dead instructions and gains slots to spill to.
    pub fn compute(&mut self, code: &mut Code, registers: &RegisterFile) -> Result<()> {
        self.liveness.compute(code);
        self.assign_registers(code, registers);
        self.assign_spill_slots(code);
        self.lay_out_frame(code)
    }
}
