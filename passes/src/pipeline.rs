//! Running passes one after another.

use std::str::FromStr;
use std::time::Instant;

use bitsmith_bitcode::{Bitcode, BodyEdits, Module};

use crate::verify_each::Watch;
use crate::{Error, Pass, PassReport, Registry, Report, Result};

/// Passes in the order in which they run.
#[derive(Default)]
pub struct Pipeline {
    passes: Vec<Box<dyn Pass>>,
    verifies_each: bool,
    is_brief: bool,
}

impl Pipeline {
    /// Adds a pass at the end.
    pub fn push(&mut self, pass: impl Pass + 'static) {
        self.passes.push(Box::new(pass));
    }

    /// Has the verifier check the input and the result of each pass. See [`Error::Invalid`].
    pub fn set_verify_each(&mut self, verifies_each: bool) {
        self.verifies_each = verifies_each;
    }

    /// Whether the verifier runs between its passes.
    pub fn verifies_each(&self) -> bool {
        self.verifies_each
    }

    /// Says that nobody will read the reports' changes. See [`PassReport::is_brief`].
    pub fn set_brief(&mut self, is_brief: bool) {
        self.is_brief = is_brief;
    }

    /// The passes.
    pub fn passes(&self) -> impl Iterator<Item = &dyn Pass> {
        self.passes.iter().map(|pass| &**pass)
    }

    /// Runs each pass over a file. After an error the file must not be written.
    pub fn run(&self, file: &mut Bitcode) -> Result<Report> {
        self.run_over(file)
    }

    /// Runs each pass over anything that holds bitcode.
    pub fn run_over<S: Subject>(&self, subject: &mut S) -> Result<Report, S::Error> {
        let start = Instant::now();
        let mut watch = self.verifies_each.then(|| Watch::start(subject)).transpose()?;
        let mut passes = Vec::new();
        for pass in self.passes() {
            let mut report = PassReport { is_brief: self.is_brief, ..PassReport::new(pass.name()) };
            subject.run_to_end(pass, &mut report)?;
            if let Some(watch) = &mut watch {
                watch.after_pass(subject, &mut report)?;
            }
            passes.push(report);
        }
        watch.map_or(Ok(()), |watch| watch.finish(subject))?;
        let in_passes = passes.iter().map(|report| report.time).sum();
        let verify_time = self.verifies_each.then(|| start.elapsed().saturating_sub(in_passes));
        Ok(Report { passes, verify_time })
    }
}

/// What a pipeline runs over: one bitcode file, or a library whose members hold some.
pub trait Subject {
    /// An error that can say which member is at fault.
    type Error;

    /// Has a pass edit every member.
    fn apply(&mut self, pass: &dyn Pass, report: &mut PassReport) -> Result<(), Self::Error>;

    /// The bitcode files of each member.
    fn files(&self) -> Vec<&[Bitcode]>;

    /// Lays an error on the member with this index.
    fn blame(&self, member: usize, error: Error) -> Self::Error;

    /// Applies a pass, and completes its report with its last warnings and its time.
    fn run_to_end(&mut self, pass: &dyn Pass, report: &mut PassReport) -> Result<(), Self::Error> {
        let start = Instant::now();
        self.apply(pass, report)?;
        report.warnings.extend(pass.warnings());
        report.time = start.elapsed();
        Ok(())
    }
}

impl Subject for Bitcode {
    type Error = Error;

    fn apply(&mut self, pass: &dyn Pass, report: &mut PassReport) -> Result<()> {
        run_pass(pass, self, report)
    }

    fn files(&self) -> Vec<&[Bitcode]> {
        vec![std::slice::from_ref(self)]
    }

    fn blame(&self, _: usize, error: Error) -> Error {
        error
    }
}

/// Runs one pass over a file, which must be editable. An error names the pass.
pub fn run_pass(pass: &dyn Pass, file: &mut Bitcode, report: &mut PassReport) -> Result<()> {
    in_pass(pass, file, |file| pass.run_on_file(file, report))
}

/// Like [`run_pass`], and gives the edits that the pass leaves to [`Bitcode::write_with`].
pub fn run_pass_before_write(
    pass: &dyn Pass,
    file: &mut Bitcode,
    report: &mut PassReport,
) -> Result<BodyEdits> {
    in_pass(pass, file, |file| pass.run_before_write(file, report))
}

fn in_pass<R>(
    pass: &dyn Pass,
    file: &mut Bitcode,
    run: impl FnOnce(&mut Bitcode) -> Result<R>,
) -> Result<R> {
    let editable = file.modules().iter().try_for_each(Module::require_editable);
    let outcome = editable.map_err(Error::from).and_then(|()| run(file));
    outcome.map_err(|cause| cause.in_pass(pass.name()))
}

impl FromStr for Pipeline {
    type Err = Error;

    /// Builds a pipeline of built-in passes.
    fn from_str(text: &str) -> Result<Self> {
        Registry::default().parse(text)
    }
}

#[cfg(test)]
#[test]
fn a_rule_that_matches_nothing_is_warned_of() {
    let mut file = Bitcode::parse(include_bytes!("../sample.bc").to_vec()).unwrap();
    let pipeline: Pipeline = "localize-symbols<keep=absent>".parse().unwrap();
    assert_eq!(pipeline.run(&mut file).unwrap().passes[0].warnings, ["`absent` matches no symbol"]);
}
