//! Mutates a file over and over on one thread, from bytes to bytes as a fuzzing engine would.
//!
//! `cargo run --release -p bitsmith-mutate --example throughput -- FILE COUNT`

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use bitsmith_mutate::{Mutator, Specimen};

fn main() -> Result<(), Box<dyn Error>> {
    let [_, path, count] = &Vec::from_iter(std::env::args())[..] else {
        return Err("usage: throughput FILE COUNT".into());
    };
    let (original, count) = (Specimen::new(std::fs::read(path)?)?, count.parse::<u64>()?);
    let (mutator, start) = (Mutator::valid(), Instant::now());
    for seed in 0..count {
        let parent = Specimen::known_clean(original.bytes().to_vec())?;
        black_box(mutator.mutate(&parent, &parent, seed)?);
    }
    println!("{:.0} mutants a second", count as f64 / start.elapsed().as_secs_f64());
    Ok(())
}
