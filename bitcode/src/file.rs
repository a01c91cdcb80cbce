//! A bitcode file: its wrapper, its modules, and the tables that they share.

use std::ops::Range;

use bytes::Bytes;

use crate::bitstream::{
    Abbreviation, BitWriter, BlockStyle, Pieces, Reader, Record, Span, TOP_LEVEL_WIDTH, Tail,
};
use crate::codec::read::read_module;
use crate::codec::write::{StringTable, write_module};
use crate::codes::{self, block};
use crate::error::ensure;
use crate::{BodyEdit, Error, ErrorKind, Module, Result, limits};

const MAGIC: &[u8] = b"BC\xC0\xDE";
const WRAPPER_MAGIC: &[u8] = &0x0B17_C0DE_u32.to_le_bytes();
/// Where Darwin's wrapper states the offset and the size of the bitstream.
const WRAPPER_OFFSET: usize = 8;
const WRAPPER_SIZE: usize = 12;
const WRAPPER_LENGTH: usize = 20;
const WRAPPER_ALIGNMENT: usize = 16;
/// Archivers pad members by up to this many bytes.
const MOST_PADDING: usize = 8;

/// The outermost blocks of a file, with no module read. This is enough to dump a damaged one.
#[derive(Debug, Clone)]
pub struct Stream {
    /// The bitstream, from its magic number on and without any wrapper.
    pub bytes: Bytes,
    /// Its outermost blocks.
    pub blocks: Vec<Span>,
    /// What precedes it in the file: Darwin's wrapper, or nothing.
    pub wrapper: Bytes,
}

impl Stream {
    /// Finds the outermost blocks of a file.
    pub fn parse(file: &Bytes) -> Result<Self> {
        limits::FILE_SIZE.check(file.len())?;
        let range = unwrapped(file)?;
        let bytes = file.slice(range.clone());
        if !bytes.starts_with(MAGIC) {
            let message = match &bytes[..] {
                [] => "the file is empty",
                start if MAGIC.starts_with(start) => "the file is cut short",
                _ => "not LLVM bitcode",
            };
            return Err(Error::new(ErrorKind::NotBitcode, message));
        }
        let (mut blocks, mut offset) = (Vec::new(), MAGIC.len());
        while bytes.len() - offset > MOST_PADDING && bytes[offset..].iter().any(|&byte| byte != 0) {
            if bytes[offset..].starts_with(MAGIC) {
                return Err(Error::unsupported("several bitcode files joined end to end")
                    .at_bit(offset * 8));
            }
            let span = Span::top_level(&bytes, offset)?;
            offset = span.contents.end;
            blocks.push(span);
        }
        Ok(Self { bytes, blocks, wrapper: file.slice(..range.start) })
    }

    fn blocks_of(&self, id: u32) -> impl Iterator<Item = &Span> {
        self.blocks.iter().filter(move |span| span.id == id)
    }

    fn blob(&self, span: &Span) -> Result<Bytes> {
        let (mut reader, mut record) =
            (Reader::new(&self.bytes, span, &[]).keeping_blobs(|_| true), Record::default());
        let mut blob = 0..0;
        while reader.next_record(&mut record)? {
            blob = record.blob.take().filter(|_| record.code == codes::table::BLOB).unwrap_or(blob);
        }
        Ok(self.bytes.slice(blob))
    }
}

/// Where the bitstream lies in a file.
fn unwrapped(file: &[u8]) -> Result<Range<usize>> {
    if !file.starts_with(WRAPPER_MAGIC) {
        return Ok(0..file.len());
    }
    ensure!(file.len() >= WRAPPER_LENGTH, "the file is cut short");
    let field =
        |at: usize| u32::from_le_bytes(std::array::from_fn(|index| file[at + index])) as usize;
    let range = field(WRAPPER_OFFSET)..field(WRAPPER_OFFSET).saturating_add(field(WRAPPER_SIZE));
    ensure!(range.start >= WRAPPER_LENGTH, "the wrapper overlaps the bitcode");
    ensure!(
        range.end <= file.len(),
        "the file is cut short: it has {} of {} bytes",
        file.len(),
        range.end
    );
    Ok(range)
}

