//! Blocks, phis and branches.

mod exceptions;
mod known;
mod order;
mod switch;

use bitsmith_bitcode::collections::Id;
use bitsmith_bitcode::ir::{self, BlockId, InstructionId, Value};

pub use self::known::is_plain_constant;
use super::Lowering;
use super::values::{Parts, Shape, Val};
use crate::Result;
use crate::lir::{Label, Move, Op, Span};

/// The blocks of a function and the edges that carry values.
#[derive(Default)]
pub struct ControlFlow {
    /// The reachable blocks, each behind the blocks that dominate it.
    pub order: Vec<BlockId>,
    /// By block.
    blocks: Vec<BlockState>,
    /// Sorted by edge.
    inputs: Vec<PhiInput>,
    /// The phis of indirect targets: what the edges assign, and what the block itself then reads.
    relays: Vec<(BlockId, Val, Val)>,
    pending: Vec<BlockId>,
    moves: Vec<Move>,
}

#[derive(Clone, Copy, Default)]
struct BlockState {
    is_reached: bool,
    /// Whether ordering has come to it, reached or not.
    is_passed: bool,
    is_lowered: bool,
    has_phis: bool,
    /// Whether an `indirectbr` leads here, on an edge that has no room for moves of its own.
    is_indirect_target: bool,
    /// Where its conditional branch is certain to go.
    known_successor: Option<BlockId>,
    /// Where the unwinder enters it, if it does so directly.
    landing: Option<Label>,
    /// What it catches, once that is in the exception table.
    action: Option<u32>,
    /// Where the switch in this block sends what goes here.
    switch_edge: Option<(BlockId, Label)>,
}

/// What one phi gets on one edge.
#[derive(Clone, Copy)]
struct PhiInput {
    edge: (BlockId, BlockId),
    phi: InstructionId,
    variables: Val,
    value: Value,
}

/// The label at the start of a block.
pub fn block_label(block: BlockId) -> Label {
    Label(block.index() as u32)
}

impl ControlFlow {
    pub fn label_count(&self) -> u32 {
        self.blocks.len() as u32
    }

    fn state(&mut self, block: BlockId) -> &mut BlockState {
        &mut self.blocks[block.index()]
    }
}

impl Lowering<'_> {
    /// Gives each phi its variables, and files its inputs under their edges.
    pub(super) fn declare_phis(&mut self) -> Result<()> {
        let body = self.function.body;
        for position in 0..self.buffers.flow.order.len() {
            let block = self.buffers.flow.order[position];
            for phi in body.instructions_of(block) {
                let ir::Op::Phi { ty, incoming, .. } = &body[phi].op else { break };
                let result = self.new_variables(self.shape(*ty)?)?;
                let mut variables = result;
                if self.buffers.flow.state(block).is_indirect_target {
                    variables = self.new_variables(result.shape)?;
                    self.buffers.flow.relays.push((block, variables, result));
                }
                self.buffers.results.insert(phi, result);
                let flow = &mut self.buffers.flow;
                flow.state(block).has_phis = true;
                let input = |input: &ir::Incoming| PhiInput {
                    edge: (input.block, block),
                    phi,
                    variables,
                    value: input.value,
                };
                flow.inputs.extend(incoming.iter().map(input));
            }
        }
        let flow = &mut self.buffers.flow;
        flow.inputs.sort_unstable_by_key(|input| (input.edge, input.phi));
        flow.inputs.dedup_by_key(|input| (input.edge, input.phi));
        // They are taken from the end, as their blocks come up.
        flow.relays.reverse();
        Ok(())
    }

    fn new_variables(&mut self, shape: Shape) -> Result<Val> {
        let parts: Parts =
            self.classes(shape)?.into_iter().map(|class| self.code.new_variable(class)).collect();
        Ok(self.assemble(shape, &parts))
    }

    pub(super) fn enter_block(&mut self, block: BlockId) {
        let state = self.buffers.flow.state(block);
        state.is_lowered = true;
        if let Some(landing) = state.landing {
            self.land(landing);
        }
        self.code.bind(block_label(block));
        while let Some((_, from, to)) = self.buffers.flow.relays.pop_if(|relay| relay.0 == block) {
            self.code.assign(&self.parts(to), &self.parts(from));
        }
    }

    fn has_phis(&self, block: BlockId) -> bool {
        self.buffers.flow.blocks[block.index()].has_phis
    }

    /// Assigns the phis of these blocks what they get from the block of a terminator.
    fn assign_phis(&mut self, terminator: InstructionId, targets: &[BlockId]) -> Result<()> {
        let source = self.function.body.block_of(terminator);
        // Lowering a constant may add moves to the pool, so these wait outside it.
        let mut moves = std::mem::take(&mut self.buffers.flow.moves);
        for &target in targets {
            let mut next =
                self.buffers.flow.inputs.partition_point(|input| input.edge < (source, target));
            while let Some(&input) =
                self.buffers.flow.inputs.get(next).filter(|input| input.edge == (source, target))
            {
                let value = self.value_of(input.variables.shape, input.value)?;
                let pairs = self.parts(input.variables).into_iter().zip(self.parts(value));
                moves.extend(pairs.map(|(to, from)| Move { to, from }));
                next += 1;
            }
        }
        let first = self.code.moves.len();
        self.code.moves.append(&mut moves);
        self.code.perform_moves(first);
        self.buffers.flow.moves = moves;
        Ok(())
    }

    /// Goes to a block, with the values for its phis.
    #[inline]
    pub(super) fn take_edge(&mut self, terminator: InstructionId, target: BlockId) -> Result<()> {
        if self.has_phis(target) {
            self.assign_phis(terminator, &[target])?;
        }
        self.code.perform(Op::Jump(block_label(target)));
        Ok(())
    }

    pub(super) fn branch(
        &mut self,
        id: InstructionId,
        condition: Value,
        if_true: BlockId,
        if_false: BlockId,
    ) -> Result<()> {
        let flag = self.value_of(Shape::BOOL, condition)?.first;
        let source = self.function.body.block_of(id);
        if let Some(only) = self.buffers.flow.state(source).known_successor {
            return self.take_edge(id, only);
        }
        let condition = self.code.condition(flag);
        // The conditional jump should take the edge that needs no moves.
        let (condition, taken, other) = match self.has_phis(if_true) {
            true => (condition.negated(), if_false, if_true),
            false => (condition, if_true, if_false),
        };
        let detour = self.has_phis(taken).then(|| self.code.new_label());
        self.code.perform(Op::Branch { condition, target: detour.unwrap_or(block_label(taken)) });
        self.take_edge(id, other)?;
        if let Some(detour) = detour {
            self.code.bind(detour);
            self.take_edge(id, taken)?;
        }
        Ok(())
    }

    pub(super) fn indirect_branch(
        &mut self,
        id: InstructionId,
        address: Value,
        targets: &[BlockId],
    ) -> Result<()> {
        let address = self.pointer(address)?;
        let mut targets = targets.to_vec();
        targets.sort_unstable();
        targets.dedup();
        self.assign_phis(id, &targets)?;
        let first = self.code.targets.len();
        self.code.targets.extend(targets.into_iter().map(block_label));
        let targets = Span::since(first, &self.code.targets);
        self.code.perform(Op::JumpIndirect { address, targets });
        Ok(())
    }
}
