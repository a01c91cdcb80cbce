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
const MOST_VERDICTS: usize = 60;

pub fn check(input: &[u8]) -> Outcome {
    let (parent, mut rng) = (Specimen::new(input.to_vec())?, choices_for(input));
    let original = Bitcode::parse(parent.bytes().clone())?;
    for _ in 0..MUTANTS {
        let mutant = Mutator::valid().mutate(&parent, &parent, rng.u64(..))?;
        assert_descends(&original, &mutant.bytes, &mutant.recipe());
    }
    if rng.u8(..INPUTS_PER_REDUCTION) == 0 {
        reduce(parent, &Whim { original, verdicts: AtomicUsize::new(0) })?;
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
    verdicts: AtomicUsize,
}

impl Judge for Whim {
    type Error = Infallible;

    fn judge(&self, candidate: &Bytes) -> Result<Verdict, Infallible> {
        assert_descends(&self.original, candidate, "a reduction");
        Ok(match self.verdicts.fetch_add(1, Ordering::Relaxed) {
            MOST_VERDICTS.. => Verdict::Stop,
            _ if choices_for(candidate).u8(..4) == 0 => Verdict::Interesting,
            _ => Verdict::Boring,
        })
    }
}
