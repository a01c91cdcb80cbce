//! `bitsmith info`

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context as _, Result};
use bitsmith::Document;
use bitsmith::bitcode::bitstream::{Event, walk};
use bitsmith::bitcode::codes::block;
use bitsmith::bitcode::ir::{Global, GlobalKind, SummaryKind};
use bitsmith::bitcode::{self, Bitcode, ErrorKind, Module};
use bitsmith::container::ContainerKind;
use clap::Args;
use serde::Serialize;

use super::outcome::for_each_input;
use super::shared::{Context, print, print_json};

const BAR_WIDTH: usize = 40;
const UNKNOWN_PRODUCER: &str = "before LLVM 3.8";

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

#[derive(Serialize)]
struct ModuleInfo {
    #[serde(skip_serializing_if = "Option::is_none")]
    member: Option<String>,
    producer: Option<String>,
    triple: String,
    data_layout: String,
    source: Option<String>,
    summary: Option<&'static str>,
    functions: Count,
    variables: Count,
    aliases: usize,
    ifuncs: usize,
    comdats: usize,
    /// Absent for a module that is too old or too new to decode.
    contents: Option<Contents>,
}

#[derive(Serialize)]
struct Count {
    defined: usize,
    declared: usize,
}

#[derive(Serialize)]
struct Contents {
    typed_pointers: bool,
    types: usize,
    blocks: usize,
    instructions: usize,
    metadata: usize,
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
                add_sizes(file, &mut sizes)?;
                let path = container.map(|_| member.path());
                file.modules().iter().try_for_each(|module| {
                    ModuleInfo::of(module, path).map(|module| modules.push(module))
                })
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

impl ModuleInfo {
    fn of(module: &Module, member: Option<&str>) -> bitcode::Result<Self> {
        let count = |is_wanted: fn(&GlobalKind) -> bool| {
            let wanted = module.globals().values().filter(|global| is_wanted(&global.kind));
            let declared = wanted.clone().filter(|global| Global::is_declaration(global)).count();
            Count { defined: wanted.count() - declared, declared }
        };
        let header = module.header();
        Ok(Self {
            member: member.map(str::to_owned),
            producer: module.producer().map(ToString::to_string),
            triple: header.triple.to_string(),
            data_layout: header.data_layout.to_string(),
            source: header.source_filename.as_ref().map(ToString::to_string),
            summary: module
                .summary_kind()
                .map(|kind| if kind == SummaryKind::Thin { "thin" } else { "full" }),
            functions: count(|kind| matches!(kind, GlobalKind::Function(_))),
            variables: count(|kind| matches!(kind, GlobalKind::Variable(_))),
            aliases: count(|kind| matches!(kind, GlobalKind::Alias(_))).defined,
            ifuncs: count(|kind| matches!(kind, GlobalKind::Ifunc(_))).defined,
            comdats: module.comdats().len(),
            contents: match Contents::of(module) {
                Err(error) if error.kind() == ErrorKind::Unsupported => None,
                contents => Some(contents?),
            },
        })
    }

    fn write_briefly(&self, out: &mut dyn Write) -> Result<()> {
        let (member, producer) = (
            self.member.as_deref().unwrap_or_default(),
            self.producer.as_deref().unwrap_or(UNKNOWN_PRODUCER),
        );
        let (triple, summary, functions) =
            (&self.triple, self.summary.unwrap_or("no"), self.functions.defined);
        Ok(writeln!(
            out,
            "  {member}: {producer}, {triple}, {summary} summary, functions: {functions}"
        )?)
    }

    fn write(&self, out: &mut dyn Write) -> Result<()> {
        let mut line = |label: &str, value: &str| {
            writeln!(out, "  {label:14}{}", if value.is_empty() { "none" } else { value })
        };
        let count =
            |count: &Count| format!("{} defined, {} declared", count.defined, count.declared);
        line("producer", self.producer.as_deref().unwrap_or(UNKNOWN_PRODUCER))?;
        line("triple", &self.triple)?;
        line("source", self.source.as_deref().unwrap_or_default())?;
        line("summary", &self.summary.map(|kind| format!("{kind} LTO")).unwrap_or_default())?;
        line("functions", &count(&self.functions))?;
        line("variables", &count(&self.variables))?;
        for (label, count) in
            [("aliases", self.aliases), ("ifuncs", self.ifuncs), ("comdats", self.comdats)]
        {
            if count > 0 {
                line(label, &count.to_string())?;
            }
        }
        if let Some(Contents { typed_pointers, types, blocks, instructions, metadata }) =
            self.contents
        {
            line("instructions", &format!("{instructions} in {blocks} blocks"))?;
            line(
                "types",
                &format!(
                    "{types}, with {} pointers",
                    if typed_pointers { "typed" } else { "opaque" }
                ),
            )?;
            line("metadata", &format!("{metadata} items"))?;
        }
        Ok(())
    }
}

impl Contents {
    fn of(module: &Module) -> bitcode::Result<Self> {
        let view = module.view()?;
        let types = view.types.count();
        let bodies = module.inspect_bodies(|function| {
            let body = function.body;
            Ok::<_, bitcode::Error>([
                body.block_count(),
                body.instruction_count(),
                body.metadata.len(),
            ])
        })?;
        let [blocks, instructions, local_metadata] =
            std::array::from_fn(|index| bodies.iter().map(|counts| counts[index]).sum());
        let metadata = view.metadata.items.len() + local_metadata;
        Ok(Self {
            typed_pointers: view.types.has_typed_pointers(),
            types,
            blocks,
            instructions,
            metadata,
        })
    }
}

/// Where the bytes go. A block's bytes leave out those of the blocks inside it.
fn add_sizes(file: &Bitcode, sizes: &mut BTreeMap<&'static str, usize>) -> bitcode::Result<()> {
    *sizes.entry(OTHER).or_default() += file.original().len();
    let mut open = vec![OTHER];
    for span in &file.stream().blocks {
        walk(&file.stream().bytes, span, &mut |event| {
            match event {
                Event::Enter(span) => {
                    let bytes = span.contents.end - span.header.div_ceil(8);
                    *sizes.entry(open[open.len() - 1]).or_default() -= bytes;
                    *sizes.entry(part(span.id)).or_default() += bytes;
                    open.push(part(span.id));
                }
                Event::Leave(_) => _ = open.pop(),
                Event::Record(..) => {}
            }
            Ok::<_, bitcode::Error>(())
        })?;
    }
    Ok(())
}

const OTHER: &str = "other";

fn part(id: u32) -> &'static str {
    match id {
        block::MODULE => "globals",
        block::FUNCTION => "instructions",
        block::CONSTANTS => "constants",
        block::TYPES => "types",
        block::ATTRIBUTE_LISTS | block::ATTRIBUTE_GROUPS => "attributes",
        block::METADATA | block::METADATA_KINDS => "metadata",
        block::METADATA_ATTACHMENTS => "attachments",
        block::STRTAB | block::VALUE_NAMES => "names",
        block::SYMTAB => "symbol table",
        block::USE_LISTS => "use lists",
        block::THIN_LTO_SUMMARY | block::FULL_LTO_SUMMARY => "summary",
        _ => OTHER,
    }
}
