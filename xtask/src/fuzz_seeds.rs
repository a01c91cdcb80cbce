//! The corpora that the fuzz targets start from.

use std::fs;

use anyhow::Result;
use bitsmith_properties::TARGETS;

use crate::project;

/// Adds each target's seeds to the folder in which `cargo fuzz` looks for them.
pub fn write() -> Result<()> {
    for target in TARGETS {
        let corpus = project::path("fuzz/corpus").join(target.name);
        fs::create_dir_all(&corpus)?;
        for seed in (target.seeds)() {
            fs::write(corpus.join(seed.name), seed.bytes)?;
        }
    }
    Ok(())
}
