//! The contents of an object file, in no particular format.

pub mod elf;
mod globals;
mod initializer;

use bitsmith_bitcode::Name;
use bitsmith_bitcode::collections::SideTable;
use bitsmith_bitcode::ir::{ComdatId, GlobalId, SectionId};
use foldhash::HashMap;

/// Sections, and where in them each global lies.
#[derive(Default)]
pub struct Image {
    pub sections: Vec<Section>,
    pub definitions: SideTable<GlobalId, Definition>,
    /// The words that hold the addresses of personality routines. Other objects may share them.
    pub personalities: Vec<(GlobalId, Position)>,
    indices: HashMap<SectionKey, SectionIndex>,
}

/// An index into [`Image::sections`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct SectionIndex(pub u32);

/// A run of chunks that the linker treats as one.
pub struct Section {
    pub key: SectionKey,
    pub size: u64,
    pub align: u64,
    /// By rising offset. What lies between them is zero.
    pub chunks: Vec<(u64, Chunk)>,
}

/// Things share a section if they agree in all of this.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct SectionKey {
    pub contents: Contents,
    pub name: SectionName,
    pub comdat: Option<ComdatId>,
    /// Whether the linker must keep it even if nothing refers to it.
    pub is_retained: bool,
}

impl From<Contents> for SectionKey {
    fn from(contents: Contents) -> Self {
        Self { contents, name: SectionName::Standard, comdat: None, is_retained: false }
    }
}

/// What a section is called.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum SectionName {
    /// Whatever the format calls sections with these contents.
    Standard,
    /// That, and the name of this global.
    After(GlobalId),
    Explicit(SectionId),
}

/// What a section holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Contents {
    Code,
    ReadOnly,
    /// Read-only once the dynamic linker has filled in its addresses.
    RelocatedReadOnly,
    Writable,
    Zeroed,
    ThreadLocal,
    ThreadLocalZeroed,
    Constructors {
        priority: u16,
    },
    Destructors {
        priority: u16,
    },
    UnwindTables,
    ExceptionTables,
    Debug(gimli::SectionId),
}

impl Contents {
    /// Whether the file holds only the size.
    pub fn is_zeroed(self) -> bool {
        matches!(self, Self::Zeroed | Self::ThreadLocalZeroed)
    }
}

/// Bytes, and what the linker must fill in.
#[derive(Debug, Clone, Default)]
pub struct Chunk {
    pub bytes: Vec<u8>,
    pub relocations: Vec<Relocation>,
}

impl Chunk {
    /// A word that holds an address.
    pub fn pointer(referent: Referent, addend: i64) -> Self {
        let relocation =
            Relocation { offset: 0, kind: RelocationKind::Absolute64, referent, addend };
        Self { bytes: vec![0; 8], relocations: vec![relocation] }
    }
}

/// A field that depends on an address.
#[derive(Debug, Clone, Copy)]
pub struct Relocation {
    /// Within its chunk.
    pub offset: u32,
    pub kind: RelocationKind,
    pub referent: Referent,
    pub addend: i64,
}

/// What a [`Relocation`] refers to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Referent {
    Global(GlobalId),
    /// A function that the module need not declare.
    Runtime(&'static str),
    Section(SectionIndex),
}

/// What a [`Relocation`] puts into its field. From the third on, all are relative to the field.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RelocationKind {
    Absolute64,
    Absolute32,
    Relative64,
    Relative32,
    /// The function, or a stub that leads to it.
    Call,
    /// The entry of the global offset table that holds the address.
    TableEntry,
    /// The same in an instruction that loads it, which the linker may simplify.
    TableLoad,
    /// The entry that holds a variable's offset from the thread pointer.
    ThreadOffsetLoad,
    /// The entry by which the dynamic linker finds a thread's variable.
    ThreadLookup,
    /// Not relative: the variable's offset from the thread pointer.
    ThreadOffset,
}

/// A place in a section.
#[derive(Debug, Clone, Copy)]
pub struct Position {
    pub section: SectionIndex,
    pub offset: u64,
}

/// What a global's symbol stands for.
#[derive(Debug, Clone, Copy)]
pub enum Definition {
    Placed {
        position: Position,
        size: u64,
        kind: SymbolKind,
    },
    /// Zeros that the linker places, and merges with others of the name.
    Common {
        size: u64,
        align: u64,
    },
}

/// What lies at a symbol.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SymbolKind {
    Function,
    /// A function that gives the address of the real one.
    Resolver,
    Variable,
    ThreadLocal,
}

impl Image {
    pub fn section(&mut self, key: impl Into<SectionKey>) -> SectionIndex {
        let key = key.into();
        *self.indices.entry(key).or_insert_with(|| {
            self.sections.push(Section { key, size: 0, align: 1, chunks: Vec::new() });
            SectionIndex(self.sections.len() as u32 - 1)
        })
    }

    /// Adds zeros to a section.
    pub fn reserve(&mut self, key: impl Into<SectionKey>, size: u64, align: u64) -> Position {
        let index = self.section(key);
        let section = &mut self.sections[index.0 as usize];
        let offset = section.size.next_multiple_of(align);
        (section.size, section.align) = (offset + size, section.align.max(align));
        Position { section: index, offset }
    }

    pub fn append(&mut self, key: impl Into<SectionKey>, chunk: Chunk, align: u64) -> Position {
        let position = self.reserve(key, chunk.bytes.len() as u64, align);
        let chunks = &mut self.sections[position.section.0 as usize].chunks;
        // Most sections are those of one function, and never get a second chunk.
        chunks.reserve_exact(chunks.is_empty().into());
        chunks.push((position.offset, chunk));
        position
    }
}

/// Whether a section's name is this one, or this one with a suffix.
fn is_in_family(name: &Name, family: &str) -> bool {
    name.strip_prefix(family.as_bytes())
        .is_some_and(|suffix| suffix.first().is_none_or(|&dot| dot == b'.'))
}
