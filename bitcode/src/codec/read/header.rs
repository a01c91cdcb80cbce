//! Reading a module's own records, and finding its other blocks.

use std::sync::Arc;

use bytes::Bytes;

use super::names::read_names;
use super::run::RecordRun;
use super::source::{Blocks, Derived, Source};
use crate::bitstream::{BlockInfo, Entry, Reader, Record, Span};
use crate::codec::Decoder;
use crate::codec::coding::{Halves, Plain, Rest};
use crate::codec::decoder::Counts;
use crate::codec::records::globals::{decode_comdat, decode_global};
use crate::codes::{self, block, module as code};
use crate::collections::{Arena, Id};
use crate::error::ensure;
use crate::ir::*;
use crate::module::{Assembly, Header};
use crate::{DataLayout, Error, Module, Name, Producer, Result, limits};

/// For sizing the table of globals ahead, which saves a small module several moves of it.
const TYPICAL_NAME_BYTES: usize = 16;
const FIRST_GLOBALS: usize = 256;

/// Reads the module whose block lies at `span`.
pub(crate) fn read_module(
    bytes: &Bytes,
    identification: Option<Span>,
    span: Span,
    strings: Option<Bytes>,
    is_one_of_several: bool,
) -> Result<Module> {
    let version = read_version(bytes, &span)?;
    ensure!(version < 2 || strings.is_some(), "the file is cut short: its string table is missing");
    let producer = identification.as_ref().map_or(Ok(None), |span| read_producer(bytes, span))?;
    let mut source = Source {
        producer,
        version,
        bytes: bytes.clone(),
        strings: strings.unwrap_or_default(),
        identification,
        module: span,
        is_one_of_several,
        info: BlockInfo::default(),
        blocks: Blocks::default(),
        stack_address_space: 0,
        global_count: 0,
        derived: Derived::default(),
        unknown_records: Vec::new(),
        records: None,
    };
    let found = Contents::read(&mut source).map_err(|error| source.explain(error))?;
    let data_layout = DataLayout::parse(&found.header.data_layout);
    source.stack_address_space = data_layout.stack_address_space;
    source.global_count = found.globals.len();
    Ok(Module::from_parts(
        Arc::new(source),
        found.header,
        data_layout,
        found.comdats,
        found.globals,
        found.bodies,
    ))
}

fn read_producer(bytes: &[u8], span: &Span) -> Result<Option<Producer>> {
    let (mut reader, mut record) = (Reader::new(bytes, span, &[]), Record::default());
    let mut producer = None;
    while reader.next_record(&mut record)? {
        match (record.code, &record.operands[..]) {
            (codes::identification::PRODUCER, text) => {
                producer = Some(Producer(Name::from_operands(text)));
            }
            (codes::identification::EPOCH, &[epoch @ (1..)]) => {
                let error = Error::unsupported(format_args!(
                    "bitcode of epoch {epoch}, which is a new format"
                ));
                return Err(error.produced_by(producer.as_ref()));
            }
            _ => {}
        }
    }
    Ok(producer)
}

/// The version decides how the other records are read. It comes before any global.
fn read_version(bytes: &[u8], span: &Span) -> Result<u64> {
    let (mut reader, mut record) = (Reader::new(bytes, span, &[]), Record::default());
    while reader.next_record(&mut record)? {
        match (record.code, &record.operands[..]) {
            (code::VERSION, &[version @ 0..=2]) => return Ok(version),
            (code::VERSION, _) => {
                return Err(Error::unsupported("an unknown version of the module format"));
            }
            (code::VARIABLE | code::FUNCTION, _) => break,
            _ => {}
        }
    }
    Ok(0)
}

/// Until late in the making of LLVM 3.8, the kinds had a block of metadata to themselves.
fn lists_kinds(source: &Source, info: &BlockInfo, span: &Span) -> Result<bool> {
    let mut record = Record::default();
    Ok(info.reader(&source.bytes, span).next_record(&mut record)?
        && record.code == codes::metadata::KIND)
}

