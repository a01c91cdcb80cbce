//! A file as a tree of blocks and records, for looking beneath the IR and for playing the part of
//! another producer.

use std::collections::BTreeSet;

use bitsmith_bitcode::bitstream::*;
use bitsmith_bitcode::codes::{block, metadata, module};
use bitsmith_bitcode::{Bitcode, Error, Result, Stream};

/// The outermost blocks of a file.
#[derive(Debug, Clone, PartialEq)]
pub struct Tree(Block);

/// A block and all that it holds.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Block {
    /// The kind of block.
    pub id: u32,
    /// Its entries, in order.
    pub items: Vec<Item>,
}

/// An entry of a block.
#[derive(Debug, Clone, PartialEq)]
pub enum Item {
    /// A record.
    Record(Record),
    /// A nested block.
    Block(Block),
}

/// A record, however it was abbreviated.
#[derive(Debug, Clone, PartialEq)]
pub struct Record {
    /// What it means within its kind of block.
    pub code: u32,
    /// Its operands.
    pub operands: Vec<u64>,
    /// The bytes that end it.
    pub blob: Option<Vec<u8>>,
}

impl Tree {
    /// A file of these blocks.
    pub fn new(blocks: Vec<Item>) -> Self {
        Self(Block { id: 0, items: blocks })
    }

    /// Reads every record of a bitstream.
    pub fn read(stream: &Stream) -> Result<Self> {
        let read = |span| Block::read(&stream.bytes, span).map(Item::Block);
        Ok(Self::new(stream.blocks.iter().map(read).collect::<Result<_>>()?))
    }

    /// The records of a sound file.
    #[track_caller]
    pub fn of(file: &Bitcode) -> Self {
        Self::read(file.stream()).unwrap()
    }

    /// The block that is reached through the first block of each of these kinds.
    #[track_caller]
    pub fn at(&mut self, path: &[u32]) -> &mut Block {
        path.iter().fold(&mut self.0, |outer, &id| outer.block(id).expect("the block exists"))
    }

    /// What the simplest producer would write: no BLOCKINFO, and none of the optional records that
    /// hold offsets.
    pub fn simplified(mut self) -> Self {
        self.0.simplify();
        self
    }

    /// Writes it [simplified](Self::simplified), with abbreviations only for blobs.
    pub fn into_bytes(self) -> Vec<u8> {
        self.simplified().write()
    }

    /// Like [`Self::into_bytes`], but each module's own records end as LLVM's do, with a place for
    /// the offset of the names. Only such records are copied by bitsmith's writer.
    pub(crate) fn into_bytes_with_offsets(self) -> Vec<u8> {
        let mut tree = self.simplified();
        for Block { items, .. } in tree.0.blocks().filter(|outer| outer.id == block::MODULE) {
            let is_own =
                |item: &Item| matches!(item, Item::Record(record) if record.code != module::HASH);
            let end = items.iter().rposition(is_own).map_or(0, |last| last + 1);
            items.insert(end, Item::Record(Record::new(module::VST_OFFSET, &[0])));
        }
        tree.write()
    }

    fn write(&self) -> Vec<u8> {
        let mut bits = BitWriter::default();
        bits.aligned_bytes(crate::MAGIC);
        for item in &self.0.items {
            let Item::Block(block) = item else { panic!("a record outside any block") };
            block.write(&mut bits, TOP_LEVEL_WIDTH);
        }
        bits.into_bytes()
    }

    /// Writes it, and opens the result.
    #[track_caller]
    pub fn to_file(&self) -> Bitcode {
        Bitcode::parse(self.clone().into_bytes()).unwrap()
    }
}

