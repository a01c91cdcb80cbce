//! Numbers that claim far more than the file holds.

use bitsmith_bitcode::bitstream::{BitWriter, BlockStyle};
use bitsmith_bitcode::codes::*;

use super::bombs;
use super::sketch::*;
use crate::tree::{Item, Record};

bombs! {
    huge_operand_count => "more operands than",
    zero_width_array => "take no bits",
    huge_type_count => "not as long as it says",
    huge_block_count => "more blocks than",
    huge_string_count => "more strings than",
    huge_value_number => "never defined",
    initializer_beyond_every_id => "never defined",
    huge_metadata_number => "never defined",
    huge_number_of_a_named_value => "a name for something",
    huge_number_of_a_kind,
    huge_array_of_empty_arrays,
    huge_vector,
}

/// Just within the limit on ids, so that the limit alone does not save a reader.
const HUGE: u64 = (1 << 30) - 100;

/// The abbreviation ids that every block has, and the first of its own.
const DEFINITION: u64 = 2;
const UNABBREVIATED: u64 = 3;
const FIRST_DEFINED: u64 = 4;
const ID_WIDTH: u32 = 3;

fn module_of_bits(write: impl FnOnce(&mut BitWriter)) -> Vec<u8> {
    let style = BlockStyle::new(block::MODULE, &[], []).at_least_width(ID_WIDTH);
    let mut bits = BitWriter::default();
    bits.aligned_bytes(crate::MAGIC);
    let mut module = bits.enter(&style);
    write(module.bits());
    module.finish();
    bits.into_bytes()
}

fn huge_operand_count() -> Vec<u8> {
    module_of_bits(|bits| {
        bits.fixed(UNABBREVIATED, ID_WIDTH);
        bits.vbr(module::TRIPLE.into(), 6);
        bits.vbr(HUGE, 6);
    })
}

/// Its elements take no bits, so any number of them would fit.
fn zero_width_array() -> Vec<u8> {
    const FIXED: u64 = 1;
    const ARRAY: u64 = 3;
    module_of_bits(|bits| {
        bits.fixed(DEFINITION, ID_WIDTH);
        bits.vbr(3, 5);
        // A literal code, an array, and its element.
        bits.fixed(1, 1);
        bits.vbr(module::TRIPLE.into(), 8);
        bits.fixed(ARRAY << 1, 4);
        bits.fixed(FIXED << 1, 4);
        bits.vbr(0, 5);

        bits.fixed(FIRST_DEFINED, ID_WIDTH);
        bits.vbr(HUGE, 6);
    })
}

fn huge_type_count() -> Vec<u8> {
    let mut tree = Sketch::new().into_tree();
    tree.at(&[block::MODULE, block::TYPES]).items[0] = record(types::COUNT, &[HUGE]);
    tree.into_bytes()
}

fn procedure(blocks: u64, code: Vec<Item>) -> Vec<u8> {
    let mut sketch = Sketch::new();
    sketch.function(PROCEDURE, 0, blocks, code);
    sketch.into_bytes()
}

fn huge_block_count() -> Vec<u8> {
    procedure(HUGE, vec![record(function::RETURN, &[])])
}

fn huge_value_number() -> Vec<u8> {
    let distance = (HUGE as u32).wrapping_neg().into();
    procedure(1, vec![record(function::RETURN, &[distance, I32])])
}

fn initializer_beyond_every_id() -> Vec<u8> {
    let mut sketch = Sketch::new();
    sketch.variable(I32, HUGE + 200);
    sketch.into_bytes()
}

fn huge_number_of_a_named_value() -> Vec<u8> {
    let names = nest(block::VALUE_NAMES, vec![text(value_name::VALUE, &[HUGE], "name")]);
    procedure(1, vec![record(function::RETURN, &[]), names])
}

fn huge_string_count() -> Vec<u8> {
    let mut sketch = Sketch::new();
    let strings = Record { blob: Some(vec![0; 8]), ..Record::new(metadata::STRINGS, &[HUGE, 4]) };
    sketch.metadata.push(Item::Record(strings));
    sketch.into_bytes()
}

fn huge_metadata_number() -> Vec<u8> {
    let mut sketch = Sketch::new();
    sketch.node(metadata::NODE, &[HUGE]);
    sketch.into_bytes()
}

fn huge_number_of_a_kind() -> Vec<u8> {
    let mut tree = Sketch::new().into_tree();
    let kind = text(metadata::KIND, &[HUGE], "far");
    tree.at(&[block::MODULE, block::METADATA_KINDS]).items.push(kind);
    tree.into_bytes()
}

fn huge_array_of_empty_arrays() -> Vec<u8> {
    let mut sketch = Sketch::new();
    let empty = sketch.ty(types::ARRAY, &[0, I32]);
    let array = sketch.ty(types::ARRAY, &[u64::MAX, empty]);
    sketch.zeroed_variable(array)
}

fn huge_vector() -> Vec<u8> {
    let mut sketch = Sketch::new();
    let vector = sketch.ty(types::VECTOR, &[HUGE, I32]);
    sketch.zeroed_variable(vector)
}