#[derive(Default)]
struct Contents {
    header: Header,
    comdats: Arena<ComdatId, Comdat>,
    globals: Arena<GlobalId, Global>,
    guids: Vec<u64>,
    assembly_properties: Vec<Name>,
    derived: Derived,
    unknown_records: Vec<UnknownRecord>,
    info: BlockInfo,
    blocks: Blocks,
    bodies: Vec<Span>,
}

impl Contents {
    fn read(source: &mut Source) -> Result<Self> {
        let mut contents = Self::default();
        let mut decoder = Decoder::new(source, Counts::default(), None);
        let (mut reader, mut run) = (decoder.reader(&source.module), RecordRun::default());
        contents.globals.reserve(FIRST_GLOBALS.min(source.strings.len() / TYPICAL_NAME_BYTES));
        loop {
            match reader.next_entry(&mut decoder.record)? {
                Entry::Record => {
                    run.record(&source.bytes, &source.module, &reader, &decoder.record);
                    decoder.decode_record(block::MODULE, |decoder| contents.record(decoder))?
                }
                Entry::Block(span) => {
                    run.block(&reader);
                    contents.block(source, &span).map_err(|error| error.at_bit(span.header))?
                }
                Entry::End => break,
            }
        }
        source.records = run.finish();
        source.info = std::mem::take(&mut contents.info);
        source.blocks = std::mem::take(&mut contents.blocks);
        source.unknown_records = std::mem::take(&mut contents.unknown_records);
        source.derived = contents.derived;
        read_names(source, &mut contents.header, &mut contents.globals)?;
        contents.check_name_sizes(source)?;
        contents.connect_globals()?;
        Ok(contents)
    }

    fn record(&mut self, decoder: &mut Decoder<'_>) -> Result<()> {
        let header = &mut self.header;
        match decoder.code() {
            code::VARIABLE | code::FUNCTION | code::ALIAS | code::ALIAS_OLD | code::IFUNC => {
                if !self.blocks.constants.is_empty() {
                    return Err(Error::unsupported("a global that follows the module's constants"));
                }
                let id = self.globals.push(decode_global(decoder)?);
                decoder.check_values()?;
                if !decoder.remaining().is_empty() {
                    self.globals.unknown_operands.extend(id, decoder.remaining().iter().copied());
                }
            }
            code::COMDAT => {
                let id = self.comdats.push(decode_comdat(decoder)?);
                if !decoder.remaining().is_empty() {
                    self.comdats.unknown_operands.extend(id, decoder.remaining().iter().copied());
                }
            }
            code::TRIPLE => header.triple = decoder.read::<Plain, _>()?,
            code::DATA_LAYOUT => header.data_layout = decoder.read::<Plain, _>()?,
            code::SOURCE_FILENAME => header.source_filename = Some(decoder.read::<Plain, _>()?),
            code::DEPENDENT_LIBRARY => header.dependent_libraries.push(decoder.read::<Plain, _>()?),
            code::SECTION_NAME => _ = header.sections.push(decoder.read::<Plain, _>()?),
            code::GC_NAME => _ = header.collectors.push(decoder.read::<Plain, _>()?),
            code::ASM_PROPERTY => self.assembly_properties.push(decoder.read::<Plain, _>()?),
            code::ASM => {
                let properties = std::mem::take(&mut self.assembly_properties);
                header.assembly.push(Assembly { properties, text: decoder.read::<Plain, _>()? });
            }
            code::GUID_LIST => {
                self.derived.guid_list = true;
                self.guids = decoder.read::<Rest<Halves>, _>()?;
            }
            code::VERSION => {}
            code::HASH => self.derived.hash = true,
            code::VST_OFFSET => self.derived.names_offset = true,
            code::METADATA_COUNT => self.derived.metadata_count = Some(decoder.operand()?),
            _ => self.unknown_records.push(decoder.unknown_record()),
        }
        Ok(())
    }

