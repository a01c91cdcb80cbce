//! `bitsmith mutate`

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};
use bitsmith::mutate::Mutator;
use bitsmith::write_file;
use clap::Args;
use rayon::prelude::*;
use serde::Serialize;

use super::fuzzing::{Corpus, Mutation};
use super::shared::{Context, make_folder, print, print_json};

#[derive(Args)]
#[command(after_help = "Example:\n  bitsmith mutate a.bc b.bc -o mutants --seed 7 --count 1000")]
pub struct Arguments {
    /// The parents, which take turns: bitcode, archives of it, or folders
    #[arg(required_unless_present = "list", value_name = "INPUT")]
    inputs: Vec<PathBuf>,

    /// The folder to write into, which is made if need be
    #[arg(short, long, value_name = "DIR", required_unless_present = "list")]
    output: Option<PathBuf>,

    /// How many mutants to make in all
    #[arg(long, value_name = "N", default_value_t = 100)]
    count: u64,

    #[command(flatten)]
    mutation: Mutation,

    /// Print the strategies, and make nothing
    #[arg(long, conflicts_with_all = ["inputs", "output"])]
    list: bool,

    /// Print each mutant's file, parent and strategies as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Made<'a> {
    file: String,
    parent: &'a str,
    strategies: Vec<&'static str>,
}

impl Arguments {
    pub fn run(self, context: &Context) -> Result<()> {
        let mutator = self.mutation.mutator()?;
        match &self.output {
            Some(folder) => self.make(context, &mutator, folder),
            None => self.list(&mutator),
        }
    }

    fn make(&self, context: &Context, mutator: &Mutator, folder: &Path) -> Result<()> {
        context.start_threads(usize::MAX);
        let Corpus { specimens, names } = Corpus::read(context, &self.inputs)?;
        make_folder(folder)?;
        let make = |index| {
            let (parent, mutant) = mutator.nth(&specimens, self.mutation.seed, index);
            let parent = &names[parent];
            let mutant = mutant.with_context(|| parent.clone())?;
            let path = folder.join(format!("{index:06}-{}.bc", mutant.recipe()));
            write_file(&path, &mutant.bytes.into())?;
            Ok(Made {
                file: path.to_string_lossy().into_owned(),
                parent,
                strategies: mutant.strategies,
            })
        };
        let made = (0..self.count).into_par_iter().map(make);
        match self.json {
            true => print_json(&made.collect::<Result<Vec<_>>>()?),
            false => made.try_for_each(|made| made.map(drop)),
        }
    }

    fn list(&self, mutator: &Mutator) -> Result<()> {
        let mut strategies = mutator.strategies().iter();
        if self.json {
            let rows = strategies
                .map(|own| serde_json::json!({ "name": own.name, "summary": own.summary }));
            return print_json(&Vec::from_iter(rows));
        }
        print(|out| {
            Ok(strategies.try_for_each(|own| writeln!(out, "{:16} {}", own.name, own.summary))?)
        })
    }
}
