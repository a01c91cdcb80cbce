//! Addresses, loads and stores.

use bitsmith_bitcode::ir::{TypeId, Value};

use super::Lowering;
use super::values::{Parts, Scalar, Shape, Val};
use crate::Result;
use crate::error::{ensure, invalid};
use crate::lir::{Access, Class, IntegerOp, Op, Operand, Width};
use crate::module::Step;

/// The most bytes that are copied or filled without a call.
pub const INLINE_BYTES: u32 = 128;

pub fn access(volatile: bool) -> Access {
    if volatile { Access::Volatile } else { Access::Plain }
}

/// The widths and offsets of the fewest accesses that cover some bytes exactly.
fn chunks(bytes: u32) -> impl Iterator<Item = (Width, i32)> {
    let mut offset = 0;
    std::iter::from_fn(move || {
        let width = (offset < bytes).then(|| Width::within(bytes - offset))?;
        let start = offset as i32;
        offset += width.bytes();
        Some((width, start))
    })
}

fn class_for(width: Width) -> Class {
    if width == Width::W128 { Class::Vector } else { Class::Word }
}

/// The width of the one access that moves a value of this shape, if one does.
#[inline(always)]
fn single_access(shape: Shape) -> Option<Width> {
    match shape {
        Shape::Scalar(Scalar::Integer(128)) => None,
        Shape::Scalar(scalar) => Width::exactly(scalar.bits()),
        _ => shape.packed_lane().and(Width::exactly(shape.bits())),
    }
}

