//! Running passes one after another.

use std::str::FromStr;

use bitsmith_bitcode::{Bitcode, Module};

use crate::{Error, Pass, PassReport, Registry, Report, Result};

/// Passes in the order in which they run.
#[derive(Default)]
pub struct Pipeline {
    passes: Vec<Box<dyn Pass>>,
}

impl Pipeline {
    /// Adds a pass at the end.
    pub fn push(&mut self, pass: impl Pass + 'static) {
        self.passes.push(Box::new(pass));
    }

    /// The passes.
    pub fn passes(&self) -> impl Iterator<Item = &dyn Pass> {
        self.passes.iter().map(|pass| &**pass)
    }

    /// Runs each pass over a file. After an error the file must not be written.
    pub fn run(&self, file: &mut Bitcode) -> Result<Report> {
        let run = |pass: &dyn Pass| {
            let mut report = PassReport::new(pass.name());
            let editable = file.modules().iter().try_for_each(Module::require_editable);
            match editable.map_err(Error::from).and_then(|()| pass.run_on_file(file, &mut report)) {
                Ok(()) => Ok(report),
                Err(cause) => Err(Error::InPass { pass: report.pass, cause: Box::new(cause) }),
            }
        };
        Ok(Report { passes: self.passes().map(run).collect::<Result<_>>()? })
    }
}

impl FromStr for Pipeline {
    type Err = Error;

    /// Builds a pipeline of built-in passes.
    fn from_str(text: &str) -> Result<Self> {
        Registry::default().parse(text)
    }
}
