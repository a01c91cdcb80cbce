//! `bitsmith nm`

use std::borrow::Cow;
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::sync::LazyLock;

use anyhow::Result;
use bitsmith::bitcode::Name;
use bitsmith::bitcode::symbols::{Binding, Definition};
use bitsmith::container::{self, Container, ContainerKind, Kind, Leaf};
use bitsmith::{ListOptions, ListedSymbol, Listing, list_symbols};
use clap::{Parser, ValueEnum};
use rayon::prelude::*;
use serde::Serialize;

use crate::cli::outcome::for_each_input;
use crate::cli::shared::{Context, print, print_json};

/// List the symbols of bitcode, objects and archives.
#[derive(Parser)]
#[command(name = "bitsmith nm", version, args_override_self = true)]
#[command(after_help = "Example:\n  bitsmith nm -g --defined-only libfoo.a")]
pub struct Arguments {
    /// The files to list
    #[arg(default_value = "a.out", value_name = "INPUT")]
    inputs: Vec<PathBuf>,

    /// Only the symbols that other objects can see
    #[arg(short = 'g', long)]
    extern_only: bool,
    /// Only references
    #[arg(short, long)]
    undefined_only: bool,
    /// Only definitions
    #[arg(short = 'U', long)]
    defined_only: bool,
    /// List a fat object's machine code instead of its bitcode
    #[arg(long)]
    no_llvm_bc: bool,

    /// How to print each symbol
    #[arg(short, long, value_enum, default_value_t = Format::Bsd)]
    format: Format,
    /// The same as --format=bsd
    #[arg(short = 'B')]
    bsd: bool,
    /// The same as --format=posix
    #[arg(short = 'P', long)]
    portability: bool,
    /// The same as --format=just-symbols
    #[arg(short, long)]
    just_symbol_name: bool,
    /// Start each line with the file's name
    #[arg(short = 'A', visible_short_alias = 'o', long)]
    print_file_name: bool,
    /// Demangle the names of C++ and Rust
    #[arg(short = 'C', long)]
    demangle: bool,
    /// Keep the order of the file
    #[arg(short = 'p', long)]
    no_sort: bool,
    /// Print an archive's index first
    #[arg(short = 'M', visible_short_alias = 's', long)]
    print_armap: bool,
    /// Print JSON, with each global's name in the IR and its GUID
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    Bsd,
    Posix,
    JustSymbols,
}

impl Arguments {
    pub fn run(mut self, context: &Context) -> Result<()> {
        self.format = match () {
            () if self.just_symbol_name => Format::JustSymbols,
            () if self.portability => Format::Posix,
            () if self.bsd => Format::Bsd,
            () => self.format,
        };
        let mut files = Vec::new();
        let outcome = for_each_input(&self.inputs, |input| {
            let source = context.read(input)?;
            let container = source.container()?;
            let lists: Vec<_> = container.leaves().par_iter().map(|leaf| self.list(leaf)).collect();
            let lists = lists.into_iter().collect::<bitsmith::Result<Vec<_>>>()?;
            let members = container
                .leaves()
                .iter()
                .zip(lists)
                .filter(|(leaf, _)| leaf.kind() != Kind::Foreign);
            match self.json {
                true => {
                    files.extend(members.map(|(leaf, listing)| {
                        JsonFile::new(leaf, &listing.symbols, self.demangle)
                    }))
                }
                false => print(|out| {
                    self.write_index(out, &container)?;
                    members.into_iter().try_for_each(|(leaf, listing)| {
                        self.write_member(out, &source.name, &container, leaf, &listing)
                    })
                })?,
            }
            Ok(())
        });
        if self.json {
            print_json(&files)?;
        }
        outcome
    }

    fn list(&self, leaf: &Leaf) -> bitsmith::Result<Listing> {
        let options = ListOptions { with_ir: self.json, prefers_machine_code: self.no_llvm_bc };
        let Listing { mut symbols, is_64_bit } = list_symbols(leaf, options)?;
        symbols.retain(|symbol| {
            let is_undefined = symbol.definition == Definition::Undefined;
            !(self.extern_only && symbol.binding == Binding::Local)
                && if is_undefined { !self.defined_only } else { !self.undefined_only }
        });
        if !self.no_sort {
            let order = |left: &ListedSymbol, right: &ListedSymbol| {
                (&left.name[..], left.size, left.value).cmp(&(
                    &right.name[..],
                    right.size,
                    right.value,
                ))
            };
            symbols.par_sort_by(order);
        }
        Ok(Listing { symbols, is_64_bit })
    }

