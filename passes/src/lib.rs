#![doc = include_str!("../README.md")]
//!
//! A [`Pass`] of your own joins a [`Pipeline`] through [`Pipeline::push`], or by name through a
//! [`Registry`].

pub mod builtin;
mod check;
mod error;
mod options;
mod patterns;
mod pipeline;
mod registry;
mod report;
mod side_effects;
mod symbol_map;
pub mod symbols;
mod text_file;
mod verify_each;

use std::path::Path;

use bitsmith_bitcode::{Bitcode, BodyEdits, Module};
pub use check::check;
pub use error::{Error, Result};
pub use options::{OptionInfo, Options};
pub use patterns::Patterns;
pub use pipeline::{Pipeline, Subject, run_pass, run_pass_before_write};
pub use registry::{PassInfo, Registry};
pub use report::{Change, PassReport, Place, Report};
pub use side_effects::allow_side_effects;
pub use symbol_map::{SymbolMap, read_symbol_list};
pub use text_file::{read_text_file, split_words};

/// An edit of a module.
///
/// A pass takes `&mut` access only to what it changes, so that the rest is copied as bytes. After
/// an error the module may be half edited, and must not be written.
pub trait Pass: Send + Sync {
    /// What reports and errors call it.
    fn name(&self) -> &str;

    /// Edits one module, and records what it changed.
    fn run(&self, module: &mut Module, report: &mut PassReport) -> Result<()>;

    /// Edits each module of a file. Override it if the two halves of a split LTO unit must agree.
    fn run_on_file(&self, file: &mut Bitcode, report: &mut PassReport) -> Result<()> {
        file.modules_mut().iter_mut().try_for_each(|module| self.run(module, report))
    }

    /// Like [`Self::run_on_file`], for a file that is about to be written. A pass that edits most
    /// bodies can leave that to [`Bitcode::write_with`], which takes a fraction of the memory.
    fn run_before_write(&self, file: &mut Bitcode, report: &mut PassReport) -> Result<BodyEdits> {
        self.run_on_file(file, report).map(|()| BodyEdits::new())
    }

    /// What it means for the machine code in an archive or beside embedded bitcode.
    fn reach(&self) -> Reach<'_> {
        Reach::Behaviour
    }

    /// What to tell the user once every module has been edited, such as a pattern that never
    /// matched.
    fn warnings(&self) -> Vec<String> {
        Vec::new()
    }

    /// Where the user wants a map of the symbols that it renamed.
    fn map_file(&self) -> Option<&Path> {
        None
    }
}

/// What a pass means for machine code, which it cannot edit itself.
#[derive(Clone, Copy)]
pub enum Reach<'a> {
    /// It changes what the program does, so machine code beside the bitcode would disagree with it.
    Behaviour,
    /// It changes nothing that machine code shows.
    Bitcode,
    /// Native debug info is to go too.
    DebugInfo,
    /// These rules are to be planned over the whole input, and applied to native symbols too.
    Symbols(&'a dyn symbols::SymbolRules),
    /// The bitcode inside native objects is to go.
    EmbeddedBitcode,
}
