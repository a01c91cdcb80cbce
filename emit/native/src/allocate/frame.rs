//! The layout of a stack frame: saved registers, then slots zone by zone, then outgoing arguments.

use super::Allocation;
use crate::error::unsupported;
use crate::lir::{Code, STACK_ALIGN, Zone};
use crate::{Result, limits};

impl Allocation {
    pub(super) fn lay_out_frame(&mut self, code: &Code) -> Result<()> {
        self.slot_offsets.clear();
        self.slot_offsets.resize(code.slots.len(), 0);
        let mut depth = 8 * self.saved.len() as u64;
        for zone in [Zone::Guard, Zone::Guarded, Zone::Near, Zone::Far] {
            let slots = code.slots.iter().zip(&mut self.slot_offsets);
            for (slot, offset) in slots.filter(|(slot, _)| slot.zone == zone) {
                let mask = u64::from(slot.align) - 1;
                depth = (depth + u64::from(slot.size) + mask) & !mask;
                *offset = (depth as i32).wrapping_neg();
            }
        }
        // A dynamic alloca starts behind the arguments, so that place must be aligned too.
        let aligned = |bytes: u64| bytes.next_multiple_of(STACK_ALIGN.into());
        let size = aligned(depth) + aligned(code.outgoing.size);
        if size.max(code.outgoing.align) > limits::FRAME_BYTES {
            unsupported!("a stack frame of {size} bytes");
        }
        self.frame_size = size as u32;
        Ok(())
    }
}
