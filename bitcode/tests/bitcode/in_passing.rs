//! An edit made while writing gives what the same edit gives when it is made beforehand.

use bitsmith_bitcode::ir::*;
use bitsmith_bitcode::{Bitcode, BodyEdit, FunctionEditor, Result};

use crate::support::*;

#[track_caller]
fn assert_same_either_way(mut file: Bitcode, edit: Box<BodyEdit>) {
    let mut beforehand = file.clone();
    beforehand.modules_mut()[0].edit_bodies(|_| true, &edit).unwrap();
    let written = file.write_with(&[Some(edit)]).unwrap();
    assert!(written.bytes.to_vec() == write(&mut beforehand));
    assert_refused(file.write(), "cannot be written again");
}

/// Moves every block, and adds an edge to the summary.
fn call_first(function: &mut FunctionEditor<'_>, hook: GlobalId) -> Result<()> {
    let start = function.body().entry().unwrap();
    let entry = function.add_block(Some(start));
    let mut builder = function.at(Position::End(entry));
    builder.call(hook, &[])?;
    builder.branch(start).map(drop)
}

#[test]
fn with_new_blocks_and_calls_whichever_bodies_are_in_memory() {
    for (fixture, kept) in fixtures().iter().flat_map(|fixture| [(fixture, 0), (fixture, 2)]) {
        let mut file = open(fixture);
        let module = &mut file.modules_mut()[0];
        let hook = declare(module, "new_hook", &[]);
        for function in module.defined_functions().take(kept) {
            module.body(function).unwrap();
        }
        assert_same_either_way(file, Box::new(move |function| call_first(function, hook)));
    }
}

#[test]
fn with_a_new_type() {
    let mut file = open("tour-22");
    add_variable(&mut file.modules_mut()[0], "added");
    assert_same_either_way(
        file,
        Box::new(|function| {
            let ty = function.module().types.integer(123);
            function.constant(ty, ConstantKind::Undef);
            Ok(())
        }),
    );
}
