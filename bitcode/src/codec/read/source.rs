//! What stays known of the file that a module came from.

use std::ops::Range;

use bytes::Bytes;

use crate::bitstream::{BlockInfo, Span};
use crate::ir::UnknownRecord;
use crate::{Error, Producer, Result};

/// The bytes of a module, and the facts about their form that the writer must repeat.
#[derive(Debug)]
pub(crate) struct Source {
    /// The whole bitstream.
    pub bytes: Bytes,
    /// The string table that serves this module.
    pub strings: Bytes,
    pub identification: Option<Span>,
    pub producer: Option<Producer>,
    pub module: Span,
    /// Whether the file has other modules.
    pub is_one_of_several: bool,
    pub version: u64,
    pub info: BlockInfo,
    pub blocks: Blocks,
    pub stack_address_space: u32,
    pub global_count: usize,
    /// Which of the records that the writer derives were present.
    pub derived: Derived,
    pub unknown_records: Vec<UnknownRecord>,
    /// The bits of the module's own records, if they can be copied: see [`super::run::RecordRun`].
    pub records: Option<Range<usize>>,
}

/// Where the module's lazily decoded blocks lie.
#[derive(Debug, Default)]
pub(crate) struct Blocks {
    pub info: Option<Span>,
    pub types: Option<Span>,
    pub attribute_groups: Option<Span>,
    pub attribute_lists: Option<Span>,
    pub constants: Vec<Span>,
    pub metadata: Vec<Span>,
    /// Those that name values, metadata kinds, bundle tags or synchronisation scopes.
    pub names: Vec<Span>,
    pub use_lists: Vec<Span>,
    pub summary: Option<Span>,
    pub unknown: Vec<Span>,
}

#[derive(Debug, Default, Clone, Copy)]
pub(crate) struct Derived {
    pub names_offset: bool,
    pub guid_list: bool,
    pub hash: bool,
    pub kinds_in_metadata_block: bool,
    /// LLVM 3.8 states how much metadata there is.
    pub metadata_count: Option<u64>,
}

impl Source {
    /// From LLVM 5, names are in the string table. Before, they are in a block of the module.
    pub fn has_string_table(&self) -> bool {
        self.version >= 2
    }

    /// LLVM 3.8 began to identify itself, and was the first to state every type.
    pub fn is_editable(&self) -> bool {
        self.has_string_table() || (self.version == 1 && self.identification.is_some())
    }

    pub fn require_editable(&self) -> Result<()> {
        if self.is_editable() {
            return Ok(());
        }
        Err(Error::unsupported(
            "bitcode from before LLVM 3.8 leaves types unstated, so it can be copied, dumped and \
             emitted but not edited; `opt` can upgrade it",
        ))
    }

    /// The major version of LLVM that wrote it, if the producer says.
    pub fn llvm_major(&self) -> Option<u32> {
        self.producer.as_ref()?.llvm_major()
    }

    /// Names the producer in an error that it may explain.
    pub fn explain(&self, error: Error) -> Error {
        error.produced_by(self.producer.as_ref())
    }
}
