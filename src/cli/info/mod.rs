//! `bitsmith info`

mod module;
mod sizes;

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context as _, Result};
use bitsmith::Document;
use bitsmith::bitcode::Bitcode;
use bitsmith::container::ContainerKind;
use clap::Args;
use serde::Serialize;

use self::module::ModuleInfo;
use self::sizes::add_sizes;
use super::outcome::for_each_input;
use super::shared::{Context, print, print_json};

const BAR_WIDTH: usize = 40;

const EXAMPLES: &str = "Examples:
  bitsmith info input.bc
  bitsmith info --json libfoo.a";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Bitcode, LLVM assembly, or files that hold bitcode
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,

    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct FileInfo {
    file: String,
    bytes: usize,
    /// Absent for lone bitcode.
    container: Option<&'static str>,
    members: usize,
    modules: Vec<ModuleInfo>,
    /// The largest first.
    sizes: Vec<Share>,
}

#[derive(Serialize)]
struct Share {
    part: &'static str,
    bytes: usize,
}

impl Arguments {
    pub fn run(self, context: &Context) -> Result<()> {
        let mut files = Vec::new();
        let outcome = for_each_input(&self.inputs, |path| {
            FileInfo::of(&context.open(path)?).map(|file| files.push(file))
        });
        match self.json {
            true => print_json(&files)?,
            false => print(|out| {
                files.iter().enumerate().try_for_each(|(index, file)| file.write(out, index > 0))
            })?,
        }
        outcome
    }
}

impl FileInfo {
    fn of(document: &Document) -> Result<Self> {
        document.require_bitcode()?;
        let container = match document.kind() {
            ContainerKind::Single => document.members()[0].is_native().then_some("object"),
            ContainerKind::Archive => Some("archive"),
            ContainerKind::ThinArchive => Some("thin archive"),
            ContainerKind::Rlib => Some("rlib"),
            ContainerKind::Universal => Some("universal file"),
        };
        let (mut modules, mut sizes) = (Vec::new(), BTreeMap::new());
        for member in document.members() {
            let describe = |file: &Bitcode| {
                let path = container.map(|_| member.path());
                let mut each = file.modules().iter().map(|module| ModuleInfo::of(module, path));
                let (sized, described) = rayon::join(
                    || add_sizes(file, &mut sizes),
                    || each.try_for_each(|module| module.map(|module| modules.push(module))),
                );
                sized.and(described)
            };
            member
                .bitcode()
                .iter()
                .try_for_each(describe)
                .with_context(|| member.path().to_owned())?;
        }
        let in_bitcode: usize = sizes.values().sum();
        sizes.insert("not bitcode", document.size().saturating_sub(in_bitcode));
        let mut sizes: Vec<_> = sizes
            .into_iter()
            .map(|(part, bytes)| Share { part, bytes })
            .filter(|share| share.bytes > 0)
            .collect();
        sizes.sort_by_key(|share| std::cmp::Reverse(share.bytes));
        let (file, members) = (document.name().to_owned(), document.members().len());
        Ok(Self {
            file,
            bytes: document.size().max(in_bitcode),
            container,
            members,
            modules,
            sizes,
        })
    }

    fn write(&self, out: &mut dyn Write, follows_another: bool) -> Result<()> {
        writeln!(
            out,
            "{}{}: {} bytes",
            if follows_another { "\n" } else { "" },
            self.file,
            self.bytes
        )?;
        if let Some(container) = self.container {
            writeln!(
                out,
                "  {:14}{container}; members: {}, modules: {}",
                "container",
                self.members,
                self.modules.len()
            )?;
        }
        for (number, module) in (1..).zip(&self.modules) {
            match (self.members, self.modules.len()) {
                (2.., _) => module.write_briefly(out)?,
                (_, 1) => module.write(out)?,
                (_, count) => {
                    writeln!(out, "module {number} of {count}")?;
                    module.write(out)?;
                }
            }
        }
        writeln!(out)?;
        let largest = self.sizes.first().map_or(1, |share| share.bytes);
        for Share { part, bytes } in &self.sizes {
            let percent = 100.0 * *bytes as f64 / self.bytes as f64;
            let bar = "█".repeat((bytes * BAR_WIDTH + largest / 2) / largest);
            writeln!(
                out,
                "{}",
                format!("  {part:14}{bytes:>11} {percent:5.1}%  {bar}").trim_end()
            )?;
        }
        Ok(())
    }
}
