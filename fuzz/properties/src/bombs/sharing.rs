//! One large thing with many small users, which costs their product if each looks at all of it.

use bitsmith_bitcode::codes::*;

use super::sketch::*;
use super::{LONG, USERS, bombs};
use crate::tree::Item;

bombs! {
    overlapping_names => "names",
    shared_signature,
    shared_struct,
    shared_attributes => "attributes of one function",
    shared_constant,
    shared_node,
    shared_range,
    shared_mask,
    shared_case,
    twin_constants,
    repeated_flag => "set twice",
    long_assembly,
    phis_without_entries => "0 entries",
    unnamed_functions_at_fault => "must return",
}

fn with_functions(mut sketch: Sketch, signature: u64, attributes: u64, code: &[Item]) -> Sketch {
    (0..USERS).for_each(|_| sketch.function(signature, attributes, 1, code.to_vec()));
    sketch
}

/// Each name is another long stretch of the string table.
fn overlapping_names() -> Vec<u8> {
    let mut sketch = Sketch::new();
    sketch.strings = vec![b'a'; 10 * LONG as usize];
    for start in 0..USERS {
        let declaration = [start, 10 * LONG - start, PROCEDURE, 0, 1, 0, 0, 0, 0, 0, 0, 0];
        sketch.globals.push(record(module::FUNCTION, &declaration));
    }
    sketch.into_bytes()
}

/// Whether a string holds linker options depends on all the rest of the text.
fn long_assembly() -> Vec<u8> {
    let mut sketch = Sketch::new();
    sketch.function(PROCEDURE, 0, 1, vec![record(function::RETURN, &[])]);
    sketch.globals.push(text(module::ASM, &[], &".ascii \"\"\n".repeat(USERS as usize)));
    sketch.into_bytes()
}

fn shared_signature() -> Vec<u8> {
    let mut sketch = Sketch::new();
    let signature =
        sketch.ty(types::FUNCTION, &[&[0, VOID], &[POINTER; LONG as usize][..]].concat());
    with_functions(sketch, signature, 0, &[record(function::RETURN, &[])]).into_bytes()
}

fn shared_struct() -> Vec<u8> {
    let mut sketch = Sketch::new();
    let wide = sketch.ty(types::STRUCT, &[&[0], &[I32; LONG as usize][..]].concat());
    (0..USERS).for_each(|_| sketch.variable(wide, USERS));
    sketch.constant(wide, constant::NULL, &[]);
    sketch.into_bytes()
}

fn shared_attributes() -> Vec<u8> {
    const WHOLE_FUNCTION: u64 = u32::MAX as u64;
    let mut sketch = Sketch::new();
    let keys: String = (0..LONG).map(|index| format!("\x03key{index}\0")).collect();
    sketch.attribute_groups.push(text(attribute_group::GROUP, &[1, WHOLE_FUNCTION], &keys));
    sketch.attribute_lists.push(record(attribute_list::LIST, &[1]));
    with_functions(sketch, PROCEDURE, 1, &[record(function::RETURN, &[])]).into_bytes()
}

fn shared_constant() -> Vec<u8> {
    let mut sketch = Sketch::new();
    let array = sketch.ty(types::ARRAY, &[LONG, I32]);
    (0..USERS).for_each(|_| sketch.variable(array, USERS + 1));
    let zero = sketch.constant(I32, constant::NULL, &[]);
    sketch.constant(array, constant::AGGREGATE, &[zero; LONG as usize]);
    sketch.into_bytes()
}

fn shared_node() -> Vec<u8> {
    let mut sketch = Sketch::new();
    let empty = sketch.node(metadata::NODE, &[]);
    let wide = sketch.node(metadata::DISTINCT_NODE, &[empty; LONG as usize]);
    let attachment = record(metadata::ATTACHMENT, &[0, LOOP, wide - 1]);
    let code = [record(function::RETURN, &[]), nest(block::METADATA_ATTACHMENTS, vec![attachment])];
    with_functions(sketch, PROCEDURE, 0, &code).into_bytes()
}

