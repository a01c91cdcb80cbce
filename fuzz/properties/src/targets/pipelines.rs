//! Passes.

use std::fs;

use bitsmith_bitcode::ir::Global;
use bitsmith_bitcode::verify::Topic;
use bitsmith_bitcode::{Bitcode, Name};
use bitsmith_passes::{Pipeline, SymbolMap};
use fastrand::Rng;
use tempfile::NamedTempFile;

use super::{assert_valid, errors, rewritten};
use crate::{Outcome, choices_for};

const REPAIRS: [&str; 2] = ["repair<nonzero=drop>", "repair<scope=module>"];

/// Every other pass. `MAP` stands for a file.
const PASSES: [&str; 15] = [
    "reencode",
    "strip-tbaa",
    "strip-debug",
    "entry-prologue<call=hook>",
    "entry-prologue<call=tracer;args=address,name,id>",
    "unique-kernels",
    "rename-kernel-refs<map=MAP>",
    "rename-symbols<map=MAP>",
    "prefix-symbols<prefix=new_>",
    "prefix-symbols<prefix=new_;keep=*a*>",
    "localize-symbols<keep=main>",
    "globalize-symbols<only=*e*>",
    "weaken-symbols",
    "set-visibility<to=hidden>",
    "remove-embedded-bitcode",
];

pub fn check(input: &[u8]) -> Outcome {
    let (file, mut rng) = (Bitcode::parse(input.to_vec())?, choices_for(input));
    let repair = REPAIRS[rng.usize(..REPAIRS.len())];
    let mut passes = rng.choose_multiple(PASSES.into_iter().chain([repair]), 3);
    rng.shuffle(&mut passes);
    let map = map_file(&file, &mut rng)?;
    let pipeline = passes.join(",").replace("MAP", &map.path().to_string_lossy());

    // Passes do not verify their input, so they get the invalid ones too.
    let (transformed, repaired) = (run(&pipeline, &file), run(repair, &file));
    let errors = errors(&file)?;
    if let Some(error) = errors.iter().find(|error| error.topic != Topic::Tbaa) {
        return Err(error.to_string().into());
    }
    if let Ok(repaired) = repaired {
        assert_valid(&repaired, repair);
        let again = run(repair, &repaired).expect("a repaired file can be repaired");
        assert!(again.original() == repaired.original(), "{repair} is not idempotent");
    }
    if errors.is_empty() {
        assert_valid(&transformed?, &pipeline);
    }
    Ok(())
}

/// Renames about half of the globals, and the kernel that a seed asks its runtime for.
fn map_file(file: &Bitcode, rng: &mut Rng) -> Outcome<NamedTempFile> {
    let names = file.modules()[0].globals().values().map(Global::name);
    let chosen = names.filter(|name| !name.is_empty() && rng.bool()).cloned();
    let mut map = SymbolMap::default();
    for old in chosen.chain([Name::from("kernel")]) {
        let new = [&old, &b"_2"[..]].concat();
        map.insert(old, new.into())?;
    }
    let saved = NamedTempFile::new()?;
    fs::write(&saved, map.to_map_file())?;
    Ok(saved)
}

fn run(pipeline: &str, file: &Bitcode) -> Outcome<Bitcode> {
    let mut file = file.clone();
    pipeline.parse::<Pipeline>().expect("the pipeline is well spelled").run(&mut file)?;
    rewritten(file)
}
