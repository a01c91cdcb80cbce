//! Adding, splitting and removing blocks and edges, with the phis that name them.

use smallvec::SmallVec;

use super::FunctionEditor;
use crate::analysis::ControlFlow;
use crate::ir::*;
use crate::{Error, Result};

impl FunctionEditor<'_> {
    /// Adds an empty block in front of another, or else at the end.
    pub fn add_block(&mut self, before: Option<BlockId>) -> BlockId {
        self.body_mut().insert_block(before)
    }

    /// Moves an instruction and all that follow it to a new block, which the old one branches to.
    pub fn split_block(&mut self, first_moved: InstructionId) -> Result<BlockId> {
        if self.body[first_moved].op.leads_its_block() {
            return Err(Error::invalid_edit(
                "a block cannot be split in front of a phi or an exception pad",
            ));
        }
        if self.follows_required_tail_call(first_moved) {
            return Err(Error::invalid_edit(
                "a block cannot be split between a `musttail` call and its return",
            ));
        }
        let head = self.body.block_of(first_moved);
        let tail = self.add_block(self.body.next_block(head));
        let mut next = Some(first_moved);
        while let Some(id) = next {
            next = self.body.next(id);
            self.body.move_to(id, Position::End(tail));
        }
        for successor in self.successors(tail) {
            self.edit_phis(successor, |incoming| rename_source(incoming, head, tail));
        }
        let location = self.body.locations.get(first_moved).copied();
        self.at(Position::End(head)).located(location).branch(tail)?;
        Ok(tail)
    }

    /// Leads every edge from one block to another through a new block.
    ///
    /// Edges to an exception pad, and those of `indirectbr` and `callbr`, cannot be split.
    pub fn split_edge(&mut self, from: BlockId, to: BlockId) -> Result<BlockId> {
        if !self.successors(from).contains(&to) {
            return Err(Error::invalid_edit("an edge that does not exist cannot be split"));
        }
        let exit = self.splittable_exit(from, to).ok_or_else(|| {
            Error::invalid_edit("an edge that unwinds or follows an address cannot be split")
        })?;
        self.insert_on_edge(exit, to)
    }

    /// Splits each edge from a block with several successors to one with several predecessors,
    /// where [that can be done](Self::split_edge). Gives the new blocks.
    pub fn split_critical_edges(&mut self) -> Result<Vec<BlockId>> {
        let flow = ControlFlow::new(self.body);
        let mut added = Vec::new();
        for from in self.body.blocks().collect::<Vec<_>>() {
            let successors = self.successors(from);
            for &to in successors.iter().filter(|_| successors.len() > 1) {
                if flow.predecessors(to).iter().any(|&other| other != from)
                    && let Some(exit) = self.splittable_exit(from, to)
                {
                    added.push(self.insert_on_edge(exit, to)?);
                }
            }
        }
        Ok(added)
    }

    /// Removes a block with its instructions, and its edges from the phis of its successors.
    /// Nothing may branch to it or use its results when the module is written.
    pub fn remove_block(&mut self, block: BlockId) {
        for successor in self.successors(block) {
            self.edit_phis(successor, |incoming| keep_edges(incoming, block, 0));
        }
        self.body_mut().remove_block(block);
    }

    /// Takes from the phis the edges that an instruction had as `old`, and has no more.
    pub(super) fn forget_lost_edges(&mut self, exit: InstructionId, old: &Op) {
        let (block, edges) = (self.body.block_of(exit), self.body[exit].op.successors());
        for target in self.distinct_targets(old) {
            let remaining = edges.iter().filter(|&&other| other == target).count();
            self.edit_phis(target, |incoming| keep_edges(incoming, block, remaining));
        }
    }

    /// The terminator of `from`, if its edges to `to` can be pointed elsewhere.
    fn splittable_exit(&self, from: BlockId, to: BlockId) -> Option<InstructionId> {
        let body = self.body();
        body.terminator(from).filter(|&exit| {
            !body.is_pad(to)
                && !matches!(body[exit].op, Op::IndirectBranch { .. } | Op::CallBranch(_))
        })
    }

    fn insert_on_edge(&mut self, exit: InstructionId, to: BlockId) -> Result<BlockId> {
        let from = self.body.block_of(exit);
        let middle = self.add_block(self.body.next_block(from));
        self.body[exit].op.visit_mut(&mut |reference| match reference {
            ReferenceMut::Block(target) if *target == to => *target = middle,
            _ => {}
        });
        self.edit_phis(to, |incoming| {
            keep_edges(incoming, from, 1);
            rename_source(incoming, from, middle);
        });
        let location = self.body.locations.get(exit).copied();
        self.at(Position::End(middle)).located(location).branch(to)?;
        Ok(middle)
    }

    /// The blocks that one branches to, each once.
    fn successors(&self, block: BlockId) -> Vec<BlockId> {
        let exit = self.body.terminator(block);
        exit.map_or_else(Vec::new, |exit| self.distinct_targets(&self.body[exit].op))
    }

    fn distinct_targets(&self, op: &Op) -> Vec<BlockId> {
        let mut targets = op.successors();
        targets.sort_unstable();
        targets.dedup();
        targets.retain(|&target| self.body.has_block(target));
        targets
    }

    fn edit_phis(&mut self, block: BlockId, edit: impl Fn(&mut SmallVec<[Incoming; 2]>)) {
        let mut next = self.body.instructions_of(block).next();
        while let Some(id) = next
            && let Op::Phi { incoming, .. } = &mut self.body_mut()[id].op
        {
            edit(incoming);
            next = self.body.next(id);
        }
    }
}

fn rename_source(incoming: &mut [Incoming], old: BlockId, new: BlockId) {
    incoming.iter_mut().filter(|edge| edge.block == old).for_each(|edge| edge.block = new);
}

/// Keeps only the first `count` entries for the edges from one block.
fn keep_edges(incoming: &mut SmallVec<[Incoming; 2]>, source: BlockId, count: usize) {
    let mut seen = 0;
    incoming.retain(|edge| {
        seen += usize::from(edge.block == source);
        edge.block != source || seen <= count
    });
}
