//! A file as a tree of blocks and records, for looking beneath the IR and for playing the part of
//! another producer.

use bitsmith_bitcode::bitstream::*;
use bitsmith_bitcode::codes::{block, metadata, module};
use bitsmith_bitcode::{Bitcode, Error};

/// The outermost blocks of a file.
pub struct Tree(Block);

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Block {
    pub id: u32,
    pub items: Vec<Item>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Item {
    Record(Record),
    Block(Block),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Record {
    pub code: u32,
    pub operands: Vec<u64>,
    pub blob: Option<Vec<u8>>,
}

impl Record {
    pub fn new(code: u32, operands: &[u64]) -> Self {
        Self { code, operands: operands.to_vec(), blob: None }
    }
}

impl Block {
    pub fn read(bytes: &[u8], span: &Span) -> Self {
        let mut open = vec![Self::default()];
        let mut visit = |event: Event<'_>| {
            let finished = match event {
                Event::Enter(span) => {
                    open.push(Self { id: span.id, items: Vec::new() });
                    return Ok::<_, Error>(());
                }
                Event::Record(_, record) => Item::Record(Record {
                    blob: record.blob.clone().map(|range| bytes[range].to_vec()),
                    ..Record::new(record.code, &record.operands)
                }),
                Event::Leave(_) => Item::Block(open.pop().unwrap()),
            };
            open.last_mut().unwrap().items.push(finished);
            Ok(())
        };
        walk(bytes, span, &mut visit).unwrap();
        open[0].block(span.id).unwrap().clone()
    }

    /// The first block of a kind that lies directly in this one.
    pub fn block(&mut self, id: u32) -> Option<&mut Self> {
        self.items.iter_mut().find_map(|item| match item {
            Item::Block(block) if block.id == id => Some(block),
            _ => None,
        })
    }

    /// The first record with a code that lies directly in this block.
    pub fn record(&mut self, code: u32) -> Option<&mut Record> {
        self.items.iter_mut().find_map(|item| match item {
            Item::Record(record) if record.code == code => Some(record),
            _ => None,
        })
    }

    /// Writes it as the simplest producer would: with abbreviations only for blobs, and without
    /// the optional records that hold offsets.
    fn write(&self, bits: &mut BitWriter, outer_width: u32) {
        let blobs = self.items.iter().filter_map(|item| match item {
            Item::Record(Record { code, operands, blob: Some(_) }) => {
                Some(Abbreviation::new(*code, &vec![Scalar::Vbr(6); operands.len()], Tail::Blob))
            }
            _ => None,
        });
        let style = BlockStyle::new(self.id, &[], blobs);
        let mut writer = bits.enter_within(outer_width, &style);
        for item in &self.items {
            match item {
                Item::Block(inner) if inner.id == block::BLOCKINFO => {}
                Item::Block(inner) => inner.write(writer.bits(), style.width()),
                Item::Record(record) if holds_offsets(self.id, record.code) => {}
                Item::Record(record) => record.write(&mut writer),
            }
        }
        writer.finish();
    }
}

impl Record {
    pub fn write(&self, writer: &mut BlockWriter<'_>) {
        match self.blob.clone() {
            Some(blob) => writer.blob_record(self.code, &self.operands, blob.into()),
            None => writer.record(self.code, &self.operands),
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

impl Tree {
    pub fn of(file: &Bitcode) -> Self {
        let stream = file.stream();
        let blocks = stream.blocks.iter().map(|span| Item::Block(Block::read(&stream.bytes, span)));
        Self(Block { id: 0, items: blocks.collect() })
    }

    /// The block that is reached through the first block of each of these kinds.
    #[track_caller]
    pub fn at(&mut self, path: &[u32]) -> &mut Block {
        path.iter().fold(&mut self.0, |outer, &id| outer.block(id).expect("the block exists"))
    }

    #[track_caller]
    pub fn to_file(&self) -> Bitcode {
        let mut bits = BitWriter::default();
        bits.aligned_bytes(b"BC\xC0\xDE");
        for item in &self.0.items {
            let Item::Block(block) = item else { panic!("a record outside any block") };
            block.write(&mut bits, TOP_LEVEL_WIDTH);
        }
        super::parse(bits.into_bytes())
    }
}
