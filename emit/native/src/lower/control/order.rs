//! The order of blocks.
//!
//! The producer's order is kept, because it is what makes branches fall through. A block waits only
//! until one of its predecessors has been placed. There is then a path to it through earlier
//! blocks, so its dominators all come before it, and every value is lowered before it is used.

use bitsmith_bitcode::collections::Id;
use bitsmith_bitcode::ir::{FunctionView, Op};

use super::known::known_successor;
use super::{BlockState, ControlFlow};
use crate::Result;
use crate::error::{ensure, invalid};
use crate::module::Context;

impl ControlFlow {
    /// Starts on another function.
    pub fn order_blocks(
        &mut self,
        context: &Context<'_>,
        function: FunctionView<'_>,
    ) -> Result<()> {
        let body = function.body;
        self.order.clear();
        self.inputs.clear();
        self.relays.clear();
        self.pending.clear();
        self.blocks.clear();
        self.blocks.resize(
            body.blocks().map(|block| block.index() + 1).max().unwrap_or(0),
            BlockState::default(),
        );
        let Some(entry) = body.entry() else { invalid!("a function has no blocks") };
        self.state(entry).is_reached = true;

        for next in body.blocks() {
            self.state(next).is_passed = true;
            if self.state(next).is_reached {
                self.pending.push(next);
            }
            while let Some(block) = self.pending.pop() {
                self.order.push(block);
                let Some(terminator) = body.terminator(block) else {
                    invalid!("a block has no terminator")
                };
                let (terminator, mut are_sound) = (&body[terminator].op, true);
                let known = known_successor(context, function, terminator);
                self.state(block).known_successor = known;
                terminator.for_each_successor(|successor| {
                    if !body.has_block(successor) || successor == entry {
                        are_sound = false;
                        return;
                    }
                    if known.is_some_and(|known| known != successor) {
                        return;
                    }
                    let state = &mut self.blocks[successor.index()];
                    state.is_indirect_target |= matches!(terminator, Op::IndirectBranch { .. });
                    if !std::mem::replace(&mut state.is_reached, true) && state.is_passed {
                        self.pending.push(successor);
                    }
                });
                ensure!(are_sound, "a branch leads to the entry block, or to none");
            }
        }
        Ok(())
    }
}
