//! The body of a function.

use std::collections::BTreeMap;
use std::ops::{Index, IndexMut};

use super::*;
use crate::Name;
use crate::collections::{Arena, Chain, Id, Links, ListTable, SideTable};

/// Blocks of instructions, and the constants and metadata that only this function uses.
///
/// Inserting, moving and removing take constant time. Nothing here checks types or uses: the
/// [`FunctionEditor`](crate::FunctionEditor) builds on these methods and does.
#[derive(Debug, Clone, PartialEq)]
pub struct Body {
    pub(crate) signature: TypeId,
    pub(crate) instructions: Arena<InstructionId, Instruction>,
    instruction_links: Links<InstructionId>,
    /// The block of each instruction.
    parents: Vec<BlockId>,
    pub(crate) blocks: Arena<BlockId, Chain<InstructionId>>,
    block_links: Links<BlockId>,
    layout: Chain<BlockId>,

    /// The constants with [local](ConstantId::is_local) ids.
    pub constants: Arena<ConstantId, Constant>,
    /// The metadata with [local](MetadataId::is_local) ids.
    pub metadata: Arena<MetadataId, Metadata>,
    /// What is attached to the function itself, such as its subprogram.
    pub function_attachments: Vec<Attachment>,
    /// What is attached to each instruction, other than its location.
    pub attachments: ListTable<InstructionId, Attachment>,
    /// Where in the source each instruction comes from.
    pub locations: SideTable<InstructionId, Location>,
    /// The debug records in front of each instruction.
    pub debug_records: ListTable<InstructionId, DebugRecord>,
    /// The names of values and blocks, which mean nothing to the program.
    pub names: LocalNames,
    /// The other functions that take the address of one of these blocks. From LLVM 15.
    pub block_address_users: Vec<GlobalId>,
    /// How many fields the producer writes for a location.
    pub(crate) location_fields: u8,
}

/// The names inside one body.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct LocalNames {
    /// By the index of the argument.
    pub arguments: BTreeMap<u32, Name>,
    /// Empty for an instruction without a name.
    pub instructions: ListTable<InstructionId, u8>,
    /// Empty for a block without a name.
    pub blocks: ListTable<BlockId, u8>,
}

/// A place for an instruction.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Position {
    /// In front of everything in a block.
    Start(BlockId),
    /// Behind everything in a block.
    End(BlockId),
    /// In front of an instruction.
    Before(InstructionId),
    /// Behind an instruction.
    After(InstructionId),
}

impl Body {
    /// A body without blocks, for a function of this type.
    pub fn new(signature: TypeId) -> Self {
        Self {
            signature,
            instructions: Arena::default(),
            instruction_links: Links::default(),
            parents: Vec::new(),
            blocks: Arena::default(),
            block_links: Links::default(),
            layout: Chain::default(),
            constants: Arena::local(),
            metadata: Arena::local(),
            function_attachments: Vec::new(),
            attachments: ListTable::default(),
            locations: SideTable::default(),
            debug_records: ListTable::default(),
            names: LocalNames::default(),
            block_address_users: Vec::new(),
            location_fields: 0,
        }
    }

    /// Empties the body and keeps its memory, to decode another into it.
    pub(crate) fn reset(&mut self, signature: TypeId) {
        self.signature = signature;
        self.instructions.reset();
        self.instruction_links.clear();
        self.parents.clear();
        self.blocks.reset();
        self.block_links.clear();
        self.layout = Chain::default();
        self.constants.reset();
        self.metadata.reset();
        self.function_attachments.clear();
        self.attachments.clear();
        self.locations.clear();
        self.debug_records.clear();
        self.names.arguments.clear();
        self.names.instructions.clear();
        self.names.blocks.clear();
        self.block_address_users.clear();
        self.location_fields = 0;
    }

    /// Moves everything into a body without spare room. This one must then be [reset](Self::reset).
    pub(crate) fn take_fitted(&mut self) -> Self {
        Self {
            instructions: self.instructions.take_fitted(),
            constants: self.constants.take_fitted(),
            metadata: self.metadata.take_fitted(),
            ..self.clone()
        }
    }

    /// The type of the function.
    pub fn signature(&self) -> TypeId {
        self.signature
    }

    /// Makes it the body for another type of function. Its instructions are left as they are.
    pub fn set_signature(&mut self, signature: TypeId) {
        self.signature = signature;
    }

    /// The first block.
    pub fn entry(&self) -> Option<BlockId> {
        self.layout.first
    }

    /// The blocks, in order.
    #[inline]
    pub fn blocks(&self) -> impl Iterator<Item = BlockId> + Clone {
        self.block_links.iter(self.layout)
    }

