//! The corpora that the fuzz targets start from.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::{lab, project};

/// The folders whose LLVM assembly gives seeds that no fixture does.
const ASSEMBLY: [&str; 7] = [
    "fuzz/seeds",
    "emit/native/tests/native/programs",
    "tests/cases/escapes",
    "tests/cases/kernels",
    "tests/cases/shared",
    "tests/cases/tbaa",
    "tests/cases/repair",
];

/// Adds each target's seeds to the folder in which `cargo fuzz` looks for them.
///
/// An example does the work: a workspace cannot be packaged if this crate depends on an
/// unpublished one.
pub fn write() -> Result<()> {
    let (corpora, scratch) = (project::path("fuzz/corpus"), tempfile::tempdir()?);
    fs::create_dir_all(&corpora)?;
    let assembled = assemble(scratch.path())?;
    let mut example = Command::new(project::build_example("seeds")?);
    lab::output(example.args(assembled).current_dir(corpora))?;
    Ok(())
}

fn assemble(into: &Path) -> Result<Vec<PathBuf>> {
    project::build_bitsmith("dev")?;
    let mut files = Vec::new();
    for folder in ASSEMBLY {
        for entry in fs::read_dir(project::path(folder))? {
            let entry = entry?;
            let source = entry.path();
            if source.extension().is_some_and(|extension| extension == "ll") {
                let file = into.join(entry.file_name()).with_extension("bc");
                let mut bitsmith = Command::new(project::bitsmith());
                lab::output(bitsmith.arg("rewrite").arg(source).arg("-o").arg(&file))?;
                files.push(file);
            }
        }
    }
    Ok(files)
}
