//! `bitsmith rewrite`

use anyhow::Result;
use bitsmith::Document;
use clap::Args;

use super::shared::Context;
use super::transform::Transform;

#[derive(Args)]
#[command(after_help = "Example:\n  bitsmith rewrite input.bc -p repair -o output.bc")]
pub struct Arguments {
    #[command(flatten)]
    transform: Transform,
}

impl Arguments {
    pub fn run(self, context: &Context) -> Result<()> {
        self.transform.refuse_terminal()?;
        self.transform.run(context, Document::write)
    }
}
