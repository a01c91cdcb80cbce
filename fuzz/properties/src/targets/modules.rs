//! Decoding and encoding.

use bitsmith_bitcode::print::Printer;
use bitsmith_bitcode::{Bitcode, Module};

use super::{assert_valid, body_edits, errors, reencoded, rewritten};
use crate::Outcome;
use crate::compare::assert_same_ir;

pub fn check(input: &[u8]) -> Outcome {
    let file = Bitcode::parse(input.to_vec())?;
    let stated_types = count_types(&file.clone());
    // None of these may assume a valid module, or that another has refused it first.
    _ = (bitsmith_passes::check(&file), file.split());
    _ = file.modules().iter().try_for_each(describe);
    let copied = rewritten(renamed(&file));
    let afresh = reencoded(file.clone())?;

    if let Some(error) = errors(&file)?.first() {
        return Err(error.to_string().into());
    }
    file.modules().iter().try_for_each(|module| module.summary().map(drop))?;
    assert_valid(&afresh, "encoding");
    // The writer sorts the types that a file only implies, so several may exchange their ids.
    match count_types(&file)? - stated_types? {
        0 | 1 => assert_same_ir(&file, &afresh),
        _ => assert_same_ir(&afresh, &reencoded(afresh.clone())?),
    }

    let (copied, afresh) = (copied?, reencoded(renamed(&file))?);
    // Verifying also gives each module the types that its file leaves implied.
    assert_eq!(errors(&copied)?.len(), errors(&afresh)?.len());
    assert_same_ir(&copied, &afresh);
    body_edits::check(input)
}

fn count_types(file: &Bitcode) -> Outcome<usize> {
    file.modules().iter().map(|module| Ok(module.types()?.count())).sum()
}

/// Does what `nm` and the verifier's messages do.
fn describe(module: &Module) -> Outcome {
    _ = (module.symbols(), module.symbols_for_lto());
    for id in module.defined_functions() {
        let function = module.body(id)?.expect("it is defined");
        let printer = Printer::new(*function);
        for instruction in function.body.instructions() {
            assert!(!printer.display(instruction).to_string().is_empty());
        }
    }
    Ok(())
}

/// An edit that renumbers nothing, so that the writer copies what it can.
fn renamed(file: &Bitcode) -> Bitcode {
    let mut file = file.clone();
    for module in file.modules_mut() {
        let (name, first) = (module.fresh_name("renamed"), module.globals().ids().next());
        if let Some(id) = first {
            module.global_mut(id).set_name(name);
        }
    }
    file
}
