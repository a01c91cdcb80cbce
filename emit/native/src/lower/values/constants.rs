//! Constants as operands. Each use computes its own, so that none holds a register for long.

use std::cell::Cell;

use bitsmith_bitcode::ir::{Constant, ConstantKind, Value};

use super::{Parts, Scalar, Shape, Val};
use crate::error::{ensure, invalid, unsupported};
use crate::lir::{Class, Op, Operand};
use crate::lower::{Lowering, block_label};
use crate::{Result, limits};

impl Lowering<'_> {
    #[inline]
    pub(in crate::lower) fn constant(&mut self, value: Value) -> Result<Val> {
        if let Some(constant) = self.function.as_constant(value)
            && let Some(number) = constant.as_i64()
            && let Shape::Scalar(Scalar::Integer(bits @ ..=64)) = self.shape(constant.ty)?
        {
            return Ok(Val::new(Scalar::Integer(bits), self.code.constant(number)));
        }
        self.nested_constant(value, 0, &Cell::new(limits::OPERAND_CONSTANTS))
    }

    /// An integer of any width, sign-extended from a number.
    pub(in crate::lower) fn integer(&mut self, bits: u32, number: i64) -> Val {
        let mut words =
            Parts::from_elem(Operand::Immediate((number >> 63) as i32), bits.div_ceil(64) as usize);
        words[0] = self.code.constant(number);
        self.assemble(Shape::integer(bits), &words)
    }

    /// The scalar with these bits, and zeros above them.
    pub(in crate::lower) fn scalar_with(&mut self, scalar: Scalar, words: &[i64]) -> Val {
        let word = |index| match *words.get(index).unwrap_or(&0) {
            // Bits beyond the value do not matter, and these make the shortest constant.
            number if scalar.bits() <= 32 => Operand::Immediate(number as i32),
            number => self.code.constant(number),
        };
        let words: Parts = (0..scalar.bits().div_ceil(64) as usize).map(word).collect();
        self.shape_words(scalar.into(), &words)
    }

    fn nested_constant(&mut self, value: Value, depth: usize, budget: &Cell<usize>) -> Result<Val> {
        if let Value::Global(global) = value {
            return Ok(Val::word(self.global_address(global)?));
        }
        let Some(Constant { ty, kind }) = self.function.as_constant(value) else {
            invalid!("an operand is no value, or is not constant");
        };
        if depth > limits::NESTING
            || budget.get() == 0
            || self.code.instructions.len() > limits::FUNCTION_INSTRUCTIONS
        {
            unsupported!("a constant this complex");
        }
        budget.set(budget.get() - 1);
        let shape = self.shape(*ty)?;
        let part = |this: &mut Self, value| this.nested_constant(value, depth + 1, budget);
        let result = match *kind {
            ConstantKind::Null | ConstantKind::Undef | ConstantKind::Poison => self.zero(shape)?,
            ConstantKind::Integer(number) | ConstantKind::Byte(number) => {
                self.splat(shape, |this, lane| this.integer(lane.bits(), number))?
            }
            ConstantKind::WideInteger(ref words) | ConstantKind::WideByte(ref words) => {
                self.splat(shape, |this, lane| this.scalar_with(lane, words))?
            }
            ConstantKind::Float(bits) => self.splat(shape, |this, lane| {
                this.scalar_with(lane, &[bits.low as i64, bits.high as i64])
            })?,
            ConstantKind::Aggregate(ref members) => {
                let members =
                    members.iter().map(|&member| part(self, member)).collect::<Result<Vec<_>>>()?;
                self.sequence(shape, &members)?
            }
            ConstantKind::String(ref bytes) => {
                self.numbers(shape, bytes.iter().map(|&byte| byte.into()))?
            }
            ConstantKind::CString(ref bytes) => {
                self.numbers(shape, bytes.iter().map(|&byte| byte.into()).chain([0]))?
            }
            ConstantKind::Data(ref numbers) => self.numbers(shape, numbers.iter().copied())?,

            ConstantKind::Unary { operand, .. } => {
                part(self, operand).and_then(|operand| self.negate(operand))?
            }
            ConstantKind::Binary { op, left, right, .. } => {
                let (left, right) = (part(self, left)?, part(self, right)?);
                self.binary(op, left, right)?
            }
            ConstantKind::Cast { op, operand } => {
                part(self, operand).and_then(|operand| self.cast(op, operand, shape))?
            }
            ConstantKind::GetElementPtr(ref gep) => {
                self.element_address(gep.source_type, gep.base, &gep.indices, part)?
            }
            ConstantKind::Select { condition, if_true, if_false } => {
                let [condition, if_true, if_false] =
                    [condition, if_true, if_false].map(|value| part(self, value));
                self.select(condition?, if_true?, if_false?)?
            }
            ConstantKind::Compare { left, right, predicate } => {
                let (left, right) = (part(self, left)?, part(self, right)?);
                self.compare(predicate, left, right)?
            }
            ConstantKind::ExtractElement { vector, index } => {
                let (vector, index) = (part(self, vector)?, part(self, index)?);
                self.extract_element(vector, index)?
            }
            ConstantKind::InsertElement { vector, element, index } => {
                let [vector, element, index] =
                    [vector, element, index].map(|value| part(self, value));
                self.insert_element(vector?, element?, index?)?
            }
            ConstantKind::ShuffleVector { left, right, mask } => {
                let [left, right, mask] = [left, right, mask].map(|value| part(self, value));
                self.shuffle(left?, right?, mask?)?
            }

            ConstantKind::DsoLocalEquivalent(global) | ConstantKind::NoCfi(global) => {
                part(self, global)?
            }
            ConstantKind::BlockAddress(address) => {
                if address.function != Value::Global(self.function.id) {
                    unsupported!("the address of another function's block as an operand");
                }
                ensure!(
                    self.function.body.has_block(address.block),
                    "the address of a block that is not there"
                );
                Val::word(
                    self.code.compute(Class::Word, Op::LabelAddress(block_label(address.block))),
                )
            }
            ConstantKind::InlineAsm(_) => invalid!("inline assembly is used as a value"),
            ConstantKind::PointerAuth(_) | ConstantKind::Unknown(_) => {
                unsupported!("this kind of constant")
            }
        };
        ensure!(result.shape == shape, "a constant does not have its type");
        Ok(result)
    }

    fn splat(
        &mut self,
        shape: Shape,
        scalar: impl FnOnce(&mut Self, Scalar) -> Val,
    ) -> Result<Val> {
        match shape {
            Shape::Scalar(lane) => Ok(scalar(self, lane)),
            Shape::Vector { lane, length } => {
                let lanes = vec![scalar(self, lane); length.into()];
                self.vector_of(&lanes)
            }
            Shape::Aggregate(_) => invalid!("a number has the type of an aggregate"),
        }
    }

    fn numbers(&mut self, shape: Shape, numbers: impl Iterator<Item = u64>) -> Result<Val> {
        let element = match shape {
            Shape::Aggregate(ty) => {
                self.function.types[ty].member(0).map(|ty| self.shape(ty)).transpose()?
            }
            _ => shape.lane().map(Shape::Scalar),
        };
        let Some(Shape::Scalar(element)) = element else {
            invalid!("numbers do not fit their type")
        };
        let members: Vec<_> =
            numbers.map(|number| self.scalar_with(element, &[number as i64])).collect();
        self.sequence(shape, &members)
    }

    fn sequence(&mut self, shape: Shape, members: &[Val]) -> Result<Val> {
        match shape {
            Shape::Aggregate(_) => self.aggregate_of(shape, members),
            _ => self.vector_of(members),
        }
    }
}
