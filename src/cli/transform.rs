//! What `rewrite` and `emit` have in common: one input, passes over it, and one output.

use std::path::{Path, PathBuf};

use anyhow::Result;
use bitsmith::bitcode::bitstream::Pieces;
use bitsmith::passes::{Pipeline, Reach, Report};
use bitsmith::{Compiled, Document, Output, write_files};
use clap::Args;
use serde::Serialize;

use super::outcome::{Usage, warn, warn_of_passes};
use super::shared::{Context, refuse_assembly_name, thin_output};
use super::timings::Timings;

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
    #[arg(default_value_if("json", "true", "-"))]
    report: Option<PathBuf>,

    /// Print that report: the same as `--report -`
    #[arg(long, conflicts_with = "report")]
    json: bool,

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

    /// Print how long each phase and each pass took, to standard error
    #[arg(long)]
    timings: bool,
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
    /// Opens the input, has `work` run the passes and make the output, and writes that.
    /// `last_phase` is what the timings call the making.
    pub fn run(
        &self,
        context: &Context,
        last_phase: &str,
        work: impl FnOnce(&mut Document, &Pipeline) -> bitsmith::Result<(Report, Output)>,
    ) -> Result<()> {
        refuse_assembly_name(&self.output)?;
        let mut timings = Timings::start();
        // A build system passes an empty text for a variable that is not set.
        let texts = self.passes.iter().map(|text| text.trim()).filter(|text| !text.is_empty());
        let mut pipeline: Pipeline = Vec::from_iter(texts).join(",").parse()?;
        pipeline.set_verify_each(self.verify_each);
        let has_side_files = self.side_files(&pipeline).next().is_some();
        pipeline.set_brief(!has_side_files);
        self.refuse_clashes(&pipeline)?;
        let source = context.read(&self.input)?;
        timings.end("read");
        let mut document = Document::parse(source)?;
        if pipeline.passes().all(|pass| matches!(pass.reach(), Reach::Behaviour | Reach::Bitcode)) {
            document.require_bitcode()?;
        }
        document.options.thin =
            thin_output(&document, &self.input, &self.output, self.overwrite_members)?;
        let global_prefix =
            self.symbol_header.as_ref().map(|_| document.global_prefix()).transpose()?;
        timings.end("parse");
        let (report, output) = work(&mut document, &pipeline)?;
        timings.end_passes(&report, last_phase);

        warn_of_passes(&report, document.name());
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
            add(path, report.renames()?.to_c_header(global_prefix)?);
        }
        for (pass, report) in pipeline.passes().zip(&report.passes) {
            if let Some(path) = pass.map_file() {
                add(path, report.renames()?.to_map_file());
            }
        }
        files.extend(output.member_files);
        files.push((self.output.clone(), output.bytes));
        write_files(&files)?;
        timings.end("write");
        if self.timings {
            timings.print();
        }
        // The process is about to end, which frees a large module faster than its destructors do.
        std::mem::forget((document, report, files));
        Ok(())
    }

    /// The files that tell of what the passes did.
    fn side_files<'a>(&'a self, pipeline: &'a Pipeline) -> impl Iterator<Item = &'a Path> {
        let flags = [&self.report, &self.symbol_map, &self.symbol_header].into_iter().flatten();
        flags.map(PathBuf::as_path).chain(pipeline.passes().filter_map(|pass| pass.map_file()))
    }

    fn refuse_clashes(&self, pipeline: &Pipeline) -> Result<(), Usage> {
        let resolved = |path: &Path| {
            path.canonicalize().or_else(|_| std::path::absolute(path)).unwrap_or_default()
        };
        let mut taken = Vec::new();
        for path in self.side_files(pipeline) {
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
}
