//! What a newer producer adds survives, unless it would have to be renumbered blindly.

use bitsmith_bitcode::codes::{self, block};
use bitsmith_bitcode::{Bitcode, ErrorKind};

use crate::support::*;

const UNKNOWN_CODE: u32 = 111;
/// An operand that no fixture has.
const MARK: u64 = 0xBEEF;

const MODULE: &[u32] = &[block::MODULE];
const METADATA: &[u32] = &[block::MODULE, block::METADATA];
const FUNCTION: &[u32] = &[block::MODULE, block::FUNCTION];

/// The tour, with one block changed.
fn tampered(path: &[u32], change: impl FnOnce(&mut Block)) -> Bitcode {
    let mut tree = Tree::of(&open("tour-22"));
    change(tree.at(path));
    tree.to_file()
}

fn with_trailing_operand(path: &[u32], code: u32) -> Bitcode {
    tampered(path, |block| {
        let operands = &mut block.record(code).unwrap().operands;
        // Far enough out that no release gives the place a meaning.
        operands.resize(operands.len() + 16, 0);
        operands.push(MARK);
    })
}

fn unknown_record() -> Item {
    Item::Record(Record::new(UNKNOWN_CODE, &[MARK]))
}

fn has_mark(block: &Block) -> bool {
    block.items.iter().any(|item| match item {
        Item::Record(record) => record.operands.last() == Some(&MARK),
        Item::Block(inner) => has_mark(inner),
    })
}

#[track_caller]
fn assert_survives(file: &Bitcode) {
    assert!(has_mark(Tree::of(file).at(MODULE)));
}

#[track_caller]
fn assert_survives_a_rename(file: &Bitcode) {
    assert_survives(&edited(file, |module| rename(module, "spare_variable", "renamed")));
}

#[track_caller]
fn assert_refuses_renumbering(mut file: Bitcode, culprit: &str) {
    add_variable(&mut file.modules_mut()[0], "added");
    let error = file.write().unwrap_err();
    let message = error.to_string();
    assert_eq!(error.kind(), ErrorKind::Unsupported, "{message}");
    assert!(message.contains(culprit) && message.contains("LLVM22"), "{message}");
}

#[track_caller]
fn assert_carried(file: Bitcode, culprit: &str) {
    assert_survives(&reencoded(&file));
    assert_survives_a_rename(&file);
    assert_refuses_renumbering(file, culprit);
}

#[test]
fn a_record_of_the_module() {
    assert_carried(tampered(MODULE, |module| module.items.insert(1, unknown_record())), "111");
}

#[test]
fn a_block_of_the_module() {
    let block = Item::Block(Block { id: 99, items: vec![unknown_record()] });
    assert_carried(tampered(MODULE, |module| module.items.push(block)), "99");
}

#[test]
fn a_kind_of_metadata() {
    let file = tampered(METADATA, |metadata| {
        *metadata.record(codes::metadata::BASIC_TYPE).unwrap() = Record::new(UNKNOWN_CODE, &[MARK]);
    });
    assert_carried(file, "111");
}

#[test]
fn a_kind_of_constant() {
    let file = tampered(&[block::MODULE, block::CONSTANTS], |constants| {
        *constants.record(codes::constant::INTEGER).unwrap() = Record::new(UNKNOWN_CODE, &[MARK]);
    });
    assert_carried(file, "111");
}

#[test]
fn an_operand_of_a_function() {
    assert_carried(with_trailing_operand(MODULE, codes::module::FUNCTION), "FUNCTION");
}

#[test]
fn an_operand_of_debug_info() {
    assert_carried(with_trailing_operand(METADATA, codes::metadata::COMPILE_UNIT), "COMPILE_UNIT");
}

/// Nothing says whether it has a result, so the rest of its body cannot even be decoded.
#[test]
fn an_instruction() {
    let file = tampered(FUNCTION, |body| body.items.insert(1, unknown_record()));
    assert_survives_a_rename(&file);
    assert_refuses_renumbering(file, "111");
}

/// The writer may choose another code for an address, in which a stray operand means something.
#[test]
fn half_an_index_of_a_constant_address_is_damage() {
    let mut tree = Tree::of(&open("constants-22"));
    let constants = tree.at(&[block::MODULE, block::CONSTANTS]);
    constants.record(codes::constant::GEP).unwrap().operands.push(0);
    assert_eq!(first(&tree.to_file()).constants().unwrap_err().kind(), ErrorKind::Malformed);
}

#[test]
fn strings_behind_a_node_survive_in_a_module_without_a_string_table() {
    let record = |code, operands: &[u64]| Item::Record(Record::new(code, operands));
    let nest = |id, items| Item::Block(Block { id, items });
    let mut strings = Record::new(codes::metadata::STRINGS, &[1, 4]);
    strings.blob = Some(vec![1, 0, 0, 0, b'x']);
    let metadata = vec![record(codes::metadata::NODE, &[]), Item::Record(strings)];
    let module = vec![record(codes::module::VERSION, &[1]), nest(block::METADATA, metadata)];
    let blocks = vec![nest(block::IDENTIFICATION, Vec::new()), nest(block::MODULE, module)];
    let file = Tree::new(blocks).to_file();
    assert_eq!(first(&file).metadata().unwrap(), first(&reencoded(&file)).metadata().unwrap());
}
