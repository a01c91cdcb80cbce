//! Constants as bytes and relocations.

use bitsmith_bitcode::ir::*;
use foldhash::HashMap;

use super::{Chunk, Position, Referent, Relocation, RelocationKind};
use crate::error::{ensure, invalid, unsupported};
use crate::module::{Context, Step};
use crate::{Result, limits};

/// Where each block whose address is taken lies. Its function's symbol would not do as a base:
/// the dynamic linker may bind that to a stub, or to another library's function.
pub type BlockPositions = HashMap<(GlobalId, BlockId), Position>;

/// `plus - minus + number`: as much arithmetic as a linker can finish.
#[derive(Clone, Copy, Default)]
struct Sum {
    plus: Option<Referent>,
    minus: Option<Referent>,
    number: i64,
}

impl Sum {
    fn negated(self) -> Self {
        Self { plus: self.minus, minus: self.plus, number: self.number.wrapping_neg() }
    }

    fn add(self, other: Self) -> Result<Self> {
        let (mut plus, mut minus) = ([self.plus, other.plus], [self.minus, other.minus]);
        for added in &mut plus {
            if let Some(subtracted) = minus.iter_mut().find(|subtracted| *subtracted == added) {
                (*added, *subtracted) = (None, None);
            }
        }
        if plus.iter().all(Option::is_some) || minus.iter().all(Option::is_some) {
            unsupported!("a sum of two addresses in an initializer");
        }
        Ok(Self {
            plus: plus[0].or(plus[1]),
            minus: minus[0].or(minus[1]),
            number: self.number.wrapping_add(other.number),
        })
    }
}

/// Evaluates one initializer or aliasee.
pub struct Evaluator<'a> {
    context: &'a Context<'a>,
    block_positions: &'a BlockPositions,
    chunk: Chunk,
    /// The steps left for the current expression.
    budget: usize,
}

impl<'a> Evaluator<'a> {
    pub fn new(context: &'a Context<'a>, block_positions: &'a BlockPositions) -> Self {
        Self {
            context,
            block_positions,
            chunk: Chunk::default(),
            budget: limits::OPERAND_CONSTANTS,
        }
    }

    /// The global that a constant points into, and how far.
    pub fn address(mut self, value: Value) -> Result<(GlobalId, i64)> {
        match self.evaluate(value, 0)? {
            Sum { plus: Some(Referent::Global(global)), minus: None, number } => {
                Ok((global, number))
            }
            _ => unsupported!("an alias or a constructor that is not at the address of a global"),
        }
    }

    /// The contents of a variable, unless they are all zero.
    pub fn initializer(
        mut self,
        variable: GlobalId,
        value: Value,
        ty: TypeId,
    ) -> Result<Option<Chunk>> {
        if self.context.view.as_constant(value).is_some_and(is_blank) {
            return Ok(None);
        }
        self.chunk.bytes = vec![0; self.context.layout(ty)?.size as usize];
        self.write(variable, value, ty, 0, 0)?;
        let is_zero =
            self.chunk.relocations.is_empty() && self.chunk.bytes.iter().all(|&byte| byte == 0);
        Ok((!is_zero).then_some(self.chunk))
    }

