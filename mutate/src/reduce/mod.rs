//! Shrinking a module for as long as a judge finds it interesting.
//!
//! A step lists its opportunities in a fixed order. The search has it take all of them, then each
//! half, each quarter and so on, and goes through the steps until none gains anything.

mod blocks;
mod code;
mod globals;
mod steps;

use std::ops::Range;

use bitsmith_bitcode::{Bitcode, Bytes};
use foldhash::HashMap;
use rayon::prelude::*;

use self::steps::{STEPS, Selection, Step};
use crate::Specimen;
use crate::error::Outcome;

/// What a [`Judge`] says of a candidate.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    /// It still shows what is wanted.
    Interesting,
    /// It does not.
    Boring,
    /// The search is to end with the best candidate so far.
    Stop,
}

/// Decides which candidates of a reduction are worth keeping.
pub trait Judge: Sync {
    /// Why judging can fail, which ends the reduction.
    type Error: Send;

    /// Judges a valid file. As many run at once as the current rayon pool has threads.
    fn judge(&self, candidate: &Bytes) -> Result<Verdict, Self::Error>;

    /// Whether to end with the best candidate so far. Many candidates never come to a verdict,
    /// so this is asked far more often.
    fn has_had_enough(&self) -> bool {
        false
    }

    /// Learns of each new best candidate, and of the step that made it.
    fn improved(&self, _best: &Bytes, _step: &str) -> Result<(), Self::Error> {
        Ok(())
    }
}

/// Shrinks a file that the judge finds interesting.
///
/// No candidate is judged twice. If the judge is consistent, the result does not depend on the
/// number of threads.
pub fn reduce<J: Judge>(original: Specimen, judge: &J) -> Result<Bytes, J::Error> {
    let mut search = Search { best: original, judge, verdicts: HashMap::default(), gains: 0 };
    search.verdicts.insert(blake3::hash(search.best.bytes()), Verdict::Boring);
    loop {
        let earlier_gains = search.gains;
        for step in STEPS {
            if search.run(step)? == Verdict::Stop {
                return Ok(search.best.bytes().clone());
            }
        }
        if search.gains == earlier_gains {
            return Ok(search.best.bytes().clone());
        }
    }
}

struct Search<'a, J> {
    best: Specimen,
    judge: &'a J,
    /// What has once been the best counts as boring, so the search cannot go in circles.
    verdicts: HashMap<blake3::Hash, Verdict>,
    gains: usize,
}

struct Candidate {
    /// The opportunities that were taken.
    taken: Range<usize>,
    specimen: Specimen,
    hash: blake3::Hash,
}

impl<J: Judge> Search<'_, J> {
    /// Works from the last opportunity to the first: users go before what they use, and a gain
    /// leaves the numbers of the untried ones as they are.
    fn run(&mut self, step: &Step) -> Result<Verdict, J::Error> {
        let mut count = self.count(step);
        let mut length = count;
        while length > 0 {
            let mut end = count;
            while end > 0 {
                if self.judge.has_had_enough() {
                    return Ok(Verdict::Stop);
                }
                let batch = self.next_batch(step, &mut end, length);
                match self.first_interesting(batch)? {
                    Round::Stopped => return Ok(Verdict::Stop),
                    Round::Lost => {}
                    Round::Won(winner) => {
                        self.verdicts.insert(winner.hash, Verdict::Boring);
                        (self.best, self.gains) = (winner.specimen, self.gains + 1);
                        self.judge.improved(self.best.bytes(), step.name)?;
                        count = self.count(step);
                        end = winner.taken.start.min(count);
                    }
                }
            }
            length = if length == 1 { 0 } else { length.min(count).div_ceil(2) };
        }
        Ok(Verdict::Boring)
    }

    fn count(&self, step: &Step) -> usize {
        let mut nothing = Selection::of(0..0);
        apply(step, &self.best, &mut nothing).map_or(0, |_| nothing.offered())
    }

    /// Makes a candidate for each thread from the runs of opportunities below `end`, and lowers it.
    fn next_batch(&self, step: &Step, end: &mut usize, length: usize) -> Vec<Candidate> {
        let mut runs = Vec::new();
        while *end > 0 && runs.len() < rayon::current_num_threads() {
            let start = end.saturating_sub(length);
            runs.push(start..std::mem::replace(end, start));
        }
        let best = &self.best;
        runs.into_par_iter().filter_map(|taken| Candidate::new(step, best, taken).ok()).collect()
    }

    fn first_interesting(&mut self, batch: Vec<Candidate>) -> Result<Round, J::Error> {
        let mut fresh: Vec<&Candidate> = Vec::new();
        for candidate in &batch {
            let is_twin = fresh.iter().any(|other| other.hash == candidate.hash);
            if !is_twin && !self.verdicts.contains_key(&candidate.hash) {
                fresh.push(candidate);
            }
        }
        let judge = self.judge;
        let verdicts =
            fresh.par_iter().map(|own| Ok((own.hash, judge.judge(own.specimen.bytes())?)));
        self.verdicts.extend(verdicts.collect::<Result<Vec<_>, J::Error>>()?);
        for candidate in batch {
            match self.verdicts[&candidate.hash] {
                Verdict::Interesting => return Ok(Round::Won(Box::new(candidate))),
                Verdict::Stop => return Ok(Round::Stopped),
                Verdict::Boring => {}
            }
        }
        Ok(Round::Lost)
    }
}

/// How a batch of candidates fared.
enum Round {
    Won(Box<Candidate>),
    Lost,
    Stopped,
}

impl Candidate {
    fn new(step: &Step, best: &Specimen, taken: Range<usize>) -> Outcome<Self> {
        let mut file = apply(step, best, &mut Selection::of(taken.clone()))?;
        file.modules_mut().iter_mut().try_for_each(globals::tidy)?;
        let specimen = best.successor(file.write()?.bytes.into_bytes())?;
        Ok(Self { taken, hash: blake3::hash(specimen.bytes()), specimen })
    }
}

fn apply(step: &Step, specimen: &Specimen, selection: &mut Selection) -> Outcome<Bitcode> {
    let mut file = specimen.file().clone();
    file.modules_mut().iter_mut().try_for_each(|module| step.apply(module, selection))?;
    Ok(file)
}
