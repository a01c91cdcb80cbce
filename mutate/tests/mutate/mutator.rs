//! The mutator, judged by the verifier. `cargo xtask conformance fuzzing` has LLVM judge it.

use std::collections::HashSet;

use bitsmith_bitcode::{Bitcode, Stream};
use bitsmith_mutate::{Error, Mutator, Specimen};

use crate::support::{FIXTURES, fixture, listing};

#[test]
fn mutants_are_valid_and_keep_their_producer() {
    let producer = |specimen: &Specimen| {
        Bitcode::parse(specimen.bytes().clone()).unwrap().modules()[0].producer().cloned()
    };
    let corpus = FIXTURES.map(fixture);
    for index in 0..20 * corpus.len() as u64 {
        let (parent, mutant) = Mutator::valid().nth(&corpus, 1, index);
        let (parent, mutant) = (&corpus[parent], mutant.unwrap());
        let child = Specimen::new(mutant.bytes.clone());
        let child = child.unwrap_or_else(|error| panic!("{index}, {}: {error}", mutant.recipe()));
        assert_eq!(child.is_clean(), parent.is_clean(), "{index}, {}", mutant.recipe());
        assert_eq!(producer(&child), producer(parent));
    }
}

#[test]
fn every_strategy_works_alone_with_either_kind_of_pointer() {
    for parent in ["tour-14", "tour-22"].map(fixture) {
        for strategy in Mutator::valid().strategies() {
            let mutator = Mutator::valid().only(&[strategy.name]).unwrap().most_steps(1);
            let mutant = mutator.mutate(&parent, &parent, 0).expect(strategy.name);
            assert_eq!(mutant.strategies, [strategy.name]);
            Specimen::new(mutant.bytes).expect(strategy.name);
        }
    }
}

#[test]
fn mutants_of_mutants_stay_valid() {
    let mut specimen = fixture("instructions-22");
    for seed in 0..100 {
        let mutant = Mutator::valid().mutate(&specimen, &specimen, seed).unwrap();
        specimen = Specimen::new(mutant.bytes).unwrap();
    }
}

#[test]
fn a_mutant_depends_only_on_its_seed_and_its_number() {
    let run = |indices: &[u64]| {
        let corpus = ["tour-14", "tour-14"].map(fixture);
        let make = |&index| Mutator::valid().nth(&corpus, 9, index).1.unwrap().bytes;
        Vec::from_iter(indices.iter().map(make))
    };
    let mut indices = Vec::from_iter(0..40);
    let forwards = run(&indices);
    indices.reverse();
    assert!(run(&indices).iter().rev().eq(&forwards));
    assert_eq!(HashSet::<_>::from_iter(&forwards).len(), forwards.len());
}

#[test]
fn splicing_takes_code_from_a_donor_of_the_same_release_and_target() {
    let (parent, donor) = (fixture("tour-22"), fixture("full-lto-22"));
    let mutator = Mutator::valid().only(&["splice-function"]).unwrap().most_steps(1);
    let splice = |donor| mutator.mutate(&parent, donor, 3).unwrap().bytes;
    assert!(listing(&splice(&donor)).len() > listing(parent.bytes()).len());
    assert_ne!(splice(&donor), splice(&parent));
    assert_eq!(splice(&fixture("tour-19")), splice(&parent));
}

#[test]
fn invalid_mutants_are_framed_but_refused() {
    let parent = fixture("tour-22");
    for strategy in Mutator::invalid().strategies() {
        let mutator = Mutator::invalid().only(&[strategy.name]).unwrap();
        for seed in 0..3 {
            let bytes = mutator.mutate(&parent, &parent, seed).expect(strategy.name).bytes;
            assert!(Stream::parse(&bytes).is_ok() && Specimen::new(bytes).is_err());
        }
    }
}

#[test]
fn a_strategy_that_never_applies_is_an_error() {
    let parent = fixture("assembly-22");
    let mutator = Mutator::valid().only(&["phi"]).unwrap();
    assert!(matches!(mutator.mutate(&parent, &parent, 0), Err(Error::NothingApplies)));
}
