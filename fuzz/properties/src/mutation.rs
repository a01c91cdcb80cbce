//! Mutation of bitcode that gets past the bitstream: of records, and of the IR.

use std::collections::BTreeMap;

use bitsmith_bitcode::{Bytes, Stream};
use bitsmith_mutate::{Mutator, Specimen};
use fastrand::Rng;

use crate::tree::{Block, Item, Record, Tree};

/// Mostly changes records. Byte flips are left a share, since only they reach abbreviations.
pub(crate) fn bitcode(input: &[u8], rng: &mut Rng) -> Option<Vec<u8>> {
    match rng.u8(..20) {
        0..2 => None,
        2..3 => ir(&Mutator::invalid(), input, rng).or_else(|| records(input, rng)),
        3..6 => ir(&Mutator::valid(), input, rng).or_else(|| records(input, rng)),
        _ => records(input, rng),
    }
}

/// For a target whose depths only valid modules reach.
pub(crate) fn mostly_valid(input: &[u8], rng: &mut Rng) -> Option<Vec<u8>> {
    let valid = rng.bool().then(|| ir(&Mutator::valid(), input, rng)).flatten();
    valid.or_else(|| bitcode(input, rng))
}

fn ir(mutator: &Mutator, input: &[u8], rng: &mut Rng) -> Option<Vec<u8>> {
    let parent = Specimen::new(input.to_vec()).ok()?;
    Some(mutator.mutate(&parent, &parent, rng.u64(..)).ok()?.bytes.into())
}

/// Changes one record, and leaves the bitstream sound.
pub(crate) fn records(input: &[u8], rng: &mut Rng) -> Option<Vec<u8>> {
    let stream = Stream::parse(&Bytes::copy_from_slice(input)).ok()?;
    let mut tree = Tree::read(&stream).ok()?.simplified();
    let mut places = Places::new();
    find_records(tree.at(&[]), &mut Vec::new(), &mut places);
    // Picking the kind first gives rare records their fair share.
    let path = rng.choice(places.values()).and_then(|paths| rng.choice(paths))?;
    let (&index, outer) = path.split_last()?;
    let mut block = tree.at(&[]);
    for &step in outer {
        let Item::Block(inner) = &mut block.items[step] else { return None };
        block = inner;
    }
    match &mut block.items[index] {
        Item::Record(record) if rng.u8(..5) > 0 => alter(record, rng),
        _ => rearrange(&mut block.items, index, rng),
    }
    Some(if rng.bool() { tree.into_bytes() } else { tree.into_bytes_with_offsets() })
}

/// For each kind of block and code, the indexes that lead to each such record.
type Places = BTreeMap<(u32, u32), Vec<Vec<usize>>>;

fn find_records(block: &Block, path: &mut Vec<usize>, places: &mut Places) {
    for (index, item) in block.items.iter().enumerate() {
        path.push(index);
        match item {
            Item::Block(inner) => find_records(inner, path, places),
            Item::Record(record) => {
                places.entry((block.id, record.code)).or_default().push(path.clone())
            }
        }
        path.pop();
    }
}

fn rearrange(items: &mut Vec<Item>, index: usize, rng: &mut Rng) {
    let other = rng.usize(..items.len());
    match rng.u8(..5) {
        0 => _ = items.remove(index),
        1 => _ = items.remove(other),
        2 => items.swap(index, other),
        3 => items[index] = items[other].clone(),
        _ => items.insert(index, items[other].clone()),
    }
}

fn alter(record: &mut Record, rng: &mut Rng) {
    const CODES: u32 = 70;
    if let Some(byte) = record.blob.iter_mut().find_map(|blob| rng.choice(blob))
        && rng.bool()
    {
        return *byte = near(u64::from(*byte), rng) as u8;
    }
    let operands = &mut record.operands;
    let Some(index) = rng.choice(0..operands.len()) else { return operands.push(near(0, rng)) };
    match rng.u8(..16) {
        0 => record.code = rng.u32(..CODES),
        1 => operands.truncate(index),
        2 => _ = operands.remove(index),
        3 => operands.insert(index + 1, near(operands[index], rng)),
        4 => operands[index] = operands[rng.usize(..operands.len())],
        _ => operands[index] = near(operands[index], rng),
    }
}

/// A value that is close to another, small, or at the edge of some width.
fn near(value: u64, rng: &mut Rng) -> u64 {
    match rng.u8(..8) {
        0 => 0,
        1 => rng.u64(..64),
        2 => value ^ 1 << rng.u8(..8),
        3 => value ^ 1 << rng.u8(..64),
        4 => u64::MAX >> [0, 1, 32, 33, 48, 56][rng.usize(..6)],
        _ => value.wrapping_add_signed(rng.i64(-4..=4)),
    }
}
