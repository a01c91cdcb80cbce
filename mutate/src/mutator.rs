//! Stacking random strategies into a mutant, and checking each step.

use bitsmith_bitcode::verify::FunctionVerifier;
use bitsmith_bitcode::{Bitcode, Bytes, Module, Release};
use fastrand::Rng;

use crate::error::{Miss, Outcome, applies_if};
use crate::operands::is_malleable;
use crate::site::{Choose, Subject};
use crate::strategies::{Action, VALID};
use crate::{Error, Result, Specimen, Strategy, invalid};

/// How often to start again from the parent before giving up on it.
const ATTEMPTS: usize = 1000;
/// How many strategies to draw for each step, since most bodies suit only some.
const DRAWS_PER_STEP: usize = 4;
const DEFAULT_STEPS: usize = 4;

/// Makes mutants. It holds only settings, so any number of threads can share one.
#[derive(Debug, Clone)]
pub struct Mutator {
    strategies: Vec<&'static Strategy>,
    most_steps: usize,
    keeps_valid: bool,
}

/// A mutated file.
#[derive(Debug, Clone)]
pub struct Mutant {
    /// The file.
    pub bytes: Bytes,
    /// The names of the strategies that made it, in order.
    pub strategies: Vec<&'static str>,
}

impl Mutant {
    /// Its strategies in one word that suits a file name, such as `opcode+flags`.
    pub fn recipe(&self) -> String {
        self.strategies.join("+")
    }
}

impl Mutator {
    /// One whose mutants pass the verifier of their parent's release.
    pub fn valid() -> Self {
        Self { strategies: VALID.iter().collect(), most_steps: DEFAULT_STEPS, keeps_valid: true }
    }

    /// One whose mutants are sound as a bitstream, but break a rule of the format or of the IR.
    pub fn invalid() -> Self {
        Self { strategies: invalid::STRATEGIES.iter().collect(), most_steps: 1, keeps_valid: false }
    }

    /// The strategies in use.
    pub fn strategies(&self) -> &[&'static Strategy] {
        &self.strategies
    }

    /// Keeps only the strategies with these names.
    pub fn only(self, names: &[impl AsRef<str>]) -> Result<Self> {
        let find = |name: &str| {
            let found = self.strategies.iter().find(|strategy| strategy.name == name);
            found.copied().ok_or_else(|| Error::UnknownStrategy(name.to_owned()))
        };
        let strategies = names.iter().map(|name| find(name.as_ref())).collect::<Result<_>>()?;
        Ok(Self { strategies, ..self })
    }

    /// Sets how many strategies one valid mutant may stack. An invalid one always has one fault.
    pub fn most_steps(self, steps: usize) -> Self {
        Self { most_steps: if self.keeps_valid { steps.max(1) } else { 1 }, ..self }
    }

    /// Makes a mutant of `parent`. The same arguments always give the same bytes.
    ///
    /// Spliced code comes from `donor`, or from the parent itself if the two differ in their
    /// release or their target.
    pub fn mutate(&self, parent: &Specimen, donor: &Specimen, seed: u64) -> Result<Mutant> {
        // Engines count their seeds up, and neighbouring seeds should not start alike.
        let rng = &mut Rng::with_seed(seed).fork();
        let mut attempts = (0..ATTEMPTS).map(|_| self.attempt(parent, donor, rng));
        attempts.find_map(Result::ok).ok_or(Error::NothingApplies)
    }

    /// Makes mutant number `index` of a run over a corpus, and says which member is its parent.
    /// The members take turns, and one that no strategy suits passes its turn to the next.
    ///
    /// # Panics
    /// If the corpus is empty.
    pub fn nth(&self, corpus: &[Specimen], seed: u64, index: u64) -> (usize, Result<Mutant>) {
        let rng = &mut Rng::with_seed(Rng::with_seed(seed).u64(..) ^ index).fork();
        let first = (index % corpus.len() as u64) as usize;
        let (donor, seed) = (&corpus[rng.usize(..corpus.len())], rng.u64(..));
        let mut parents = (first..corpus.len()).chain(0..first);
        let mutate = |parent| Some((parent, Ok(self.mutate(&corpus[parent], donor, seed).ok()?)));
        parents.find_map(mutate).unwrap_or((first, Err(Error::NothingApplies)))
    }