/// A bitcode file of one or more modules.
#[derive(Debug, Clone)]
pub struct Bitcode {
    file: Bytes,
    stream: Stream,
    modules: Vec<Module>,
}

/// A file that has been written to memory.
#[derive(Debug, Clone)]
pub struct Written {
    /// The file.
    pub bytes: Pieces,
    /// What had to be given up, such as a summary of an unknown version.
    pub warnings: Vec<String>,
}

impl Bitcode {
    /// Whether bytes start as a bitcode file does.
    pub fn is_bitcode(bytes: &[u8]) -> bool {
        bytes.starts_with(MAGIC) || bytes.starts_with(WRAPPER_MAGIC)
    }

    /// The length of the first of several files that a linker has joined end to end, if `bytes`
    /// start with one. It ends with its last whole block, or with its wrapper's padding.
    pub fn length_of_first(bytes: &[u8]) -> Option<usize> {
        if bytes.starts_with(WRAPPER_MAGIC) {
            let end = unwrapped(bytes).ok()?.end;
            let padding = bytes[end..].iter().take(end.next_multiple_of(WRAPPER_ALIGNMENT) - end);
            return Some(end + padding.take_while(|&&byte| byte == 0).count());
        }
        let mut end = bytes.starts_with(MAGIC).then_some(MAGIC.len())?;
        // Neither padding nor a magic number reads as the start of a block.
        while let Ok(span) = Span::top_level(bytes, end) {
            end = span.contents.end;
        }
        Some(end)
    }

    /// Reads each module's header and globals. The rest is decoded when it is asked for.
    pub fn parse(file: impl Into<Bytes>) -> Result<Self> {
        let file = file.into();
        let stream = Stream::parse(&file)?;
        let mut modules = Vec::new();
        // A string table serves the modules between it and the one before.
        let mut strings = None;
        let has_several = stream.blocks_of(block::MODULE).count() > 1;
        for (index, span) in stream.blocks.iter().enumerate().rev() {
            match span.id {
                block::STRTAB => strings = Some(stream.blob(span)?),
                block::MODULE => {
                    let identification = stream.blocks[..index]
                        .last()
                        .filter(|span| span.id == block::IDENTIFICATION);
                    modules.push(read_module(
                        &stream.bytes,
                        identification.cloned(),
                        span.clone(),
                        strings.clone(),
                        has_several,
                    )?);
                }
                _ => {}
            }
        }
        let ends_early = stream.blocks.last().is_some_and(|span| span.id == block::IDENTIFICATION);
        ensure!(!modules.is_empty() && !ends_early, "the file is cut short, or holds no module");
        modules.reverse();
        Ok(Self { file, stream, modules })
    }

    /// The modules. A split LTO unit has two; most files have one.
    pub fn modules(&self) -> &[Module] {
        &self.modules
    }

    /// The modules, for editing.
    pub fn modules_mut(&mut self) -> &mut [Module] {
        &mut self.modules
    }

    /// The file as it was read.
    pub fn original(&self) -> &Bytes {
        &self.file
    }

    /// Its outermost blocks as they were read.
    pub fn stream(&self) -> &Stream {
        &self.stream
    }

    /// Each module as it was read, as a file of its own.
    pub fn split(&self) -> Vec<Pieces> {
        if self.modules.len() == 1 {
            return vec![self.file.clone().into()];
        }
        let file = |module: &Module| {
            let (source, mut bits) = (&module.source, BitWriter::default());
            bits.aligned_bytes(MAGIC);
            for span in source.identification.iter().chain([&source.module]) {
                bits.copy_block(TOP_LEVEL_WIDTH, &source.bytes, span);
            }
            if source.has_string_table() {
                write_string_table(&mut bits, source.strings.clone().into());
            }
            bits.finish()
        };
        self.modules.iter().map(file).collect()
    }

    /// Whether any module has been edited.
    pub fn is_edited(&self) -> bool {
        self.modules.iter().any(Module::is_edited)
    }

    /// Writes the file, in the version that it was read in. Without an edit, that is the input.
    ///
    /// Summaries, hashes and GUIDs are brought up to date first, which is why this takes `&mut`.
    pub fn write(&mut self) -> Result<Written> {
        if !self.is_edited() {
            return Ok(Written { bytes: self.file.clone().into(), warnings: Vec::new() });
        }
        self.settle()?;
        self.encode(&[])
    }

