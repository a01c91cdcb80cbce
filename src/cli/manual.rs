//! `bitsmith completions` and `bitsmith man`

use std::path::PathBuf;

use anyhow::Result;
use bitsmith::bitcode::bitstream::Pieces;
use bitsmith::write_files;
use clap::{Args, Command, CommandFactory};
use clap_complete::Shell;
use clap_mangen::Man;

use super::shared::{make_folder, print};
use super::{Cli, binutils};

const COMPLETIONS_EXAMPLES: &str = "Examples:
  bitsmith completions bash > ~/.local/share/bash-completion/completions/bitsmith
  bitsmith completions fish > ~/.config/fish/completions/bitsmith.fish";

#[derive(Args)]
#[command(after_help = COMPLETIONS_EXAMPLES)]
pub struct Completions {
    /// The shell to write a script for
    shell: Shell,
}

impl Completions {
    pub fn run(self) -> Result<()> {
        // The generator panics if a write fails, so it does not get the real output.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut description(), "bitsmith", &mut script);
        print(|out| Ok(out.write_all(&script)?))
    }
}

#[derive(Args)]
#[command(after_help = "Example:\n  bitsmith man -o ~/.local/share/man/man1")]
pub struct Pages {
    /// The folder to write into, which is made if need be
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
}

impl Pages {
    pub fn run(self) -> Result<()> {
        let mut root = description().disable_help_subcommand(true);
        root.build();
        let page = |command: &Command| -> Result<(PathBuf, Pieces)> {
            let source = concat!("bitsmith ", env!("CARGO_PKG_VERSION"));
            let (page, mut text) = (Man::new(command.clone()).source(source), Vec::new());
            page.render(&mut text)?;
            Ok((self.output.join(page.get_filename()), text.into()))
        };
        let pages = [&root].into_iter().chain(root.get_subcommands()).map(page);
        let pages = pages.collect::<Result<Vec<_>>>()?;
        make_folder(&self.output)?;
        Ok(write_files(&pages)?)
    }
}

/// Every command with the flags that it takes. The front ends take none of the general ones.
fn description() -> Command {
    let root = Cli::command().mut_args(|flag| flag.global(false));
    let general = Vec::from_iter(root.get_arguments().cloned());
    root.mut_subcommands(|command| {
        binutils::description(command.get_name()).unwrap_or_else(|| command.args(&general))
    })
}
