//! `bitsmith objcopy`

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::Result;
use bitsmith::bitcode::Name;
use bitsmith::bitcode::ir::Visibility;
use bitsmith::passes::builtin::EditSymbols;
use bitsmith::passes::{self, Patterns, Pipeline, read_symbol_list};
use clap::Parser;

use super::Archives;
use super::strip::Removals;
use crate::cli::outcome::{Usage, warn, warn_of_passes};
use crate::cli::shared::Context;

/// Copy bitcode, objects and archives, editing their symbols on the way.
#[derive(Parser)]
#[command(name = "bitsmith objcopy", version, args_override_self = true)]
#[command(after_help = "Example:\n  bitsmith objcopy --redefine-sym init=lib_init libfoo.a")]
pub struct Arguments {
    /// The file to copy
    input: PathBuf,
    /// Where to write [default: over the input]
    output: Option<PathBuf>,

    /// Rename a symbol
    #[arg(long, value_name = "OLD=NEW")]
    redefine_sym: Vec<OsString>,
    /// Rename the symbols in a file of `old new` lines
    #[arg(long, value_name = "FILE")]
    redefine_syms: Vec<PathBuf>,
    /// Prefix every symbol, imports too
    #[arg(long, value_name = "PREFIX")]
    prefix_symbols: Option<OsString>,

    /// Make a definition local
    #[arg(short = 'L', long, value_name = "SYMBOL")]
    localize_symbol: Vec<OsString>,
    /// The same for each symbol in a file
    #[arg(long, value_name = "FILE")]
    localize_symbols: Vec<PathBuf>,
    /// Make every hidden definition local
    #[arg(long)]
    localize_hidden: bool,
    /// Make every other definition local
    #[arg(short = 'G', long, value_name = "SYMBOL")]
    keep_global_symbol: Vec<OsString>,
    /// The same for each symbol in a file
    #[arg(long, value_name = "FILE")]
    keep_global_symbols: Vec<PathBuf>,
    /// Make a definition global
    #[arg(long, value_name = "SYMBOL")]
    globalize_symbol: Vec<OsString>,
    /// The same for each symbol in a file
    #[arg(long, value_name = "FILE")]
    globalize_symbols: Vec<PathBuf>,
    /// Make a symbol weak
    #[arg(short = 'W', long, value_name = "SYMBOL")]
    weaken_symbol: Vec<OsString>,
    /// The same for each symbol in a file
    #[arg(long, value_name = "FILE")]
    weaken_symbols: Vec<PathBuf>,
    /// Make every global definition weak
    #[arg(long)]
    weaken: bool,
    /// Make a symbol `default`, `hidden` or `protected`
    #[arg(long, value_name = "SYMBOL=VISIBILITY")]
    set_symbol_visibility: Vec<OsString>,
    /// Take symbols as patterns of `*`, `?`, `[...]` and a leading `!`
    #[arg(short, long)]
    wildcard: bool,

    /// Remove debug info, also inside embedded bitcode
    #[arg(short = 'g', long)]
    strip_debug: bool,
    #[command(flatten)]
    removals: Removals,
    #[command(flatten)]
    archives: Archives,
}

impl Arguments {
    pub fn run(self, context: &Context) -> Result<()> {
        let (edit, mut pipeline) = (self.symbol_edits()?, Pipeline::default());
        if !edit.is_idle() {
            pipeline.push(edit);
        }
        pipeline.set_brief(true);
        let output = self.output.as_deref();
        let document = self.archives.edit(context, &self.input, output, |document| {
            warn_of_passes(&document.run(&pipeline)?, document.name());
            self.removals.apply(document, self.strip_debug)
        })?;
        // The process is about to end, which frees a large library faster than its destructors do.
        std::mem::forget(document);
        Ok(())
    }

    fn symbol_edits(&self) -> Result<EditSymbols> {
        let mut edit = EditSymbols::named("objcopy");
        for pair in &self.redefine_sym {
            let (old, new) = split(pair, "--redefine-sym takes OLD=NEW")?;
            edit.renames.insert(Name::new(old), Name::new(new))?;
        }
        self.redefine_syms.iter().try_for_each(|file| edit.renames.add_file(file))?;
        for pair in &self.set_symbol_visibility {
            let complaint = "--set-symbol-visibility takes SYMBOL=default, hidden or protected";
            let (symbol, keyword) = split(pair, complaint)?;
            let mut choices =
                [Visibility::Default, Visibility::Hidden, Visibility::Protected].into_iter();
            let visibility = choices
                .find(|choice| choice.keyword().as_bytes() == keyword)
                .ok_or_else(|| Usage(complaint.to_owned()))?;
            let mut symbols = Patterns::default();
            self.add(&mut symbols, symbol)?;
            edit.visibilities.push((symbols, visibility));
        }
        edit.prefix = self
            .prefix_symbols
            .as_ref()
            .map(|prefix| Name::new(prefix.as_encoded_bytes()))
            .unwrap_or_default();
        edit.localize = self.symbols(&self.localize_symbol, &self.localize_symbols)?;
        edit.keep_global = self.symbols(&self.keep_global_symbol, &self.keep_global_symbols)?;
        if let (true, [file, ..]) = (edit.keep_global.is_empty(), &self.keep_global_symbols[..]) {
            warn(format_args!("{}: it names no symbol, so all stay global", file.display()));
        }
        edit.globalize = self.symbols(&self.globalize_symbol, &self.globalize_symbols)?;
        edit.weaken = self.symbols(&self.weaken_symbol, &self.weaken_symbols)?;
        (edit.localize_hidden, edit.weaken_all) = (self.localize_hidden, self.weaken);
        Ok(edit)
    }

    fn symbols(&self, named: &[OsString], files: &[PathBuf]) -> passes::Result<Patterns> {
        let mut symbols = Patterns::default();
        named.iter().try_for_each(|symbol| self.add(&mut symbols, symbol.as_encoded_bytes()))?;
        files.iter().try_for_each(|file| {
            read_symbol_list(file, |symbol| self.add(&mut symbols, &symbol))
        })?;
        Ok(symbols)
    }

    fn add(&self, symbols: &mut Patterns, symbol: &[u8]) -> passes::Result<()> {
        match self.wildcard {
            true => symbols.add_glob(symbol)?,
            false => symbols.add_name(symbol),
        }
        Ok(())
    }
}

fn split<'a>(pair: &'a OsString, complaint: &str) -> Result<(&'a [u8], &'a [u8]), Usage> {
    bstr::ByteSlice::split_once_str(pair.as_encoded_bytes(), "=")
        .ok_or_else(|| Usage(complaint.to_owned()))
}
