//! `bitsmith check`

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use bitsmith::Member;
use bitsmith::bitcode::verify::Finding;
use clap::Args;
use rayon::prelude::*;
use serde::Serialize;

use super::outcome::{Reported, complain};
use super::shared::{Context, print, print_json};

/// How many files are checked before their findings are printed.
const FILES_PER_ROUND: usize = 256;

const EXAMPLES: &str = "Examples:
  bitsmith check input.bc libfoo.a
  bitsmith check --json input.bc

The exit status is 1 if there is an error, and 0 for warnings alone.";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Bitcode, LLVM assembly, or archives and objects that hold bitcode
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,

    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// What became of one input, or of one member of it.
struct Checked {
    file: String,
    /// The error says why it could not be checked.
    findings: Result<Vec<Finding>, String>,
}

impl Arguments {
    pub fn run(self, context: &Context) -> Result<()> {
        // A pipe has no size, and then the first input that is read decides.
        let size = |path: &PathBuf| path.metadata().map_or(0, |found| found.len() as usize);
        if self.inputs.len() > 1 {
            context.start_threads(self.inputs.iter().map(size).sum());
        }
        let mut is_valid = true;
        let rounds = self.inputs.chunks(FILES_PER_ROUND).map(|paths| match paths {
            [only] => Checked::all_in(context, only, self.inputs.len() == 1),
            _ => paths
                .par_iter()
                .flat_map_iter(|path| Checked::all_in(context, path, false))
                .collect(),
        });
        let mut files = rounds.flatten().inspect(|checked| is_valid &= checked.is_valid());
        match self.json {
            true => print_json(&Vec::from_iter(Vec::from_iter(files).iter().map(JsonFile::new)))?,
            false => print(|out| files.try_for_each(|checked| checked.write(out)))?,
        }
        if is_valid { Ok(()) } else { Err(Reported.into()) }
    }
}

impl Checked {
    /// Checks each file of an input that is or embeds bitcode.
    fn all_in(context: &Context, path: &Path, is_only_input: bool) -> Vec<Self> {
        let document =
            match context.open(path).and_then(|opened| opened.require_bitcode().map(|()| opened)) {
                Ok(document) => document,
                Err(error) => return vec![Self::failed(error)],
            };
        let members = document.members().par_iter().filter(|member| !member.bitcode().is_empty());
        let checked = members.map(Self::of).collect();
        // The process is about to end, which frees a large module faster than its destructors do.
        if is_only_input {
            std::mem::forget(document);
        }
        checked
    }

    fn of(member: &Member) -> Self {
        let checked = |findings| Self { file: member.path().to_owned(), findings: Ok(findings) };
        member.check().map_or_else(Self::failed, checked)
    }

    fn failed(error: bitsmith::Error) -> Self {
        Self { file: error.file, findings: Err(error.cause.to_string()) }
    }

    fn is_valid(&self) -> bool {
        self.findings.as_ref().is_ok_and(|findings| !findings.iter().any(Finding::is_error))
    }

    fn write(&self, out: &mut dyn Write) -> Result<()> {
        match &self.findings {
            Ok(findings) => findings.iter().try_for_each(|finding| {
                writeln!(out, "{}: {}: {finding}", self.file, finding.severity.keyword())
            })?,
            Err(reason) => {
                out.flush()?;
                complain(format_args!("{}: {reason}", self.file));
            }
        }
        Ok(())
    }
}

#[derive(Serialize)]
struct JsonFile<'a> {
    file: &'a str,
    valid: bool,
    /// Why it could not be checked.
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'a String>,
    findings: Vec<JsonFinding<'a>>,
}

#[derive(Serialize)]
struct JsonFinding<'a> {
    severity: &'static str,
    topic: &'static str,
    message: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    global: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    block: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    instruction: Option<JsonInstruction<'a>>,
}

#[derive(Serialize)]
struct JsonInstruction<'a> {
    index: usize,
    text: &'a str,
}

impl<'a> JsonFile<'a> {
    fn new(checked: &'a Checked) -> Self {
        Self {
            file: &checked.file,
            valid: checked.is_valid(),
            error: checked.findings.as_ref().err(),
            findings: checked.findings.iter().flatten().map(JsonFinding::new).collect(),
        }
    }
}

impl<'a> JsonFinding<'a> {
    fn new(finding: &'a Finding) -> Self {
        Self {
            severity: finding.severity.keyword(),
            topic: finding.topic.keyword(),
            message: &finding.message,
            global: finding.global.as_ref().map(|global| &*global.text),
            block: finding.block.as_ref().map(|block| &*block.text),
            instruction: (finding.instruction.as_ref())
                .map(|place| JsonInstruction { index: place.index, text: &place.text }),
        }
    }
}
