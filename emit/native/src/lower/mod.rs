//! LLVM's IR to the low-level IR, for any target.
//!
//! A value becomes a list of *parts*, each of which fits a register. Every operation checks the
//! shapes of its operands as it goes, so that an ill-typed function is an error and nothing worse.

mod arithmetic;
mod atomic;
mod calls;
mod control;
mod intrinsics;
mod memory;
mod stack;
mod values;

use bitsmith_bitcode::collections::SideTable;
use bitsmith_bitcode::ir::{self, FunctionView, InstructionId};
pub use control::block_label;
pub use intrinsics::{Intrinsic, NativeIntrinsic};

use self::calls::OwnCall;
use self::control::ControlFlow;
use self::values::{LeafCache, Shape, Val};
use crate::error::{ensure, unsupported};
use crate::lir::{Code, Op, Operand, SlotId};
use crate::module::{Context, FunctionAttributes};
use crate::tables::Actions;
use crate::{Result, limits};

/// The buffers of lowering, which pass on to the next function.
#[derive(Default)]
pub struct Buffers {
    results: SideTable<InstructionId, Val>,
    arguments: Vec<Val>,
    /// The parts of the values that have several.
    parts: Vec<Operand>,
    leaves: LeafCache,
    flow: ControlFlow,
    /// What the function's landing pads catch.
    pub actions: Actions,
}

/// The lowering of one function.
struct Lowering<'a> {
    context: &'a Context<'a>,
    function: FunctionView<'a>,
    attributes: &'a FunctionAttributes,
    code: &'a mut Code,
    buffers: &'a mut Buffers,
    own_call: OwnCall,
    /// The stack protector's canary.
    guard: Option<SlotId>,
    /// Where values pass to and from the x87.
    transfer_slot: Option<SlotId>,
    exception_slot: Option<SlotId>,
}

/// Replaces `code` with that of a function.
pub fn lower(
    context: &Context<'_>,
    function: FunctionView<'_>,
    buffers: &mut Buffers,
    code: &mut Code,
) -> Result<()> {
    buffers.results.clear();
    buffers.arguments.clear();
    buffers.parts.clear();
    buffers.actions.clear();
    buffers.flow.order_blocks(context, function)?;
    code.reset(buffers.flow.label_count());
    let attributes = context.function_attributes(function.global().attributes)?;
    code.probes_stack = attributes.probes_stack;
    let mut lowering = Lowering {
        context,
        function,
        attributes,
        code,
        buffers,
        own_call: OwnCall::default(),
        guard: None,
        transfer_slot: None,
        exception_slot: None,
    };
    lowering.run()
}