    /// Writes a constant at an offset that is counted in bits, as the lanes of a vector need.
    fn write(
        &mut self,
        variable: GlobalId,
        value: Value,
        ty: TypeId,
        offset: u64,
        depth: usize,
    ) -> Result<()> {
        let (context, view) = (self.context, self.context.view);
        let constant = view.as_constant(value);
        ensure!(
            constant.is_none_or(|constant| constant.ty == ty),
            "an initializer does not have its type"
        );
        if constant.is_some_and(is_blank) || context.layout(ty)?.size == 0 {
            return Ok(());
        }
        if depth > limits::NESTING {
            unsupported!("a constant this complex");
        }
        let scalar = &view.types[view.types.scalar(ty)];
        let bits =
            scalar.address_space().map(|_| 64).or(scalar.primitive_bits()).map_or(0, u64::from);
        let lanes =
            if let Type::Vector { length, .. } = view.types[ty] { length.into() } else { 1 };
        // The type and the offset of a member.
        let member = |index: usize| match view.types[ty] {
            Type::Vector { element, .. } if (index as u64) < lanes => {
                Ok((element, offset + index as u64 * bits))
            }
            ref aggregate if aggregate.member(index as u64).is_some() => {
                let (member, step) = context.step_into(ty, Some(index as i64))?;
                Ok((member, offset + 8 * step.times(index as i64) as u64))
            }
            _ => invalid!("a constant has more members than its type"),
        };
        let mut splat = |words: &[i64], fill| {
            (0..lanes).try_for_each(|lane| self.write_bits(offset + lane * bits, bits, words, fill))
        };

        match constant.map(|constant| &constant.kind) {
            Some(&(ConstantKind::Integer(number) | ConstantKind::Byte(number))) => {
                splat(&[number], number >> 63)
            }
            Some(ConstantKind::WideInteger(words) | ConstantKind::WideByte(words)) => {
                splat(words, 0)
            }
            Some(ConstantKind::Float(float)) => splat(&[float.low as i64, float.high as i64], 0),
            Some(ConstantKind::Aggregate(members)) => {
                members.iter().enumerate().try_for_each(|(index, &value)| {
                    let (ty, offset) = member(index)?;
                    self.write(variable, value, ty, offset, depth + 1)
                })
            }
            Some(ConstantKind::String(text) | ConstantKind::CString(text)) => {
                ensure!(
                    text.len() as u64 <= context.layout(ty)?.size,
                    "a string is longer than its type"
                );
                self.field(offset / 8, text.len() as u64)?.copy_from_slice(text);
                Ok(())
            }
            Some(ConstantKind::Data(numbers)) => {
                numbers.iter().enumerate().try_for_each(|(index, &number)| {
                    let (ty, offset) = member(index)?;
                    self.write_bits(
                        offset,
                        view.types[ty].primitive_bits().unwrap_or(0).into(),
                        &[number as i64],
                        0,
                    )
                })
            }
            _ if lanes == 1 && (1..=64).contains(&bits) => {
                self.budget = limits::OPERAND_CONSTANTS;
                let sum = self.evaluate(value, depth)?;
                self.write_sum(variable, sum, offset, bits)
            }
            _ => unsupported!("an expression of this type in an initializer"),
        }
    }

    fn field(&mut self, start: u64, length: u64) -> Result<&mut [u8]> {
        let field = self.chunk.bytes.get_mut(start as usize..(start + length) as usize);
        field.ok_or_else(|| crate::Error::invalid("a constant is larger than its variable"))
    }

    /// `fill` stands for the words that are left out.
    fn write_bits(&mut self, offset: u64, bits: u64, words: &[i64], fill: i64) -> Result<()> {
        let from = |bit: u64| (words.get(bit as usize / 64).unwrap_or(&fill) >> (bit % 64)) as u8;
        let field = self.field(offset / 8, (offset % 8 + bits).div_ceil(8))?;
        if (offset | bits).is_multiple_of(8) {
            (0..).zip(field).for_each(|(index, byte)| *byte = from(8 * index));
        } else {
            for (bit, place) in (0..bits).zip(offset as usize % 8..) {
                field[place / 8] |= (from(bit) & 1) << (place % 8);
            }
        }
        Ok(())
    }

