//! Linear scan: registers for the ranges that use them most densely, and slots for the rest.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::liveness::{Hint, LiveRange};
use super::{Allocation, Home, RegisterFile};
use crate::lir::{Class, Code, Register, SlotId, Zone};

/// The ranges without a register, and the slots that they take turns in.
#[derive(Default)]
pub struct Spills {
    ranges: Vec<LiveRange>,
    /// By class: when each slot comes free.
    slots: [BinaryHeap<Reverse<(u32, u32)>>; 2],
}

impl LiveRange {
    /// Whether a register would serve it less than it would serve the other.
    fn is_sparser_than(&self, other: &Self) -> bool {
        let length = |range: &Self| u64::from(range.end.saturating_sub(range.start));
        u64::from(self.uses) * length(other) < u64::from(other.uses) * length(self)
    }
}

impl Allocation {
    pub(super) fn assign_registers(&mut self, code: &Code, file: &RegisterFile) {
        self.homes.clear();
        self.homes.resize(code.registers.len(), Home::Nowhere);
        self.spills.ranges.clear();
        let mut ranges = &self.liveness.ranges[..];
        if code.spills_everything {
            self.spills.ranges.extend(std::mem::take(&mut ranges));
        }
        // By register: the end and the index of the last range that it was given to.
        let mut busy_until = [0u32; Register::COUNT];
        let mut holders = [0u32; Register::COUNT];

        for (index, range) in ranges.iter().enumerate().rev() {
            let pool = file.pool(code.registers[range.register.0 as usize].class);
            let volatile = if range.crosses_call { &[] } else { pool.volatile };
            let candidates = || volatile.iter().chain(pool.preserved).copied();
            let is_free = |register: &Register| busy_until[register.index()] <= range.start;

            let hinted = match range.hint {
                Hint::Fixed(register) => Some(register),
                Hint::SameAs(other)
                    if let Home::Register(register) = self.homes[other.0 as usize] =>
                {
                    Some(register)
                }
                _ => None,
            };
            let hinted =
                hinted.filter(|hint| is_free(hint) && candidates().any(|known| known == *hint));
            let chosen = hinted.or_else(|| candidates().find(is_free)).or_else(|| {
                let holder = |register: Register| &ranges[holders[register.index()] as usize];
                let sparser = |one, other| {
                    if holder(other).is_sparser_than(holder(one)) { other } else { one }
                };
                let register = candidates().reduce(sparser)?;
                let evicted = Some(holder(register)).filter(|held| held.is_sparser_than(range))?;
                self.spills.ranges.push(*evicted);
                Some(register)
            });
            match chosen {
                Some(register) => {
                    busy_until[register.index()] = range.end.max(1);
                    holders[register.index()] = index as u32;
                    self.homes[range.register.0 as usize] = Home::Register(register);
                }
                None => self.spills.ranges.push(*range),
            }
        }

        let preserved = file.words.preserved.iter().chain(file.vectors.preserved);
        self.saved.clear();
        let is_used = |register: &&Register| busy_until[register.index()] > 0;
        self.saved
            .extend(preserved.filter(|register| code.saves_all_registers || is_used(register)));
    }

    pub(super) fn assign_spill_slots(&mut self, code: &mut Code) {
        let Spills { ranges, slots } = &mut self.spills;
        slots.iter_mut().for_each(BinaryHeap::clear);
        ranges.sort_unstable_by_key(|range| (range.start, range.register.0));
        for range in ranges {
            let class = code.registers[range.register.0 as usize].class;
            let slots = &mut slots[class as usize];
            let slot = match slots.peek() {
                Some(&Reverse((free_at, slot))) if free_at < range.start && !code.returns_twice => {
                    slots.pop();
                    SlotId(slot)
                }
                _ => {
                    let size = if class == Class::Word { 8 } else { 16 };
                    code.new_slot(size, size, Zone::Near)
                }
            };
            slots.push(Reverse((range.end, slot.0)));
            self.homes[range.register.0 as usize] = Home::Spilled(slot);
        }
    }
}
