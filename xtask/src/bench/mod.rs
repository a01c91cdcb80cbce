//! `cargo xtask bench`: whole processes, side by side with their peers.

mod corpus;
mod derived;
mod fuzzing;
mod huge;
mod measure;
mod native_code;
mod races;
mod standings;

use std::num::NonZeroUsize;

use anyhow::{Result, ensure};
use clap::Args;

pub use self::corpus::Source;
use crate::project;

/// Makes a comparison in so many rounds, and prints its table.
type PrintTable = fn(usize) -> Result<()>;

/// The comparisons that are no [race](races).
const OTHERS: &[(&str, PrintTable)] = &[
    (native_code::NAME, native_code::print_table),
    ("mutate", fuzzing::mutate),
    ("reduce", fuzzing::reduce),
    ("huge", huge::print_table),
];

#[derive(Args)]
pub struct Arguments {
    /// Run only the rows and tables whose names contain one of these
    filters: Vec<String>,

    /// How often each command is timed
    #[arg(long, default_value = "3")]
    rounds: NonZeroUsize,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let is_chosen = |name: &str| {
            self.filters.is_empty() || self.filters.iter().any(|filter| name.contains(filter))
        };
        let mut rows = races::RACES.iter().flat_map(|race| race.rows);
        let has_rows = rows.any(|(name, _)| is_chosen(name));
        let others: Vec<_> = OTHERS.iter().filter(|(name, _)| is_chosen(name)).collect();
        ensure!(has_rows || !others.is_empty(), "nothing matches {:?}", self.filters);

        project::build_bitsmith("release")?;
        if has_rows {
            standings::print_table(is_chosen, self.rounds.get())?;
        }
        others.into_iter().try_for_each(|(_, print_table)| print_table(self.rounds.get()))
    }
}
