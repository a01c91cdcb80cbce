//! Stand-ins for `objcopy`, `strip` and `nm`, with the flags of the tools that they replace.

mod nm;
mod objcopy;
mod strip;

use std::ffi::{OsStr, OsString};
use std::path::Path;

use anyhow::Result;
use bitsmith::{Document, write_files};
use clap::{Command, CommandFactory, Parser};

use super::outcome::warn;
use super::shared::{Context, refuse_terminal, thin_output};

/// A tool with a command line of its own.
struct FrontEnd {
    name: &'static str,
    describe: fn() -> Command,
    run: fn(&[OsString]) -> Result<()>,
}

const FRONT_ENDS: [FrontEnd; 3] = [
    FrontEnd {
        name: "objcopy",
        describe: objcopy::Arguments::command,
        run: |arguments| objcopy::Arguments::parse_from(arguments).run(&Context::default()),
    },
    FrontEnd {
        name: "strip",
        describe: strip::Arguments::command,
        run: |arguments| strip::Arguments::parse_from(arguments).run(&Context::default()),
    },
    FrontEnd {
        name: "nm",
        describe: nm::Arguments::command,
        run: |arguments| nm::Arguments::parse_from(arguments).run(&Context::default()),
    },
];

fn find(name: impl AsRef<OsStr>) -> Option<&'static FrontEnd> {
    FRONT_ENDS.iter().find(|front_end| name.as_ref() == front_end.name)
}

/// The flags of the front end with this name, if there is one.
pub fn description(name: &str) -> Option<Command> {
    find(name).map(|front_end| (front_end.describe)().name(front_end.name))
}

/// Runs a front end, if the program was called by its name or the first argument is its name.
pub fn run(arguments: &[OsString]) -> Option<Result<()>> {
    let program = Path::new(arguments.first()?).file_name()?.to_string_lossy();
    // Such as `x86_64-linux-gnu-objcopy` or `llvm-nm-22`.
    let program = program
        .trim_end_matches(|character: char| character.is_ascii_digit() || "-.".contains(character));
    if let Some(front_end) = FRONT_ENDS.iter().find(|each| program.ends_with(each.name)) {
        return Some((front_end.run)(arguments));
    }
    let (front_end, flags) = match &arguments[1..] {
        [help, name] if help == "help" => (find(name)?, &["--help".into()][..]),
        [name, flags @ ..] => (find(name)?, flags),
        [] => return None,
    };
    Some((front_end.run)(&[&[format!("bitsmith {}", front_end.name).into()], flags].concat()))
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
    ) -> Result<Document> {
        let output = output.unwrap_or(input);
        refuse_terminal(output)?;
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
        Ok(document)
    }
}