    fn write_sum(&mut self, variable: GlobalId, sum: Sum, offset: u64, bits: u64) -> Result<()> {
        let is_function = |referent| {
            let Referent::Global(id) = referent else { return false };
            self.context.view.globals().get(id).is_some_and(|global| global.as_function().is_some())
        };
        let is_from_here = sum.minus.map(|origin| origin == Referent::Global(variable));
        let (referent, kind) = match (sum.plus, is_from_here, bits) {
            (None, None, _) => return self.write_bits(offset, bits, &[sum.number], 0),
            (Some(target), None, 64) => (target, RelocationKind::Absolute64),
            (Some(target), None, 32) => (target, RelocationKind::Absolute32),
            (Some(target), Some(true), 64) => (target, RelocationKind::Relative64),
            (Some(target), Some(true), 32) if is_function(target) => (target, RelocationKind::Call),
            (Some(target), Some(true), 32) => (target, RelocationKind::Relative32),
            _ => unsupported!("this arithmetic on addresses in an initializer"),
        };
        // The linker subtracts the address of the field, and the sum that of the variable.
        let offset = (offset / 8) as u32;
        let addend = sum.number.wrapping_add(sum.minus.map_or(0, |_| offset.into()));
        self.chunk.relocations.push(Relocation { offset, kind, referent, addend });
        Ok(())
    }

    fn evaluate(&mut self, value: Value, depth: usize) -> Result<Sum> {
        let (context, view) = (self.context, self.context.view);
        if let Value::Global(global) = value {
            return Ok(Sum { plus: Some(Referent::Global(global)), ..Sum::default() });
        }
        let Some(constant) = view.as_constant(value) else {
            invalid!("an initializer is not constant")
        };
        if depth > limits::NESTING || self.budget == 0 {
            unsupported!("a constant this complex");
        }
        self.budget -= 1;
        let number = |number| Sum { number, ..Sum::default() };
        let bits_of = |value| {
            view.type_of(value).and_then(|ty| view.types[ty].primitive_bits()).unwrap_or(64)
        };
        match constant.kind {
            _ if is_blank(constant) => Ok(number(0)),
            ConstantKind::Integer(value) => Ok(number(value)),
            ConstantKind::DsoLocalEquivalent(operand) | ConstantKind::NoCfi(operand) => {
                self.evaluate(operand, depth + 1)
            }
            ConstantKind::BlockAddress(BlockAddress {
                function: Value::Global(function),
                block,
            }) => {
                let Some(&Position { section, offset }) =
                    self.block_positions.get(&(function, block))
                else {
                    unsupported!("the address of a block that is not compiled here");
                };
                Ok(Sum {
                    plus: Some(Referent::Section(section)),
                    minus: None,
                    number: offset as i64,
                })
            }
            ConstantKind::Cast { op: CastOp::IntegerToPointer, operand }
                if let Some((address, _)) = view.integer(operand) =>
            {
                Ok(number(address as i64))
            }
            // The field that a narrowed address ends up in does the narrowing.
            ConstantKind::Cast {
                op:
                    CastOp::Bitcast
                    | CastOp::Truncate
                    | CastOp::PointerToInteger
                    | CastOp::PointerToAddress
                    | CastOp::IntegerToPointer,
                operand,
            } if bits_of(value) <= bits_of(operand) => self.evaluate(operand, depth + 1),
            ConstantKind::Binary {
                op: op @ (BinaryOp::Add | BinaryOp::Subtract),
                left,
                right,
                ..
            } => {
                let left = self.evaluate(left, depth + 1)?;
                let right = self.evaluate(right, depth + 1)?;
                left.add(if op == BinaryOp::Add { right } else { right.negated() })
            }
            ConstantKind::GetElementPtr(ref gep) => {
                let (mut sum, mut ty) = (self.evaluate(gep.base, depth + 1)?, gep.source_type);
                for (position, &index) in gep.indices.iter().enumerate() {
                    let Some(index) = view.as_constant(index).and_then(Constant::as_i64) else {
                        unsupported!("a computed index in an initializer");
                    };
                    let step;
                    (ty, step) = match position {
                        0 if index == 0 => continue,
                        0 => (ty, Step::Stride(context.layout(ty)?.size)),
                        _ => context.step_into(ty, Some(index))?,
                    };
                    sum.number = sum.number.wrapping_add(step.times(index));
                }
                Ok(sum)
            }
            _ => unsupported!("this expression in an initializer"),
        }
    }
}

fn is_blank(constant: &Constant) -> bool {
    matches!(constant.kind, ConstantKind::Null | ConstantKind::Undef | ConstantKind::Poison)
}
