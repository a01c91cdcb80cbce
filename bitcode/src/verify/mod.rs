//! Whether LLVM would accept a module.
//!
//! A module is held to the rules of the release that wrote it. Ids are checked first, and the
//! other rules run only where those hold, so that they can look anything up without a guard.
//! `docs/verifier.md` lists the rules, and those of LLVM that are not among them.

mod attachments;
mod attribute_kinds;
mod attributes;
mod body;
mod calls;
mod checker;
mod constants;
mod control_flow;
mod debug_info;
mod exceptions;
mod finding;
mod funclets;
mod functions;
mod globals;
mod ids;
mod inline_asm;
mod memory;
mod memory_access;
mod must_tail;
mod named_metadata;
mod operations;
mod types;

use checker::{Checker, StatedRelease};
pub use finding::{Finding, InstructionPlace, Named, Severity, Topic};
use memory::Memory;

use crate::analysis::Dominators;
use crate::ir::{FunctionView, MetadataId};
use crate::{Error, Module, Result, parallel};

/// With fewer globals, checking them takes less time than handing them to another thread.
const MANY_GLOBALS: usize = 1024;

impl Module {
    /// Finds every rule that the module breaks: first in its tables and globals, then in each body.
    ///
    /// Bodies are checked in parallel and not kept. The error is for a file that cannot be decoded.
    pub fn verify(&self) -> Result<Vec<Finding>> {
        if self.require_editable().is_err() {
            return Err(Error::unsupported(
                "bitcode from before LLVM 3.8 leaves types unstated, so it cannot be checked; \
                 `opt` can upgrade it",
            ));
        }
        let view = self.view()?;
        let (release, is_as_read) = (StatedRelease::of(self), !self.is_edited());
        let memory = Memory::default();
        let checker = Checker::new(view, release, &memory);
        checker.check_module_ids(is_as_read);
        if checker.has_findings() {
            return Ok(checker.into_findings());
        }

        let check_tables = || Checker::new(view, release, &Memory::default()).check_tables();
        let check_bodies = || {
            self.inspect_bodies_with(|verifier: &mut FunctionVerifier, function| {
                Ok::<_, Error>(verifier.check(function, release, is_as_read))
            })
        };
        let (mut findings, bodies) =
            parallel::join(self.globals().len() >= MANY_GLOBALS, check_tables, check_bodies);
        match bodies {
            Ok(bodies) => {
                let subprograms = bodies.iter().map(|outcome| outcome.subprogram);
                checker.check_shared_subprograms(self.defined_functions().zip(subprograms));
                findings.extend(bodies.into_iter().flat_map(|outcome| outcome.findings));
                findings.extend(checker.into_findings());
            }
            // Decoding infers types from the globals that a body uses, so an edit can be at fault.
            Err(error) if self.globals().is_reshaped() => {
                let message = format!("a body is damaged, or uses a removed global: {error}");
                findings.push(Finding::new(Severity::Error, Topic::Ids, message));
            }
            Err(error) => return Err(error),
        }
        Ok(findings)
    }

    /// Like [`Self::verify`], but for everything other than the bodies.
    pub fn verify_tables(&self) -> Result<Vec<Finding>> {
        let memory = Memory::default();
        let checker = Checker::new(self.view()?, StatedRelease::of(self), &memory);
        checker.check_module_ids(!self.is_edited());
        Ok(if checker.has_findings() { checker.into_findings() } else { checker.check_tables() })
    }
}

impl Checker<'_> {
    fn check_tables(self) -> Vec<Finding> {
        self.check_constants(self.constants, None);
        self.check_globals();
        self.check_named_metadata();
        self.into_findings()
    }
}

/// Checks one body after another, in time that does not depend on the size of the module.
///
/// It remembers what it learns about the items that bodies share. So it serves one module,
/// and must be replaced when an item of that module's constants or metadata changes.
#[derive(Default)]
pub struct FunctionVerifier {
    memory: Memory,
    dominators: Dominators,
}

/// What the check of one body found.
struct Outcome {
    findings: Vec<Finding>,
    subprogram: Option<MetadataId>,
}

impl FunctionVerifier {
    /// Finds every rule that a body, its own constants and its own metadata break.
    ///
    /// The rest of the module is taken to be sound, as [`Module::verify`] can establish.
    ///
    /// # Panics
    /// It may if the module's own globals, constants or metadata hold ids that name nothing.
    pub fn verify(&mut self, function: FunctionView<'_>) -> Vec<Finding> {
        self.check(function, StatedRelease::of(function.module), false).findings
    }

    /// `is_as_read` spares the checks that the reader has made.
    fn check(
        &mut self,
        function: FunctionView<'_>,
        release: StatedRelease,
        is_as_read: bool,
    ) -> Outcome {
        self.memory.start_function();
        let checker = Checker::new(*function, release, &self.memory);
        body::check(checker, function, &mut self.dominators, is_as_read)
    }
}
