//! One large thing with many small users, which costs their product if each looks at all of it.

use bitsmith_bitcode::codes::*;

use super::sketch::*;
use super::{LONG, bombs};
use crate::tree::Item;

bombs! {
    overlapping_names => "names",
    shared_signature,
    shared_struct,
    shared_attributes,
    shared_constant,
    shared_node,
    long_assembly,
}

const USERS: u64 = 20_000;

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
