//! `bitsmith extract`

use std::path::PathBuf;

use anyhow::{Result, bail};
use bitsmith::write_files;
use clap::Args;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use super::shared::{Context, make_folder, print_json};

#[derive(Args)]
#[command(after_help = "Example:\n  bitsmith extract libfoo.a -o modules")]
pub struct Arguments {
    /// Bitcode, or an object, archive or universal file that holds some
    input: PathBuf,

    /// The folder to write into, which is made if need be
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,

    /// Print the paths of the files as JSON
    #[arg(long)]
    json: bool,
}

impl Arguments {
    pub fn run(self, context: &Context) -> Result<()> {
        let source = context.read(&self.input)?;
        let files: Vec<_> = source
            .extract()?
            .into_iter()
            .map(|(name, bytes)| (self.output.join(name), bytes))
            .collect();
        if files.is_empty() {
            bail!("{}: it holds no bitcode", source.name);
        }
        let input = self.input.canonicalize().ok();
        if input.is_some() && files.iter().any(|(path, _)| path.canonicalize().ok() == input) {
            bail!("{}: one of its modules would overwrite it; choose another folder", source.name);
        }
        make_folder(&self.output)?;
        // Each file waits for its name on a descriptor, as far as those go.
        let limit = getrlimit(Resource::Nofile);
        _ = setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit });
        write_files(&files)?;
        if self.json {
            print_json(&Vec::from_iter(files.iter().map(|(path, _)| path.to_string_lossy())))?;
        }
        Ok(())
    }
}
