//! Running passes one after another.

use std::str::FromStr;

use bitsmith_bitcode::{Bitcode, Module};

use crate::verify_each::Watch;
use crate::{Error, Pass, PassReport, Registry, Report, Result};

/// Passes in the order in which they run.
#[derive(Default)]
pub struct Pipeline {
    passes: Vec<Box<dyn Pass>>,
    verifies_each: bool,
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

    /// The passes.
    pub fn passes(&self) -> impl Iterator<Item = &dyn Pass> {
        self.passes.iter().map(|pass| &**pass)
    }

    /// Runs each pass over a file. After an error the file must not be written.
    pub fn run(&self, file: &mut Bitcode) -> Result<Report> {
        let mut watch = self.verifies_each.then(|| Watch::start(file)).transpose()?;
        let run = |pass: &dyn Pass| {
            let mut report = PassReport::new(pass.name());
            run_pass(pass, file, &mut report)?;
            if let Some(watch) = &mut watch {
                watch.after_pass(file, &mut report)?;
            }
            Ok(report)
        };
        let passes = self.passes().map(run).collect::<Result<_>>()?;
        watch.map_or(Ok(()), Watch::finish)?;
        Ok(Report { passes })
    }
}

/// Runs one pass over a file, which must be editable. An error names the pass.
pub fn run_pass(pass: &dyn Pass, file: &mut Bitcode, report: &mut PassReport) -> Result<()> {
    let editable = file.modules().iter().try_for_each(Module::require_editable);
    let outcome = editable.map_err(Error::from).and_then(|()| pass.run_on_file(file, report));
    outcome.map_err(|cause| cause.in_pass(pass.name()))
}

impl FromStr for Pipeline {
    type Err = Error;

    /// Builds a pipeline of built-in passes.
    fn from_str(text: &str) -> Result<Self> {
        Registry::default().parse(text)
    }
}
