//! The tables that describe code: for unwinding, for exceptions and for debuggers.

mod debug;
mod exceptions;
mod lines;
mod unwind;

pub use debug::DebugTables;
pub use exceptions::Actions;
use gimli::write::{Address, EndianVec, RelocateWriter, RelocationTarget};
use gimli::{Encoding, Format, LittleEndian};
pub use lines::{FunctionLines, describes_variables};
pub use unwind::UnwindTables;

use crate::image::{
    Chunk, Contents, Image, Position, Referent, Relocation, RelocationKind, SectionIndex,
};

/// The encoding of `.eh_frame`.
pub const FRAME_ENCODING: Encoding =
    Encoding { format: Format::Dwarf32, version: 1, address_size: 8 };

/// For `gimli`, a symbol is the index of a section.
impl From<Position> for Address {
    fn from(position: Position) -> Self {
        Self::Symbol { symbol: position.section.0 as usize, addend: position.offset as i64 }
    }
}

/// What `gimli` writes a section to.
#[derive(Clone)]
struct TableWriter {
    bytes: EndianVec<LittleEndian>,
    relocations: Vec<gimli::write::Relocation>,
}

impl RelocateWriter for TableWriter {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: gimli::write::Relocation) {
        self.relocations.push(relocation);
    }
}

impl TableWriter {
    fn new() -> Self {
        Self { bytes: EndianVec::new(LittleEndian), relocations: Vec::new() }
    }

    /// Makes what was written the whole of a section, unless it is nothing.
    fn move_into(&mut self, image: &mut Image, contents: Contents, align: u64) {
        let convert = |relocation: &gimli::write::Relocation| Relocation {
            offset: relocation.offset as u32,
            kind: match (relocation.eh_pe, relocation.size) {
                (Some(_), _) => RelocationKind::Relative32,
                (None, 4) => RelocationKind::Absolute32,
                (None, _) => RelocationKind::Absolute64,
            },
            referent: Referent::Section(match relocation.target {
                RelocationTarget::Symbol(index) => SectionIndex(index as u32),
                RelocationTarget::Section(section) => image.section(Contents::Debug(section)),
            }),
            addend: relocation.addend,
        };
        let chunk = Chunk {
            relocations: self.relocations.iter().map(convert).collect(),
            bytes: self.bytes.take(),
        };
        if !chunk.bytes.is_empty() {
            image.append(contents, chunk, align);
        }
    }
}