    fn attempt(&self, parent: &Specimen, donor: &Specimen, rng: &mut Rng) -> Outcome<Mutant> {
        let mut file = parent.file().clone();
        let index = rng.usize(..file.modules().len());
        let own = &parent.file().modules()[index];
        let mut donors = donor.file().modules().iter();
        let mut subject = Subject {
            module: &mut file.modules_mut()[index],
            focus: rng.pick(own.defined_functions()).ok(),
            donor: donors.find(|donor| are_compatible(own, donor)).unwrap_or(own),
            release: Release::of(own),
            rng,
        };
        if !self.keeps_valid {
            let strategy = self.draw(subject.rng)?;
            let bytes = match strategy.action {
                Action::Bits(damage) => damage(parent.file(), subject.rng)?,
                action => apply(action, &mut subject).and_then(|()| write(&mut file))?,
            };
            applies_if(invalid::is_framed_but_invalid(&bytes))?;
            return Ok(Mutant { bytes, strategies: vec![strategy.name] });
        }
        let strategies = self.stack(parent, &mut subject)?;
        let bytes = write(&mut file)?;
        applies_if(bytes != parent.bytes())?;
        Ok(Mutant { bytes, strategies })
    }

    /// Applies strategies one after another. Each may rely on the module being valid.
    fn stack(&self, parent: &Specimen, subject: &mut Subject<'_>) -> Outcome<Vec<&'static str>> {
        let steps = subject.rng.usize(1..=self.most_steps);
        let (mut verifier, mut applied) = (FunctionVerifier::default(), Vec::new());
        for _ in 0..steps * DRAWS_PER_STEP {
            let strategy = self.draw(subject.rng)?;
            match apply(strategy.action, subject) {
                Err(Miss::Inapplicable) => continue,
                outcome => outcome?,
            }
            if let Action::Module(_) = strategy.action {
                parent.admit(&subject.module.verify_tables()?)?;
            }
            if subject.focus.is_some() {
                parent.admit(&verifier.verify(subject.function()?))?;
            }
            applied.push(strategy.name);
            if applied.len() == steps {
                break;
            }
        }
        applies_if(!applied.is_empty()).map(|()| applied)
    }

    fn draw(&self, rng: &mut Rng) -> Outcome<&'static Strategy> {
        let total: u32 = self.strategies.iter().map(|strategy| strategy.weight).sum();
        let (ticket, mut reached) = (rng.u32(..total.max(1)), 0);
        let drawn = self.strategies.iter().find(|strategy| {
            reached += strategy.weight;
            ticket < reached
        });
        drawn.copied().ok_or(Miss::Inapplicable)
    }
}

fn apply(action: Action, subject: &mut Subject<'_>) -> Outcome {
    match action {
        // Asking for the function keeps it decoded for the next draw.
        Action::InPlace(edit) => subject.function().map(drop).and_then(|()| subject.edit(edit)),
        Action::Reshape(edit) => {
            applies_if(is_malleable(subject.function()?))?;
            subject.edit(edit)
        }
        Action::Module(edit) => edit(subject),
        Action::Bits(_) => Err(Miss::Inapplicable),
    }
}

fn write(file: &mut Bitcode) -> Outcome<Bytes> {
    Ok(file.write()?.bytes.into_bytes())
}

/// Whether whatever code is valid in one module would be valid in the other.
fn are_compatible(first: &Module, second: &Module) -> bool {
    let pointers = |module: &Module| module.types().ok().map(|types| types.has_typed_pointers());
    std::ptr::eq(first, second)
        || (first.header().triple == second.header().triple
            && first.header().data_layout == second.header().data_layout
            && Release::of(first) == Release::of(second)
            && pointers(first) == pointers(second))
}
