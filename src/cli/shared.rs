//! Arguments and steps that several commands have in common.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context as _, Result};
use bitsmith::container::{ContainerKind, ThinOutput};
use bitsmith::emit::LlvmEngine;
use bitsmith::{Document, Source};
use clap::Args;
use serde::Serialize;

use super::outcome::Usage;
use super::threads::{self, Threads};

/// What every command takes.
#[derive(Args)]
#[command(next_help_heading = "General")]
pub struct Context {
    /// The most threads to use [default: the cores, within make's jobserver]
    #[arg(short = 'j', long, global = true, value_name = "N")]
    threads: Option<NonZeroUsize>,

    /// The libLLVM that reads text and compiles: a library, its folder or an install prefix
    #[arg(long, global = true, env = "BITSMITH_LLVM", value_name = "PATH")]
    llvm: Option<PathBuf>,

    #[arg(skip = threads::jobserver())]
    jobserver: Option<jobserver::Client>,
    #[arg(skip)]
    pool: OnceLock<Threads>,
    #[arg(skip)]
    weight: OnceLock<usize>,
    #[arg(skip)]
    engine: OnceLock<LlvmEngine>,
}

impl Default for Context {
    fn default() -> Self {
        Self {
            threads: None,
            llvm: None,
            jobserver: threads::jobserver(),
            pool: OnceLock::new(),
            weight: OnceLock::new(),
            engine: OnceLock::new(),
        }
    }
}

impl Context {
    pub fn engine(&self) -> &LlvmEngine {
        self.engine.get_or_init(|| match &self.llvm {
            Some(path) => LlvmEngine::new().with_llvm(path),
            None => LlvmEngine::new(),
        })
    }

    /// Says that each byte of input is this many times the usual work.
    pub fn weigh_input(&self, weight: usize) {
        self.weight.get_or_init(|| weight);
    }

    /// Starts the threads that this many bytes of work deserve. Only the first call counts.
    pub fn start_threads(&self, work: usize) {
        let work = work.saturating_mul(self.weight.get().copied().unwrap_or(1));
        self.pool.get_or_init(|| Threads::start(self.threads, self.jobserver.as_ref(), work));
    }

    /// Reads an input, assembling it if it is text.
    pub fn read(&self, path: &Path) -> bitsmith::Result<Source> {
        let source = Source::read(path)?.assembled(self.engine())?;
        self.start_threads(work_in(&source));
        Ok(source)
    }

    /// Reads an input that is to be replaced, and so is taken as it is.
    pub fn read_binary(&self, path: &Path) -> bitsmith::Result<Source> {
        Source::read(path).inspect(|source| self.start_threads(work_in(source)))
    }

    pub fn open(&self, path: &Path) -> bitsmith::Result<Document> {
        Document::parse(self.read(path)?)
    }
}

/// A thin archive's size says nothing of its members'.
fn work_in(source: &Source) -> usize {
    if source.bytes.starts_with(b"!<thin>") { usize::MAX } else { source.bytes.len() }
}

/// What becomes of a thin archive. Its members' paths hold only in the folder where it lies.
pub fn thin_output(
    document: &Document,
    input: &Path,
    output: &Path,
    overwrites_members: bool,
) -> Result<ThinOutput, Usage> {
    if document.kind() != ContainerKind::ThinArchive {
        return Ok(ThinOutput::default());
    }
    let folder = |path: &Path| Path::new(".").join(path).parent()?.canonicalize().ok();
    match (folder(input) == folder(output) && output != "-", overwrites_members) {
        (true, true) => Ok(ThinOutput::Thin),
        (true, false) => Ok(ThinOutput::RegularIfEdited),
        (false, false) => Ok(ThinOutput::Regular),
        (false, true) => Err(Usage(
            "--overwrite-members needs the output in the thin archive's own folder".to_owned(),
        )),
    }
}

/// For an output that is binary.
pub fn refuse_terminal(output: &Path) -> Result<(), Usage> {
    match output == "-" && io::stdout().is_terminal() {
        true => Err(Usage("the output is binary, and standard output is a terminal".to_owned())),
        false => Ok(()),
    }
}

/// No command writes LLVM assembly, so nobody should be led to expect it.
pub fn refuse_assembly_name(output: &Path) -> Result<(), Usage> {
    let cause = "the output is not LLVM assembly, so it cannot be named `.ll`";
    match output.extension().is_some_and(|extension| extension == "ll") {
        true => Err(Usage(cause.to_owned())),
        false => Ok(()),
    }
}

pub fn make_folder(path: &Path) -> Result<()> {
    std::fs::create_dir_all(path).with_context(|| path.display().to_string())
}

/// Buffers standard output for the length of a function.
pub fn print(write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(64 << 10, io::stdout().lock());
    let outcome = write(&mut out);
    out.flush().map_err(Into::into).and(outcome).map_err(|error: anyhow::Error| {
        if error.is::<io::Error>() { error.context("standard output") } else { error }
    })
}

pub fn print_json(value: &impl Serialize) -> Result<()> {
    print(|out| Ok(writeln!(out, "{}", serde_json::to_string_pretty(value)?)?))
}
