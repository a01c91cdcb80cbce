//! After any series of the editor's own edits, a module verifies and is read as it was written.

use bitsmith_bitcode::analysis::ControlFlow;
use bitsmith_bitcode::ir::*;
use bitsmith_bitcode::{FunctionEditor, Module, Result};
use fastrand::Rng;

use crate::support::*;

const SEEDS: u64 = 4;
const EDITS_PER_BODY: usize = 12;

/// What the edits refer to.
struct Props {
    hook: GlobalId,
    counter: GlobalId,
}

fn edit_once(editor: &mut FunctionEditor<'_>, props: &Props, random: &mut Rng) -> Result<()> {
    let body = editor.body();
    let chosen = random.choice(body.instructions().collect::<Vec<_>>()).unwrap();
    let (block, place) = (body.block_of(chosen), Position::Before(chosen));
    let word = editor.module().types.integer(32);
    match random.u8(..6) {
        0 => editor.split_block(chosen).map(drop),
        1 => match random.choice(ControlFlow::new(body).successors(block)) {
            Some(&target) => editor.split_edge(block, target).map(drop),
            None => editor.split_critical_edges().map(drop),
        },
        2 => editor.at(place).call(props.hook, &[props.counter.into()]).map(drop),
        3 => {
            let step = editor.integer(32, random.i64(..));
            let mut builder = editor.at(place);
            let old = builder.load(word, props.counter.into())?;
            let new = builder.binary(BinaryOp::Add, old, step)?;
            builder.store(new, props.counter.into()).map(drop)
        }
        4 if matches!(body[chosen].op, Op::Binary { .. } | Op::Load { .. } | Op::Store { .. }) => {
            if let Some(ty) = body[chosen].ty {
                let zero = editor.constant(ty, ConstantKind::Null);
                editor.replace_all_uses([(chosen.into(), zero)])?;
            }
            editor.remove(&[chosen]);
            Ok(())
        }
        _ => {
            editor.remove_unused();
            Ok(())
        }
    }
}

/// The kind of each instruction, block by block and function by function.
fn shape(module: &Module) -> Vec<Vec<&'static str>> {
    let bodies = module.defined_functions().map(|id| module.body(id).unwrap().unwrap().body);
    let blocks = bodies.flat_map(|body| body.blocks().map(move |block| (body, block)));
    blocks
        .map(|(body, block)| body.instructions_of(block).map(|id| body[id].op.mnemonic()).collect())
        .collect()
}

#[test]
fn random_edits_verify_and_round_trip() {
    for (fixture, seed) in fixtures().iter().flat_map(|name| (0..SEEDS).map(move |n| (name, n))) {
        println!("seed {seed}");
        let (file, mut random, mut expected) = (open(fixture), Rng::with_seed(seed), Vec::new());
        let changed = validly_edited(&file, |module| {
            let pointer = module.types()?.byte_pointer();
            let hook = declare(module, "hook", &[pointer]);
            let props = Props { hook, counter: add_variable(module, "edits") };
            for function in module.defined_functions().collect::<Vec<_>>() {
                module.edit_body(function, |editor| -> Result<()> {
                    // A refused edit, such as one in front of a phi, must leave no trace.
                    (0..EDITS_PER_BODY).for_each(|_| _ = edit_once(editor, &props, &mut random));
                    Ok(())
                })?;
            }
            expected = shape(module);
            Ok(())
        });
        assert_ne!(expected, shape(first(&file)));
        assert_same_items(expected, shape(first(&changed)));
        assert_same_ir(&changed, &reencoded(&changed));
    }
}
