//! Puts simultaneous moves into an order in which none overwrites what another has yet to read.

use super::{Allocation, Home};
use crate::lir::{Move, Operand, Register};

/// Orders moves in linear time. Its buffers pass from one set of moves to the next.
#[derive(Default)]
pub struct MoveOrder {
    /// By place, which is a register or a slot. All are at their default between uses.
    places: Vec<Place>,
    pending: Vec<Pending>,
    ordered: Vec<Move>,
}

#[derive(Clone, Copy, Default)]
struct Place {
    /// The pending moves that read it.
    readers: u32,
    /// The pending move that writes it.
    writer: Option<u32>,
}

#[derive(Clone, Copy)]
struct Pending {
    step: Move,
    to: usize,
    from: Option<usize>,
}

impl MoveOrder {
    /// The same moves, one after another. Cycles are broken with `spare`, which holds any class.
    pub fn order(&mut self, moves: &[Move], allocation: &Allocation, spare: Register) -> &[Move] {
        let place_of = |operand| match operand {
            Operand::Fixed(register) => Some(register.index()),
            Operand::Virtual(register) => match allocation.homes[register.0 as usize] {
                Home::Register(register) => Some(register.index()),
                Home::Spilled(slot) => Some(Register::COUNT + slot.0 as usize),
                Home::Nowhere => None,
            },
            _ => None,
        };
        let place_count = Register::COUNT + allocation.slot_offsets.len();
        if self.places.len() < place_count {
            self.places.resize(place_count, Place::default());
        }
        self.pending.clear();
        self.ordered.clear();
        for &step in moves {
            let (Some(to), from) = (place_of(step.to), place_of(step.from)) else { continue };
            if from != Some(to) && self.places[to].writer.is_none() {
                self.places[to].writer = Some(self.pending.len() as u32);
                from.inspect(|&from| self.places[from].readers += 1);
                self.pending.push(Pending { step, to, from });
            }
        }
        for index in 0..self.pending.len() {
            self.release(self.pending[index].to);
        }
        // Only cycles are left. Setting one source aside unravels each.
        for index in 0..self.pending.len() {
            let Pending { step, to, from } = self.pending[index];
            if let Some(from) = from.filter(|_| self.places[to].writer.is_some()) {
                self.ordered.push(Move { to: Operand::Fixed(spare), from: step.from });
                self.pending[index].step.from = Operand::Fixed(spare);
                self.pending[index].from = None;
                self.places[from].readers -= 1;
                self.release(from);
            }
        }
        &self.ordered
    }

    /// Writes a place if nothing waits to read it, and goes on with the place that this frees.
    #[inline]
    fn release(&mut self, mut place: usize) {
        while let Place { readers: 0, writer: Some(index) } = self.places[place] {
            let Pending { step, from, .. } = self.pending[index as usize];
            self.places[place].writer = None;
            self.ordered.push(step);
            let Some(from) = from else { return };
            self.places[from].readers -= 1;
            place = from;
        }
    }
}
