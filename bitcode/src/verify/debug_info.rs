//! Whether locations, variables and subprograms belong to the code that they describe.
//!
//! For a fault here, LLVM's reader discards all the debug info of the module and goes on.

use foldhash::{HashMap, HashSet};

use super::Topic;
use super::attachments::Meaning;
use super::body::BodyChecker;
use super::checker::{Checker, Verdict, advise, require, warning};
use crate::analysis::memo::{ChainMemo, Cycle};
use crate::ir::debug::DiSubprogram;
use crate::ir::*;

/// The scopes and locations that have been followed to their subprogram.
#[derive(Default)]
pub(super) struct ScopeMemory {
    outermost: ChainMemo<MetadataId, MetadataId>,
    /// Where the last walk started. Neighbouring instructions mostly share it.
    start: Option<MetadataId>,
    /// The wrong ends that have been reported for this function.
    reported: HashSet<Result<MetadataId, Cycle>>,
}

impl ScopeMemory {
    pub fn start_function(&mut self) {
        self.outermost.start_function();
        (self.start, self.reported) = Default::default();
    }
}

impl Checker<'_> {
    pub(super) fn check_global_debug_info(&self, global: &Global, node: MetadataId) -> Verdict {
        match (&global.kind, &self[node]) {
            (GlobalKind::Variable(_), node) => {
                advise!(
                    matches!(
                        node,
                        Metadata::GlobalVariableExpression(_) | Metadata::GlobalVariable(_)
                    ),
                    "`!dbg` must describe a global variable"
                );
            }
            (_, node) => {
                advise!(
                    matches!(node, Metadata::Subprogram(declared) if !is_distinct(declared)),
                    "the `!dbg` of a declaration must be a subprogram that is not distinct"
                );
            }
        }
        Ok(())
    }

    pub(super) fn check_shared_subprograms(
        &self,
        functions: impl Iterator<Item = (GlobalId, Option<MetadataId>)>,
    ) {
        let mut owners = HashMap::default();
        let mut check = |function, subprogram| {
            let owner = *owners.entry(subprogram).or_insert(function);
            advise!(owner == function, "its subprogram is also that of {}", self.name(owner));
            Ok(())
        };
        for (function, subprogram) in functions {
            if let Some(subprogram) = subprogram.filter(|id| !id.is_local()) {
                self.note(Topic::DebugInfo, function, check(function, subprogram));
            }
        }
    }

    /// The scope that a lexical block lies in, or the place that a location was inlined into.
    fn enclosing(&self, id: MetadataId) -> Option<MetadataId> {
        match &self[id] {
            Metadata::Location(location) => location.inlined_at.or(location.scope),
            Metadata::LexicalBlock(block) => block.scope,
            Metadata::LexicalBlockFile(block) => block.scope,
            _ => None,
        }
    }

    fn outermost(&self, scope: MetadataId) -> Result<MetadataId, Cycle> {
        let known = &mut self.memory.scopes.borrow_mut().outermost;
        known.follow(scope, |id| self.enclosing(id), |id, outer| outer.unwrap_or(id))
    }

    fn subprogram_of(&self, body: &Body) -> Option<MetadataId> {
        let is_known = |kind| self.header().kinds.get(kind).is_some();
        let mut attachments = body.function_attachments.iter();
        attachments
            .find(|found| is_known(found.kind) && self.meaning(found.kind) == Meaning::Debug)
            .map(|found| found.node)
    }
}

