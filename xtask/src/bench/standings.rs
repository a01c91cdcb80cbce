//! Running the races on every module, and summing each row up.

use std::collections::HashMap;

use anyhow::Result;

use super::corpus::{MODULES, Module};
use super::derived;
use super::measure::{self, Cores, Cost};
use super::races::{RACES, Race};
use crate::lab::Lab;
use crate::llvm::Llvm;

/// How one row did on one module.
struct Outcome {
    module: &'static Module,
    peer: Cost,
    all_cores: Cost,
    one_core: Cost,
}

impl Outcome {
    fn speedup(&self) -> f64 {
        self.peer.milliseconds / self.all_cores.milliseconds
    }
}

/// Each time goes to standard error as it comes.
pub fn print_table(is_chosen: impl Fn(&str) -> bool, rounds: usize) -> Result<()> {
    let mut outcomes: HashMap<_, Vec<_>> = HashMap::new();
    for module in MODULES {
        let lab = Lab::new(Llvm::CURRENT)?;
        lab.import_as(&module.path()?, "in.bc")?;
        for race in RACES.iter().filter(|race| (race.suits)(module)) {
            for (name, outcome) in run(&lab, module, race, &is_chosen, rounds)? {
                let [peer, all, one] = [outcome.peer, outcome.all_cores, outcome.one_core]
                    .map(|cost| cost.milliseconds);
                eprintln!(
                    "{name} {}: {all:.1} ms, on one core {one:.1}, peer {peer:.1}",
                    module.name
                );
                outcomes.entry(name).or_default().push(outcome);
            }
        }
    }
    println!("| Row | Peer | Speed-up | Worst module | One core | 2 KB module | Memory |");
    println!("|---|---|--:|--:|--:|--:|--:|");
    for race in RACES {
        let peer = race.peer.split(' ').next().unwrap_or_default().trim_start_matches("./");
        for (name, _) in race.rows.iter().filter(|(name, _)| is_chosen(name)) {
            println!("| `{name}` | {peer} | {} |", summary(&outcomes[name]));
        }
    }
    println!();
    Ok(())
}

fn run(
    lab: &Lab,
    module: &'static Module,
    race: &Race,
    is_chosen: impl Fn(&str) -> bool,
    rounds: usize,
) -> Result<Vec<(&'static str, Outcome)>> {
    let rows: Vec<_> = race.rows.iter().filter(|(name, _)| is_chosen(name)).collect();
    if rows.is_empty() {
        return Ok(Vec::new());
    }
    let mut runs = vec![(race.peer, Cores::All)];
    runs.extend(rows.iter().flat_map(|&&(_, line)| [(line, Cores::All), (line, Cores::One)]));
    runs.iter().try_for_each(|(line, _)| derived::make_for(lab, line))?;

    let costs = measure::in_turn(lab, &runs, rounds)?;
    let ours = rows.iter().zip(costs[1..].as_chunks().0);
    let outcomes = ours.map(|((name, _), &[all_cores, one_core])| {
        (*name, Outcome { module, peer: costs[0], all_cores, one_core })
    });
    Ok(outcomes.collect())
}

/// The cells of a row. The tiny module has one to itself, and counts in no other.
fn summary(outcomes: &[Outcome]) -> String {
    let (tiny, large): (Vec<_>, Vec<_>) = outcomes.iter().partition(|each| each.module.is_tiny());
    let geometric_mean = |ratio: fn(&Outcome) -> f64| {
        (large.iter().map(|each| ratio(each).ln()).sum::<f64>() / large.len() as f64).exp()
    };
    let speedup = geometric_mean(Outcome::speedup);
    let worst = large.iter().map(|each| each.speedup()).fold(f64::INFINITY, f64::min);
    let one_core = geometric_mean(|each| each.peer.milliseconds / each.one_core.milliseconds);
    let tiny = tiny.first().map_or(String::new(), |tiny| format!("{:.1}x", tiny.speedup()));
    let memory =
        100.0 * geometric_mean(|each| each.all_cores.peak_megabytes / each.peer.peak_megabytes);
    format!("**{speedup:.1}x** | {worst:.1}x | {one_core:.1}x | {tiny} | {memory:.0}%")
}
