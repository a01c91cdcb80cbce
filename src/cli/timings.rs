//! `--timings`

use std::io::{self, Write};
use std::time::{Duration, Instant};

use bitsmith::passes::Report;

/// The wall time of each phase of a command, one after the other.
pub struct Timings {
    phases: Vec<(String, Duration)>,
    phase_start: Instant,
}

impl Timings {
    pub fn start() -> Self {
        Self { phases: Vec::new(), phase_start: Instant::now() }
    }

    /// Names the phase that has just ended.
    pub fn end(&mut self, phase: &str) {
        let time = self.next_phase();
        self.phases.push((phase.to_owned(), time));
    }

    /// Ends the phases of these passes and their verifier, and one more that took the rest.
    pub fn end_passes(&mut self, report: &Report, last_phase: &str) {
        let mut rest = self.next_phase();
        let passes = report.passes.iter().map(|pass| (format!("pass {}", pass.pass), pass.time));
        for (phase, time) in passes.chain(report.verify_time.map(|time| ("verify".into(), time))) {
            self.phases.push((phase, time));
            rest = rest.saturating_sub(time);
        }
        self.phases.push((last_phase.to_owned(), rest));
    }

    fn next_phase(&mut self) -> Duration {
        let start = std::mem::replace(&mut self.phase_start, Instant::now());
        self.phase_start - start
    }

    /// Prints a table to standard error.
    pub fn print(mut self) {
        let total: Duration = self.phases.iter().map(|(_, time)| time).sum();
        self.phases.push(("total".to_owned(), total));
        let rows = self.phases.iter().map(|(phase, time)| {
            let (milliseconds, share) = (time.as_secs_f64() * 1e3, time.div_duration_f64(total));
            format!("{milliseconds:10.3} ms {:4.0}%  {phase}\n", share * 100.0)
        });
        // With standard error closed, there is nobody left to tell.
        _ = io::stderr().write_all(String::from_iter(rows).as_bytes());
    }
}
