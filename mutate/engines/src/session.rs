//! What both engines need: a valid mutant within a size, from bytes that may be anything.

use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};

use bitsmith_mutate::{Bytes, Mutant, Mutator, Specimen};
use fastrand::Rng;

/// How many mutants to make in search of one that fits the engine's limit.
const TRIES: usize = 16;
/// Bounds the memory for inputs that are known to be valid.
const MOST_REMEMBERED: usize = 1 << 16;

/// The state that lasts from one call of an engine to the next.
pub struct Session {
    mutator: Mutator,
    crossover: Mutator,
    /// The inputs without a single finding. An engine offers the same ones over and over.
    known_clean: HashSet<blake3::Hash>,
    /// It stands in for an input that is not valid bitcode.
    last_valid: Option<Specimen>,
}

impl Session {
    pub fn new() -> Self {
        let crossover = Mutator::valid().only(&["splice-code", "splice-function"]);
        Self {
            mutator: Mutator::valid(),
            crossover: crossover.expect("these strategies exist").most_steps(1),
            known_clean: HashSet::new(),
            last_valid: None,
        }
    }

    /// A mutant of at most `limit` bytes, which may hold code of `other`.
    pub fn mutate(
        &mut self,
        input: &[u8],
        other: &[u8],
        limit: usize,
        seed: u64,
    ) -> Option<Mutant> {
        self.make(|own| &own.mutator, [input, other], limit, seed)
    }

    /// A mutant of at most `limit` bytes, with spliced code and no other change.
    pub fn cross(&mut self, input: &[u8], other: &[u8], limit: usize, seed: u64) -> Option<Mutant> {
        self.make(|own| &own.crossover, [input, other], limit, seed)
    }

    fn make(
        &mut self,
        mutator: fn(&Self) -> &Mutator,
        [input, other]: [&[u8]; 2],
        limit: usize,
        seed: u64,
    ) -> Option<Mutant> {
        // A panic would abort the engine, which would blame the program under test.
        let attempt = AssertUnwindSafe(|| {
            let parent = self.read(input).or_else(|| self.last_valid.clone())?;
            let (donor, mut seeds) = (self.read(other), Rng::with_seed(seed));
            let donor = donor.as_ref().unwrap_or(&parent);
            let mutants =
                (0..TRIES).map_while(|_| mutator(self).mutate(&parent, donor, seeds.u64(..)).ok());
            let mutant = mutants.into_iter().find(|mutant| mutant.bytes.len() <= limit);
            if let Some(mutant) = mutant.as_ref().filter(|_| parent.is_clean()) {
                self.remember(blake3::hash(&mutant.bytes));
            }
            self.last_valid = Some(parent);
            mutant
        });
        catch_unwind(attempt).ok()?
    }

    fn read(&mut self, input: &[u8]) -> Option<Specimen> {
        // AFL++ stays with one input for many calls.
        if let Some(last) = self.last_valid.as_ref().filter(|last| last.bytes() == input) {
            return Some(last.clone());
        }
        let (hash, bytes) = (blake3::hash(input), Bytes::copy_from_slice(input));
        if self.known_clean.contains(&hash) {
            return Specimen::known_clean(bytes).ok();
        }
        let specimen = Specimen::new(bytes).ok()?;
        if specimen.is_clean() {
            self.remember(hash);
        }
        Some(specimen)
    }

    fn remember(&mut self, hash: blake3::Hash) {
        if self.known_clean.len() == MOST_REMEMBERED {
            self.known_clean.clear();
        }
        self.known_clean.insert(hash);
    }
}