impl Block {
    /// Reads a block that inherits no abbreviations.
    pub fn read(bytes: &[u8], span: &Span) -> Result<Self> {
        let (mut outer, mut current) = (Vec::new(), Self::default());
        walk(bytes, span, &mut |event| {
            match event {
                Event::Enter(span) => {
                    let inner = Self { id: span.id, items: Vec::new() };
                    outer.push(std::mem::replace(&mut current, inner));
                }
                Event::Record(_, record) => current.items.push(Item::Record(Record {
                    blob: record.blob.clone().map(|range| bytes[range].to_vec()),
                    ..Record::new(record.code, &record.operands)
                })),
                Event::Leave(_) if outer.len() == 1 => {}
                Event::Leave(_) => {
                    let inner =
                        std::mem::replace(&mut current, outer.pop().expect("it was entered"));
                    current.items.push(Item::Block(inner));
                }
            }
            Ok::<_, Error>(())
        })?;
        Ok(current)
    }

    /// The blocks that lie directly in this one.
    pub fn blocks(&mut self) -> impl Iterator<Item = &mut Self> {
        self.items.iter_mut().filter_map(|item| match item {
            Item::Block(block) => Some(block),
            Item::Record(_) => None,
        })
    }

    /// The records that lie directly in this block.
    pub fn records(&mut self) -> impl Iterator<Item = &mut Record> {
        self.items.iter_mut().filter_map(|item| match item {
            Item::Record(record) => Some(record),
            Item::Block(_) => None,
        })
    }

    /// The first block of a kind that lies directly in this one.
    pub fn block(&mut self, id: u32) -> Option<&mut Self> {
        self.blocks().find(|block| block.id == id)
    }

    /// The first record with a code that lies directly in this block.
    pub fn record(&mut self, code: u32) -> Option<&mut Record> {
        self.records().find(|record| record.code == code)
    }

    fn simplify(&mut self) {
        self.items.retain(|item| match item {
            Item::Block(inner) => inner.id != block::BLOCKINFO,
            Item::Record(record) => !holds_offsets(self.id, record.code),
        });
        self.blocks().for_each(Self::simplify);
        self.records().for_each(Record::spell_out_odd_blob);
    }

    fn write(&self, bits: &mut BitWriter, outer_width: u32) {
        let blobs = self.items.iter().filter_map(|item| match item {
            Item::Record(Record { code, operands, blob: Some(_) }) => Some((*code, operands.len())),
            _ => None,
        });
        let abbreviations = BTreeSet::from_iter(blobs).into_iter().map(|(code, operands)| {
            Abbreviation::new(code, &vec![Scalar::Vbr(6); operands], Tail::Blob)
        });
        let offset = (self.id == block::MODULE)
            .then(|| Abbreviation::new(module::VST_OFFSET, &[Scalar::Fixed(32)], Tail::None));
        let style = BlockStyle::new(self.id, &[], abbreviations.chain(offset));
        let mut writer = bits.enter_within(outer_width, &style);
        for item in &self.items {
            match item {
                Item::Block(inner) => inner.write(writer.bits(), style.width()),
                Item::Record(record) => record.write(&mut writer),
            }
        }
        writer.finish();
    }
}

impl Record {
    /// A record without a blob.
    pub fn new(code: u32, operands: &[u64]) -> Self {
        Self { code, operands: operands.to_vec(), blob: None }
    }

    /// Adds it to a block, whose style must have an abbreviation for any blob.
    pub fn write(&self, writer: &mut BlockWriter<'_>) {
        match self.blob.clone() {
            Some(blob) => writer.blob_record(self.code, &self.operands, blob.into()),
            None => writer.record(self.code, &self.operands),
        }
    }

    /// The writer abbreviates only small codes, and each in only a few ways.
    fn spell_out_odd_blob(&mut self) {
        if self.code >= 64 || self.operands.len() > 4 {
            self.operands.extend(self.blob.take().into_iter().flatten().map(u64::from));
        }
    }
}

fn holds_offsets(block: u32, code: u32) -> bool {
    matches!(
        (block, code),
        (block::MODULE, module::VST_OFFSET)
            | (block::METADATA, metadata::INDEX_OFFSET | metadata::INDEX)
    )
}
