//! `bitsmith fuzz`

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use bitsmith::campaign::{Campaign, Finding, Tally};
use clap::Args;

use super::fuzzing::{
    CommandLine, Corpus, Mutation, seconds, status_line, stop_on_interrupt, stop_on_termination,
};
use super::outcome::{Reported, warn};
use super::shared::{Context, make_folder, print, print_json};

#[derive(Args)]
#[command(after_help = "Example:\n  bitsmith fuzz corpus -o findings --time 600 -- llc -O2 {}")]
pub struct Arguments {
    /// The parents of the mutants: bitcode, archives of it, or folders
    #[arg(required = true)]
    corpus: Vec<PathBuf>,

    /// The folder for the findings, which is made if need be
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,

    /// Stop after this many mutants [default: when interrupted]
    #[arg(long, value_name = "N")]
    count: Option<u64>,

    /// Stop making mutants after this long [default: when interrupted]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    time: Option<Duration>,

    /// How long to spend on reducing each finding
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    reduce_time: Duration,

    /// Leave the findings as they are
    #[arg(long, conflicts_with = "reduce_time")]
    no_reduce: bool,

    /// Exit statuses that mean a crash, whatever the command prints
    #[arg(long, value_name = "STATUSES", value_delimiter = ',')]
    crash_status: Vec<i32>,

    #[command(flatten)]
    mutation: Mutation,

    /// Print the counts and the findings as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    command: CommandLine,
}

impl Arguments {
    pub fn run(self, context: &Context) -> Result<()> {
        let mutator = self.mutation.mutator()?;
        context.start_threads(usize::MAX);
        let corpus = Corpus::read(context, &self.corpus)?;
        make_folder(&self.output)?;
        let campaign = Campaign {
            target: &self.command.target(self.crash_status),
            mutator: &mutator,
            corpus: &corpus.specimens,
            names: &corpus.names,
            seed: self.mutation.seed,
            folder: &self.output,
        };
        let (termination, stop) = (stop_on_termination()?, stop_on_interrupt()?);
        let status = status_line()?;
        let mut tally =
            campaign.run(self.count.unwrap_or(u64::MAX), &stop.within(self.time), |tally| {
                let rate = tally.runs as f64 / status.elapsed().as_secs_f64();
                status.set_message(format!("{}, {rate:.0} a second", counts(tally)));
            })?;

        // The first interrupt ends the search, and a second the reductions.
        let (was_interrupted, stop) = (stop.is_requested(), stop_on_interrupt()?);
        let reduces = !self.no_reduce && !termination.is_requested();
        for finding in tally.findings.values_mut().filter(|_| reduces) {
            let name = finding.failure.name();
            let on_gain =
                |size, _: &str| status.set_message(format!("reducing {name}: {size} bytes"));
            campaign.reduce(finding, stop.within(Some(self.reduce_time)), &on_gain)?;
        }
        status.finish_and_clear();

        report(&tally, self.json)?;
        if let Some(run) = &tally.last_rejection
            && tally.rejected == tally.runs
            && !self.mutation.invalid
        {
            warn(format_args!(
                "the command rejected every mutant, the last with {run}; are its arguments and \
                 its version right?"
            ));
        }
        ensure!(tally.findings.is_empty(), Reported);
        let has_budget = self.count.is_some() || self.time.is_some();
        ensure!(!(was_interrupted && has_budget), "interrupted");
        Ok(())
    }
}

fn counts(Tally { runs, rejected, findings, .. }: &Tally) -> String {
    let failed: u64 = findings.values().map(|finding| finding.count).sum();
    format!("{runs} runs, {rejected} rejected, {failed} failed, {} distinct", findings.len())
}

fn report(tally: &Tally, as_json: bool) -> Result<()> {
    let findings = Vec::from_iter(tally.findings.values());
    if as_json {
        let Tally { runs, rejected, .. } = tally;
        return print_json(
            &serde_json::json!({ "runs": runs, "rejected": rejected, "findings": findings }),
        );
    }
    print(|out| {
        for Finding { failure, count, replay, .. } in findings {
            writeln!(out, "{} ({count}x): {}\n    {replay}", failure.name(), failure.signature)?;
        }
        Ok(writeln!(out, "{}", counts(tally))?)
    })
}
