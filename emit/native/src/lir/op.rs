//! The operations of the low-level IR.

use bitsmith_bitcode::ir::{GlobalId, InstructionId, Ordering};

use super::kinds::*;
use super::{Address, Condition, Label, Operand, SlotId, Span};

/// What an instruction does.
#[derive(Debug, Clone, Copy)]
pub enum Op {
    /// Nothing: what dead code becomes.
    Nothing,
    /// What follows comes from the source line of this instruction.
    Line(InstructionId),

    Constant(i64),
    /// The low 64 bits of the operand, in the class of the result.
    Copy(Operand),
    /// Assignments that all read before any writes.
    Moves(Span),
    Binary {
        op: IntegerOp,
        width: Width,
        left: Operand,
        right: Operand,
    },
    Unary {
        op: BitOp,
        operand: Operand,
    },
    /// From 8, 16 or 32 bits to 64.
    Extend {
        from: Width,
        signed: bool,
        operand: Operand,
    },
    /// 1 if the condition holds, or else 0.
    Set(Condition),
    Select {
        condition: Condition,
        if_true: Operand,
        if_false: Operand,
    },

    Vector {
        op: VectorOp,
        left: Operand,
        right: Operand,
    },
    Convert {
        op: Conversion,
        operand: Operand,
    },
    /// Works on the stack of the x87, on targets that have its type.
    Extended {
        op: ExtendedOp,
        address: Address,
    },
    /// An instruction that only this target has, by its number in the target's own table.
    Native {
        instruction: u8,
        immediate: Option<u8>,
        left: Operand,
        right: Operand,
    },

    Address(Address),
    /// The address of a global that another file may define.
    FarAddress(GlobalId),
    /// The address of this thread's copy, in the executable's own block or at a looked-up offset.
    ThreadAddress {
        global: GlobalId,
        is_own: bool,
    },
    LabelAddress(Label),
    /// Fills the rest of the register with zeros.
    Load {
        width: Width,
        address: Address,
        access: Access,
    },
    Store {
        width: Width,
        address: Address,
        value: Operand,
        access: Access,
    },
    /// Sequentially consistent, as are the next three. Gives the old value.
    AtomicExchange {
        width: Width,
        pointer: Operand,
        value: Operand,
    },
    AtomicAdd {
        width: Width,
        pointer: Operand,
        value: Operand,
    },
    CompareExchange {
        width: Width,
        pointer: Operand,
        expected: Operand,
        new: Operand,
    },
    /// For 128 bits. The slot holds the expected value and the new one, and gets the old one.
    CompareExchangeWide {
        pointer: Operand,
        values: SlotId,
    },
    Fence(Ordering),

    /// Takes bytes from the stack, and gives an address with at least the stack's alignment.
    Allocate(Operand),
    SetStackPointer(Operand),
    Read(MachineValue),
    Signal(Signal),

    Label(Label),
    /// Where the unwinder enters. Saves the exception and the selector as two words of the slot.
    Landing(SlotId),
    Jump(Label),
    Branch {
        condition: Condition,
        target: Label,
    },
    /// The index must be in range.
    JumpTable {
        index: Operand,
        targets: Span,
    },
    JumpIndirect {
        address: Operand,
        targets: Span,
    },
    /// Goes on at an address in another frame, with that frame's address and stack pointer.
    JumpToFrame {
        address: Operand,
        frame: Operand,
        stack: Operand,
    },
    /// An index into [`Code::calls`](super::Code::calls).
    Call(u32),
    /// Returns, after these moves.
    Return(Span),
}

impl Op {
    /// Whether it can go if nothing uses its result.
    #[inline]
    pub fn is_pure(&self) -> bool {
        use Op::*;
        matches!(
            self,
            Constant(_)
                | Copy(_)
                | Binary { .. }
                | Unary { .. }
                | Extend { .. }
                | Set(_)
                | Select { .. }
                | Vector { .. }
                | Convert { .. }
                | Address(_)
                | FarAddress(_)
                | ThreadAddress { .. }
                | LabelAddress(_)
                | Load { access: Access::Plain, .. }
        )
    }

    /// Reports the operands that it holds itself, which leaves out those of moves.
    #[inline(always)]
    pub fn for_each_input(&self, mut visit: impl FnMut(Operand)) {
        use Op::*;
        let address_inputs = |address: &super::Address| {
            [address.base, address.index().map_or(Operand::ZERO, Operand::Virtual)]
        };
        match *self {
            Copy(operand)
            | Unary { operand, .. }
            | Extend { operand, .. }
            | Convert { operand, .. }
            | CompareExchangeWide { pointer: operand, .. }
            | Allocate(operand)
            | SetStackPointer(operand)
            | JumpTable { index: operand, .. }
            | JumpIndirect { address: operand, .. } => visit(operand),
            Binary { left, right, .. }
            | Vector { left, right, .. }
            | Native { left, right, .. }
            | Set(Condition { left, right, .. })
            | Branch { condition: Condition { left, right, .. }, .. }
            | AtomicExchange { pointer: left, value: right, .. }
            | AtomicAdd { pointer: left, value: right, .. } => {
                visit(left);
                visit(right);
            }
            Select { condition, if_true, if_false } => {
                [condition.left, condition.right, if_true, if_false].into_iter().for_each(visit);
            }
            CompareExchange { pointer, expected, new, .. } => {
                [pointer, expected, new].into_iter().for_each(visit);
            }
            JumpToFrame { address, frame, stack } => {
                [address, frame, stack].into_iter().for_each(visit);
            }
            Address(ref address) | Load { ref address, .. } | Extended { ref address, .. } => {
                address_inputs(address).into_iter().for_each(visit);
            }
            Store { ref address, value, .. } => {
                visit(value);
                address_inputs(address).into_iter().for_each(visit);
            }
            Nothing
            | Line(_)
            | Constant(_)
            | Moves(_)
            | FarAddress(_)
            | ThreadAddress { .. }
            | LabelAddress(_)
            | Fence(_)
            | Read(_)
            | Signal(_)
            | Label(_)
            | Landing(_)
            | Jump(_)
            | Call(_)
            | Return(_) => {}
        }
    }
}