fn shared_range() -> Vec<u8> {
    let mut sketch = Sketch::new();
    let bounds: Vec<_> =
        (1..=LONG).map(|value| sketch.node(metadata::VALUE, &[I32, value])).collect();
    let range = sketch.node(metadata::NODE, &bounds);
    sketch.function(PROCEDURE, 0, 1, loads(LONG + 1, RANGE, &[range; USERS as usize]));
    (0..LONG).for_each(|bound| _ = sketch.constant(I32, constant::INTEGER, &[bound << 1]));
    sketch.into_bytes()
}

fn shared_mask() -> Vec<u8> {
    let mut sketch = Sketch::new();
    let vector = sketch.ty(types::VECTOR, &[LONG, I32]);
    let code = [record(function::SHUFFLE_VECTOR, &[1, 1, 1]), record(function::RETURN, &[])];
    let mut sketch = with_functions(sketch, PROCEDURE, 0, &code);
    sketch.constant(vector, constant::DATA, &[1; LONG as usize]);
    sketch.into_bytes()
}

fn shared_case() -> Vec<u8> {
    let mut sketch = Sketch::new();
    let wide = sketch.ty(types::INTEGER, &[64 * LONG]);
    let switch = |next| record(function::SWITCH, &[wide, 1, next, 1, next]);
    let code = (1..=USERS).map(switch).chain([record(function::RETURN, &[])]);
    sketch.function(PROCEDURE, 0, USERS + 1, code.collect());
    sketch.constant(wide, constant::WIDE_INTEGER, &[2; LONG as usize]);
    sketch.into_bytes()
}

/// Two edges come from one block, so each phi must have equal values for them.
fn twin_constants() -> Vec<u8> {
    let mut sketch = Sketch::new();
    let array = sketch.ty(types::ARRAY, &[LONG, I32]);
    let phi = |earlier: u64| {
        record(function::PHI, &[array, (earlier + 1) << 1, 0, (earlier + 2) << 1, 0])
    };
    let mut code = vec![record(function::SWITCH, &[I32, 3, 1, 1, 1])];
    code.extend((0..USERS).map(phi).chain([record(function::RETURN, &[])]));
    sketch.function(PROCEDURE, 0, 2, code);
    sketch.constant(I32, constant::NULL, &[]);
    (0..2).for_each(|_| _ = sketch.constant(array, constant::DATA, &[1; LONG as usize]));
    sketch.into_bytes()
}

fn repeated_flag() -> Vec<u8> {
    let mut sketch = Sketch::new();
    let one = sketch.constant(I32, constant::INTEGER, &[1 << 1]);
    let key = sketch.node(metadata::STRING_OLD, &[b'a'.into(); LONG as usize]);
    let one = sketch.node(metadata::VALUE, &[I32, one]);
    let flag = sketch.node(metadata::NODE, &[one, key, one]);
    sketch.metadata.push(text(metadata::NAME, &[], "llvm.module.flags"));
    sketch.metadata.push(record(metadata::NAMED_NODE, &[flag - 1; USERS as usize]));
    sketch.into_bytes()
}

/// Many edges lead to the last block, and none of its phis has an entry for any.
fn phis_without_entries() -> Vec<u8> {
    let mut code = vec![record(function::BRANCH, &[LONG]); LONG as usize];
    code.extend(vec![record(function::PHI, &[I32]); USERS as usize]);
    code.push(record(function::RETURN, &[]));
    let mut sketch = Sketch::new();
    sketch.function(PROCEDURE, 0, LONG + 1, code);
    sketch.into_bytes()
}

/// Each finding names its function by a number, which depends on all the other globals.
fn unnamed_functions_at_fault() -> Vec<u8> {
    const NAME_LENGTH: usize = 1;
    let mut sketch = Sketch::new();
    let signature = sketch.ty(types::FUNCTION, &[0, I32]);
    let mut sketch = with_functions(sketch, signature, 0, &[record(function::RETURN, &[])]);
    for global in &mut sketch.globals {
        if let Item::Record(function) = global {
            function.operands[NAME_LENGTH] = 0;
        }
    }
    sketch.into_bytes()
}
