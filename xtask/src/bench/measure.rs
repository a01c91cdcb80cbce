//! Timing whole processes.

use std::fs;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Result, ensure};
use rustix::thread::{CpuSet, sched_getaffinity, sched_getcpu, sched_setaffinity};
use wait4::Wait4;

use crate::lab::{self, Lab};

/// What a command takes.
#[derive(Clone, Copy)]
pub struct Cost {
    pub milliseconds: f64,
    pub peak_megabytes: f64,
}

/// How many cores a command may use.
#[derive(Clone, Copy, PartialEq)]
pub enum Cores {
    All,
    One,
}

/// The median costs of two command lines.
pub fn side_by_side(lab: &Lab, lines: [&str; 2], rounds: usize) -> Result<[Cost; 2]> {
    let costs = in_turn(lab, &lines.map(|line| (line, Cores::All)), rounds)?;
    Ok([costs[0], costs[1]])
}

/// The median costs of some command lines. They take turns, so that a busy machine slows them all.
pub fn in_turn(lab: &Lab, runs: &[(&str, Cores)], rounds: usize) -> Result<Vec<Cost>> {
    // A first run warms the caches, and is the one that explains a failure.
    for (line, _) in runs.iter().filter(|(_, cores)| *cores == Cores::All) {
        lab::output(fresh_command(lab, line)?.stdout(Stdio::null()))?;
    }
    let mut samples = vec![Vec::new(); runs.len()];
    for _ in 0..rounds {
        for (&(line, cores), samples) in runs.iter().zip(&mut samples) {
            samples.push(on_cores(cores, || measure(lab, line))?);
        }
    }
    let median = |mut samples: Vec<Cost>| {
        samples.sort_by(|left, right| left.milliseconds.total_cmp(&right.milliseconds));
        samples[samples.len() / 2]
    };
    Ok(samples.into_iter().map(median).collect())
}

/// A child inherits the cores of the thread that starts it.
fn on_cores(cores: Cores, work: impl FnOnce() -> Result<Cost>) -> Result<Cost> {
    let (all, mut one) = (sched_getaffinity(None)?, CpuSet::new());
    one.set(sched_getcpu());
    sched_setaffinity(None, if cores == Cores::One { &one } else { &all })?;
    let cost = work();
    sched_setaffinity(None, &all)?;
    cost
}

/// Replacing a file makes some file systems flush it, which would time the disk.
fn fresh_command(lab: &Lab, line: &str) -> Result<Command> {
    match lab.path("out") {
        out if out.is_dir() => fs::remove_dir_all(out)?,
        out if out.exists() => fs::remove_file(out)?,
        _ => {}
    }
    lab.command(line)
}

fn measure(lab: &Lab, line: &str) -> Result<Cost> {
    let mut command = fresh_command(lab, line)?;
    command.stdout(Stdio::null()).stderr(Stdio::null());
    let start = Instant::now();
    let done = command.spawn()?.wait4()?;
    let milliseconds = start.elapsed().as_secs_f64() * 1e3;
    ensure!(done.status.success(), "`{line}`: {}", done.status);
    Ok(Cost { milliseconds, peak_megabytes: done.rusage.maxrss as f64 / 1e6 })
}
