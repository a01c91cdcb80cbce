//! `bitsmith strip`

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Result;
use bitsmith::Document;
use bitsmith::container::Strip;
use bitsmith::passes::Patterns;
use clap::{Args, Parser};

use super::Archives;
use crate::cli::outcome::{Usage, for_each_input};
use crate::cli::shared::Context;

/// Remove debug info and unneeded symbols from bitcode, objects and archives.
#[derive(Parser)]
#[command(name = "bitsmith strip", version, args_override_self = true)]
#[command(after_help = "Example:\n  bitsmith strip -g libfoo.a")]
pub struct Arguments {
    /// The files to strip in place
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Write here instead
    #[arg(short, value_name = "OUTPUT")]
    output: Option<PathBuf>,

    /// Remove debug info, also inside embedded bitcode
    #[arg(short = 'g', visible_short_aliases = ['S', 'd'], long)]
    strip_debug: bool,
    #[command(flatten)]
    removals: Removals,
    #[command(flatten)]
    archives: Archives,
}

/// What `strip` and `objcopy` spell alike.
#[derive(Args)]
pub struct Removals {
    /// Remove local symbols and debug info
    #[arg(short = 'x', long)]
    discard_all: bool,
    /// Remove debug info and every symbol that linking does not need
    #[arg(long)]
    strip_unneeded: bool,
    /// Remove the sections that match a pattern
    #[arg(short = 'R', long, value_name = "SECTION")]
    remove_section: Vec<OsString>,
}

impl Removals {
    fn strip(&self, debug: bool) -> Option<Strip> {
        Some(Strip { debug, locals: self.discard_all, unneeded: self.strip_unneeded })
            .filter(|strip| *strip != Strip::default())
    }

    pub fn apply(&self, document: &mut Document, debug: bool) -> Result<()> {
        let mut sections = Patterns::default();
        self.remove_section
            .iter()
            .try_for_each(|name| sections.add_glob(name.as_encoded_bytes()))?;
        if !sections.is_empty() {
            document.remove_sections(&sections)?;
        }
        Ok(self.strip(debug).map_or(Ok(()), |strip| document.strip(strip))?)
    }
}

impl Arguments {
    pub fn run(self, context: &Context) -> Result<()> {
        if self.removals.strip(self.strip_debug).is_none() {
            return Err(Usage(
                "removing every symbol is not supported; choose -g, -x or --strip-unneeded"
                    .to_owned(),
            )
            .into());
        }
        if self.output.is_some() && self.inputs.len() > 1 {
            return Err(Usage("-o takes only one input".to_owned()).into());
        }
        for_each_input(&self.inputs, |input| {
            self.archives.edit(context, input, self.output.as_deref(), |document| {
                self.removals.apply(document, self.strip_debug)
            })?;
            Ok(())
        })
    }
}
