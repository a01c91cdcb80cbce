//! Values, and the ids of everything in a module.

use crate::collections::{FIRST_LOCAL, Id, ids};

ids! {
    /// A [`Type`](super::Type).
    TypeId,
    /// A list of attributes for a function, its result and its parameters.
    AttributesId,
    /// A [`Global`](super::Global).
    GlobalId,
    /// A [`Comdat`](super::Comdat).
    ComdatId,
    /// The name of a section.
    SectionId,
    /// The name of a garbage collection strategy.
    CollectorId,
    /// A [`Constant`](super::Constant) of the module or of one body.
    ConstantId,
    /// A [`Metadata`](super::Metadata) item of the module or of one body.
    MetadataId,
    /// A kind of metadata attachment, such as `tbaa`.
    KindId,
    /// The tag of an operand bundle, such as `funclet`.
    BundleTagId,
    /// The set of threads that an atomic operation synchronises with.
    SyncScopeId,
    /// A basic block of one body.
    BlockId,
    /// An [`Instruction`](super::Instruction) of one body.
    InstructionId,
}

impl ConstantId {
    /// Whether it belongs to a body, and means nothing outside it.
    #[inline]
    pub fn is_local(self) -> bool {
        self.index() >= FIRST_LOCAL
    }
}

impl MetadataId {
    /// Whether it belongs to a body, and means nothing outside it.
    #[inline]
    pub fn is_local(self) -> bool {
        self.index() >= FIRST_LOCAL
    }
}

/// An operand.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Value {
    /// The address of a global.
    Global(GlobalId),
    /// A constant, a constant expression or inline assembly.
    Constant(ConstantId),
    /// The function's argument with this index.
    Argument(u32),
    /// The result of an instruction.
    Instruction(InstructionId),
    /// A block, passed as a label.
    Block(BlockId),
    /// Metadata, passed to an intrinsic.
    Metadata(MetadataId),
}

impl From<GlobalId> for Value {
    fn from(id: GlobalId) -> Self {
        Self::Global(id)
    }
}

impl From<ConstantId> for Value {
    fn from(id: ConstantId) -> Self {
        Self::Constant(id)
    }
}

impl From<InstructionId> for Value {
    fn from(id: InstructionId) -> Self {
        Self::Instruction(id)
    }
}

/// The names of one kind of thing that a module numbers for itself, such as metadata kinds.
#[derive(Debug, Clone, PartialEq)]
pub struct Names<I>(pub(crate) Vec<(I, crate::Name)>);

impl<I> Default for Names<I> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<I: Id> Names<I> {
    /// The id of a name.
    pub fn find(&self, name: impl AsRef<[u8]>) -> Option<I> {
        self.0.iter().find(|(_, known)| **known == *name.as_ref()).map(|(id, _)| *id)
    }

    /// The name of an id.
    pub fn get(&self, id: I) -> Option<&crate::Name> {
        let place = self.0.binary_search_by_key(&id.index(), |(id, _)| id.index()).ok()?;
        Some(&self.0[place].1)
    }

    /// Every id and its name, in the order of the ids.
    pub fn iter(&self) -> impl Iterator<Item = (I, &crate::Name)> {
        self.0.iter().map(|(id, name)| (*id, name))
    }

    /// The id of a name, which is added if it is new.
    pub fn intern(&mut self, name: impl AsRef<[u8]>) -> I {
        self.find(&name).unwrap_or_else(|| self.push(crate::Name::new(name)))
    }

    pub(crate) fn push(&mut self, name: crate::Name) -> I {
        let id = I::from_index(self.bound());
        self.0.push((id, name));
        id
    }

    /// One more than the largest id.
    pub(crate) fn bound(&self) -> usize {
        self.0.last().map_or(0, |(id, _)| id.index() + 1)
    }
}