    fn spelled<'a>(&self, name: &'a [u8]) -> Cow<'a, [u8]> {
        match self.demangle.then(|| demangled(name)).flatten() {
            Some(name) => printable(name.as_bytes()).into_owned().into(),
            None => printable(name),
        }
    }

    fn format_for(&self, leaf: &Leaf) -> Format {
        let is_macho = leaf.kind() == Kind::Object(container::Format::MachO);
        // Scripts for Apple's nm expect bare names from `-u`.
        match self.format {
            Format::Bsd if is_macho && self.undefined_only => Format::JustSymbols,
            format => format,
        }
    }

    fn write_index(&self, out: &mut dyn Write, container: &Container) -> Result<()> {
        let index = if self.print_armap { container.index()? } else { Vec::new() };
        if index.is_empty() {
            return Ok(());
        }
        writeln!(out, "Archive map")?;
        for (symbol, member) in index {
            out.write_all(&[&printable(symbol), &b" in "[..], &printable(member), b"\n"].concat())?;
        }
        Ok(writeln!(out)?)
    }

    fn write_member(
        &self,
        out: &mut dyn Write,
        file: &str,
        container: &Container,
        leaf: &Leaf,
        listing: &Listing,
    ) -> Result<()> {
        let member = match container.kind() {
            ContainerKind::Single => None,
            // Only the whole path tells one architecture's member from another's.
            ContainerKind::Universal => Some(leaf.path().to_owned()),
            _ => Some(String::from_utf8_lossy(&printable(leaf.name())).into_owned()),
        };
        let format = self.format_for(leaf);
        let lead = match (&member, format) {
            _ if !self.print_file_name => String::new(),
            (Some(member), Format::Posix) => format!("{file}[{member}]: "),
            (Some(member), _) => format!("{file}:{member}: "),
            (None, _) => format!("{file}: "),
        };
        if !self.print_file_name && (member.is_some() || self.inputs.len() > 1) {
            writeln!(out, "\n{}:", member.as_deref().unwrap_or(file))?;
        }
        let width = if listing.is_64_bit { 16 } else { 8 };
        let (unknown, blank) = ("-".repeat(width), " ".repeat(width));
        let mut line = Vec::new();
        for symbol in &listing.symbols {
            let address = |digits: usize| match (symbol.definition, symbol.value) {
                (Definition::Undefined, _) => None,
                (_, None) => Some(Cow::Borrowed(&unknown)),
                (_, Some(value)) => Some(Cow::Owned(format!("{value:0digits$x}"))),
            };
            line.clear();
            line.extend_from_slice(lead.as_bytes());
            if format == Format::Bsd {
                line.extend_from_slice(address(width).unwrap_or(Cow::Borrowed(&blank)).as_bytes());
                line.extend_from_slice(&[b' ', symbol.letter as u8, b' ']);
            }
            line.extend_from_slice(&self.spelled(&symbol.name));
            if format == Format::Posix {
                write!(
                    line,
                    " {} {} {:x}",
                    symbol.letter,
                    address(1).as_deref().map_or("0", String::as_str),
                    symbol.size
                )?;
            }
            line.push(b'\n');
            out.write_all(&line)?;
        }
        Ok(())
    }
}

/// A pipe gets a name's own bytes. A terminal would obey them, so there they are escaped.
fn printable(name: &[u8]) -> Cow<'_, [u8]> {
    static IS_TERMINAL: LazyLock<bool> = LazyLock::new(|| io::stdout().is_terminal());
    let is_unsafe = name.contains(&b'\n')
        || (*IS_TERMINAL && String::from_utf8_lossy(name).contains(char::is_control));
    if is_unsafe { Name::escape(name).to_string().into_bytes().into() } else { name.into() }
}

fn demangled(name: &[u8]) -> Option<String> {
    let name = str::from_utf8(name).ok()?;
    if name.starts_with('?') {
        return msvc_demangler::demangle(name, msvc_demangler::DemangleFlags::llvm()).ok();
    }
    // Rust's older scheme is a subset of C++'s, told apart by the hash at its end.
    let is_rust = name.trim_start_matches('_').starts_with('R') || name.contains("17h");
    let rust = is_rust
        .then(|| rustc_demangle::try_demangle(name).ok())
        .flatten()
        .map(|name| name.to_string());
    rust.or_else(|| {
        name.trim_start_matches('_')
            .starts_with('Z')
            .then(|| cpp_demangle::Symbol::new(name).ok()?.demangle().ok())?
    })
}

#[derive(Serialize)]
struct JsonFile {
    file: String,
    symbols: Vec<JsonSymbol>,
}

#[derive(Serialize)]
struct JsonSymbol {
    name: String,
    kind: char,
    #[serde(skip_serializing_if = "Option::is_none")]
    demangled: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    size: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ir_name: Option<String>,
    /// In decimal, as a string, since many readers of JSON round such large numbers.
    #[serde(skip_serializing_if = "Option::is_none")]
    guid: Option<String>,
}

impl JsonFile {
    fn new(leaf: &Leaf, symbols: &[ListedSymbol], demangles: bool) -> Self {
        let symbols = symbols.iter().map(|symbol| JsonSymbol {
            name: symbol.name.to_string(),
            kind: symbol.letter,
            demangled: demangles.then(|| demangled(&symbol.name)).flatten(),
            value: symbol.value,
            size: symbol.value.map(|_| symbol.size),
            ir_name: symbol.ir.as_ref().map(|(name, _)| name.to_string()),
            guid: symbol.ir.as_ref().map(|(_, guid)| guid.to_string()),
        });
        Self { file: leaf.path().to_owned(), symbols: symbols.collect() }
    }
}
