//! Putting operands into a record, and turning ids into file numbers.

use foldhash::HashMap;

use super::coding::Coding;
use super::layout::Layout;
use super::write::{LocalNumbers, Numbering, StringTable};
use crate::bitstream::BlockWriter;
use crate::collections::{FIRST_LOCAL, Id};
use crate::ir::*;
use crate::{Error, Name, Result, codes};

/// The state of encoding the module's records, or those of one body.
pub(crate) struct Encoder<'a> {
    pub code: u32,
    pub operands: Vec<u64>,
    pub numbering: &'a Numbering,
    pub locals: LocalNumbers,
    /// Absent while every block that needs it is copied.
    pub view: Option<View<'a>>,
    pub strings: StringTable,
    /// The number that the next definition will get.
    pub next_value: u32,
    /// Whether ids have other numbers than in the file, so that unknown operands cannot be carried.
    pub renumbered: bool,
    /// Whether optional operands must be written because unknown ones follow.
    pub keeps_defaults: bool,
    /// The type of the constant being encoded.
    pub constant_type: Option<TypeId>,
    /// The name to write ahead of the record of a named type.
    pub type_name: Name,
    /// The numbers that a summary has given to GUIDs.
    pub guids: HashMap<u64, u64>,
}

impl<'a> Encoder<'a> {
    pub fn new(numbering: &'a Numbering, view: Option<View<'a>>) -> Self {
        Self {
            code: 0,
            operands: Vec::new(),
            numbering,
            locals: LocalNumbers::default(),
            view,
            strings: StringTable::default(),
            next_value: 0,
            renumbered: numbering.renumbered,
            keeps_defaults: false,
            constant_type: None,
            type_name: Name::default(),
            guids: HashMap::default(),
        }
    }

    #[inline(always)]
    pub fn push(&mut self, operand: impl Into<u64>) {
        self.operands.push(operand.into());
    }

    #[inline]
    pub fn push_bytes(&mut self, bytes: &[u8]) {
        self.operands.extend(bytes.iter().copied().map(u64::from));
    }

    #[inline(always)]
    pub fn write<C: Coding<T>, T>(&mut self, value: &T) -> Result<()> {
        C::encode(value, self)
    }

    /// Writes one record, whose operands come from a function. It may also change the code.
    #[inline(always)]
    pub fn record(
        &mut self,
        block: &mut BlockWriter<'_>,
        code: u32,
        fill: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.code = code;
        self.operands.clear();
        fill(self)?;
        block.record(self.code, &self.operands);
        Ok(())
    }

    /// Writes one record from its layout, followed by the operands of unknown meaning that it had.
    #[inline(always)]
    pub fn layout_record(
        &mut self,
        writer: &mut BlockWriter<'_>,
        block: u32,
        item: &impl Layout,
        unknown: &[u64],
    ) -> Result<()> {
        self.operands.clear();
        self.followed_by(
            block,
            unknown,
            #[inline(always)]
            |encoder| item.encode(encoder),
        )?;
        writer.record(self.code, &self.operands);
        Ok(())
    }

    /// Encodes a record that had `unknown` operands after the known ones, and appends them.
    #[inline(always)]
    pub fn followed_by(
        &mut self,
        block: u32,
        unknown: &[u64],
        fill: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.keeps_defaults = !unknown.is_empty();
        fill(self)?;
        if unknown.is_empty() { Ok(()) } else { self.carry(block, unknown) }
    }

    /// Appends operands of unknown meaning. Zeros are safe, since no reference is ever zero there.
    #[cold]
    pub fn carry(&mut self, block: u32, unknown: &[u64]) -> Result<()> {
        if self.renumbered && unknown.iter().any(|&operand| operand != 0) {
            return Err(cannot_renumber(block, self.code));
        }
        self.operands.extend(unknown);
        Ok(())
    }

    #[cold]
    pub fn unknown_record(&mut self, block: u32, record: &UnknownRecord) -> Result<()> {
        self.code = record.code;
        self.operands.extend(&record.operands);
        if self.renumbered { Err(cannot_renumber(block, record.code)) } else { Ok(()) }
    }

    pub fn known_view(&self) -> &View<'a> {
        self.view.as_ref().expect("everything is decoded before constants or bodies are encoded")
    }

    pub fn type_of(&self, value: Value) -> Result<TypeId> {
        self.known_view().type_of(value).ok_or_else(|| dangling(value))
    }

    /// The absolute number of a value.
    #[inline(always)]
    pub fn value(&self, value: Value) -> Result<u32> {
        let number = match value {
            Value::Instruction(id) => self.locals.instructions.get(id.index()),
            Value::Constant(id) if id.is_local() => {
                self.locals.constants.get(id.index() - FIRST_LOCAL)
            }
            Value::Constant(id) => self.numbering.constants.get(id.index()),
            Value::Global(id) => self.numbering.globals.get(id.index()),
            Value::Argument(index) => self.locals.arguments.get(index as usize),
            Value::Block(_) | Value::Metadata(_) => return Err(misplaced(value)),
        };
        number.ok_or_else(|| dangling(value))
    }

    /// The absolute number of an item of metadata.
    #[inline(always)]
    pub fn metadata(&self, id: MetadataId) -> Result<u32> {
        let number = match id.index().checked_sub(FIRST_LOCAL) {
            Some(local) => self.locals.metadata.get(local),
            None => self.numbering.metadata.get(id.index()),
        };
        number.ok_or_else(|| dangling(id))
    }
}

#[cold]
pub(super) fn dangling(id: impl std::fmt::Debug) -> Error {
    Error::invalid_edit(format_args!(
        "{id:?} is used, but was removed or belongs to another function"
    ))
}

#[cold]
fn misplaced(value: Value) -> Error {
    Error::invalid_edit(format_args!("{value:?} is used where only a call's parameter can take it"))
}

#[cold]
pub(super) fn cannot_renumber(block: u32, code: u32) -> Error {
    let record = codes::record_name(block, code).map_or_else(|| code.to_string(), str::to_owned);
    let block = codes::block::name(block).unwrap_or("unknown");
    Error::unsupported(format_args!(
        "this edit renumbers the module, but record {record} of the {block} block \
         holds operands that this version of bitsmith does not know"
    ))
}
