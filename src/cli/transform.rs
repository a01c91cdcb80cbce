//! What `rewrite` and `emit` have in common: one input, passes over it, and one output.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::Result;
use bitsmith::bitcode::bitstream::Pieces;
use bitsmith::passes::{Pipeline, Reach, Report};
use bitsmith::{Compiled, Document, Output, write_files};
use clap::Args;
use serde::Serialize;

use super::outcome::{Usage, warn};
use super::shared::{Context, thin_output};

#[derive(Args)]
pub struct Transform {
    /// Bitcode, LLVM assembly, or an object, archive or universal file that holds bitcode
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

    /// Write the renamed symbols to a map file
    #[arg(long, value_name = "FILE")]
    symbol_map: Option<PathBuf>,

    /// Write the renamed symbols to a C header of defines
    #[arg(long, value_name = "FILE")]
    symbol_header: Option<PathBuf>,

    /// Write a thin archive's changed members over their own files
    #[arg(long)]
    overwrite_members: bool,
}

#[derive(Serialize)]
struct JsonReport<'a> {
    input: &'a str,
    #[serde(flatten)]
    report: &'a Report,
    warnings: &'a [String],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    compiled: &'a [Compiled],
}

impl Transform {
    /// Opens the input, runs the passes, and writes what `finish` makes of the result.
    pub fn run(
        &self,
        context: &Context,
        finish: impl FnOnce(&mut Document) -> bitsmith::Result<Output>,
    ) -> Result<()> {
        if self.output.extension().is_some_and(|extension| extension == "ll") {
            let cause = "the output is not LLVM assembly, so it cannot be named `.ll`";
            return Err(Usage(cause.to_owned()).into());
        }
        let mut pipeline: Pipeline = self.passes.join(",").parse()?;
        pipeline.set_verify_each(self.verify_each);
        self.refuse_clashes(&pipeline)?;
        let mut document = context.open(&self.input)?;
        if pipeline.passes().all(|pass| matches!(pass.reach(), Reach::Behaviour | Reach::Bitcode)) {
            document.require_bitcode()?;
        }
        document.options.thin =
            thin_output(&document, &self.input, &self.output, self.overwrite_members)?;
        let global_prefix =
            self.symbol_header.as_ref().map(|_| document.global_prefix()).transpose()?;
        let report = document.run(&pipeline)?;
        let output = finish(&mut document)?;

        for warning in report.passes.iter().flat_map(|pass| &pass.warnings) {
            warn(format_args!("{}: {warning}", document.name()));
        }
        output.warnings.iter().for_each(warn);
        let mut files: Vec<(PathBuf, Pieces)> = Vec::new();
        let mut add =
            |path: &Path, text: String| files.push((path.to_owned(), text.into_bytes().into()));
        if let Some(path) = &self.report {
            let report = JsonReport {
                input: document.name(),
                report: &report,
                warnings: &output.warnings,
                compiled: &output.compiled,
            };
            add(path, serde_json::to_string_pretty(&report)? + "\n");
        }
        if let Some(path) = &self.symbol_map {
            add(path, report.renames()?.to_map_file());
        }
        if let Some((path, global_prefix)) = self.symbol_header.as_ref().zip(global_prefix) {
            add(path, report.renames()?.to_c_header(global_prefix));
        }
        for (pass, report) in pipeline.passes().zip(&report.passes) {
            if let Some(path) = pass.map_file() {
                add(path, report.renames()?.to_map_file());
            }
        }
        files.extend(output.member_files);
        files.push((self.output.clone(), output.bytes));
        write_files(&files)?;
        // The process is about to end, which frees a large module faster than its destructors do.
        std::mem::forget((document, report, files));
        Ok(())
    }

    fn refuse_clashes(&self, pipeline: &Pipeline) -> Result<(), Usage> {
        let flags = [&self.report, &self.symbol_map, &self.symbol_header]
            .into_iter()
            .flatten()
            .map(PathBuf::as_path);
        let resolved = |path: &Path| {
            path.canonicalize().or_else(|_| std::path::absolute(path)).unwrap_or_default()
        };
        let mut taken = Vec::new();
        for path in flags.chain(pipeline.passes().filter_map(|pass| pass.map_file())) {
            let is_input = path != "-" && resolved(path) == resolved(&self.input);
            if is_input
                || resolved(path) == resolved(&self.output)
                || taken.contains(&resolved(path))
            {
                return Err(Usage(format!(
                    "{} would be written over the input or another output",
                    path.display()
                )));
            }
            taken.push(resolved(path));
        }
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
