//! Blocks and records.

use bitsmith_bitcode::bitstream::{BitWriter, TOP_LEVEL_WIDTH};
use bitsmith_bitcode::{Bytes, Stream};

use crate::tree::Tree;
use crate::{MAGIC, Outcome};

pub fn check(input: &[u8]) -> Outcome {
    let stream = Stream::parse(&Bytes::copy_from_slice(input))?;
    let tree = Tree::read(&stream)?;
    assert!(read_back(copied(&stream)) == tree, "copying changed a record");
    let written = tree.clone().into_bytes();
    assert!(read_back(written) == tree.simplified(), "writing changed a record");
    Ok(())
}

fn copied(stream: &Stream) -> Vec<u8> {
    let mut bits = BitWriter::default();
    bits.aligned_bytes(MAGIC);
    stream.blocks.iter().for_each(|span| bits.copy_block(TOP_LEVEL_WIDTH, &stream.bytes, span));
    bits.finish().to_vec()
}

fn read_back(bytes: Vec<u8>) -> Tree {
    let tree = Stream::parse(&bytes.into()).and_then(|stream| Tree::read(&stream));
    tree.expect("what was written can be read")
}
