//! `bitsmith dump`

use std::borrow::Cow;
use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use bitsmith::Document;
use bitsmith::bitcode::bitstream::{Event, Record, walk};
use bitsmith::bitcode::{self, Bitcode, Bytes, Name, Stream, codes};
use clap::Args;
use serde::Serialize;
use serde_json::json;

use super::shared::{Context, print};

/// A blob's first bytes are enough to recognise it. JSON has them all.
const SHOWN_BLOB_BYTES: usize = 160;

const EXAMPLES: &str = "Examples:
  bitsmith dump input.bc
  bitsmith dump --json input.bc";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Bitcode, LLVM assembly, or a file that holds bitcode
    input: PathBuf,

    /// Print one JSON object on each line
    #[arg(long)]
    json: bool,
}

impl Arguments {
    pub fn run(self, context: &Context) -> Result<()> {
        let source = context.read(&self.input)?;
        // Lone bitcode is not parsed first, so that a damaged file shows all that precedes its
        // fault.
        if Bitcode::is_bitcode(&source.bytes) {
            print(|out| self.write(out, &source.name, &source.bytes))?;
            return match Bitcode::parse(source.bytes) {
                Err(error) if error.kind() != bitcode::ErrorKind::Unsupported => {
                    Err(anyhow::Error::from(error).context(source.name))
                }
                _ => Ok(()),
            };
        }
        let document = Document::parse(source)?;
        document.require_bitcode()?;
        print(|out| {
            for (member, file) in document
                .members()
                .iter()
                .flat_map(|member| member.bitcode().iter().map(move |file| (member, file)))
            {
                match self.json {
                    true => writeln!(out, "{}", json!({ "member": member.path() }))?,
                    false => writeln!(out, "# {}", member.path())?,
                }
                self.write(out, member.path(), file.original())?;
            }
            Ok(())
        })
    }

    fn write(&self, out: &mut dyn Write, name: &str, file: &Bytes) -> Result<()> {
        let outcome = Stream::parse(file).map_err(anyhow::Error::from).and_then(|stream| {
            let (mut line, mut depth) = (Vec::new(), 0);
            let mut write_line = |event: Event<'_>| {
                line.clear();
                match self.json {
                    true => write_json(&mut line, &stream.bytes, event)?,
                    false => write_text(&mut line, &stream.bytes, event, &mut depth)?,
                }
                line.push(b'\n');
                anyhow::Ok(out.write_all(&line)?)
            };
            stream.blocks.iter().try_for_each(|span| walk(&stream.bytes, span, &mut write_line))
        });
        outcome.map_err(|error| {
            if error.is::<bitcode::Error>() { error.context(name.to_owned()) } else { error }
        })
    }
}

fn name_or_number(name: Option<&'static str>, kind: &str, number: u32) -> Cow<'static, str> {
    name.map_or_else(|| format!("{kind}_{number}").into(), Cow::from)
}

fn block_name(id: u32) -> Cow<'static, str> {
    name_or_number(codes::block::name(id), "BLOCK", id)
}

fn record_name(block: u32, record: &Record) -> Cow<'static, str> {
    name_or_number(codes::record_name(block, record.code), "RECORD", record.code)
}

fn write_text(line: &mut Vec<u8>, bytes: &[u8], event: Event<'_>, depth: &mut usize) -> Result<()> {
    *depth -= usize::from(matches!(event, Event::Leave(_)));
    line.resize(2 * *depth, b' ');
    match event {
        Event::Enter(span) => {
            *depth += 1;
            let (name, start, length) = (block_name(span.id), span.header / 8, span.contents.len());
            write!(line, "{name} {{  # at {start:#x}, {length} bytes")?;
        }
        Event::Leave(_) => line.push(b'}'),
        Event::Record(span, record) => write_record(line, bytes, span.id, record)?,
    }
    Ok(())
}

fn write_record(line: &mut Vec<u8>, bytes: &[u8], block: u32, record: &Record) -> Result<()> {
    line.extend_from_slice(record_name(block, record).as_bytes());
    let text = codes::text_start(block, record.code).and_then(|start| {
        record.operands.get(start..)?.iter().map(|&byte| u8::try_from(byte).ok()).collect()
    });
    let text: Vec<u8> = text.unwrap_or_default();
    for &number in &record.operands[..record.operands.len() - text.len()] {
        line.push(b' ');
        line.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
    }
    if !text.is_empty() {
        write!(line, " \"{}\"", Name::escape(&text))?;
    }
    if let Some(blob) = record.blob.clone().map(|blob| &bytes[blob]) {
        let shown = &blob[..blob.len().min(SHOWN_BLOB_BYTES)];
        let more = if shown.len() < blob.len() { "..." } else { "" };
        write!(line, " [{} bytes] \"{}\"{more}", blob.len(), Name::escape(shown))?;
    }
    Ok(())
}

#[derive(Serialize)]
#[serde(untagged)]
enum JsonLine<'a> {
    Enter {
        enter: Cow<'a, str>,
        id: u32,
        bit: usize,
        bytes: usize,
    },
    Leave {
        leave: Cow<'a, str>,
    },
    Record {
        record: Cow<'a, str>,
        code: u32,
        bit: usize,
        operands: &'a [u64],
        blob: Option<String>,
    },
}

fn write_json(line: &mut Vec<u8>, bytes: &[u8], event: Event<'_>) -> Result<()> {
    let json = match event {
        Event::Enter(span) => JsonLine::Enter {
            enter: block_name(span.id),
            id: span.id,
            bit: span.header,
            bytes: span.contents.len(),
        },
        Event::Leave(span) => JsonLine::Leave { leave: block_name(span.id) },
        Event::Record(span, record) => JsonLine::Record {
            record: record_name(span.id, record),
            code: record.code,
            bit: record.position,
            operands: &record.operands,
            blob: record.blob.clone().map(|blob| Name::escape(&bytes[blob]).to_string()),
        },
    };
    Ok(serde_json::to_writer(line, &json)?)
}
