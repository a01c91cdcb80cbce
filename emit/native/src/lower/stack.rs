//! Allocas and the stack protector.

use bitsmith_bitcode::ir::{
    self, AllocaOptions, InstructionId, Predicate, Type, TypeId, Value, Visit,
};

use super::Lowering;
use super::values::{Scalar, Shape, Val};
use crate::error::{invalid, unsupported};
use crate::lir::{
    Class, Condition, IntegerOp, MachineValue, Op, Operand, STACK_ALIGN, Signal, Width, Zone,
};
use crate::module::Protection;
use crate::{Result, limits};

/// Slots up to this size lie closest to the frame address, where offsets are shortest.
const SMALL_SLOT: u64 = 16;

impl Lowering<'_> {
    pub(super) fn alloca(
        &mut self,
        id: InstructionId,
        ty: TypeId,
        count: Value,
        options: AllocaOptions,
        address_space: u32,
    ) -> Result<Val> {
        if options.in_alloca || options.swift_error || address_space != 0 {
            unsupported!("this kind of alloca");
        }
        let layout = self.context.layout(ty)?;
        let align = options.align.map_or(layout.align, |align| align.bytes());
        let body = self.function.body;
        let known =
            self.function.integer(count).filter(|_| Some(body.block_of(id)) == body.entry());
        if let Some((known, _)) = known {
            let is_guarded = self.guard.is_some() && self.is_buffer(ty, count);
            return Ok(Val::word(self.reserve(
                layout.size.saturating_mul(known),
                align,
                is_guarded,
            )?));
        }
        let count = self.value(count)?;
        let Shape::Scalar(Scalar::Integer(_)) = count.shape else {
            invalid!("the count of an alloca is no integer")
        };
        let count = self.resize(count, 64, false).first;
        let slack = align.saturating_sub(STACK_ALIGN.into());
        let size = self.code.word_with(IntegerOp::Multiply, count, layout.size as i64);
        let size = self.code.word_with(IntegerOp::Add, size, slack as i64);
        let start = self.code.compute(Class::Word, Op::Allocate(size));
        Ok(Val::word(if slack > 0 { self.code.align_up(start, align) } else { start }))
    }

    /// Room in the frame.
    /// What needs more alignment than the frame has gets enough slack to find it.
    pub(super) fn reserve(&mut self, size: u64, align: u64, is_guarded: bool) -> Result<Operand> {
        let slack = align.saturating_sub(STACK_ALIGN.into());
        let size = size.max(1).saturating_add(slack);
        if size > limits::FRAME_BYTES || !align.is_power_of_two() {
            unsupported!("a local variable of {size} bytes, aligned to {align}");
        }
        let zone = match size {
            _ if is_guarded => Zone::Guarded,
            ..=SMALL_SLOT => Zone::Near,
            _ => Zone::Far,
        };
        let slot = Operand::Slot(self.code.new_slot(size as u32, (align - slack) as u32, zone));
        Ok(if slack > 0 { self.code.align_up(slot, align) } else { slot })
    }

    /// Errs on the side of caution: any struct may hold an array.
    fn is_buffer(&self, ty: TypeId, count: Value) -> bool {
        let ty = &self.function.types[ty];
        matches!(ty, Type::Array { .. })
            || ty.fields().is_some()
            || !matches!(self.function.integer(count), Some((1, _)))
    }

    /// Places the canary, if the function's attributes and variables call for one.
    pub(super) fn protect_stack(&mut self) {
        let body = self.function.body;
        let is_alloca = |value| {
            let Value::Instruction(id) = value else { return false };
            body.get(id).is_some_and(|source| matches!(source.op, ir::Op::Alloca { .. }))
        };
        let is_at_risk = |id: InstructionId| match &body[id].op {
            &ir::Op::Alloca { ty, count, .. } => self.is_buffer(ty, count),
            _ if self.attributes.protection < Protection::Strong => false,
            ir::Op::Load { .. } => false,
            ir::Op::Store { value, .. } => is_alloca(*value),
            other => {
                let mut escapes = false;
                other.for_each_value(|value| escapes |= is_alloca(value));
                escapes
            }
        };
        let is_needed = match self.attributes.protection {
            Protection::None => false,
            Protection::Buffers | Protection::Strong => body.instructions().any(is_at_risk),
            Protection::Always => true,
        };
        if is_needed {
            let guard = *self.guard.insert(self.code.new_slot(8, 8, Zone::Guard));
            let secret = self.code.compute(Class::Word, Op::Read(MachineValue::StackGuard));
            self.code.store(Width::W64, Operand::Slot(guard), 0, secret);
        }
    }

    /// Checks the canary, on the way out.
    #[inline]
    pub(super) fn check_stack(&mut self) {
        let Some(guard) = self.guard else { return };
        let canary = self.code.load(Class::Word, Width::W64, Operand::Slot(guard), 0);
        let secret = self.code.compute(Class::Word, Op::Read(MachineValue::StackGuard));
        let intact = self.code.new_label();
        self.code.perform(Op::Branch {
            condition: Condition::words(Predicate::Equal, canary, secret),
            target: intact,
        });
        self.call_runtime("__stack_chk_fail", &[], None);
        self.trap();
        self.code.bind(intact);
    }

    pub(super) fn trap(&mut self) {
        self.code.perform(Op::Signal(Signal::Trap));
    }
}
