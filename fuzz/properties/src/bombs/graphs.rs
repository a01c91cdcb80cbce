//! Types, constants, metadata and code that are deep, cyclic, or double at each level.

use bitsmith_bitcode::codes::*;
use bitsmith_bitcode::limits;

use super::sketch::*;
use super::{DOUBLINGS, LONG, USERS, bombs};

bombs! {
    deep_blocks,
    deep_arrays => "levels of nested types",
    deep_named_structs,
    cyclic_struct => "itself",
    doubling_structs,
    deep_constants,
    cyclic_constant => "itself",
    doubling_constants,
    doubling_aggregates,
    long_chain_of_aliases,
    cycle_of_aliases => "cycle",
    deep_metadata,
    cyclic_metadata,
    doubling_metadata,
    deep_tbaa,
    long_tbaa_paths,
    deep_funclets,
    deep_scopes,
    long_chain_of_blocks,
}

const ADD: u64 = 0;
/// The length of a chain in which every link is also a start.
const PAST_THE_LIMIT: u64 = 2 * limits::CHAIN.most as u64;

fn deep_blocks() -> Vec<u8> {
    const UNKNOWN_BLOCK: u32 = 99;
    let mut sketch = Sketch::new();
    sketch.bodies = (0..200).fold(Vec::new(), |inner, _| vec![nest(UNKNOWN_BLOCK, inner)]);
    sketch.into_bytes()
}

/// A variable whose type is `wrap` applied to `i32` that many times.
fn nested_type(levels: u64, wrap: fn(&mut Sketch, u64) -> u64) -> Vec<u8> {
    let mut sketch = Sketch::new();
    let outermost = (0..levels).fold(I32, |inner, _| wrap(&mut sketch, inner));
    sketch.zeroed_variable(outermost)
}

fn deep_arrays() -> Vec<u8> {
    nested_type(LONG, |sketch, inner| sketch.ty(types::ARRAY, &[1, inner]))
}

fn deep_named_structs() -> Vec<u8> {
    nested_type(LONG, |sketch, inner| sketch.ty(types::NAMED_STRUCT, &[0, inner]))
}

fn cyclic_struct() -> Vec<u8> {
    nested_type(1, |sketch, _| sketch.ty(types::NAMED_STRUCT, &[0, sketch.types.len() as u64]))
}

fn doubling_structs() -> Vec<u8> {
    nested_type(DOUBLINGS, |sketch, inner| sketch.ty(types::STRUCT, &[0, inner, inner]))
}

/// A variable whose value is the last of that many sums. `operands` gets the one before.
fn nested_sums(levels: u64, operands: fn(u64) -> [u64; 2]) -> Vec<u8> {
    let mut sketch = Sketch::new();
    sketch.variable(I32, levels + 1);
    let zero = sketch.constant(I32, constant::NULL, &[]);
    for previous in zero..zero + levels {
        let [left, right] = operands(previous);
        sketch.constant(I32, constant::BINARY, &[ADD, left, right]);
    }
    sketch.into_bytes()
}

fn deep_constants() -> Vec<u8> {
    nested_sums(LONG, |previous| [previous, 1])
}

fn cyclic_constant() -> Vec<u8> {
    nested_sums(1, |previous| [previous, previous + 1])
}

fn doubling_constants() -> Vec<u8> {
    nested_sums(DOUBLINGS, |previous| [previous, previous])
}

fn doubling_aggregates() -> Vec<u8> {
    let mut sketch = Sketch::new();
    let mut levels = vec![I32];
    for inner in 0..DOUBLINGS as usize {
        levels.push(sketch.ty(types::ARRAY, &[2, levels[inner]]));
    }
    sketch.variable(levels[DOUBLINGS as usize], DOUBLINGS + 1);
    let mut value = sketch.constant(I32, constant::NULL, &[]);
    for &ty in &levels[1..] {
        value = sketch.constant(ty, constant::AGGREGATE, &[value, value]);
    }
    sketch.into_bytes()
}

/// A function, and aliases that each stand for the global before. The first stands for `start`.
fn aliases(start: u64) -> Vec<u8> {
    let mut sketch = Sketch::new();
    sketch.function(PROCEDURE, 0, 1, vec![record(function::RETURN, &[])]);
    for aliasee in [start].into_iter().chain(1..PAST_THE_LIMIT) {
        sketch.global(module::ALIAS, &[PROCEDURE, 0, aliasee, 0]);
    }
    sketch.into_bytes()
}

fn long_chain_of_aliases() -> Vec<u8> {
    aliases(0)
}

fn cycle_of_aliases() -> Vec<u8> {
    aliases(PAST_THE_LIMIT)
}