impl Lowering<'_> {
    /// `getelementptr`, with operands that `lower` gives.
    #[inline(always)]
    pub(super) fn element_address(
        &mut self,
        source_type: TypeId,
        base: Value,
        indices: &[Value],
        lower: impl Fn(&mut Self, Value) -> Result<Val>,
    ) -> Result<Val> {
        let mut operands = smallvec::SmallVec::<[Val; 4]>::new();
        let mut are_scalar = true;
        for &operand in std::iter::once(&base).chain(indices) {
            let operand = lower(self, operand)?;
            are_scalar &= matches!(operand.shape, Shape::Scalar(_));
            operands.push(operand);
        }
        match are_scalar {
            true => self.scalar_element_address(source_type, &operands),
            false => self.map_lanes(&operands, &mut |this, lanes| {
                this.scalar_element_address(source_type, lanes)
            }),
        }
    }

    fn scalar_element_address(&mut self, source_type: TypeId, operands: &[Val]) -> Result<Val> {
        ensure!(operands[0].shape == Shape::WORD, "the base of an address is no pointer");
        let (mut pointer, mut offset, mut ty) = (operands[0].first, 0i64, source_type);
        for (position, &index) in operands[1..].iter().enumerate() {
            let Shape::Scalar(Scalar::Integer(bits)) = index.shape else {
                invalid!("an index is no integer")
            };
            let spare = 64u32.saturating_sub(bits);
            let known = self.code.as_constant(index.first).map(|known| known << spare >> spare);
            let step;
            (ty, step) = match position {
                0 if known == Some(0) => continue,
                0 => (ty, Step::Stride(self.context.layout(ty)?.size)),
                _ => self.context.step_into(ty, known)?,
            };
            match (known, step) {
                (None, Step::Stride(stride)) => {
                    let index = self.code.extend(index.first, bits, true);
                    pointer = self.code.index(pointer, index, stride);
                }
                _ => offset = offset.wrapping_add(step.times(known.unwrap_or(0))),
            }
        }
        Ok(Val::word(self.code.offset(pointer, offset)))
    }

    #[inline(always)]
    fn load_part(
        &mut self,
        class: Class,
        width: Width,
        pointer: Operand,
        offset: i32,
        access: Access,
    ) -> Operand {
        let address = self.code.address(pointer, offset);
        self.code.compute(class, Op::Load { width, address, access })
    }

    #[inline(always)]
    fn store_part(
        &mut self,
        value: Operand,
        width: Width,
        pointer: Operand,
        offset: i32,
        access: Access,
    ) {
        let address = self.code.address(pointer, offset);
        self.code.perform(Op::Store { width, address, value, access });
    }

    #[inline(always)]
    pub(super) fn load(
        &mut self,
        shape: Shape,
        pointer: Operand,
        offset: i32,
        access: Access,
    ) -> Result<Val> {
        match single_access(shape) {
            Some(width) => {
                Ok(Val::new(shape, self.load_part(shape.class(), width, pointer, offset, access)))
            }
            None => self.load_in_parts(shape, pointer, offset, access),
        }
    }

    fn load_in_parts(
        &mut self,
        shape: Shape,
        pointer: Operand,
        offset: i32,
        access: Access,
    ) -> Result<Val> {
        let mut parts = Parts::new();
        let bytes = shape.bits().div_ceil(8);
        if let Shape::Aggregate(_) = shape {
            self.for_each_leaf(shape, |this, leaf, within| {
                let leaf = this.load(leaf, pointer, offset + within, access)?;
                this.append_parts(leaf, &mut parts);
                Ok(())
            })?;
        } else if shape.packed_lane().is_some() && bytes.is_multiple_of(16) {
            let load = |(width, within)| {
                self.load_part(Class::Vector, width, pointer, offset + within, access)
            };
            parts = chunks(bytes).map(load).collect();
        } else {
            for start in (0..bytes).step_by(8) {
                let mut word = Operand::ZERO;
                for (width, within) in chunks((bytes - start).min(8)) {
                    let piece = self.load_part(
                        Class::Word,
                        width,
                        pointer,
                        offset + start as i32 + within,
                        access,
                    );
                    let piece =
                        self.code.word_with(IntegerOp::ShiftLeft, piece, (8 * within).into());
                    word = self.code.word(IntegerOp::Or, word, piece);
                }
                parts.push(word);
            }
            return Ok(self.shape_words(shape, &parts));
        }
        Ok(self.assemble(shape, &parts))
    }

    #[inline(always)]
    pub(super) fn store(
        &mut self,
        value: Val,
        pointer: Operand,
        offset: i32,
        access: Access,
    ) -> Result<()> {
        match single_access(value.shape) {
            Some(width) => self.store_part(value.first, width, pointer, offset, access),
            None => self.store_in_parts(value, pointer, offset, access)?,
        }
        Ok(())
    }

    fn store_in_parts(
        &mut self,
        value: Val,
        pointer: Operand,
        offset: i32,
        access: Access,
    ) -> Result<()> {
        let (parts, bytes) = (self.parts(value), value.bits().div_ceil(8));
        if let Shape::Aggregate(_) = value.shape {
            let mut rest = &parts[..];
            self.for_each_leaf(value.shape, |this, leaf, within| {
                let leaf = this.take_leaf(leaf, &mut rest);
                this.store(leaf, pointer, offset + within, access)
            })?;
        } else if value.shape.packed_lane().is_some() && bytes.is_multiple_of(16) {
            for ((width, within), part) in chunks(bytes).zip(parts) {
                self.store_part(part, width, pointer, offset + within, access);
            }
        } else {
            // LLVM's loads count on the rest of the last byte being zero.
            let bits = self.as_integer(value);
            let padded = self.resize(bits, 8 * bytes, false);
            for (start, word) in (0..bytes).step_by(8).zip(self.parts(padded)) {
                for (width, within) in chunks((bytes - start).min(8)) {
                    let piece =
                        self.code.word_with(IntegerOp::SHIFT_RIGHT, word, (8 * within).into());
                    self.store_part(piece, width, pointer, offset + start as i32 + within, access);
                }
            }
        }
        Ok(())
    }

    /// The size as a constant, if it is small enough to go without a call.
    fn inline_size(&self, size: Operand) -> Option<u32> {
        u32::try_from(self.code.as_constant(size)?).ok().filter(|&bytes| bytes <= INLINE_BYTES)
    }

    /// `function` is `memcpy` or `memmove`. Small copies read everything first, which suits both.
    pub(super) fn copy_memory(
        &mut self,
        function: &'static str,
        to: Operand,
        from: Operand,
        size: Operand,
    ) {
        let Some(bytes) = self.inline_size(size) else {
            self.call_runtime(function, &[to, from, size].map(Val::word), None);
            return;
        };
        let load = |(width, offset)| self.code.load(class_for(width), width, from, offset);
        let values: smallvec::SmallVec<[Operand; 12]> = chunks(bytes).map(load).collect();
        for ((width, offset), value) in chunks(bytes).zip(values) {
            self.code.store(width, to, offset, value);
        }
    }

    pub(super) fn fill_memory(&mut self, to: Operand, byte: Operand, size: Operand) {
        let byte = self.code.extend(byte, 8, false);
        let Some(bytes) = self.inline_size(size) else {
            self.call_runtime("memset", &[to, byte, size].map(Val::word), None);
            return;
        };
        let word = self.code.word_with(IntegerOp::Multiply, byte, i64::from_le_bytes([1; 8]));
        let vector =
            self.shape_words(Shape::Vector { lane: Scalar::WORD, length: 2 }, &[word, word]).first;
        for (width, offset) in chunks(bytes) {
            self.code.store(width, to, offset, if width == Width::W128 { vector } else { word });
        }
    }
}
