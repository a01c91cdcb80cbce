//! `bitsmith rewrite`

use anyhow::Result;
use bitsmith::Document;
use clap::Args;

use super::shared::{Context, refuse_terminal};
use super::transform::Transform;

const EXAMPLES: &str = "Examples:
  bitsmith rewrite input.bc -p repair -o output.bc
  bitsmith rewrite libfoo.a -p 'prefix-symbols<prefix=v2_>' --symbol-header v2.h -o libv2.a
  bitsmith rewrite input.bc -p strip-debug --json --timings -o output.bc

`bitsmith passes` lists the passes.";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    #[command(flatten)]
    transform: Transform,
}

impl Arguments {
    pub fn run(self, context: &Context) -> Result<()> {
        refuse_terminal(&self.transform.output)?;
        self.transform.run(context, "encode", Document::rewrite)
    }
}