/// That many nodes. The last is listed and describes a loop. `operands` gets the one before.
fn nested_nodes(levels: u64, operands: fn(u64) -> Vec<u64>) -> Vec<u8> {
    let mut sketch = Sketch::new();
    (0..levels).for_each(|previous| _ = sketch.node(metadata::NODE, &operands(previous)));
    let root = sketch.node(metadata::DISTINCT_NODE, &[levels + 1, levels]);
    sketch.list("bomb", root);
    let attachment = record(metadata::ATTACHMENT, &[1, LOOP, root - 1]);
    let mut code = vec![record(function::BRANCH, &[1]); 2];
    code.push(nest(block::METADATA_ATTACHMENTS, vec![attachment]));
    sketch.function(PROCEDURE, 0, 2, code);
    sketch.into_bytes()
}

fn deep_metadata() -> Vec<u8> {
    nested_nodes(LONG, |previous| vec![previous])
}

fn cyclic_metadata() -> Vec<u8> {
    nested_nodes(LONG, |previous| vec![previous, LONG])
}

fn doubling_metadata() -> Vec<u8> {
    nested_nodes(DOUBLINGS, |previous| vec![previous, previous])
}

/// A chain of that many scalar types, and for each a function with a tagged load. `tag` gets its
/// type and the first of the chain, and gives a base type and an access type.
fn tagged_loads(count: u64, tag: fn(u64, u64) -> [u64; 2]) -> Vec<u8> {
    let mut sketch = Sketch::new();
    let name = sketch.node(metadata::STRING_OLD, &[b't'.into()]);
    let offset = sketch.node(metadata::VALUE, &[I32, count]);
    let root = sketch.node(metadata::NODE, &[name]);
    let last =
        (0..count).fold(root, |parent, _| sketch.node(metadata::NODE, &[name, parent, offset]));
    for scalar in root + 1..=last {
        let [base, access] = tag(scalar, root + 1);
        let tag = sketch.node(metadata::NODE, &[base, access, offset]);
        sketch.function(PROCEDURE, 0, 1, loads(2, TBAA, &[tag]));
    }
    sketch.constant(I32, constant::NULL, &[]);
    sketch.into_bytes()
}

fn deep_tbaa() -> Vec<u8> {
    tagged_loads(USERS, |scalar, _| [scalar, scalar])
}

fn long_tbaa_paths() -> Vec<u8> {
    tagged_loads(PAST_THE_LIMIT, |scalar, first| [scalar, first])
}

/// Each cleanup lies within the one before, and is left for one that lies in none.
fn deep_funclets() -> Vec<u8> {
    let mut sketch = Sketch::new();
    let token = sketch.ty(types::TOKEN, &[]);
    let mut code = vec![record(function::RETURN, &[])];
    for _ in 0..USERS {
        code.push(record(function::CLEANUP_PAD, &[1, 0]));
        code.push(record(function::CLEANUP_RETURN, &[1, USERS + 1]));
    }
    code.extend([
        record(function::CLEANUP_PAD, &[USERS + 1, 0]),
        record(function::UNREACHABLE, &[]),
    ]);
    sketch.function(PROCEDURE, 0, USERS + 2, code);
    sketch.last_is_its_own_personality();
    sketch.constant(token, constant::NULL, &[]);
    sketch.into_bytes()
}

/// A chain of lexical blocks, and an instruction in each.
fn deep_scopes() -> Vec<u8> {
    const DISTINCT: u64 = 1;
    let mut sketch = Sketch::new();
    let mut fields = [0; 18];
    fields[0] = 0b111;
    let subprogram = sketch.node(metadata::SUBPROGRAM, &fields);
    let (mut scope, mut code) = (subprogram, Vec::new());
    for line in 1..LONG {
        scope = sketch.node(metadata::LEXICAL_BLOCK, &[DISTINCT, scope, 0, line, 0]);
        code.push(record(function::BRANCH, &[line]));
        code.push(record(function::DEBUG_LOC, &[line, 0, scope, 0]));
    }
    let attachment = record(metadata::ATTACHMENT, &[0, subprogram - 1]);
    code.extend([
        record(function::RETURN, &[]),
        nest(block::METADATA_ATTACHMENTS, vec![attachment]),
    ]);
    sketch.function(PROCEDURE, 0, LONG, code);
    sketch.into_bytes()
}

/// Each block leads to the next and back to the second, which is hard on dominators.
fn long_chain_of_blocks() -> Vec<u8> {
    let mut sketch = Sketch::new();
    let boolean = sketch.ty(types::INTEGER, &[1]);
    let signature = sketch.ty(types::FUNCTION, &[0, VOID, boolean]);
    let branches = (1..LONG).map(|next| record(function::BRANCH, &[next, 1, 1]));
    sketch.function(signature, 0, LONG, branches.chain([record(function::RETURN, &[])]).collect());
    sketch.into_bytes()
}
