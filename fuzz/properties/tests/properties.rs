//! A short, seeded campaign for each target, which needs no fuzzing engine.

use bitsmith_bitcode::Bitcode;
use bitsmith_bitcode::codes::block;
use bitsmith_properties::tree::Tree;
use bitsmith_properties::{Target, targets};
use fastrand::Rng;

/// How many bytes of mutants each seed gets, so that the small and varied ones get the most runs.
const EFFORT: usize = 64 << 10;
const MOST_RUNS: usize = 100;

fn campaign(target: Target) {
    let (mut runs, mut accepted) = (0, 0);
    for seed in (target.seeds)().into_iter().filter(|seed| !seed.bytes.is_empty()) {
        println!("{}", seed.name);
        _ = (target.check)(&seed.bytes);
        for run in 0..(EFFORT / seed.bytes.len()).min(MOST_RUNS) {
            println!("{}, run {run}", seed.name);
            let rng = &mut Rng::with_seed(runs).fork();
            let mutant =
                (target.mutate)(&seed.bytes, rng).unwrap_or_else(|| flip(&seed.bytes, rng));
            runs += 1;
            accepted += u64::from((target.check)(&mutant).is_ok());
        }
    }
    assert!(accepted > runs / 10, "only {accepted} of {runs} inputs got as far as the property");
}

fn flip(input: &[u8], rng: &mut Rng) -> Vec<u8> {
    let mut bytes = input.to_vec();
    bytes[rng.usize(..input.len())] ^= 1 << rng.u8(..8);
    bytes
}

#[test]
fn bitstream() {
    campaign(targets::BITSTREAM);
}

#[test]
fn modules() {
    campaign(targets::MODULES);
}

#[test]
fn pipelines() {
    campaign(targets::PIPELINES);
}

#[test]
fn containers() {
    campaign(targets::CONTAINERS);
}

#[test]
fn text() {
    campaign(targets::TEXT);
}

#[test]
fn mutator() {
    campaign(targets::MUTATOR);
}

#[test]
fn native() {
    campaign(targets::NATIVE);
}

#[test]
fn an_empty_name_is_no_name() {
    let seeds = (targets::MODULES.seeds)();
    let seed = seeds.iter().find(|seed| seed.name == "instructions-22.bc").unwrap();
    let mut tree = Tree::of(&Bitcode::parse(seed.bytes.clone()).unwrap());
    let bodies = tree.at(&[block::MODULE]).blocks().filter(|inner| inner.id == block::FUNCTION);
    for names in bodies.filter_map(|body| body.block(block::VALUE_NAMES)) {
        names.records().for_each(|name| name.operands.truncate(1));
    }
    (targets::MODULES.check)(&tree.into_bytes()).unwrap();
}
