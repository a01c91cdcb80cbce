//! Taking operands from a record, and turning file numbers into ids.

use foldhash::HashMap;

use super::coding::Coding;
use super::read::Source;
use crate::bitstream::{Reader, Record, Span};
use crate::collections::{FIRST_LOCAL, Id};
use crate::error::ensure;
use crate::ir::*;
use crate::{Error, Name, Result, codes, limits};

/// The state of decoding the records of one block, or of one body with its nested blocks.
pub(crate) struct Decoder<'a> {
    pub source: &'a Source,
    pub record: Record,
    cursor: usize,
    /// How many there are of each thing that a record may refer to.
    pub counts: Counts,
    /// Absent while the header and the type table itself are read.
    pub types: Option<&'a Types>,

    /// The values that the current block or body has defined.
    pub defined: Vec<Value>,
    /// The number of the first of them.
    first_defined: u32,
    /// Within a block of constants, the type of the next one and the id that it will get.
    pub next_constant: Option<(TypeId, ConstantId)>,
    /// Set whenever a value is used before its definition.
    pub saw_forward: bool,
    /// The types that such uses declared.
    pub forward_types: HashMap<Value, TypeId>,
    /// One more than the highest numbers used, checked once all definitions are in.
    pub values_needed: u64,
    pub metadata_needed: u64,
    /// The name that precedes the record of a named type.
    pub type_name: Name,
    /// The GUIDs that a summary has given numbers to.
    pub guids: HashMap<u64, u64>,
}

/// How many there are of each thing. Where that is not known yet, the check comes later.
#[derive(Clone, Copy)]
pub(crate) struct Counts {
    pub types: usize,
    pub attribute_lists: usize,
    pub globals: usize,
    pub constants: usize,
    pub metadata: usize,
    pub kinds: usize,
    pub blocks: usize,
}

impl Counts {
    pub const UNKNOWN: usize = limits::IDS.most;
}

impl Default for Counts {
    fn default() -> Self {
        let unknown = Self::UNKNOWN;
        Self {
            types: unknown,
            attribute_lists: unknown,
            globals: unknown,
            constants: 0,
            metadata: unknown,
            kinds: unknown,
            blocks: 0,
        }
    }
}

impl<'a> Decoder<'a> {
    pub fn new(source: &'a Source, counts: Counts, types: Option<&'a Types>) -> Self {
        Self {
            source,
            record: Record {
                operands: Vec::with_capacity(super::TYPICAL_OPERANDS),
                ..Record::default()
            },
            cursor: 0,
            counts,
            types,
            defined: Vec::new(),
            first_defined: (counts.globals + counts.constants) as u32,
            next_constant: None,
            saw_forward: false,
            forward_types: HashMap::default(),
            values_needed: 0,
            metadata_needed: 0,
            type_name: Name::default(),
            guids: HashMap::default(),
        }
    }

    /// Forgets the previous body.
    pub fn start_body(&mut self, arguments: usize) {
        self.first_defined = (self.counts.globals + self.counts.constants + arguments) as u32;
        self.counts.blocks = 0;
        self.defined.clear();
        self.forward_types.clear();
        (self.values_needed, self.metadata_needed) = (0, 0);
    }

    /// Calls a function for each record of a block that holds no other blocks.
    #[inline(always)]
    pub fn for_each_record(
        &mut self,
        span: &Span,
        mut read: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let mut reader = self.reader(span);
        while reader.next_record(&mut self.record)? {
            self.decode_record(span.id, &mut read)?;
        }
        Ok(())
    }

