//! Masked loads and stores, without branches: a lane that is off goes where nothing reads.

use bitsmith_bitcode::ir::Value;

use crate::Result;
use crate::error::{ensure, invalid, unsupported};
use crate::lir::{Access, Operand};
use crate::lower::Lowering;
use crate::lower::values::{Scalar, Shape, Val};

/// Where the lanes lie in memory.
#[derive(Debug, Clone, Copy)]
pub enum Spread {
    /// Each has its own place: behind one pointer, or at its own in a vector of pointers.
    Fixed,
    /// Only those that are on take a place.
    Compressed,
}

impl Lowering<'_> {
    /// Releases before 22 have an alignment between the pointers and the mask.
    pub(super) fn masked_load(&mut self, spread: Spread, arguments: &[Value]) -> Result<Val> {
        let &[pointers, .., mask, otherwise] = arguments else {
            invalid!("an intrinsic lacks arguments")
        };
        let otherwise = self.value(otherwise)?;
        let mut loaded = Vec::new();
        for (address, lane) in self.masked_addresses(spread, pointers, mask, otherwise)? {
            loaded.push(self.load(lane.shape, address, 0, Access::Plain)?);
        }
        let (mask, loaded) = (self.value(mask)?, self.vector_of(&loaded)?);
        self.select(mask, loaded, otherwise)
    }

    pub(super) fn masked_store(&mut self, spread: Spread, arguments: &[Value]) -> Result<()> {
        let &[vector, pointers, .., mask] = arguments else {
            invalid!("an intrinsic lacks arguments")
        };
        let vector = self.value(vector)?;
        let lanes = self.masked_addresses(spread, pointers, mask, vector)?;
        lanes
            .into_iter()
            .try_for_each(|(address, lane)| self.store(lane, address, 0, Access::Plain))
    }

    /// Each lane of a vector, with the address that is safe to access for it.
    fn masked_addresses(
        &mut self,
        spread: Spread,
        pointers: Value,
        mask: Value,
        vector: Val,
    ) -> Result<Vec<(Operand, Val)>> {
        let Shape::Vector { lane, length } = vector.shape else {
            invalid!("a masked access needs a vector")
        };
        if !lane.bits().is_multiple_of(8) {
            unsupported!("a masked access to lanes of {} bits", lane.bits());
        }
        let pointers = self.value(pointers)?;
        let mask = self.value_of(Shape::Vector { lane: Scalar::Integer(1), length }, mask)?;
        let size = i64::from(lane.bits() / 8);
        let flags = self.lanes(mask);
        let addresses = if pointers.shape == Shape::WORD {
            let mut next = pointers;
            let take_place = |&flag: &Val| {
                let (own, behind) = (next, Val::word(self.code.offset(next.first, size)));
                next = match spread {
                    Spread::Fixed => behind,
                    Spread::Compressed => self.choose_by(flag, behind, own),
                };
                own
            };
            flags.iter().map(take_place).collect()
        } else {
            ensure!(
                pointers.shape == Shape::Vector { lane: Scalar::WORD, length },
                "a masked access needs pointers"
            );
            self.lanes(pointers)
        };
        let nowhere = Val::word(self.reserve(size as u64, 1, false)?);
        let lanes = self.lanes(vector);
        let safe = |(flag, address)| self.choose_by(flag, address, nowhere).first;
        Ok(flags.into_iter().zip(addresses).map(safe).zip(lanes).collect())
    }
}
