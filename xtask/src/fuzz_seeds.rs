//! The corpora that the fuzz targets start from.

use std::fs;
use std::process::Command;

use anyhow::Result;

use crate::{lab, project};

/// Adds each target's seeds to the folder in which `cargo fuzz` looks for them.
///
/// An example does the work: a workspace cannot be packaged if this crate depends on an
/// unpublished one.
pub fn write() -> Result<()> {
    let corpora = project::path("fuzz/corpus");
    fs::create_dir_all(&corpora)?;
    lab::output(Command::new(project::build_example("seeds")?).current_dir(corpora))?;
    Ok(())
}
