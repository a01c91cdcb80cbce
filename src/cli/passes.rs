//! `bitsmith passes`

use anyhow::Result;
use bitsmith::passes::Registry;
use clap::Args;

use super::shared::{print, print_json};

const EXAMPLES: &str = "Example:
  bitsmith passes --json";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Arguments {
    pub fn run(self) -> Result<()> {
        let registry = Registry::default();
        if self.json {
            return print_json(&registry.passes());
        }
        print(|out| {
            for pass in registry.passes() {
                writeln!(out, "{:24} {}", pass.name, pass.summary)?;
                for option in pass.options {
                    writeln!(
                        out,
                        "  {:22} {}",
                        format!("{}={}", option.name, option.value),
                        option.help
                    )?;
                }
            }
            Ok(())
        })
    }
}
