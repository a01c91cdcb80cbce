//! The walk over one body: its ids, each instruction's rules, and the dominance of operands.

use std::ops::Deref;

use super::checker::{Checker, Fault, Verdict, fail, require};
use super::exceptions::Handling;
use super::{Finding, InstructionPlace, Named, Outcome, Topic};
use crate::analysis::Dominators;
use crate::ir::*;

/// A [`Checker`] within a body whose blocks can be walked.
pub(super) struct BodyChecker<'a> {
    checker: Checker<'a>,
    pub id: GlobalId,
    pub global: &'a Global,
    pub signature: Signature<'a>,
    pub body: &'a Body,
    pub dominators: &'a Dominators,
}

/// `is_as_read` spares the checks that the reader has made.
pub(super) fn check(
    checker: Checker<'_>,
    function: FunctionView<'_>,
    dominators: &mut Dominators,
    is_as_read: bool,
) -> Outcome {
    let FunctionView { id, body, .. } = function;
    if !is_as_read {
        checker.note(Topic::Ids, id, check_outline(&checker, function));
        if checker.has_findings() {
            return Outcome { findings: checker.into_findings(), subprogram: None };
        }
    }
    dominators.compute(body);
    let global = function.global();
    let signature = function.types.signature(global.value_type).expect("the outline is sound");
    let checker = BodyChecker { checker, id, global, signature, body, dominators };
    if !is_as_read {
        checker.check_body_ids();
    }
    let subprogram = if checker.has_findings() { None } else { checker.check_rules(is_as_read) };
    Outcome { findings: checker.checker.into_findings(), subprogram }
}

/// Establishes that a body belongs to its function, and can be walked.
fn check_outline(
    checker: &Checker<'_>,
    FunctionView { id, body, .. }: FunctionView<'_>,
) -> Verdict {
    let Some(global) = checker.as_function(id.into()) else { fail!("only a function has a body") };
    checker.check_type(body.signature())?;
    require!(
        body.signature() == global.value_type
            && checker.types.signature(global.value_type).is_some(),
        "the body has type `{}`, but the function has type `{}`",
        checker.show(body.signature()),
        checker.show(global.value_type)
    );
    require!(body.entry().is_some(), "the body has no blocks");
    let is_linked = lists_all(body.blocks(), body.block_count(), |block| body.has_block(block))
        && lists_all(body.instructions(), body.instruction_count(), |id| body.get(id).is_some());
    require!(is_linked, "something was inserted beside a block or an instruction that was removed");
    Ok(())
}

/// Whether a list that may be endless has exactly `count` items, which all exist.
fn lists_all<I>(
    mut list: impl Iterator<Item = I>,
    count: usize,
    exists: impl Fn(I) -> bool,
) -> bool {
    (0..count).all(|_| list.next().is_some_and(&exists)) && list.next().is_none()
}

impl<'a> BodyChecker<'a> {
    /// Records a fault of an instruction.
    #[inline]
    pub fn note_at(&self, topic: Topic, id: InstructionId, verdict: Verdict) {
        if let Err(fault) = verdict {
            self.record_in(topic, self.body.block_of(id), Some(id), fault);
        }
    }

    #[cold]
    fn record_in(&self, topic: Topic, block: BlockId, at: Option<InstructionId>, fault: Fault) {
        let instruction = at.map(|id| InstructionPlace {
            id,
            index: self.dominators.position(id),
            text: self.show(id).to_string(),
        });
        let block = Some(Named { id: block, text: self.show(block).to_string() });
        self.record(Some(self.id), Finding { block, instruction, ..fault.into_finding(topic) });
    }

