//! Timing whole processes.

use std::fs;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Result, ensure};
use rustix::thread::{CpuSet, sched_getaffinity, sched_getcpu, sched_setaffinity};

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
    let peaks = runs.iter().map(|&(line, cores)| on_cores(cores, || peak_megabytes(lab, line)));
    let peaks = peaks.collect::<Result<Vec<_>>>()?;
    let mut samples = vec![Vec::new(); runs.len()];
    for _ in 0..rounds {
        for (&(line, cores), samples) in runs.iter().zip(&mut samples) {
            samples.push(on_cores(cores, || milliseconds(lab, line))?);
        }
    }
    let cost = |(mut samples, peak_megabytes): (Vec<f64>, f64)| {
        samples.sort_by(f64::total_cmp);
        Cost { milliseconds: samples[samples.len() / 2], peak_megabytes }
    };
    Ok(samples.into_iter().zip(peaks).map(cost).collect())
}

/// A child inherits the cores of the thread that starts it.
fn on_cores(cores: Cores, work: impl FnOnce() -> Result<f64>) -> Result<f64> {
    let (all, mut one) = (sched_getaffinity(None)?, CpuSet::new());
    one.set(sched_getcpu());
    sched_setaffinity(None, if cores == Cores::One { &one } else { &all })?;
    let figure = work();
    sched_setaffinity(None, &all)?;
    figure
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

fn milliseconds(lab: &Lab, line: &str) -> Result<f64> {
    let mut command = fresh_command(lab, line)?;
    command.stdout(Stdio::null()).stderr(Stdio::null());
    let start = Instant::now();
    let status = command.status()?;
    let milliseconds = start.elapsed().as_secs_f64() * 1e3;
    ensure!(status.success(), "`{line}`: {status}");
    Ok(milliseconds)
}

/// A child's peak starts at its parent's size, so the parent must be as small as GNU time.
fn peak_megabytes(lab: &Lab, line: &str) -> Result<f64> {
    let command = fresh_command(lab, line)?;
    let mut time = Command::new("time");
    time.args(["-f", "%M", "-o", "peak"]).arg(command.get_program()).args(command.get_args());
    lab::output(time.current_dir(lab.path("")).stdout(Stdio::null()))?;
    let kibibytes: f64 = fs::read_to_string(lab.path("peak"))?.trim().parse()?;
    Ok(kibibytes * 1024.0 / 1e6)
}