impl Lowering<'_> {
    fn run(&mut self) -> Result<()> {
        let body = self.function.body;
        let marks_lines = self.context.options.line_tables && !body.locations.is_empty();
        self.receive_parameters()?;
        self.protect_stack();
        self.declare_phis()?;
        let mut last_location = None;
        for position in 0..self.buffers.flow.order.len() {
            let block = self.buffers.flow.order[position];
            self.enter_block(block);
            for id in body.instructions_of(block) {
                if marks_lines
                    && let location @ Some(_) = body.locations.get(id)
                    && location != last_location
                {
                    last_location = location;
                    self.code.perform(Op::Line(id));
                }
                self.instruction(id, &body[id])?;
                if self.code.instructions.len().max(self.buffers.parts.len())
                    > limits::FUNCTION_INSTRUCTIONS
                {
                    unsupported!("a function this large");
                }
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn instruction(&mut self, id: InstructionId, instruction: &ir::Instruction) -> Result<()> {
        use ir::Op::*;
        let result = match instruction.op {
            Load { ty, pointer, align, volatile, atomic } => {
                let (shape, pointer) = (self.shape(ty)?, self.pointer(pointer)?);
                match atomic {
                    None => self.load(shape, pointer, 0, memory::access(volatile))?,
                    Some(atomic) => self.atomic_load(shape, pointer, align, atomic.ordering)?,
                }
            }
            Store { value, pointer, align, volatile, atomic } => {
                let (value, pointer) = (self.value(value)?, self.pointer(pointer)?);
                return match atomic {
                    None => self.store(value, pointer, 0, memory::access(volatile)),
                    Some(atomic) => self.atomic_store(value, pointer, align, atomic.ordering),
                };
            }
            Alloca { ty, count, options, address_space } => {
                self.alloca(id, ty, count, options, address_space)?
            }
            GetElementPtr { source_type, base, ref indices, .. } => {
                self.element_address(source_type, base, indices, Self::value)?
            }
            Fence { atomic } => {
                self.fence(atomic);
                return Ok(());
            }
            CompareExchange { pointer, expected, new, align, .. } => self.compare_exchange(
                self.result_shape(instruction)?,
                pointer,
                expected,
                new,
                align,
            )?,
            AtomicRmw { op, pointer, value, align, .. } => {
                self.atomic_update(op, pointer, value, align)?
            }

            Unary { operand, .. } => {
                self.value(operand).and_then(|operand| self.negate(operand))?
            }
            Binary { op, left, right, flags } => {
                let (left, right) = (self.value(left)?, self.value(right)?);
                let (op, right) = self.cheaper_division(op, flags, right).unwrap_or((op, right));
                self.binary(op, left, right)?
            }
            Cast { op, operand, to, .. } => {
                let (operand, to) = (self.value(operand)?, self.shape(to)?);
                self.cast(op, operand, to)?
            }
            Compare { predicate, left, right, .. } => {
                let (left, right) = (self.value(left)?, self.value(right)?);
                self.compare(predicate, left, right)?
            }
            Select { condition, if_true, if_false, .. } => {
                let [condition, if_true, if_false] =
                    [condition, if_true, if_false].map(|value| self.value(value));
                self.select(condition?, if_true?, if_false?)?
            }
            // Undefined values are zero, and every operation gives one result however often it is
            // read.
            Freeze { operand } => self.value(operand)?,
            Phi { .. } => {
                ensure!(
                    self.buffers.results.get(id).is_some(),
                    "a phi is not at the top of its block"
                );
                return Ok(());
            }

            ExtractElement { vector, index } => {
                let (vector, index) = (self.value(vector)?, self.value(index)?);
                self.extract_element(vector, index)?
            }
            InsertElement { vector, element, index } => {
                let [vector, element, index] =
                    [vector, element, index].map(|value| self.value(value));
                self.insert_element(vector?, element?, index?)?
            }
            ShuffleVector { left, right, mask } => {
                let [left, right, mask] = [left, right, mask].map(|value| self.value(value));
                self.shuffle(left?, right?, mask?)?
            }
            ExtractValue { aggregate, ref indices } => self.extract_member(aggregate, indices)?,
            InsertValue { aggregate, element, ref indices } => {
                self.insert_member(aggregate, element, indices)?
            }

            Call(ref call) => return self.call(id, call, None),
            VaArg { list, ty } => self.next_argument(list, ty)?,
            Return { value } => return self.return_value(value),
            Invoke(ref invoke) => return self.invoke(id, invoke),
            LandingPad { ty, .. } => self.landing_pad(ty)?,
            Resume { exception } => return self.resume(exception),

            Branch { target } => return self.take_edge(id, target),
            BranchIf { condition, if_true, if_false } => {
                return self.branch(id, condition, if_true, if_false);
            }
            Switch { condition, default, ref cases } => {
                return self.switch(id, condition, default, cases);
            }
            IndirectBranch { address, ref targets } => {
                return self.indirect_branch(id, address, targets);
            }
            Unreachable => {
                self.trap();
                return Ok(());
            }

            CallBranch(_) => unsupported!("inline assembly"),
            CatchSwitch { .. }
            | CatchPad { .. }
            | CleanupPad { .. }
            | CatchReturn { .. }
            | CleanupReturn { .. } => {
                unsupported!("the instruction {}", instruction.op.mnemonic())
            }
        };
        self.buffers.results.insert(id, result);
        Ok(())
    }

    fn result_shape(&self, instruction: &ir::Instruction) -> Result<Shape> {
        self.shape(instruction.ty.ok_or_else(|| crate::Error::invalid("a result has no type"))?)
    }
}
