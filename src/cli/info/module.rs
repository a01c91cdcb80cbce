//! What `info` says of one module.

use std::io::Write;

use anyhow::Result;
use bitsmith::bitcode::ir::{Global, GlobalKind, SummaryKind};
use bitsmith::bitcode::{self, ErrorKind, Module};
use serde::Serialize;

const UNKNOWN_PRODUCER: &str = "before LLVM 3.8";

#[derive(Serialize)]
pub struct ModuleInfo {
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

impl ModuleInfo {
    pub fn of(module: &Module, member: Option<&str>) -> bitcode::Result<Self> {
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

    pub fn write_briefly(&self, out: &mut dyn Write) -> Result<()> {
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

    pub fn write(&self, out: &mut dyn Write) -> Result<()> {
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
