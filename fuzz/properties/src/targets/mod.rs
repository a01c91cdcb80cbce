//! The properties, one for each fuzz target.

mod bitstream;
mod body_edits;
mod containers;
mod modules;
mod mutator;
mod native;
mod pipelines;
mod text;

use bitsmith_bitcode::verify::Finding;
use bitsmith_bitcode::{Bitcode, Module, Written};

use crate::{Outcome, Target, mutation, seeds};

/// Every target.
pub const TARGETS: [Target; 7] = [BITSTREAM, MODULES, PIPELINES, CONTAINERS, TEXT, MUTATOR, NATIVE];

/// Records that can be read are the same after they are written or copied.
pub const BITSTREAM: Target = Target {
    name: "bitstream",
    check: bitstream::check,
    seeds: seeds::bitcode,
    takes_bitcode: true,
    mutate: |input, rng| rng.bool().then(|| mutation::records(input, rng))?,
};

/// A valid module is the same IR whether it is copied, edited while written, or encoded afresh.
pub const MODULES: Target = over_bitcode("modules", modules::check);

/// A valid module is valid after any pipeline, and a repaired one needs no repair.
pub const PIPELINES: Target = over_bitcode("pipelines", pipelines::check);

/// What the mutator and the reducer make of a valid module is valid, and of the same release.
pub const MUTATOR: Target = over_bitcode("mutator", mutator::check);

/// A module is refused, or compiled to a sound object.
pub const NATIVE: Target = Target {
    name: "native",
    check: native::check,
    seeds: seeds::compilable,
    takes_bitcode: true,
    mutate: mutation::mostly_valid,
};

/// An edited container has the same members and the expected symbols, for us and for goblin.
pub const CONTAINERS: Target = Target {
    name: "containers",
    check: containers::check,
    seeds: seeds::containers,
    takes_bitcode: false,
    mutate: |_, _| None,
};

/// Text that is parsed, spelled and parsed again means the same.
pub const TEXT: Target = Target {
    name: "text",
    check: text::check,
    seeds: seeds::text,
    takes_bitcode: false,
    mutate: |_, _| None,
};

const fn over_bitcode(name: &'static str, check: fn(&[u8]) -> Outcome) -> Target {
    Target { name, check, seeds: seeds::bitcode, takes_bitcode: true, mutate: mutation::bitcode }
}

/// Writes a file, which may be refused, and opens the result, which may not.
fn rewritten(mut file: Bitcode) -> Outcome<Bitcode> {
    Ok(reopened(file.write()?))
}

fn reopened(written: Written) -> Bitcode {
    Bitcode::parse(written.bytes.into_bytes()).expect("what was written can be read")
}

fn reencoded(mut file: Bitcode) -> Outcome<Bitcode> {
    file.modules_mut().iter_mut().try_for_each(Module::reencode)?;
    rewritten(file)
}

/// The rules that a file breaks.
fn errors(file: &Bitcode) -> Outcome<Vec<Finding>> {
    let mut errors = Vec::new();
    for module in file.modules() {
        errors.extend(module.verify()?.into_iter().filter(Finding::is_error));
    }
    Ok(errors)
}

#[track_caller]
fn assert_valid(file: &Bitcode, after: &str) {
    match errors(file).as_deref() {
        Ok([]) => {}
        Ok([error, ..]) => panic!("invalid after {after}: {error}"),
        Err(error) => panic!("unreadable after {after}: {error}"),
    }
}

/// Whether goblin turns a file down only because it takes nothing but UTF-8 for names.
fn has_binary_names(file: &[u8]) -> bool {
    goblin::Object::parse(file).is_err_and(|error| error.to_string().contains("utf8"))
}
