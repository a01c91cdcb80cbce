//! What LLVM printed during a job. Some of its findings reach us in no other way.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use rustix::process::Signal;

/// The verifier can print a whole module.
const MOST_BYTES: u64 = 64 << 10;
const MOST_LINES: usize = 12;

pub struct Log(String);

impl Log {
    /// Reads and empties the file, whose position is shared with the worker.
    pub fn take(mut file: &File) -> io::Result<Self> {
        let mut bytes = Vec::new();
        file.rewind()?;
        file.take(MOST_BYTES).read_to_end(&mut bytes)?;
        file.set_len(0)?;
        file.rewind()?;
        Ok(Self(String::from_utf8_lossy(&bytes).into_owned()))
    }

    /// The first lines, without prefixes or repeats: LLVM complains once for each subtarget.
    pub fn lines(&self) -> Vec<&str> {
        let mut lines = Vec::new();
        for line in self.0.lines() {
            let prefixes = ["LLVM ERROR: ", "warning: "];
            let line = prefixes.iter().find_map(|p| line.strip_prefix(p)).unwrap_or(line);
            if !line.trim().is_empty() && !lines.contains(&line) {
                lines.push(line);
            }
        }
        lines.truncate(MOST_LINES);
        lines
    }

    /// A CPU that LLVM did not know, and so ignored.
    pub fn unknown_cpu(&self) -> Option<&str> {
        self.quoted_before("' is not a recognized processor").next()
    }

    /// The features that LLVM did not know, and so ignored, each with its sign.
    pub fn unknown_features(&self) -> impl Iterator<Item = &str> {
        self.quoted_before("' is not a recognized feature")
    }

    fn quoted_before(&self, complaint: &'static str) -> impl Iterator<Item = &str> {
        self.0.lines().filter_map(move |line| line.split_once(complaint)?.0.strip_prefix('\''))
    }

    /// Explains the death of a worker.
    pub fn obituary(&self, release: u32, status: ExitStatus) -> String {
        let out_of_memory = ["bad_alloc", "out of memory", "memory allocation of"];
        let fate = if status.signal() == Some(Signal::XCPU.as_raw()) {
            "ran out of time, probably on a damaged module".to_owned()
        } else if out_of_memory.iter().any(|words| self.0.contains(words)) {
            "ran out of memory".to_owned()
        } else if self.0.contains("LLVM ERROR: ") {
            "gave up".to_owned()
        } else {
            format!("crashed ({status})")
        };
        let lines = self.lines();
        let separator = if lines.is_empty() { "" } else { ": " };
        format!("LLVM {release} {fate}{separator}{}", lines.join("\n"))
    }
}