    fn block(&mut self, source: &Source, span: &Span) -> Result<()> {
        let blocks = &mut self.blocks;
        let repeatable = match span.id {
            block::FUNCTION => &mut self.bodies,
            block::CONSTANTS => &mut blocks.constants,
            block::METADATA
                if !source.has_string_table() && lists_kinds(source, &self.info, span)? =>
            {
                self.derived.kinds_in_metadata_block = true;
                &mut blocks.names
            }
            block::METADATA => &mut blocks.metadata,
            block::USE_LISTS => &mut blocks.use_lists,
            block::VALUE_NAMES
            | block::METADATA_KINDS
            | block::BUNDLE_TAGS
            | block::SYNC_SCOPES => &mut blocks.names,
            block::TYPES => return set_once(&mut blocks.types, span),
            block::ATTRIBUTE_GROUPS => return set_once(&mut blocks.attribute_groups, span),
            block::ATTRIBUTE_LISTS => return set_once(&mut blocks.attribute_lists, span),
            block::THIN_LTO_SUMMARY | block::FULL_LTO_SUMMARY => {
                return set_once(&mut blocks.summary, span);
            }
            block::BLOCKINFO => return self.block_info(source, span),
            _ => &mut blocks.unknown,
        };
        repeatable.push(span.clone());
        Ok(())
    }

    fn block_info(&mut self, source: &Source, span: &Span) -> Result<()> {
        self.info = BlockInfo::read(&source.bytes, span)?;
        let blocks = &self.blocks;
        let singles =
            [&blocks.types, &blocks.attribute_groups, &blocks.attribute_lists, &blocks.summary];
        let lists = [&blocks.constants, &blocks.metadata, &self.bodies, &blocks.names];
        let is_described = |span: &Span| !self.info.of(span.id).is_empty();
        let is_late = singles.into_iter().flatten().any(is_described)
            || lists.into_iter().flatten().any(is_described);
        if is_late || !self.info.of(block::MODULE).is_empty() {
            return Err(Error::unsupported("abbreviations declared after a block of their kind"));
        }
        set_once(&mut self.blocks.info, span)
    }

    fn check_name_sizes(&self, source: &Source) -> Result<()> {
        let globals = self.globals.values().map(|global| {
            global.name.len() + global.partition.as_ref().map_or(0, |name| name.len())
        });
        let comdats = self.comdats.values().map(|comdat| comdat.name.len());
        limits::NAME_EXPANSION.check(globals.chain(comdats).sum::<usize>() / source.bytes.len())
    }

    /// Tells constants from globals among the operands, and checks what else globals refer to.
    fn connect_globals(&mut self) -> Result<()> {
        let count = self.globals.len();
        let mut definitions = 0;
        for (id, global) in self.globals.iter_mut() {
            global.for_each_value_mut(|value| {
                if let Value::Global(number) = *value
                    && let Some(index) = number.index().checked_sub(count)
                {
                    *value = Value::Constant(ConstantId::from_index(index));
                }
            });
            global.origin.operand = global.operand();
            global.origin.guid = self.guids.get(id.index()).copied().unwrap_or(0);

            let function = global.as_function();
            let collector = function.and_then(|function| function.collector);
            let Header { sections, collectors, .. } = &self.header;
            let is_connected = global.comdat.is_none_or(|id| self.comdats.get(id).is_some())
                && global.section.is_none_or(|id| id.index() < sections.bound())
                && collector.is_none_or(|id| id.index() < collectors.bound());
            ensure!(
                is_connected,
                "`{}` refers to a comdat, section or collector that is not there",
                global.name
            );
            definitions += usize::from(function.is_some_and(|function| function.has_body));
        }
        ensure!(
            definitions == self.bodies.len(),
            "{definitions} functions are defined, but {} have a body",
            self.bodies.len()
        );
        self.globals.mark_as_read();
        self.comdats.mark_as_read();
        Ok(())
    }
}

fn set_once(only: &mut Option<Span>, span: &Span) -> Result<()> {
    let name = block::name(span.id).unwrap_or_default();
    ensure!(only.replace(span.clone()).is_none(), "a second {name} block");
    Ok(())
}
