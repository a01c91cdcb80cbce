//! Vectors, lane by lane. The lanes that nothing uses are dead code, and cost nothing in the end.

use bitsmith_bitcode::ir::Predicate;

use super::{Parts, Scalar, Shape, Val};
use crate::Result;
use crate::error::{ensure, invalid};
use crate::lir::{Condition, Operand};
use crate::lower::Lowering;

impl Lowering<'_> {
    /// The lanes of a vector, or else the value itself.
    pub(in crate::lower) fn lanes(&mut self, value: Val) -> Vec<Val> {
        let Shape::Vector { lane, .. } = value.shape else { return vec![value] };
        if value.shape.packed_lane().is_some() {
            let words = self.words(value);
            return self.split(value.shape, &words);
        }
        let parts = self.parts(value);
        parts
            .chunks(Shape::Scalar(lane).part_count())
            .map(|parts| self.assemble(lane, parts))
            .collect()
    }

    /// The lanes must be those of the shape.
    pub(super) fn join_lanes(&mut self, shape: Shape, lanes: &[Val]) -> Val {
        if shape.packed_lane().is_some() {
            let words = self.concatenate(lanes);
            return self.shape_words(shape, &words);
        }
        let mut parts = Parts::new();
        lanes.iter().for_each(|&lane| self.append_parts(lane, &mut parts));
        self.assemble(shape, &parts)
    }

    pub(in crate::lower) fn vector_of(&mut self, lanes: &[Val]) -> Result<Val> {
        let Some(&Val { shape: Shape::Scalar(lane), .. }) = lanes.first() else {
            invalid!("a vector has no scalar lanes");
        };
        ensure!(
            lanes.iter().all(|other| other.shape == lane.into()),
            "the lanes of a vector differ in type"
        );
        Ok(self.join_lanes(Shape::vector(lane, lanes.len())?, lanes))
    }

    /// Applies an operation on scalars to each lane. Scalars among vectors count for every lane.
    pub(in crate::lower) fn map_lanes(
        &mut self,
        operands: &[Val],
        operation: &mut dyn FnMut(&mut Self, &[Val]) -> Result<Val>,
    ) -> Result<Val> {
        let mut common = None;
        for operand in operands {
            match operand.shape {
                Shape::Scalar(_) => {}
                Shape::Vector { length, .. } => {
                    ensure!(*common.get_or_insert(length) == length, "vectors differ in length")
                }
                Shape::Aggregate(_) => invalid!("an aggregate is used as a number"),
            }
        }
        let Some(length) = common else { return operation(self, operands) };
        let columns: Vec<_> = operands.iter().map(|&operand| self.lanes(operand)).collect();
        let mut row = Vec::with_capacity(operands.len());
        let lane = |index: usize| {
            row.clear();
            row.extend(columns.iter().map(|lanes| *lanes.get(index).unwrap_or(&lanes[0])));
            operation(self, &row)
        };
        let results = (0..length.into()).map(lane).collect::<Result<Vec<_>>>()?;
        self.vector_of(&results)
    }

    pub(in crate::lower) fn extract_element(&mut self, vector: Val, index: Val) -> Result<Val> {
        let (lanes, index) = self.lanes_and_index(vector, index)?;
        if let Some(known) = self.code.as_constant(index.first) {
            return Ok(*lanes.get(known as usize).unwrap_or(&lanes[0]));
        }
        let pick = |chosen, (number, &lane)| self.choose(is_lane(index, number), lane, chosen);
        Ok(lanes.iter().enumerate().skip(1).fold(lanes[0], pick))
    }

    pub(in crate::lower) fn insert_element(
        &mut self,
        vector: Val,
        element: Val,
        index: Val,
    ) -> Result<Val> {
        let (mut lanes, index) = self.lanes_and_index(vector, index)?;
        ensure!(element.shape == lanes[0].shape, "an element does not fit its vector");
        let known = self.code.as_constant(index.first);
        for (number, lane) in lanes.iter_mut().enumerate() {
            match known {
                Some(known) if known as usize == number => *lane = element,
                Some(_) => {}
                None => *lane = self.choose(is_lane(index, number), element, *lane),
            }
        }
        Ok(self.join_lanes(vector.shape, &lanes))
    }

    fn lanes_and_index(&mut self, vector: Val, index: Val) -> Result<(Vec<Val>, Val)> {
        let (Shape::Vector { .. }, Shape::Scalar(Scalar::Integer(_))) = (vector.shape, index.shape)
        else {
            invalid!("an element is not selected from a vector by an integer");
        };
        Ok((self.lanes(vector), self.resize(index, 64, false)))
    }

    pub(in crate::lower) fn shuffle(&mut self, left: Val, right: Val, mask: Val) -> Result<Val> {
        ensure!(left.shape == right.shape, "the operands of a shuffle differ in type");
        let sources = [self.lanes(left), self.lanes(right)].concat();
        let numbers = self.constant_lanes(mask)?;
        let lanes: Vec<_> = numbers
            .iter()
            .map(|&number| *sources.get(number as usize).unwrap_or(&sources[0]))
            .collect();
        self.vector_of(&lanes)
    }

    fn constant_lanes(&mut self, vector: Val) -> Result<Vec<u32>> {
        let lanes = self.lanes(vector);
        let numbers =
            lanes.iter().map(|lane| self.code.as_constant(lane.first).map(|number| number as u32));
        numbers
            .collect::<Option<_>>()
            .ok_or_else(|| crate::Error::invalid("the mask of a shuffle is no plain constant"))
    }
}

fn is_lane(index: Val, number: usize) -> Condition {
    Condition::words(Predicate::Equal, index.first, Operand::Immediate(number as i32))
}
