//! Structs and arrays as values.

use std::ops::Range;
use std::rc::Rc;

use bitsmith_bitcode::ir::{Type, TypeId, Value};

use super::{Parts, Shape, Val};
use crate::error::{ensure, invalid, unsupported};
use crate::lower::Lowering;
use crate::{Result, limits};

/// The scalars and vectors of each aggregate type met so far, with their offsets in memory.
pub type LeafCache = foldhash::HashMap<TypeId, Rc<[(Shape, i32)]>>;

impl Lowering<'_> {
    /// Reports the scalars and vectors within a shape, each with its offset in memory.
    #[inline]
    pub(in crate::lower) fn for_each_leaf(
        &mut self,
        shape: Shape,
        mut visit: impl FnMut(&mut Self, Shape, i32) -> Result<()>,
    ) -> Result<()> {
        let Shape::Aggregate(ty) = shape else { return visit(self, shape, 0) };
        self.leaves(ty, 0)?.iter().try_for_each(|&(leaf, offset)| visit(self, leaf, offset))
    }

    fn leaves(&mut self, ty: TypeId, depth: usize) -> Result<Rc<[(Shape, i32)]>> {
        if !matches!(self.shape(ty)?, Shape::Aggregate(_)) {
            return Ok([(self.shape(ty)?, 0)].into());
        }
        if let Some(known) = self.buffers.leaves.get(&ty) {
            return Ok(known.clone());
        }
        let (context, mut leaves, mut part_count) = (self.context, Vec::new(), 0);
        let count = match self.function.types[ty] {
            Type::Array { length, .. } => length,
            ref fields => fields.fields().map_or(0, |fields| fields.len() as u64),
        };
        if context.layout(ty)?.size > limits::FRAME_BYTES
            || count > limits::VALUE_PARTS as u64
            || depth > limits::NESTING
        {
            unsupported!("an aggregate value this large");
        }
        for index in 0..count {
            let (member, step) = context.step_into(ty, Some(index as i64))?;
            for &(leaf, offset) in &*self.leaves(member, depth + 1)? {
                leaves.push((leaf, step.times(index as i64) as i32 + offset));
                part_count += leaf.part_count();
            }
            if part_count > limits::VALUE_PARTS {
                unsupported!("an aggregate value this large");
            }
        }
        Ok(self.buffers.leaves.entry(ty).or_insert(leaves.into()).clone())
    }

    pub(in crate::lower) fn part_count(&mut self, shape: Shape) -> Result<usize> {
        let mut count = 0;
        self.for_each_leaf(shape, |_, leaf, _| {
            count += leaf.part_count();
            Ok(())
        })?;
        Ok(count)
    }

    /// The aggregate of these members.
    pub(in crate::lower) fn aggregate_of(&mut self, shape: Shape, members: &[Val]) -> Result<Val> {
        let Shape::Aggregate(ty) = shape else { invalid!("several values make no aggregate") };
        let mut parts = Parts::new();
        for (index, &member) in (0..).zip(members) {
            let expected = self.function.types[ty]
                .member(index)
                .map(|member| self.shape(member))
                .transpose()?;
            ensure!(expected == Some(member.shape), "a member does not fit its aggregate");
            self.append_parts(member, &mut parts);
        }
        ensure!(parts.len() == self.part_count(shape)?, "an aggregate lacks members");
        Ok(self.assemble(shape, &parts))
    }

    pub(in crate::lower) fn extract_member(
        &mut self,
        aggregate: Value,
        indices: &[u32],
    ) -> Result<Val> {
        let aggregate = self.value(aggregate)?;
        let (shape, range) = self.find_member(aggregate.shape, indices)?;
        let parts = self.parts(aggregate);
        Ok(self.assemble(shape, &parts[range]))
    }

    pub(in crate::lower) fn insert_member(
        &mut self,
        aggregate: Value,
        member: Value,
        indices: &[u32],
    ) -> Result<Val> {
        let aggregate = self.value(aggregate)?;
        let (shape, range) = self.find_member(aggregate.shape, indices)?;
        let (member, mut parts) = (self.value_of(shape, member)?, self.parts(aggregate));
        parts[range].copy_from_slice(&self.parts(member));
        Ok(self.assemble(aggregate.shape, &parts))
    }

    /// The shape of a member, and which parts are its own.
    fn find_member(&mut self, mut shape: Shape, indices: &[u32]) -> Result<(Shape, Range<usize>)> {
        let (types, mut start) = (self.function.types, 0);
        for &index in indices {
            let Shape::Aggregate(ty) = shape else { invalid!("an index into no aggregate") };
            let Some(member) = types[ty].member(index.into()) else {
                invalid!("an index selects no member")
            };
            shape = self.shape(member)?;
            match types[ty].fields() {
                None => start += index as usize * self.part_count(shape)?,
                Some(fields) => {
                    for &earlier in &fields[..index as usize] {
                        start += self.part_count(self.shape(earlier)?)?;
                    }
                }
            }
        }
        Ok((shape, start..start + self.part_count(shape)?))
    }
}
