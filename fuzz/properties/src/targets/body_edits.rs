//! An edit of bodies alone comes out the same by each of the writer's ways.

use bitsmith_bitcode::bitstream::{Event, walk};
use bitsmith_bitcode::codes::{block, module};
use bitsmith_bitcode::collections::Id;
use bitsmith_bitcode::ir::{ConstantKind, Position};
use bitsmith_bitcode::{Bitcode, BodyEdit, BodyEdits, Error, FunctionEditor, Result};
use fastrand::Rng;

use super::{errors, reencoded, reopened, rewritten};
use crate::compare::assert_same_ir;
use crate::{Outcome, choices_for};

/// `input` must be valid.
pub fn check(input: &[u8]) -> Outcome {
    let mut file = Bitcode::parse(input.to_vec())?;
    // Verifying adds the types that the file leaves implied, so that every way writes them all.
    errors(&file)?;
    let seed = choices_for(input).u64(..);
    let edit = move |function: &mut FunctionEditor<'_>| edit(function, seed);

    let mut edited = file.clone();
    for module in edited.modules_mut() {
        module.edit_bodies(|_| true, edit)?;
    }
    if !edited.is_edited() {
        return Ok(());
    }
    let copied = rewritten(edited.clone())?;
    assert_names_are_found(&copied);

    let edits: BodyEdits =
        file.modules().iter().map(|_| Some(Box::new(edit) as Box<BodyEdit>)).collect();
    let in_passing = reopened(file.write_with(&edits).expect("the same edit has been written"));
    assert_names_are_found(&in_passing);
    let afresh = refreshed(edited)?;
    for written in [&copied, &in_passing] {
        assert_eq!(errors(written)?.len(), errors(&afresh)?.len());
    }
    assert_same_ir(&copied, &in_passing);
    // Refreshing looks at no unedited body, so it adds no edge that a copied summary lacks.
    assert_same_ir(&refreshed(copied)?, &afresh);
    Ok(())
}

/// Leaves most bodies alone, since one change to the summary keeps all of it from being copied.
fn edit(function: &mut FunctionEditor<'_>, seed: u64) -> Result<()> {
    const UNUSED_WIDTH: u32 = 123;
    let mut rng = Rng::with_seed(seed ^ function.id().index() as u64).fork();
    let module = function.module();
    match rng.usize(..4 + module.globals().len()) {
        0 => _ = function.body_mut(),
        1 => _ = function.constant(module.types.integer(UNUSED_WIDTH), ConstantKind::Undef),
        2..6 => {
            let start = function.body().entry().expect("the body is valid");
            let entry = function.add_block(Some(start));
            let mut builder = function.at(Position::End(entry));
            let globals = Vec::from_iter(module.globals().iter());
            match rng.choice(globals).filter(|_| rng.bool()) {
                Some((id, global)) if global.as_variable().is_some() => {
                    builder.load(global.value_type, id.into())?;
                }
                // The builder refuses one that needs arguments.
                Some((id, _)) => _ = builder.call(id, &[]),
                None => {}
            }
            builder.branch(start)?;
        }
        _ => {}
    }
    Ok(())
}

/// Encodes everything afresh, and brings the summary up to date whether or not it seems to be.
fn refreshed(mut file: Bitcode) -> Outcome<Bitcode> {
    file.modules_mut().iter_mut().for_each(|module| _ = module.header_mut());
    reencoded(file)
}

/// LLVM follows the offset of the names, which bitsmith's own reader has no use for.
fn assert_names_are_found(file: &Bitcode) {
    let stream = file.stream();
    let [start, module, ..] = &stream.blocks[..] else { return };
    if (start.id, module.id) != (block::IDENTIFICATION, block::MODULE) {
        return;
    }
    let (mut stated, mut starts) = (None, Vec::new());
    // An unknown block is copied unread, and may be damaged.
    let is_readable = walk(&stream.bytes, module, &mut |event| {
        match event {
            Event::Enter(span) if span.id == block::VALUE_NAMES => starts.push(span.header as u64),
            Event::Record(span, record) if (span, record.code) == (module, module::VST_OFFSET) => {
                stated = record.operands.first().map(|words| words * 32);
            }
            _ => {}
        }
        Ok::<_, Error>(())
    });
    assert!(is_readable.is_err() || stated.is_none_or(|bit| starts.contains(&bit)));
}
