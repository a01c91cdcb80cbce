//! The edges between the blocks of a body.

use crate::collections::{Id, ListTable};
use crate::ir::{BlockId, Body};

/// The successors and predecessors of every block, as they were when it was computed.
///
/// A block is listed once for each edge, so a switch with two cases for one target is twice among
/// its predecessors, just as it is twice in its phis. Edges to removed blocks are left out.
#[derive(Debug, Clone, Default)]
pub struct ControlFlow {
    successors: ListTable<BlockId, BlockId>,
    /// Sorted by the block that they lead to.
    predecessors: Vec<BlockId>,
    /// Where the predecessors of each block start. Those of the next block end them.
    starts: Vec<u32>,
}

impl ControlFlow {
    /// Finds the edges of a body.
    pub fn new(body: &Body) -> Self {
        let mut flow = Self::default();
        flow.compute(body);
        flow
    }

    /// Finds the edges of another body, or of an edited one, in the same memory.
    pub fn compute(&mut self, body: &Body) {
        let Self { successors, predecessors, starts } = self;
        successors.clear();
        predecessors.clear();
        starts.clear();

        // A counting sort. The counts lie two places on, so that placing the edges turns each
        // running total into the start of the block at its own place.
        starts.resize(body.blocks.slots() + 2, 0);
        for block in body.blocks() {
            let Some(terminator) = body.terminator(block) else { continue };
            body[terminator].op.for_each_successor(|target| {
                if body.has_block(target) {
                    successors.push(block, target);
                    predecessors.push(block);
                    starts[target.index() + 2] += 1;
                }
            });
        }
        for index in 1..starts.len() {
            starts[index] += starts[index - 1];
        }
        for block in body.blocks() {
            for target in successors.get(block) {
                let next = &mut starts[target.index() + 1];
                predecessors[*next as usize] = block;
                *next += 1;
            }
        }
    }

    /// Where control may go from a block.
    #[inline]
    pub fn successors(&self, block: BlockId) -> &[BlockId] {
        self.successors.get(block)
    }

    /// Where control may come from, in the order of the body. Unreachable blocks count too.
    #[inline]
    pub fn predecessors(&self, block: BlockId) -> &[BlockId] {
        match self.starts.get(block.index()..) {
            Some(&[start, end, ..]) => &self.predecessors[start as usize..end as usize],
            _ => &[],
        }
    }
}
