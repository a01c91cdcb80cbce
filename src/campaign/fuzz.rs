//! Running a command on mutants, and keeping one input for each way in which it fails.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use rayon::prelude::*;
use serde::Serialize;

use super::{Ending, Failure, Reduction, Result, Run, Stop, Target, lock};
use crate::error::InFile;
use crate::mutate::{Bytes, Mutant, Mutator, Specimen};
use crate::{Cause, files, write_files};

const INPUT: &str = "input.bc";
const REDUCED: &str = "reduced.bc";

/// A command to fuzz, and what with.
pub struct Campaign<'a> {
    /// The command.
    pub target: &'a Target,
    /// What makes the mutants.
    pub mutator: &'a Mutator,
    /// Their parents. There must be at least one.
    pub corpus: &'a [Specimen],
    /// What messages call each parent.
    pub names: &'a [String],
    /// With the corpus and the mutator, it decides every mutant.
    pub seed: u64,
    /// Where each finding gets a folder.
    pub folder: &'a Path,
}

/// What a campaign has seen so far.
#[derive(Debug, Default)]
pub struct Tally {
    /// The runs that came to an end.
    pub runs: u64,
    /// Those in which the command rejected its input in good order.
    pub rejected: u64,
    /// The latest of those.
    pub last_rejection: Option<Run>,
    /// One for each way in which the others failed.
    pub findings: BTreeMap<Failure, Finding>,
}

/// The first mutant that made a command fail in some way.
#[derive(Debug, Clone, Serialize)]
pub struct Finding {
    /// How it failed.
    #[serde(flatten)]
    pub failure: Failure,
    /// How many mutants made it fail like that.
    pub count: u64,
    /// The mutant's number in the campaign.
    pub index: u64,
    /// The mutant's parent.
    pub parent: String,
    /// The strategies that made the mutant.
    pub strategies: Vec<&'static str>,
    /// The line that has a shell run the command on the mutant, or on what it was reduced to.
    pub replay: String,
    #[serde(skip)]
    input: Bytes,
}

impl Campaign<'_> {
    /// Runs up to `count` mutants, on the current rayon pool. Findings are saved as they are made.
    pub fn run(&self, count: u64, stop: &Stop, watch: impl Fn(&Tally) + Sync) -> Result<Tally> {
        let tally = Mutex::new(Tally::default());
        let indices = (0..count).take_while(|_| !stop.is_due());
        indices.par_bridge().try_for_each(|index| -> Result<()> {
            let (parent, mutant) = self.mutator.nth(self.corpus, self.seed, index);
            let mutant = mutant.map_err(|error| Cause::Refused(error.to_string()));
            let mutant = mutant.in_file(&self.names[parent])?;
            let run = self.target.run(&mutant.bytes, stop)?;
            let tally = &mut *lock(&tally);
            tally.runs += u64::from(run.ending != Ending::Stopped);
            match Failure::of(&run, self.target) {
                Some(failure) => {
                    self.record(tally, self.finding(failure, index, parent, mutant), &run)?
                }
                None if matches!(run.ending, Ending::Exited(1..)) => {
                    tally.rejected += 1;
                    tally.last_rejection = Some(run);
                }
                None => {}
            }
            watch(tally);
            Ok(())
        })?;
        let tally = std::mem::take(&mut *lock(&tally));
        tally.findings.values().try_for_each(|finding| self.describe(finding, INPUT))?;
        Ok(tally)
    }

    fn finding(&self, failure: Failure, index: u64, parent: usize, mutant: Mutant) -> Finding {
        Finding {
            replay: self.replay_text(&failure, INPUT),
            failure,
            count: 1,
            index,
            parent: self.names[parent].clone(),
            strategies: mutant.strategies,
            input: mutant.bytes,
        }
    }

    /// Keeps the mutant with the lowest number, so that the order of the threads does not matter.
    fn record(&self, tally: &mut Tally, mut finding: Finding, run: &Run) -> Result<()> {
        if let Some(known) = tally.findings.get_mut(&finding.failure) {
            known.count += 1;
            if known.index < finding.index {
                return Ok(());
            }
            finding.count = known.count;
        }
        let folder = self.folder_of(&finding.failure);
        std::fs::create_dir_all(&folder).in_file(&files::display(&folder, "-"))?;
        // One from an earlier campaign would belong to another input.
        _ = std::fs::remove_file(folder.join(REDUCED));
        write_files(&[
            (folder.join(INPUT), finding.input.clone().into()),
            (folder.join("stderr.txt"), run.stderr.clone().into()),
        ])?;
        self.describe(&finding, INPUT)?;
        tally.findings.insert(finding.failure.clone(), finding);
        Ok(())
    }

    /// Shrinks a finding's input for as long as the command fails in the same way.
    ///
    /// Nothing is done for an input that is invalid, or on which the failure does not repeat.
    pub fn reduce(
        &self,
        finding: &mut Finding,
        stop: Stop,
        on_gain: &(dyn Fn(usize, &str) + Sync),
    ) -> Result<()> {
        let Ok(original) = Specimen::new(finding.input.clone()) else { return Ok(()) };
        let fails_alike =
            |run: &Run| Failure::of(run, self.target).as_ref() == Some(&finding.failure);
        if stop.is_due() || !fails_alike(&self.target.run(&finding.input, &stop)?) {
            return Ok(());
        }
        let path = self.folder_of(&finding.failure).join(REDUCED);
        let (target, checkpoint) = (self.target, Some(&*path));
        Reduction { target, is_interesting: &fails_alike, checkpoint, on_gain, stop }
            .run(original)?;
        finding.replay = self.replay_text(&finding.failure, REDUCED);
        self.describe(finding, REDUCED)
    }

    /// Writes what is known of a finding, and the line that replays one of its files.
    fn describe(&self, finding: &Finding, file: &str) -> Result<()> {
        let folder = self.folder_of(&finding.failure);
        let json = serde_json::to_vec_pretty(finding).expect("a finding is plain data");
        let line = |text: Vec<u8>| [text, b"\n".to_vec()].concat().into();
        Ok(write_files(&[
            (folder.join("finding.json"), line(json)),
            (folder.join("replay.sh"), line(self.target.replay(&folder.join(file)))),
        ])?)
    }

    fn replay_text(&self, failure: &Failure, file: &str) -> String {
        String::from_utf8_lossy(&self.target.replay(&self.folder_of(failure).join(file)))
            .into_owned()
    }

    fn folder_of(&self, failure: &Failure) -> PathBuf {
        self.folder.join(failure.name())
    }
}
