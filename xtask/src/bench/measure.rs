//! Timing whole processes.

use std::fs;
use std::process::Stdio;
use std::time::Instant;

use anyhow::{Result, ensure};
use wait4::Wait4;

use crate::lab::Lab;

/// What a command takes.
#[derive(Clone, Copy)]
pub struct Cost {
    pub milliseconds: f64,
    pub peak_megabytes: f64,
}

/// The median costs of two command lines. They take turns, so that a busy machine slows both.
pub fn side_by_side(lab: &Lab, lines: [&str; 2], rounds: usize) -> Result<[Cost; 2]> {
    // A first run warms the caches, and is the one that explains a failure.
    lines.iter().try_for_each(|line| lab.run(line).map(drop))?;
    let mut samples = [Vec::new(), Vec::new()];
    for _ in 0..rounds {
        for (line, samples) in lines.iter().zip(&mut samples) {
            samples.push(measure(lab, line)?);
        }
    }
    Ok(samples.map(|mut samples| {
        samples.sort_by(|left, right| left.milliseconds.total_cmp(&right.milliseconds));
        samples[samples.len() / 2]
    }))
}

fn measure(lab: &Lab, line: &str) -> Result<Cost> {
    // Replacing a file makes some file systems flush it, which would time the disk.
    if lab.path("out").exists() {
        fs::remove_file(lab.path("out"))?;
    }
    let mut command = lab.command(line)?;
    command.stdout(Stdio::null()).stderr(Stdio::null());
    let start = Instant::now();
    let done = command.spawn()?.wait4()?;
    let milliseconds = start.elapsed().as_secs_f64() * 1e3;
    ensure!(done.status.success(), "`{line}`: {}", done.status);
    Ok(Cost { milliseconds, peak_megabytes: done.rusage.maxrss as f64 / 1e6 })
}
