//! Adds each fuzz target's seeds to a folder of the target's name, in the current one.
//!
//! The arguments are further bitcode files, for the targets that take such.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use bitsmith_properties::TARGETS;

fn main() -> io::Result<()> {
    let further: Vec<_> = env::args_os().skip(1).map(PathBuf::from).collect();
    for target in TARGETS {
        let corpus = Path::new(target.name);
        fs::create_dir_all(corpus)?;
        for seed in (target.seeds)() {
            fs::write(corpus.join(seed.name), seed.bytes)?;
        }
        for file in further.iter().filter(|_| target.takes_bitcode) {
            fs::copy(file, corpus.join(file.file_name().unwrap_or_default()))?;
        }
    }
    Ok(())
}
