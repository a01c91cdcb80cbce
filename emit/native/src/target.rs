//! What the shared parts of the compiler need from an architecture and its ABI.

use bitsmith_bitcode::ir::{CallingConvention, InstructionId};
use gimli::write::{CallFrameInstruction, CommonInformationEntry};

use crate::Result;
use crate::allocate::{Allocation, MoveOrder, RegisterFile};
use crate::image::{Chunk, RelocationKind};
use crate::lir::{Class, Code, Label, Move, Operand, Register, StackArea, Width};
use crate::lower::Intrinsic;

/// An architecture with its calling convention.
pub trait Target: Sync {
    /// The data layout of a module that states none.
    fn data_layout(&self) -> &'static str;

    /// The registers that may be allocated.
    fn registers(&self) -> &'static RegisterFile;

    /// Says why code for this processor and these features cannot be generated, if it cannot.
    fn check_features(&self, cpu: &[u8], features: &[u8]) -> Result<Features>;

    /// The meaning of an intrinsic of its own, named without `llvm.`.
    fn intrinsic(&self, name: &[u8]) -> Option<Intrinsic>;

    /// Places the arguments of a call or the parameters of a function.
    fn place_arguments(&self, pieces: &mut [Piece]) -> ArgumentUse;

    /// Places results. If they do not fit, the caller passes room for them ahead of its arguments.
    fn place_results(&self, pieces: &mut [Piece], convention: CallingConvention) -> bool;

    /// Where a function that was given room for its results returns the address of that room.
    fn result_address_register(&self) -> Option<Register>;

    /// Where the address of an indirect callee goes. No argument does, and no epilogue changes it.
    fn callee_register(&self) -> Register;

    /// What a variadic callee must be told besides its arguments.
    fn variadic_marker(&self, used: &ArgumentUse) -> Option<Move>;

    /// The registers that may hold a variadic function's further arguments, or the marker.
    fn variadic_registers(&self, named: &ArgumentUse) -> Vec<(Register, Class)>;

    /// Saves the values that those registers had at entry, and gives the address of the copies.
    fn save_variadic_registers(&self, code: &mut Code, received: &[Move]) -> Operand;

    /// `va_start`.
    fn start_list(&self, code: &mut Code, list: Operand, named: &ArgumentUse, saved: Operand);

    /// `va_arg`: steps over one argument and gives its address.
    fn next_argument(&self, code: &mut Code, list: Operand, kind: PieceKind) -> Operand;

    /// The size of a `va_list`.
    fn list_size(&self) -> u32;

    /// Turns low-level code into machine code.
    fn generate(&self, code: &Code, allocation: &Allocation, out: &mut MachineCode);

    /// The unwinding rules at the entry of every function.
    fn entry_frame(&self) -> CommonInformationEntry;

    /// The number of the architecture in ELF.
    fn elf_machine(&self) -> object::elf::Machine;

    /// The number of a relocation in ELF.
    fn elf_relocation(&self, kind: RelocationKind) -> object::elf::RelocationType;
}

/// What a function's processor and features mean for its calls.
#[derive(Debug, Clone, Copy, Default)]
pub struct Features {
    /// Whether LLVM would pass vectors of more than 128 bits in wider registers.
    pub has_wide_vectors: bool,
}

/// As much of an argument or a result as the calling convention places at once.
#[derive(Debug, Clone, Copy)]
pub struct Piece {
    pub kind: PieceKind,
    pub place: Placement,
}

/// What a [`Piece`] holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PieceKind {
    Word,
    /// An `i128`, whose words stay together.
    WordPair,
    Float(Width),
    /// Up to 128 bits of a vector.
    Vector,
    /// An `x86_fp80`, as two words.
    Extended,
    /// A copy of the memory that a pointer points to.
    Memory {
        size: u32,
        align: u32,
    },
}

/// Where a [`Piece`] goes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Placement {
    Register(Register),
    RegisterPair(Register, Register),
    /// At this offset among the arguments on the stack.
    Stack(i32),
    /// On the stack of the x87, with earlier pieces on top.
    ExtendedStack,
}

/// What a list of arguments takes up.
#[derive(Debug, Clone, Copy, Default)]
pub struct ArgumentUse {
    pub words: u8,
    pub vectors: u8,
    pub stack: StackArea,
}

/// The machine code of one function. Its buffers pass on to the next function.
#[derive(Default)]
pub struct MachineCode {
    pub chunk: Chunk,
    /// By label: its offset, or [`MachineCode::UNBOUND`].
    pub labels: Vec<u32>,
    /// How the frame changes, by offset.
    pub frame_steps: Vec<(u32, CallFrameInstruction)>,
    pub handled_calls: Vec<HandledCall>,
    /// The offsets from which the code belongs to the source line of an instruction.
    pub lines: Vec<(u32, InstructionId)>,
    /// The 32-bit distances to labels that are still to be filled in.
    pub fixups: Vec<Fixup>,
    pub move_order: MoveOrder,
}

/// A call with a landing pad.
#[derive(Debug, Clone, Copy)]
pub struct HandledCall {
    pub start: u32,
    pub end: u32,
    pub landing: Label,
    pub action: u32,
}

/// A field that holds the distance from an origin to a label.
#[derive(Debug, Clone, Copy)]
pub struct Fixup {
    pub field: u32,
    pub origin: u32,
    pub target: Label,
}

impl MachineCode {
    pub const UNBOUND: u32 = u32::MAX;

    pub fn reset(&mut self, label_count: u32) {
        self.chunk.bytes.clear();
        self.chunk.relocations.clear();
        self.labels.clear();
        self.labels.resize(label_count as usize, Self::UNBOUND);
        self.frame_steps.clear();
        self.handled_calls.clear();
        self.lines.clear();
        self.fixups.clear();
    }

    /// The offset of a label. That of an unreachable block is the start of the function.
    pub fn offset_of(&self, label: Label) -> u32 {
        let offset = self.labels.get(label.0 as usize).copied();
        offset.filter(|&offset| offset != Self::UNBOUND).unwrap_or(0)
    }
}
