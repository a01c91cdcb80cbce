//! The valid mode of the mutator.

use bitsmith_bitcode::Bitcode;
use bitsmith_mutate::{Mutator, Specimen};

use super::assert_valid;
use crate::{Outcome, choices_for};

const MUTANTS: usize = 3;

pub fn check(input: &[u8]) -> Outcome {
    let (parent, mut rng) = (Specimen::new(input.to_vec())?, choices_for(input));
    let original = Bitcode::parse(parent.bytes().clone())?;
    for _ in 0..MUTANTS {
        let mutant = Mutator::valid().mutate(&parent, &parent, rng.u64(..))?;
        let file = Bitcode::parse(mutant.bytes.clone()).expect("a mutant can be read");
        assert_valid(&file, &mutant.recipe());
        assert_eq!(file.modules()[0].producer(), original.modules()[0].producer());
    }
    Ok(())
}
