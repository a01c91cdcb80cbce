//! Values as lists of parts.

mod aggregates;
mod bits;
mod constants;
mod shape;
mod vectors;

pub use aggregates::LeafCache;
use bitsmith_bitcode::ir::{self, GlobalId, InstructionId, Value};
pub use shape::{Format, Scalar, Shape};
use smallvec::SmallVec;

use super::Lowering;
use crate::error::{ensure, invalid, unsupported};
use crate::lir::{Callee, Class, Op, Operand};
use crate::module::Role;
use crate::{Error, Result};

/// The parts of a value, or its bits as words. The lowest comes first.
pub type Parts = SmallVec<[Operand; 4]>;

/// A lowered value. The bits of a part that lie beyond the value are unspecified.
#[derive(Debug, Clone, Copy)]
pub struct Val {
    pub shape: Shape,
    /// The first part, which for most values is the only one.
    pub first: Operand,
    /// Where the others are in the pool.
    start: u32,
    count: u32,
}

impl Val {
    /// A value of one part.
    #[inline(always)]
    pub fn new(shape: impl Into<Shape>, part: Operand) -> Self {
        Self { shape: shape.into(), first: part, start: 0, count: 1 }
    }

    pub fn word(part: Operand) -> Self {
        Self::new(Shape::WORD, part)
    }

    pub fn bool(part: Operand) -> Self {
        Self::new(Shape::BOOL, part)
    }

    /// The width of a scalar or a whole vector.
    #[inline]
    pub fn bits(&self) -> u32 {
        self.shape.bits()
    }
}

impl Lowering<'_> {
    #[inline]
    pub(super) fn parts(&self, value: Val) -> Parts {
        let mut parts = Parts::new();
        self.append_parts(value, &mut parts);
        parts
    }

    #[inline(always)]
    pub(super) fn append_parts(&self, value: Val, parts: &mut impl Extend<Operand>) {
        match value.count {
            1 => parts.extend([value.first]),
            count => parts.extend(
                self.buffers.parts[value.start as usize..][..count as usize].iter().copied(),
            ),
        }
    }

    #[inline]
    pub(super) fn assemble(&mut self, shape: impl Into<Shape>, parts: &[Operand]) -> Val {
        if let [only] = *parts {
            return Val::new(shape, only);
        }
        let start = self.buffers.parts.len() as u32;
        let first = parts.first().copied().unwrap_or(Operand::ZERO);
        self.buffers.parts.extend_from_slice(parts);
        Val { shape: shape.into(), first, start, count: parts.len() as u32 }
    }

    /// The scalar or vector whose parts are at the front of a list, which loses them.
    #[inline]
    pub(super) fn take_leaf(&mut self, shape: Shape, parts: &mut &[Operand]) -> Val {
        self.assemble(shape, parts.split_off(..shape.part_count()).unwrap_or_default())
    }

    #[inline(always)]
    pub(super) fn value(&mut self, value: Value) -> Result<Val> {
        match value {
            Value::Instruction(id) => match self.buffers.results.get(id) {
                Some(result) => Ok(*result),
                None => Err(self.undefined(id)),
            },
            _ => self.other_value(value),
        }
    }

    fn other_value(&mut self, value: Value) -> Result<Val> {
        match value {
            Value::Argument(index)
                if let Some(argument) = self.buffers.arguments.get(index as usize) =>
            {
                Ok(*argument)
            }
            _ => self.constant(value),
        }
    }

    #[cold]
    fn undefined(&self, id: InstructionId) -> Error {
        let callee = self
            .function
            .body
            .get(id)
            .and_then(|source| source.op.as_call())
            .map(|call| call.callee);
        match callee {
            Some(Value::Global(callee)) if self.is_type_test(callee) => Error::unsupported(
                "a type test that is more than a hint, which only an LTO link can answer",
            ),
            _ => Error::invalid("a value is used where it is not defined"),
        }
    }

    /// A value that must have this shape.
    #[inline(always)]
    pub(super) fn value_of(&mut self, shape: Shape, value: Value) -> Result<Val> {
        let value = self.value(value)?;
        ensure!(value.shape == shape, "an operand has the wrong type");
        Ok(value)
    }

    #[inline(always)]
    pub(super) fn pointer(&mut self, value: Value) -> Result<Operand> {
        Ok(self.value_of(Shape::WORD, value)?.first)
    }

    #[inline]
    pub(super) fn shape(&self, ty: ir::TypeId) -> Result<Shape> {
        Shape::of(self.function.types, ty)
    }

    /// The class of each part.
    pub(super) fn classes(&mut self, shape: Shape) -> Result<SmallVec<[Class; 8]>> {
        let mut classes = SmallVec::new();
        self.for_each_leaf(shape, |_, leaf, _| {
            classes.extend(std::iter::repeat_n(leaf.class(), leaf.part_count()));
            Ok(())
        })?;
        Ok(classes)
    }

    pub(super) fn zero(&mut self, shape: Shape) -> Result<Val> {
        let parts = Parts::from_elem(Operand::ZERO, self.part_count(shape)?);
        Ok(self.assemble(shape, &parts))
    }

    pub(super) fn global_address(&mut self, global: GlobalId) -> Result<Operand> {
        let op = match self.context.role(global) {
            Role::Near => return Ok(Operand::Global(global)),
            Role::Far => Op::FarAddress(global),
            Role::OwnThreadLocal => Op::ThreadAddress { global, is_own: true },
            Role::EarlyThreadLocal => Op::ThreadAddress { global, is_own: false },
            Role::ThreadLocal => {
                return Ok(self
                    .call_plainly(Callee::ThreadLocalLookup(global), &[], Some(Scalar::WORD))
                    .first);
            }
            Role::Reserved(_) => match self.function.globals().get(global) {
                Some(reserved) => unsupported!("the address of `{}`", reserved.name()),
                None => invalid!("a global is used after its removal"),
            },
        };
        Ok(self.code.compute(Class::Word, op))
    }
}