    /// The instructions of a block, in order.
    #[inline]
    pub fn instructions_of(&self, block: BlockId) -> impl Iterator<Item = InstructionId> + Clone {
        self.instruction_links.iter(self.blocks[block])
    }

    /// Every instruction, in order.
    #[inline]
    pub fn instructions(&self) -> impl Iterator<Item = InstructionId> + Clone {
        Instructions { body: self, next: None, next_block: self.entry() }
    }

    /// The number of instructions.
    pub fn instruction_count(&self) -> usize {
        self.instructions.len()
    }

    /// The number of blocks.
    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    /// The instruction, unless it was removed.
    #[inline]
    pub fn get(&self, id: InstructionId) -> Option<&Instruction> {
        self.instructions.get(id)
    }

    /// Whether a block exists and was not removed.
    pub fn has_block(&self, block: BlockId) -> bool {
        self.blocks.get(block).is_some()
    }

    /// The block that holds an instruction.
    #[inline]
    pub fn block_of(&self, id: InstructionId) -> BlockId {
        self.parents[id.index()]
    }

    /// The next instruction of the same block.
    #[inline]
    pub fn next(&self, id: InstructionId) -> Option<InstructionId> {
        self.instruction_links.next(id)
    }

    /// The previous instruction of the same block.
    pub fn previous(&self, id: InstructionId) -> Option<InstructionId> {
        self.instruction_links.previous(id)
    }

    /// The block that is laid out after this one.
    #[inline]
    pub fn next_block(&self, block: BlockId) -> Option<BlockId> {
        self.block_links.next(block)
    }

    /// The last instruction of a block.
    pub fn last_instruction(&self, block: BlockId) -> Option<InstructionId> {
        self.blocks[block].last
    }

    /// The first place in a block where any instruction may go: behind its phis and its pad.
    /// A block that is a `catchswitch` has none.
    pub fn first_free_position(&self, block: BlockId) -> Option<Position> {
        match self.instructions_of(block).find(|&id| !self[id].op.leads_its_block()) {
            Some(first) => Some(Position::Before(first)),
            None => self.terminator(block).is_none().then_some(Position::End(block)),
        }
    }

    /// The last instruction of a block, if it ends the block as it should.
    #[inline]
    pub fn terminator(&self, block: BlockId) -> Option<InstructionId> {
        self.blocks[block].last.filter(|&last| self[last].op.is_terminator())
    }

    /// Whether only unwinding can enter a block.
    pub fn is_pad(&self, block: BlockId) -> bool {
        let mut ops = self.instructions_of(block).map(|id| &self[id].op);
        ops.find(|op| !matches!(op, Op::Phi { .. })).is_some_and(Op::leads_its_block)
    }

    /// The node of one kind that is attached to an instruction.
    pub fn attachment(&self, id: InstructionId, kind: KindId) -> Option<MetadataId> {
        self.attachments
            .get(id)
            .iter()
            .find(|attachment| attachment.kind == kind)
            .map(|found| found.node)
    }

    /// Adds an empty block in front of another, or else at the end.
    #[inline]
    pub fn insert_block(&mut self, before: Option<BlockId>) -> BlockId {
        let block = self.blocks.push(Chain::default());
        self.block_links.insert(&mut self.layout, block, before);
        block
    }

    /// Lays a block out in front of another, or else at the end.
    pub fn move_block(&mut self, block: BlockId, before: Option<BlockId>) {
        if before != Some(block) {
            self.block_links.unlink(&mut self.layout, block);
            self.block_links.insert(&mut self.layout, block, before);
        }
    }

    /// Removes a block with its instructions.
    pub fn remove_block(&mut self, block: BlockId) {
        while let Some(last) = self.blocks[block].last {
            self.remove(last);
        }
        self.block_links.unlink(&mut self.layout, block);
        self.blocks.remove(block);
        self.names.blocks.remove(block);
    }

    /// Adds an instruction.
    #[inline(always)]
    pub fn insert(&mut self, position: Position, instruction: Instruction) -> InstructionId {
        let (block, before) = self.resolve(position);
        let id = self.instructions.push(instruction);
        self.parents.push(block);
        self.instruction_links.insert(&mut self.blocks[block], id, before);
        id
    }

    /// Lays out the newest instruction, as read from a file. A block is whole once it has ended.
    #[inline(always)]
    pub(crate) fn link_read(&mut self, id: InstructionId, block: BlockId, ends_block: bool) {
        self.parents.push(block);
        self.instruction_links.push_in_run(&mut self.blocks[block], id, ends_block);
    }

