//! Arguments and steps that several commands have in common.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::Result;
use bitsmith::emit::LlvmEngine;
use bitsmith::passes::{Pipeline, Report};
use bitsmith::{Document, Output, Source, write_file};
use clap::Args;
use serde::Serialize;

use super::outcome::{Usage, warn};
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
    engine: OnceLock<LlvmEngine>,
}

impl Context {
    pub fn engine(&self) -> &LlvmEngine {
        self.engine.get_or_init(|| match &self.llvm {
            Some(path) => LlvmEngine::new().with_llvm(path),
            None => LlvmEngine::new(),
        })
    }

    /// Starts the threads that this many bytes of work deserve. Only the first call counts.
    pub fn start_threads(&self, work: usize) {
        self.pool.get_or_init(|| Threads::start(self.threads, self.jobserver.as_ref(), work));
    }

    /// Reads an input, assembling it if it is text.
    pub fn read(&self, path: &Path) -> bitsmith::Result<Source> {
        let source = Source::read(path)?.assembled(self.engine())?;
        self.start_threads(source.bytes.len());
        Ok(source)
    }

    pub fn open(&self, path: &Path) -> bitsmith::Result<Document> {
        Document::parse(self.read(path)?)
    }
}

/// One input, passes over it, and one output.
#[derive(Args)]
pub struct Transform {
    /// Bitcode or LLVM assembly
    pub input: PathBuf,

    /// Where to write. It appears whole or not at all, so it may be the input
    #[arg(short, long, value_name = "OUTPUT")]
    pub output: PathBuf,

    /// The passes to run, such as 'repair' or 'strip-tbaa,undef-shared<nonzero=drop>'
    #[arg(short, long, value_name = "PIPELINE")]
    passes: Vec<String>,

    /// Write what each pass changed to a file, as JSON
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,

    /// Run the verifier on the input and after each pass
    #[arg(long)]
    verify_each: bool,
}

#[derive(Serialize)]
struct JsonReport<'a> {
    input: &'a str,
    #[serde(flatten)]
    report: &'a Report,
    warnings: &'a [String],
}

impl Transform {
    /// Opens the input, runs the passes, and writes what `finish` makes of the result.
    pub fn run(
        &self,
        context: &Context,
        finish: impl FnOnce(&mut Document) -> bitsmith::Result<Output>,
    ) -> Result<()> {
        if self.report.as_ref().is_some_and(|report| {
            *report == self.output || (*report == self.input && report != "-")
        }) {
            return Err(
                Usage("the report would overwrite the input or the output".to_owned()).into()
            );
        }
        let mut pipeline: Pipeline = self.passes.join(",").parse()?;
        pipeline.set_verify_each(self.verify_each);
        let mut document = context.open(&self.input)?;
        let report = document.run(&pipeline)?;
        let output = finish(&mut document)?;

        for warning in report.passes.iter().flat_map(|pass| &pass.warnings).chain(&output.warnings)
        {
            warn(format_args!("{}: {warning}", document.name()));
        }
        // The report goes first: if it cannot be written, an input edited in place is still whole.
        if let Some(path) = &self.report {
            let report =
                JsonReport { input: document.name(), report: &report, warnings: &output.warnings };
            write_file(path, &(serde_json::to_string_pretty(&report)? + "\n").into_bytes().into())?;
        }
        write_file(&self.output, &output.bytes)?;
        // The process is about to end, which frees a large module faster than its destructors do.
        std::mem::forget((document, output));
        Ok(())
    }

    pub fn refuse_terminal(&self) -> Result<(), Usage> {
        match self.output == Path::new("-") && io::stdout().is_terminal() {
            true => {
                Err(Usage("the output is binary, and standard output is a terminal".to_owned()))
            }
            false => Ok(()),
        }
    }
}

/// Buffers standard output for the length of a function.
pub fn print(write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(64 << 10, io::stdout().lock());
    let outcome = write(&mut out);
    out.flush()?;
    outcome
}

pub fn print_json(value: &impl Serialize) -> Result<()> {
    print(|out| Ok(writeln!(out, "{}", serde_json::to_string_pretty(value)?)?))
}