    pub fn reader(&self, span: &Span) -> Reader<'a> {
        let reader = self.source.info.reader(&self.source.bytes, span);
        match span.id {
            codes::block::METADATA => reader.keeping_blobs(|code| code == codes::metadata::STRINGS),
            codes::block::CONSTANTS => reader.keeping_text(|code| {
                matches!(code, codes::constant::STRING | codes::constant::C_STRING)
            }),
            _ => reader,
        }
    }

    /// Decodes the record that was just read, and says which one it was if that fails.
    #[inline(always)]
    pub fn decode_record<T>(
        &mut self,
        block: u32,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.cursor = 0;
        read(self).map_err(|error| locate(error, block, &self.record))
    }

    #[inline(always)]
    pub fn code(&self) -> u32 {
        self.record.code
    }

    #[inline(always)]
    pub fn operand(&mut self) -> Result<u64> {
        let operand = self.record.operands.get(self.cursor).ok_or_else(too_few_operands)?;
        self.cursor += 1;
        Ok(*operand)
    }

    #[inline(always)]
    pub fn read<C: Coding<T>, T>(&mut self) -> Result<T> {
        C::decode(self)
    }

    #[inline(always)]
    pub fn remaining(&self) -> &[u64] {
        &self.record.operands[self.cursor..]
    }

    pub fn take(&mut self, count: u64) -> Result<&[u64]> {
        if count > self.remaining().len() as u64 {
            return Err(too_few_operands());
        }
        self.cursor += count as usize;
        Ok(&self.record.operands[self.cursor - count as usize..self.cursor])
    }

    /// Takes that many operands as the bytes of a name.
    pub fn name(&mut self, length: u64) -> Result<Name> {
        self.take(length).map(Name::from_operands)
    }

    /// Refuses operands that are left over where they could not be written back.
    #[inline]
    pub fn finish(&self) -> Result<()> {
        if self.remaining().iter().any(|&operand| operand != 0) {
            return Err(Error::unsupported("operands that this version of bitsmith does not know"));
        }
        Ok(())
    }

    pub fn unknown_record(&mut self) -> UnknownRecord {
        self.cursor = self.record.operands.len();
        UnknownRecord { code: self.code(), operands: self.record.operands.clone() }
    }

    pub fn known_types(&self) -> &'a Types {
        self.types.expect("types are decoded before constants and bodies")
    }

    /// The number that the next definition will get.
    #[inline(always)]
    pub fn next_value(&self) -> u32 {
        self.first_defined.wrapping_add(self.defined.len() as u32)
    }

    /// The value with an absolute number.
    #[inline(always)]
    pub fn value(&mut self, number: u32) -> Result<Value> {
        let Counts { globals, constants, .. } = self.counts;
        let index = number as usize;
        Ok(if let Some(place) = number.checked_sub(self.first_defined) {
            match self.defined.get(place as usize) {
                Some(&value) => value,
                None => self.forward(number)?,
            }
        } else if index < globals {
            Value::Global(GlobalId::from_index(index))
        } else if index < globals + constants {
            Value::Constant(ConstantId::from_index(index - globals))
        } else {
            Value::Argument((index - globals - constants) as u32)
        })
    }

    /// A later constant's id can be foreseen. A later instruction gets a stand-in for now.
    #[inline(never)]
    fn forward(&mut self, number: u32) -> Result<Value> {
        let ahead = (number - self.next_value()) as usize;
        ensure!(ahead + self.defined.len() < Counts::UNKNOWN, "value {number} is never defined");
        self.values_needed = self.values_needed.max(u64::from(number) + 1);
        self.saw_forward = true;
        Ok(match self.next_constant {
            Some((_, next)) => Value::Constant(ConstantId::from_index(next.index() + ahead)),
            None => Value::Instruction(InstructionId::from_index(
                FIRST_LOCAL + self.defined.len() + ahead,
            )),
        })
    }

    /// What a value stands for, once [`Self::check_values`] has passed.
    #[inline]
    pub fn resolved(&self, value: Value) -> Value {
        match value {
            Value::Instruction(id) if id.index() >= FIRST_LOCAL => {
                self.defined[id.index() - FIRST_LOCAL]
            }
            _ => value,
        }
    }

    /// Checks that every value used so far has been defined.
    pub fn check_values(&self) -> Result<()> {
        let defined = u64::from(self.next_value());
        ensure!(self.values_needed <= defined, "value {} is never defined", self.values_needed - 1);
        Ok(())
    }

    /// The metadata with an absolute number. It is valid once [`Self::check_metadata`] has passed.
    #[inline(always)]
    pub fn metadata(&mut self, number: u64) -> MetadataId {
        self.metadata_needed = self.metadata_needed.max(number.saturating_add(1));
        let index = number as u32 as usize;
        let is_local = index >= self.counts.metadata;
        MetadataId::from_index(if is_local {
            index - self.counts.metadata + FIRST_LOCAL
        } else {
            index
        })
    }

    /// Checks that every item of metadata used so far is among that many.
    pub fn check_metadata(&self, defined: usize) -> Result<()> {
        let needed = self.metadata_needed;
        ensure!(needed <= defined as u64, "metadata {} is never defined", needed - 1);
        Ok(())
    }
}

#[cold]
fn too_few_operands() -> Error {
    Error::malformed("too few operands")
}

#[cold]
fn locate(error: Error, block: u32, record: &Record) -> Error {
    let block_name = codes::block::name(block).unwrap_or("unknown");
    let error = match codes::record_name(block, record.code) {
        Some(name) => error.within(format_args!("record {name} of the {block_name} block")),
        None => error.within(format_args!("record {} of the {block_name} block", record.code)),
    };
    error.at_bit(record.position)
}
