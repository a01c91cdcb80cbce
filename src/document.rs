//! An input file, from opening it to writing or compiling it.

use std::path::Path;

use crate::bitcode::bitstream::Pieces;
use crate::bitcode::verify::Finding;
use crate::bitcode::{Bitcode, Bytes};
use crate::emit::{self, Emitter, LlvmEngine};
use crate::error::InFile;
use crate::passes::{Pipeline, Report};
use crate::{Cause, Result, files};

/// How much of a file is looked at to tell text from anything else.
const TEXT_SAMPLE: usize = 4096;

/// The bytes of an input, and what messages call it.
#[derive(Debug, Clone)]
pub struct Source {
    /// What messages call it.
    pub name: String,
    /// Its contents.
    pub bytes: Bytes,
}

impl Source {
    /// Reads a file, or for `-` standard input.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let name = files::display(path.as_ref(), "standard input");
        Ok(Self { bytes: files::read(path.as_ref()).in_file(&name)?, name })
    }

    /// Turns LLVM's textual form into bitcode, unverified. Anything else stays as it is.
    pub fn assembled(self, engine: &LlvmEngine) -> Result<Self> {
        let sample = &self.bytes[..self.bytes.len().min(TEXT_SAMPLE)];
        if sample.is_empty() || sample.contains(&0) || Bitcode::is_bitcode(sample) {
            return Ok(self);
        }
        let bytes = engine.assemble(&self.bytes).map_err(Cause::Text).in_file(&self.name)?;
        Ok(Self { bytes: bytes.into(), ..self })
    }
}

/// An opened input.
#[derive(Debug, Clone)]
pub struct Document {
    name: String,
    bitcode: Bitcode,
}

/// A file in memory, ready for [`write_file`](crate::write_file).
#[derive(Debug, Clone)]
pub struct Output {
    /// Its contents.
    pub bytes: Pieces,
    /// What the user should hear about.
    pub warnings: Vec<String>,
}

impl Document {
    /// Opens a bitcode file, or for `-` standard input. For text, see [`Source::assembled`].
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::parse(Source::read(path)?)
    }

    /// Opens bytes that have been read.
    pub fn parse(source: Source) -> Result<Self> {
        Ok(Self { bitcode: Bitcode::parse(source.bytes).in_file(&source.name)?, name: source.name })
    }

    /// What messages call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its modules.
    pub fn bitcode(&self) -> &Bitcode {
        &self.bitcode
    }

    /// Its modules, for editing.
    pub fn bitcode_mut(&mut self) -> &mut Bitcode {
        &mut self.bitcode
    }

    /// Runs passes over it. After an error it must not be written.
    pub fn run(&mut self, pipeline: &Pipeline) -> Result<Report> {
        pipeline.run(&mut self.bitcode).in_file(&self.name)
    }

    /// Finds every rule that it breaks, and warns of what `repair` would change.
    pub fn check(&self) -> Result<Vec<Finding>> {
        crate::passes::check(&self.bitcode).in_file(&self.name)
    }

    /// Writes it in the version that it was read in.
    pub fn write(&mut self) -> Result<Output> {
        let written = self.bitcode.write().in_file(&self.name)?;
        Ok(Output { bytes: written.bytes, warnings: written.warnings })
    }

    /// Compiles it.
    pub fn emit(&mut self, emitter: &dyn Emitter, options: &emit::Options) -> Result<Output> {
        let emitted = emitter.emit(&mut self.bitcode, options).in_file(&self.name)?;
        Ok(Output { bytes: emitted.bytes.into(), warnings: emitted.warnings })
    }
}
