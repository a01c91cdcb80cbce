//! What the verifier reports.

use std::fmt;

use crate::ir::{BlockId, GlobalId, InstructionId};

/// One broken rule, and where it is broken.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finding {
    /// Whether LLVM rejects the module for it.
    pub severity: Severity,
    /// The family of rules.
    pub topic: Topic,
    /// What is wrong.
    pub message: String,
    /// The global, unless the fault lies in the module's own tables. Its text is its name: `@main`.
    pub global: Option<Named<GlobalId>>,
    /// The block of that function. Its text is its name: `%entry`.
    pub block: Option<Named<BlockId>>,
    /// The instruction of that block.
    pub instruction: Option<InstructionPlace>,
}

/// An id, and what LLVM's assembly calls it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Named<I> {
    /// The id.
    pub id: I,
    /// The name or number, with its sigil and escapes.
    pub text: String,
}

/// An instruction within its function.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct InstructionPlace {
    /// The instruction.
    pub id: InstructionId,
    /// How many instructions of the function precede it.
    pub index: usize,
    /// How it is [printed](crate::print).
    pub text: String,
}

/// How much a [`Finding`] matters.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// LLVM reads the module, but discards something or goes wrong later.
    Warning,
    /// LLVM's reader or verifier rejects the module, or it cannot be written.
    Error,
}

/// A family of rules.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Topic {
    /// An id names nothing, or something of another function.
    Ids,
    /// A type is malformed, or does not fit its use.
    Types,
    /// Constants and constant expressions.
    Constants,
    /// Names, linkage, comdats, aliases and the globals that LLVM reserves.
    Globals,
    /// Terminators, the entry block and phis.
    ControlFlow,
    /// A result is used where it may not have been computed.
    Dominance,
    /// Calls, their bundles and inline assembly.
    Calls,
    /// Attributes of functions and calls.
    Attributes,
    /// Pads and the edges that lead to them.
    Exceptions,
    /// Attachments and named metadata.
    Metadata,
    /// Locations, subprograms and debug records.
    DebugInfo,
    /// The tags of type-based alias analysis.
    Tbaa,
    /// What a repair other than that of TBAA would change. The verifier itself finds none.
    Repair,
}

impl Finding {
    /// A finding about the module as a whole.
    pub fn new(severity: Severity, topic: Topic, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { severity, topic, message, global: None, block: None, instruction: None }
    }

    /// Whether LLVM rejects the module for it.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

impl Severity {
    /// `warning` or `error`.
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

impl Topic {
    /// A word that scripts can rely on.
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Ids => "ids",
            Self::Types => "types",
            Self::Constants => "constants",
            Self::Globals => "globals",
            Self::ControlFlow => "control-flow",
            Self::Dominance => "dominance",
            Self::Calls => "calls",
            Self::Attributes => "attributes",
            Self::Exceptions => "exceptions",
            Self::Metadata => "metadata",
            Self::DebugInfo => "debug-info",
            Self::Tbaa => "tbaa",
            Self::Repair => "repair",
        }
    }
}

/// The place and the message, and the instruction on a line of its own. The severity is left out.
impl fmt::Display for Finding {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(global) = &self.global {
            out.write_str(&global.text)?;
            if let Some(block) = &self.block {
                write!(out, ", block {}", block.text)?;
            }
            if let Some(instruction) = &self.instruction {
                write!(out, ", instruction {}", instruction.index)?;
            }
            out.write_str(": ")?;
        }
        out.write_str(&self.message)?;
        self.instruction
            .iter()
            .try_for_each(|instruction| write!(out, "\n    {}", instruction.text))
    }
}
