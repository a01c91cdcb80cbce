//! What `mutate`, `reduce` and `fuzz` have in common.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use bitsmith::Document;
use bitsmith::campaign::{Stop, Target};
use bitsmith::mutate::{Mutator, Specimen};
use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

use super::outcome::{Usage, warn};
use super::shared::Context;

/// How mutants are made.
#[derive(Args)]
pub struct Mutation {
    /// The same seed and inputs give the same mutants
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,

    /// Use only these strategies; `bitsmith mutate --list` names them
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    strategies: Vec<String>,

    /// The most strategies that one mutant stacks
    #[arg(long, value_name = "N", default_value_t = 4)]
    #[arg(value_parser = clap::value_parser!(u8).range(1..=12))]
    steps: u8,

    /// Make well-framed files with one fault each, for testing readers
    #[arg(long, conflicts_with = "steps")]
    pub invalid: bool,
}

impl Mutation {
    pub fn mutator(&self) -> Result<Mutator, Usage> {
        let all = if self.invalid { Mutator::invalid() } else { Mutator::valid() };
        let chosen = if self.strategies.is_empty() { Ok(all) } else { all.only(&self.strategies) };
        let chosen =
            chosen.map_err(|error| Usage(format!("{error}; `mutate --list` names them")))?;
        Ok(chosen.most_steps(self.steps.into()))
    }
}

/// The command that is run on each module.
#[derive(Args)]
pub struct CommandLine {
    /// How long one run of the command may take
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    timeout: Duration,

    /// The command. `{}` stands for the module, which is otherwise its standard input
    #[arg(last = true, required = true, value_name = "COMMAND")]
    words: Vec<OsString>,
}

impl CommandLine {
    pub fn target(mut self, crash_statuses: Vec<i32>) -> Target {
        // Commands inherit this. A core dump for each crash would take longer than the runs do.
        _ = setrlimit(Resource::Core, Rlimit { current: Some(0), ..getrlimit(Resource::Core) });
        let program = self.words.remove(0);
        Target { program, arguments: self.words, timeout: self.timeout, crash_statuses }
    }
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|number| Duration::try_from_secs_f64(number).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a positive number of seconds")
}

/// Commands run in process groups of their own, so they would outlive us if a signal ended us.
pub fn stop_on_interrupt() -> Result<Stop> {
    let stop = stop_on_termination()?;
    signal_hook::flag::register(SIGINT, stop.flag())?;
    Ok(stop)
}

/// One that heeds only the signals that ask the whole process to end.
pub fn stop_on_termination() -> Result<Stop> {
    let stop = Stop::default();
    for signal in [SIGHUP, SIGQUIT, SIGTERM].into_iter().filter(|&signal| !is_ignored(signal)) {
        signal_hook::flag::register(signal, stop.flag())?;
    }
    Ok(stop)
}

/// Whether we were told to outlast a signal, as by `nohup`.
#[expect(unsafe_code, reason = "no safe call reads what a signal does")]
fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeros are a valid `sigaction`, and without a new action the call only reads.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

/// A line of status, which only a terminal shows.
pub fn status_line() -> Result<ProgressBar> {
    let style = ProgressStyle::with_template("{elapsed:>4} {wide_msg}")?;
    let line = ProgressBar::new_spinner().with_style(style);
    line.enable_steady_tick(Duration::from_millis(250));
    Ok(line.with_finish(indicatif::ProgressFinish::AndClear))
}

/// The valid modules of some files and folders.
#[derive(Default)]
pub struct Corpus {
    pub specimens: Vec<Specimen>,
    /// What messages call each.
    pub names: Vec<String>,
}

impl Corpus {
    /// A file that is named must be usable. One that merely lies in a folder need not be.
    pub fn read(context: &Context, paths: &[PathBuf]) -> Result<Self> {
        let mut corpus = Self::default();
        for path in paths {
            if !path.is_dir() {
                corpus.add(context, path)?;
                continue;
            }
            let known = corpus.names.len();
            for file in files_in(path).with_context(|| path.display().to_string())? {
                if let Err(error) = corpus.add(context, &file) {
                    warn(format_args!("{error:#}; the file is left out"));
                }
            }
            ensure!(corpus.names.len() > known, "{}: it holds no valid module", path.display());
        }
        Ok(corpus)
    }

    fn add(&mut self, context: &Context, path: &Path) -> Result<()> {
        let document = Document::parse(context.read(path)?)?;
        let (mut specimens, mut names) = (Vec::new(), Vec::new());
        for member in document.members() {
            for file in member.bitcode() {
                let name = member.path().to_owned();
                specimens.push(Specimen::new(file.original().clone()).context(name.clone())?);
                names.push(name);
            }
        }
        ensure!(!names.is_empty(), "{}: it holds no bitcode", document.name());
        self.specimens.append(&mut specimens);
        self.names.append(&mut names);
        Ok(())
    }
}

/// In order, so that a seed means the same on every file system.
fn files_in(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let paths = folder.read_dir()?.map(|entry| Ok(entry?.path()));
    let mut files = paths.collect::<std::io::Result<Vec<_>>>()?;
    files.retain(|path| path.is_file());
    files.sort();
    Ok(files)
}
