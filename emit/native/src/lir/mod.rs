//! The low-level IR: a flat list of operations on virtual registers, the same for every target.
//!
//! Each operation is one that a 64-bit machine has, or can make from a few instructions without
//! asking for another register. Nearly all virtual registers are assigned once. The exceptions are
//! *variables*, which stand for phis and are assigned only by [`Op::Moves`].

mod builder;
mod condition;
mod kinds;
mod op;

use std::ops::Range;

use bitsmith_bitcode::ir::GlobalId;
pub use condition::{Condition, Test};
pub use kinds::*;
pub use op::Op;

/// The low-level code of one function. Its buffers pass on to the next function.
#[derive(Default)]
pub struct Code {
    pub instructions: Vec<Instruction>,
    pub registers: Vec<VirtualRegister>,
    pub slots: Vec<Slot>,
    pub moves: Vec<Move>,
    pub calls: Vec<Call>,
    /// The targets of jump tables and indirect jumps.
    pub targets: Vec<Label>,
    pub label_count: u32,
    /// The room at the bottom of the frame for the arguments of calls.
    pub outgoing: StackArea,
    /// Whether it calls something like `setjmp`, which revives values that seemed dead.
    pub returns_twice: bool,
    /// Whether all of the caller's preserved registers must be saved, used or not.
    pub saves_all_registers: bool,
    /// Whether control may come back with no register intact, so that none can hold a value.
    pub spills_everything: bool,
    /// Whether each new page of the stack must be touched in turn.
    pub probes_stack: bool,
}

/// An operation, and where its result goes.
#[derive(Debug, Clone, Copy)]
pub struct Instruction {
    pub op: Op,
    pub result: Option<Virtual>,
}

/// The two kinds of register.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Class {
    /// 64 bits, for integers and addresses.
    Word,
    /// 128 bits, for floating point and vectors.
    Vector,
}

/// A virtual register: an index into [`Code::registers`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Virtual(pub u32);

/// What is known of a virtual register.
#[derive(Debug, Clone, Copy)]
pub struct VirtualRegister {
    pub class: Class,
    /// The position of the first instruction that assigns it.
    pub defined_at: u32,
}

/// A register of the machine, numbered by its target from 0 up to [`Register::COUNT`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Register(pub u8);

impl Register {
    pub const COUNT: usize = 64;

    pub fn index(self) -> usize {
        self.0.into()
    }
}

/// A place in the code.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Label(pub u32);

/// An index into [`Code::slots`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct SlotId(pub u32);

/// A piece of the stack frame.
#[derive(Debug, Clone, Copy)]
pub struct Slot {
    pub size: u32,
    /// At most [`STACK_ALIGN`].
    pub align: u32,
    pub zone: Zone,
}

/// The alignment that every frame can count on.
pub const STACK_ALIGN: u32 = 16;

/// The parts of a frame, from the return address downwards.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Zone {
    /// The stack protector's canary.
    Guard,
    /// What may overflow, and then must hit the canary before anything else.
    Guarded,
    /// Small things, which get the short offsets.
    Near,
    Far,
}

/// The room that arguments take on the stack.
#[derive(Debug, Clone, Copy, Default)]
pub struct StackArea {
    pub size: u64,
    pub align: u64,
}

/// An input of an operation.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operand {
    Virtual(Virtual),
    /// Sign-extended to 64 bits. As a vector, its upper half is zero.
    Immediate(i32),
    /// The address of a slot.
    Slot(SlotId),
    /// The address of a global that is certain to be in the same linked file.
    Global(GlobalId),
    /// The address of the arguments that the caller put on the stack.
    Incoming,
    /// The address of the arguments for the next call.
    Outgoing,
    /// A register that the calling convention names. Only a [`Move`] has these.
    Fixed(Register),
}

impl Operand {
    pub const ZERO: Self = Self::Immediate(0);
}

/// `base + index * scale + offset`
#[derive(Debug, Clone, Copy)]
pub struct Address {
    pub base: Operand,
    pub index: Virtual,
    /// 1, 2, 4 or 8, or 0 if there is no index.
    pub scale: u8,
    pub offset: i32,
}

impl Address {
    pub fn new(base: Operand, offset: i32) -> Self {
        Self { base, index: Virtual(0), scale: 0, offset }
    }

    pub fn index(&self) -> Option<Virtual> {
        (self.scale != 0).then_some(self.index)
    }
}

/// One of several assignments that happen at once. It may change the class of the bits.
#[derive(Debug, Clone, Copy)]
pub struct Move {
    /// A variable or a fixed register.
    pub to: Operand,
    pub from: Operand,
}

/// A run of items in one of the pools of [`Code`].
#[derive(Debug, Clone, Copy)]
pub struct Span {
    start: u32,
    end: u32,
}

impl Span {
    /// The items that were added to a pool since it had this length.
    pub fn since<T>(start: usize, pool: &[T]) -> Self {
        Self { start: start as u32, end: pool.len() as u32 }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// A call. Its results are fetched by the [`Op::Moves`] behind it.
#[derive(Debug, Clone, Copy)]
pub struct Call {
    pub callee: Callee,
    /// The moves that put its arguments into their registers.
    pub arguments: Span,
    pub ending: CallEnding,
}

/// What a call calls.
#[derive(Debug, Clone, Copy)]
pub enum Callee {
    Global(GlobalId),
    /// A function of the C library or the compiler's runtime.
    Runtime(&'static str),
    /// The address in a register, which is set with the arguments.
    Register(Register),
    /// The dynamic linker, for the address of this thread-local variable.
    ThreadLocalLookup(GlobalId),
}

/// Where control goes after a call.
#[derive(Debug, Clone, Copy)]
pub enum CallEnding {
    /// Onwards, or to the caller's handler.
    Ordinary,
    /// Onwards, or to a later label. The action is as in the function's exception table.
    Handled { landing: Label, action: u32 },
    /// To the caller: the call replaces this frame.
    Tail,
}