    /// Moves an instruction, with its location, attachments and debug records.
    pub fn move_to(&mut self, id: InstructionId, position: Position) {
        let (block, before) = self.resolve(position);
        if before != Some(id) {
            self.unlink(id);
            self.parents[id.index()] = block;
            self.instruction_links.insert(&mut self.blocks[block], id, before);
        }
    }

    /// Removes an instruction, with its location, attachments and debug records.
    pub fn remove(&mut self, id: InstructionId) -> Option<Instruction> {
        let instruction = self.instructions.remove(id)?;
        self.unlink(id);
        self.attachments.remove(id);
        self.locations.remove(id);
        self.debug_records.remove(id);
        self.names.instructions.remove(id);
        Some(instruction)
    }

    fn unlink(&mut self, id: InstructionId) {
        let block = self.block_of(id);
        self.instruction_links.unlink(&mut self.blocks[block], id);
    }

    /// The block of a position, and the instruction behind it.
    #[inline(always)]
    pub fn resolve(&self, position: Position) -> (BlockId, Option<InstructionId>) {
        match position {
            Position::Start(block) => (block, self.blocks[block].first),
            Position::End(block) => (block, None),
            Position::Before(id) => (self.block_of(id), Some(id)),
            Position::After(id) => (self.block_of(id), self.next(id)),
        }
    }

    pub(crate) fn reserve(&mut self, instructions: usize, blocks: usize) {
        self.instructions.reserve(instructions);
        self.instruction_links.reserve(instructions);
        self.parents.reserve(instructions);
        self.blocks.reserve(blocks);
        self.block_links.reserve(blocks);
    }

    /// Whether each block still has the number that it had in the file.
    pub(crate) fn keeps_block_numbers(&self) -> bool {
        self.blocks().enumerate().all(|(number, block)| block.index() == number)
            && self.block_count() == self.blocks.slots()
    }

    /// Whether everything in it still has the number that it had in the file.
    pub(crate) fn keeps_numbers(&self) -> bool {
        let reshaped = self.instructions.is_reshaped()
            || self.constants.is_reshaped()
            || self.metadata.is_reshaped();
        !reshaped && self.keeps_block_numbers() && self.instructions().eq(self.instructions.ids())
    }
}

/// Every instruction of a body. Unlike a `flat_map` over the blocks, it compiles to one tight loop.
#[derive(Clone)]
struct Instructions<'a> {
    body: &'a Body,
    next: Option<InstructionId>,
    next_block: Option<BlockId>,
}

impl Iterator for Instructions<'_> {
    type Item = InstructionId;

    #[inline(always)]
    fn next(&mut self) -> Option<InstructionId> {
        loop {
            if let Some(id) = self.next {
                self.next = self.body.next(id);
                return Some(id);
            }
            let block = self.next_block?;
            self.next = self.body.blocks[block].first;
            self.next_block = self.body.next_block(block);
        }
    }
}

impl Visit for Body {
    fn visit(&self, visit: &mut impl FnMut(Reference)) {
        self.instructions.values().for_each(|instruction| instruction.op.visit(visit));
        self.constants.values().for_each(|constant| constant.kind.visit(visit));
        self.metadata.values().for_each(|item| item.visit(visit));
        self.function_attachments.visit(visit);
        self.attachments.values().for_each(|attachment| attachment.visit(visit));
        self.locations.values().for_each(|location| location.visit(visit));
        self.debug_records.values().for_each(|record| record.visit(visit));
    }

    fn visit_mut(&mut self, visit: &mut impl FnMut(ReferenceMut<'_>)) {
        self.instructions.iter_mut().for_each(|(_, instruction)| instruction.op.visit_mut(visit));
        self.constants.iter_mut().for_each(|(_, constant)| constant.kind.visit_mut(visit));
        self.metadata.iter_mut().for_each(|(_, item)| item.visit_mut(visit));
        self.function_attachments.visit_mut(visit);
        self.attachments.for_each_mut(|attachment| attachment.visit_mut(visit));
        self.locations.values_mut().for_each(|location| location.visit_mut(visit));
        self.debug_records.for_each_mut(|record| record.visit_mut(visit));
    }
}

impl Index<InstructionId> for Body {
    type Output = Instruction;

    #[inline]
    #[track_caller]
    fn index(&self, id: InstructionId) -> &Instruction {
        &self.instructions[id]
    }
}

impl IndexMut<InstructionId> for Body {
    #[inline]
    #[track_caller]
    fn index_mut(&mut self, id: InstructionId) -> &mut Instruction {
        &mut self.instructions[id]
    }
}
