//! Stand-ins for `objcopy`, `strip` and `nm`, with the flags of the tools that they replace.

mod nm;
mod objcopy;
mod strip;

use std::ffi::{OsStr, OsString};
use std::path::Path;

use anyhow::Result;
use bitsmith::{Document, write_files};
use clap::Parser;

use super::outcome::warn;
use super::shared::{Context, thin_output};

type FrontEnd = fn(&[OsString]) -> Result<()>;

const FRONT_ENDS: [(&str, FrontEnd); 3] = [
    ("objcopy", |arguments| objcopy::Arguments::parse_from(arguments).run(&Context::default())),
    ("strip", |arguments| strip::Arguments::parse_from(arguments).run(&Context::default())),
    ("nm", |arguments| nm::Arguments::parse_from(arguments).run(&Context::default())),
];

/// Runs a front end, if the program was called by its name or the first argument is its name.
pub fn run(arguments: &[OsString]) -> Option<Result<()>> {
    let program = Path::new(arguments.first()?).file_name()?.to_string_lossy();
    // Such as `x86_64-linux-gnu-objcopy` or `llvm-nm-22`.
    let program = program
        .trim_end_matches(|character: char| character.is_ascii_digit() || "-.".contains(character));
    if let Some((_, front_end)) = FRONT_ENDS.iter().find(|(name, _)| program.ends_with(name)) {
        return Some(front_end(arguments));
    }
    let (name, front_end) = FRONT_ENDS
        .iter()
        .find(|(name, _)| arguments.get(1).is_some_and(|first| first == OsStr::new(name)))?;
    Some(front_end(&[&[format!("bitsmith {name}").into()], &arguments[2..]].concat()))
}

/// What `objcopy` and `strip` both take.
#[derive(clap::Args)]
struct Archives {
    /// Reset the dates, owners and modes of archive members
    #[arg(short = 'D', long, overrides_with = "disable_deterministic_archives")]
    enable_deterministic_archives: bool,

    /// Keep them (default)
    #[arg(short = 'U', long)]
    disable_deterministic_archives: bool,

    /// Write a thin archive's edited members over their own files
    #[arg(long)]
    overwrite_members: bool,
}

impl Archives {
    /// Edits a file, in place unless there is an output.
    fn edit(
        &self,
        context: &Context,
        input: &Path,
        output: Option<&Path>,
        edit: impl FnOnce(&mut Document) -> Result<()>,
    ) -> Result<()> {
        let output = output.unwrap_or(input);
        // A linker script is text too, and must not be taken for LLVM assembly and replaced.
        let mut document = Document::parse(context.read_binary(input)?)?;
        document.options.deterministic = self.enable_deterministic_archives;
        document.options.thin = thin_output(&document, input, output, self.overwrite_members)?;
        edit(&mut document)?;
        let mut written = document.write()?;
        written.warnings.iter().for_each(warn);
        written.member_files.push((output.to_owned(), written.bytes));
        write_files(&written.member_files)?;
        // A copy of a program must run like the original.
        if input != output
            && let (Ok(original), Ok(copy)) = (input.metadata(), output.metadata())
            && original.is_file()
            && copy.is_file()
        {
            use std::os::unix::fs::PermissionsExt;
            let mode = copy.permissions().mode() | (original.permissions().mode() & 0o111);
            std::fs::set_permissions(output, PermissionsExt::from_mode(mode))?;
        }
        Ok(())
    }
}