    /// The operation that computes a value.
    #[inline]
    pub fn definition(&self, value: Value) -> Option<&'a Op> {
        let Value::Instruction(id) = value else { return None };
        Some(&self.body[id].op)
    }

    fn check_body_ids(&self) {
        let body = self.body;
        self.check_table_ids(&body.constants, &body.metadata, Some(self.id));
        self.note(Topic::Ids, self.id, self.check_attachment_ids(&body.function_attachments));
        for id in body.instructions() {
            self.note_at(Topic::Ids, id, self.check_instruction_ids(id));
        }
    }

    fn check_instruction_ids(&self, id: InstructionId) -> Verdict {
        let Instruction { op, ty } = &self.body[id];
        self.check_ids(op)?;
        self.check_ids(ty)?;
        if let Some(call) = op.as_call() {
            self.check_attributes_id(call.attributes)?;
            let is_known = |bundle: &Bundle| self.header().bundle_tags.get(bundle.tag).is_some();
            require!(call.bundles.iter().all(is_known), "a bundle's tag belongs to another module");
        }
        self.check_attachment_ids(self.body.attachments.get(id))?;
        let location = self.check_ids(&self.body.locations.get(id).copied());
        location.map_err(|fault| fault.within("!dbg"))?;
        let mut records = self.body.debug_records.get(id).iter();
        records.try_for_each(|record| self.check_ids(record)).map_err(|fault| fault.within("#dbg"))
    }

    /// Checks all but the ids, and gives the function's subprogram.
    fn check_rules(&self, is_as_read: bool) -> Option<MetadataId> {
        self.check_constants(&self.body.constants, Some(self.id));
        let subprogram = self.check_function_attachments();
        let mut handling = Handling::default();
        let kinds = self.kinds_in(self.global.attributes);
        let mut has_swift_error = kinds.has(AttributeKind::SWIFT_ERROR);
        for block in self.body.blocks() {
            if let Err(fault) = self.check_block(block) {
                self.record_in(Topic::ControlFlow, block, None, fault);
            }
            let mut follows_only_phis = true;
            for id in self.body.instructions_of(block) {
                let Instruction { op, ty } = &self.body[id];
                if !is_as_read {
                    self.note_at(Topic::Types, id, self.check_result_type(op, *ty));
                }
                if let Op::Phi { ty, incoming, .. } = op {
                    let verdict = self.check_phi(block, incoming, follows_only_phis);
                    self.note_at(Topic::ControlFlow, id, verdict);
                    self.note_at(Topic::Types, id, self.check_phi_types(*ty, incoming));
                } else {
                    self.check_instruction(id, op);
                    let verdict = self.check_exceptions(id, op, follows_only_phis, &mut handling);
                    self.note_at(Topic::Exceptions, id, verdict);
                    has_swift_error |=
                        matches!(op, Op::Alloca { options, .. } if options.swift_error);
                    follows_only_phis = false;
                }
                self.check_operands(id, op);
                self.check_attachments(id);
                self.check_debug_info(id, op, subprogram);
            }
        }
        if has_swift_error || kinds.has(AttributeKind::NAKED) {
            for id in self.body.instructions() {
                self.note_at(
                    Topic::Attributes,
                    id,
                    self.check_restricted_operands(&self.body[id].op),
                );
            }
        }
        subprogram
    }

    #[inline]
    fn check_instruction(&self, id: InstructionId, op: &Op) {
        if op.is_terminator() {
            self.note_at(Topic::ControlFlow, id, self.check_terminator(id, op));
        }
        match op.as_call() {
            Some(call) => self.check_call(id, op, call),
            None => {
                let verdict =
                    self.check_computation(op).and_then(|()| self.check_memory_access(op));
                self.note_at(Topic::Types, id, verdict.or_else(|fault| self.excuse(id, fault)));
            }
        }
    }

    /// Drops a fault of an instruction that works on a type from a newer producer.
    #[cold]
    fn excuse(&self, id: InstructionId, fault: Fault) -> Verdict {
        let is_unknown = |ty| matches!(self.scalar(ty), Type::Unknown(_));
        let mut is_excused = self.body[id].ty.is_some_and(is_unknown);
        self.body[id].op.for_each_value(|value| is_excused |= is_unknown(self.ty(value)));
        if is_excused { Ok(()) } else { Err(fault) }
    }

    #[inline]
    fn check_operands(&self, user: InstructionId, op: &Op) {
        match op {
            Op::Phi { incoming, .. } => incoming
                .iter()
                .for_each(|entry| self.check_operand(user, entry.value, Some(entry.block))),
            // The callee may be what no other operand can be.
            _ if let Some(call) = op.as_call() => {
                if let Value::Instruction(_) = call.callee {
                    self.check_operand(user, call.callee, None);
                }
                call.arguments
                    .iter()
                    .for_each(|&argument| self.check_operand(user, argument, None));
                let inputs = call.bundles.iter().flat_map(|bundle| &bundle.inputs);
                for &input in inputs.filter(|input| !matches!(input, Value::Global(_))) {
                    self.check_operand(user, input, None);
                }
            }
            _ => op.for_each_value(|value| self.check_operand(user, value, None)),
        }
    }

    /// `from` is the predecessor that a phi takes the operand from.
    fn check_operand(&self, user: InstructionId, value: Value, from: Option<BlockId>) {
        match value {
            Value::Instruction(definition) => {
                self.note_at(Topic::Dominance, user, self.check_dominance(definition, user, from))
            }
            Value::Argument(_) => {}
            _ => self.note_at(Topic::Calls, user, self.check_is_ordinary(value)),
        }
    }

    #[inline]
    fn check_dominance(
        &self,
        definition: InstructionId,
        user: InstructionId,
        from: Option<BlockId>,
    ) -> Verdict {
        let (body, tree) = (self.body, self.dominators);
        let (home, block) = (body.block_of(definition), body.block_of(user));
        let is_available = match (&body[definition].op, from) {
            // Until LLVM 16, assembly that jumps had its outputs only where it fell through.
            (Op::CallBranch(branch), _) if self.release.is_before(16) => {
                (from, block) == (Some(home), branch.default)
                    || tree.edge_dominates(home, branch.default, from.unwrap_or(block))
            }
            (_, Some(from)) => tree.is_available_on_edge(body, definition, from, block),
            (_, None) => tree.is_available_at(body, definition, user),
        };
        require!(
            is_available,
            "{} is not computed on every path to this use",
            self.name(definition)
        );
        Ok(())
    }
}

impl<'a> Deref for BodyChecker<'a> {
    type Target = Checker<'a>;

    #[inline]
    fn deref(&self) -> &Checker<'a> {
        &self.checker
    }
}
