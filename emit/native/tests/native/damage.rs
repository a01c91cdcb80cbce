//! Damaged modules are compiled or refused. Nothing verifies them first.

use std::{env, panic};

use bitsmith_emit::{DebugInfo, NativeEngine, Options};
use fastrand::Rng;

use crate::support::{PROGRAMS, bitcode, emit, unoptimised};

crate::tests![flipped_bits_never_cause_a_panic];

/// `NATIVE_MUTANTS` makes this a campaign, and `NATIVE_SEEDS` names a folder of further bitcode.
fn flipped_bits_never_cause_a_panic() {
    let count = env::var("NATIVE_MUTANTS").map_or(1_000, |count| count.parse().unwrap());
    let mut seeds = Vec::from(PROGRAMS.map(|(name, text)| (name.to_owned(), bitcode(text))));
    for entry in env::var_os("NATIVE_SEEDS")
        .into_iter()
        .flat_map(|folder| std::fs::read_dir(folder).unwrap())
    {
        let path = entry.unwrap().path();
        seeds.push((path.display().to_string(), std::fs::read(path).unwrap()));
    }
    let options = Options { debug_info: DebugInfo::Lines, ..unoptimised() };
    let mut compiled = 0;
    for (name, original) in &seeds {
        for number in 0..count {
            let (mut damaged, mut rng) = (original.clone(), Rng::with_seed(number));
            for _ in 0..rng.u8(1..=2) {
                damaged[rng.usize(..original.len())] ^= 1 << rng.u8(..8);
            }
            let outcome = panic::catch_unwind(|| emit(&NativeEngine, &damaged, &options).is_ok());
            compiled += u64::from(outcome.unwrap_or_else(|_| panic!("mutant {number} of {name}")));
        }
    }
    assert!(compiled > count / 10, "the damage seldom gets past the reader");
}