    /// Writes the file with an edit made in every body: `edits[n]` in those of module `n`.
    ///
    /// The result means the same as after [`Module::edit_bodies`] and [`Self::write`], and takes
    /// far less memory: a body is decoded, edited, encoded and dropped. So this must be the last
    /// use of the file, and an edit must come out the same if it is made twice from scratch.
    pub fn write_with(&mut self, edits: &[Option<Box<BodyEdit>>]) -> Result<Written> {
        let for_each_edit = |step: fn(&mut Module, &BodyEdit) -> Result<()>, file: &mut Self| {
            let mut pairs = file.modules.iter_mut().zip(edits);
            pairs.try_for_each(|(module, edit)| {
                edit.as_deref().map_or(Ok(()), |edit| step(module, edit))
            })
        };
        if edits.iter().all(Option::is_none) {
            return self.write();
        }
        // This may bring bodies into memory, so it comes before the edit of those that are.
        self.settle()?;
        for_each_edit(Module::edit_ahead, self)?;
        // An edit that adds a type or moves an addressed block must be over before writing starts.
        self.encode(edits).or_else(|_| {
            for_each_edit(Module::edit_the_rest, self)?;
            self.write()
        })
    }

    fn settle(&mut self) -> Result<()> {
        let mut modules = self.modules.iter_mut();
        modules.try_for_each(|module| module.settle().map_err(|error| module.source.explain(error)))
    }

    fn encode(&self, edits: &[Option<Box<BodyEdit>>]) -> Result<Written> {
        // The symbol table blob is a cache that a linker rebuilds, so it is kept only while true.
        let has_one_table = self.stream.blocks_of(block::STRTAB).count() == 1;
        let keeps_symbols = has_one_table && !self.modules.iter().any(Module::may_have_new_symbols);
        // A fresh string table holds no old names. But unknown records may point into the old one.
        let keeps_strings =
            keeps_symbols || (has_one_table && self.modules.iter().any(Module::has_unknown_header));
        let mut strings = match keeps_strings {
            true => StringTable::extending(self.modules[0].source.strings.clone()),
            false => StringTable::default(),
        };

        let mut bits = BitWriter::default();
        bits.aligned_bytes(MAGIC);
        let mut warnings = Vec::new();
        for (index, module) in self.modules.iter().enumerate() {
            let edit = edits.get(index).and_then(Option::as_deref);
            bits.aligned_pieces(
                write_module(module, edit, &mut strings, &mut warnings)
                    .map_err(|error| module.source.explain(error))?,
            );
        }
        for span in &self.stream.blocks {
            match span.id {
                block::IDENTIFICATION | block::MODULE | block::STRTAB => {}
                block::SYMTAB if !keeps_symbols => {}
                _ => bits.copy_block(TOP_LEVEL_WIDTH, &self.stream.bytes, span),
            }
        }
        if self.modules.iter().any(|module| module.source.has_string_table()) {
            write_string_table(&mut bits, strings.finish());
        }
        Ok(Written { bytes: self.wrapped(bits.finish())?, warnings })
    }

    fn wrapped(&self, stream: Pieces) -> Result<Pieces> {
        let length = stream.len();
        limits::FILE_SIZE.check(length)?;
        if self.stream.wrapper.is_empty() {
            return Ok(stream);
        }
        let mut wrapper = self.stream.wrapper.to_vec();
        wrapper[WRAPPER_SIZE..][..4].copy_from_slice(&(length as u32).to_le_bytes());
        let end = wrapper.len() + length;
        let padding = vec![0; end.next_multiple_of(WRAPPER_ALIGNMENT) - end];
        Ok([wrapper.into()].into_iter().chain(stream).chain([padding.into()]).collect())
    }
}

fn write_string_table(bits: &mut BitWriter, strings: Pieces) {
    let style = BlockStyle::new(
        block::STRTAB,
        &[],
        [Abbreviation::new(codes::table::BLOB, &[], Tail::Blob)],
    );
    let mut block = bits.enter(&style);
    block.blob_record(codes::table::BLOB, &[], strings);
    block.finish();
}
