//! The valid mode of the mutator, and the reducer.

use std::convert::Infallible;
use std::sync::atomic::{AtomicUsize, Ordering};

use bitsmith_bitcode::{Bitcode, Bytes};
use bitsmith_mutate::{Judge, Mutator, Specimen, Verdict, reduce};

use super::assert_valid;
use crate::{Outcome, choices_for};

const MUTANTS: usize = 3;
/// A reduction costs as much as a great many mutants, so only one input in so many gets one.
const INPUTS_PER_REDUCTION: u8 = 32;
/// Most rounds come to no verdict, since their candidate is invalid or a repeat.
const MOST_ROUNDS: usize = 300;

pub fn check(input: &[u8]) -> Outcome {
    let (parent, mut rng) = (Specimen::new(input.to_vec())?, choices_for(input));
    let original = Bitcode::parse(parent.bytes().clone())?;
    for _ in 0..MUTANTS {
        let mutant = Mutator::valid().mutate(&parent, &parent, rng.u64(..))?;
        assert_descends(&original, &mutant.bytes, &mutant.recipe());
    }
    if rng.u8(..INPUTS_PER_REDUCTION) == 0 {
        reduce(parent, &Whim { original, rounds: AtomicUsize::new(0) })?;
    }
    Ok(())
}

fn assert_descends(original: &Bitcode, bytes: &Bytes, made_by: &str) {
    let file = Bitcode::parse(bytes.clone()).expect("what was written can be read");
    assert_valid(&file, made_by);
    assert_eq!(file.modules()[0].producer(), original.modules()[0].producer());
}

/// A judge that keeps few candidates, so that the later steps still find something to work on.
struct Whim {
    original: Bitcode,
    rounds: AtomicUsize,
}

impl Judge for Whim {
    type Error = Infallible;

    fn judge(&self, candidate: &Bytes) -> Result<Verdict, Infallible> {
        assert_descends(&self.original, candidate, "a reduction");
        Ok(if choices_for(candidate).u8(..4) == 0 { Verdict::Interesting } else { Verdict::Boring })
    }

    fn has_had_enough(&self) -> bool {
        self.rounds.fetch_add(1, Ordering::Relaxed) >= MOST_ROUNDS
    }
}
