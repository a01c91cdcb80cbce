//! Adds each fuzz target's seeds to a folder of the target's name, in the current one.

use std::path::Path;
use std::{fs, io};

use bitsmith_properties::TARGETS;

fn main() -> io::Result<()> {
    for target in TARGETS {
        let corpus = Path::new(target.name);
        fs::create_dir_all(corpus)?;
        for seed in (target.seeds)() {
            fs::write(corpus.join(seed.name), seed.bytes)?;
        }
    }
    Ok(())
}