impl BodyChecker<'_> {
    /// Checks what is attached to the function, and gives its subprogram if that is sound.
    pub(super) fn check_function_attachments(&self) -> Option<MetadataId> {
        for attachment in &self.body.function_attachments {
            self.note(Topic::Metadata, self.id, self.expect_node(attachment.node));
        }
        let subprogram = self.subprogram_of(self.body)?;
        let verdict = self.check_subprogram(subprogram);
        let is_sound = verdict.is_ok();
        self.note(Topic::DebugInfo, self.id, verdict);
        is_sound.then_some(subprogram)
    }

    #[inline]
    pub(super) fn check_debug_info(
        &self,
        id: InstructionId,
        op: &Op,
        subprogram: Option<MetadataId>,
    ) {
        let location = self.body.locations.get(id);
        if let Some(location) = location {
            self.note_at(Topic::DebugInfo, id, self.check_location(location, subprogram));
        }
        if let Some(call) = op.as_call() {
            self.note_at(
                Topic::DebugInfo,
                id,
                self.check_call_location(call, location, subprogram),
            );
        }
        for record in self.body.debug_records.get(id) {
            self.note_at(Topic::DebugInfo, id, self.check_record(op, record, subprogram));
        }
    }

    pub(super) fn check_assignment(&self, op: &Op, node: MetadataId) -> Verdict {
        advise!(
            matches!(self[node], Metadata::AssignId(_))
                && matches!(op, Op::Alloca { .. } | Op::Store { .. } | Op::Call(_)),
            "it must be the id of an assignment, on an `alloca`, a store or a memory intrinsic"
        );
        Ok(())
    }

    fn check_subprogram(&self, subprogram: MetadataId) -> Verdict {
        let attachments = self.body.function_attachments.iter();
        advise!(
            attachments.filter(|found| self.meaning(found.kind) == Meaning::Debug).count() == 1,
            "a function can have only one `!dbg`"
        );
        let is_fit = |own| is_distinct(own) || !self.release.is_from(4);
        advise!(
            matches!(&self[subprogram], Metadata::Subprogram(own) if is_fit(own)),
            "the `!dbg` of a definition must be a distinct subprogram"
        );
        Ok(())
    }

    #[inline]
    fn check_location(&self, location: &Location, subprogram: Option<MetadataId>) -> Verdict {
        use Metadata::{LexicalBlock, LexicalBlockFile, Subprogram};
        advise!(
            matches!(self[location.scope], Subprogram(_) | LexicalBlock(_) | LexicalBlockFile(_)),
            "the scope of a location must be a subprogram or a lexical block"
        );
        advise!(
            !matches!(&self[location.scope], Subprogram(own) if !is_definition(own))
                || !self.release.is_from(5),
            "the scope of a location cannot be the declaration of a subprogram"
        );
        advise!(
            location.inlined_at.is_none_or(|id| matches!(self[id], Metadata::Location(_))),
            "a location must be inlined at another location"
        );
        self.check_leads_to(location.inlined_at.unwrap_or(location.scope), subprogram)
    }

    /// Requires that a scope or a location lies within the function's subprogram, if it has one.
    fn check_leads_to(&self, start: MetadataId, subprogram: Option<MetadataId>) -> Verdict {
        let scopes = &self.memory.scopes;
        let Some(subprogram) = subprogram else { return Ok(()) };
        if scopes.borrow_mut().start.replace(start) == Some(start) {
            return Ok(());
        }
        let end = self.outermost(start);
        if end == Ok(subprogram) || !scopes.borrow_mut().reported.insert(end) {
            return Ok(());
        }
        require!(end.is_ok(), "the scopes of the location form a cycle");
        warning!(
            "the location lies outside the function's subprogram, so LLVM drops all debug info"
        )
    }

    fn check_call_location(
        &self,
        call: &Call,
        location: Option<&Location>,
        subprogram: Option<MetadataId>,
    ) -> Verdict {
        let Value::Global(callee) = call.callee else { return Ok(()) };
        match (location, &call.arguments[..]) {
            (
                _,
                &[Value::Metadata(subject)] | &[Value::Metadata(_), Value::Metadata(subject), ..],
            ) if self[callee].name().starts_with(b"llvm.dbg.") => {
                advise!(
                    location.is_some(),
                    "a debug intrinsic needs a location, or LLVM drops all debug info"
                );
                self.check_subject(subject, location.map(|location| location.scope))
            }
            (None, _) if subprogram.is_some() => {
                advise!(
                    !self.is_inlinable_with_debug_info(callee),
                    "a call that can be inlined needs a location, or LLVM drops all debug info"
                );
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn is_inlinable_with_debug_info(&self, callee: GlobalId) -> bool {
        let global = &self[callee];
        let has_body = global.as_function().is_some_and(|function| function.has_body);
        if !has_body || matches!(global.linkage, Linkage::Weak | Linkage::LinkOnce) {
            return false;
        }
        // While bodies are edited they are out of reach, and then the callee may well have some.
        self.other_body(callee).is_none_or(|body| {
            let look = || self.subprogram_of(body).is_some();
            self.memory.has_subprogram.ask(callee, body.function_attachments.len(), look)
        })
    }

    fn check_record(
        &self,
        op: &Op,
        record: &DebugRecord,
        subprogram: Option<MetadataId>,
    ) -> Verdict {
        use DebugRecord::*;
        require!(!matches!(op, Op::Phi { .. }), "a debug record cannot precede a phi");
        let (location, subject, expression) = match *record {
            Value { location, variable, expression, .. }
            | Declare { location, variable, expression, .. }
            | DeclareValue { location, variable, expression, .. }
            | Assign { location, variable, expression, .. } => {
                (location, variable, Some(expression))
            }
            Label { location, label } => (location, label, None),
        };
        advise!(
            expression.is_none_or(|id| matches!(self[id], Metadata::Expression(_))),
            "a debug record needs an expression"
        );
        let scope =
            if let Metadata::Location(location) = &self[location] { location.scope } else { None };
        advise!(scope.is_some(), "a debug record needs a location");
        self.check_subject(subject, scope)?;
        self.check_leads_to(self.enclosing(location).unwrap_or(location), subprogram)
    }

    /// Requires a variable or a label of the subprogram that a scope lies in.
    fn check_subject(&self, subject: MetadataId, scope: Option<MetadataId>) -> Verdict {
        let own = match &self[subject] {
            Metadata::LocalVariable(variable) => variable.scope,
            Metadata::Label(label) => label.scope,
            _ => None,
        };
        advise!(
            own.is_some(),
            "`{}` is no local variable or label with a scope",
            self.show(subject)
        );
        let outermost = |scope: Option<_>| self.outermost(scope?).ok();
        advise!(
            own == scope || outermost(own) == outermost(scope),
            "the variable and the location lie in different subprograms, \
             so LLVM drops all debug info"
        );
        Ok(())
    }
}

/// LLVM's reader makes every definition distinct.
fn is_distinct(subprogram: &DiSubprogram) -> bool {
    subprogram.shape.is_distinct() || is_definition(subprogram)
}

fn is_definition(subprogram: &DiSubprogram) -> bool {
    const DEFINITION: u32 = 1 << 3;
    subprogram.is_definition || subprogram.subprogram_flags & DEFINITION != 0
}
