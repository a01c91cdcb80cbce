//! Whether attachments fit the instructions and the globals that they are attached to.

use super::body::BodyChecker;
use super::checker::{Checker, Fault, Verdict, advise, fail, require};
use super::types::is_pointer;
use super::{Severity, Topic};
use crate::analysis::tbaa::Violation;
use crate::ir::*;
use crate::print::brief;

const RANGE_SHAPE: &str = "it must hold pairs of integers of the result's type";

/// The kinds of attachment that there are rules for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Meaning {
    Debug,
    Assignment,
    Tbaa,
    TbaaStruct,
    Profile,
    Range,
    NonNull,
    Align,
    Dereferenceable,
    FloatAccuracy,
    InvariantGroup,
    Other,
}

impl Checker<'_> {
    #[inline]
    pub(super) fn meaning(&self, kind: KindId) -> Meaning {
        let look_up = || match self.header().kinds.get(kind).map_or(&[][..], |name| name) {
            b"dbg" => Meaning::Debug,
            b"DIAssignID" => Meaning::Assignment,
            b"tbaa" => Meaning::Tbaa,
            b"tbaa.struct" => Meaning::TbaaStruct,
            b"prof" => Meaning::Profile,
            b"range" => Meaning::Range,
            b"nonnull" => Meaning::NonNull,
            b"align" => Meaning::Align,
            b"dereferenceable" | b"dereferenceable_or_null" => Meaning::Dereferenceable,
            b"fpmath" => Meaning::FloatAccuracy,
            b"invariant.group" => Meaning::InvariantGroup,
            _ => Meaning::Other,
        };
        *self.memory.meanings.borrow_mut().entry(kind).or_insert_with(look_up)
    }

    /// Checks what is attached to a global other than a function's definition.
    pub(super) fn check_global_attachments(&self, id: GlobalId, global: &Global) {
        for &Attachment { kind, node } in self.metadata.attachments.get(id) {
            self.note(Topic::Metadata, id, self.check_global_attachment(global, kind, node));
            if self.meaning(kind) == Meaning::Debug {
                self.note(Topic::DebugInfo, id, self.check_global_debug_info(global, node));
            }
        }
    }

    fn check_global_attachment(&self, global: &Global, kind: KindId, node: MetadataId) -> Verdict {
        let is_declared_function = global.as_function().is_some() && global.is_declaration();
        require!(
            !is_declared_function || self.meaning(kind) != Meaning::Profile,
            "a declaration cannot have a profile"
        );
        self.expect_node(node)
    }
}

impl BodyChecker<'_> {
    #[inline]
    pub(super) fn check_attachments(&self, id: InstructionId) {
        for &Attachment { kind, node } in self.body.attachments.get(id) {
            let (instruction, meaning) = (&self.body[id], self.meaning(kind));
            let (topic, verdict) = match meaning {
                Meaning::Tbaa | Meaning::TbaaStruct => {
                    (Topic::Tbaa, self.check_tag(instruction, meaning, node))
                }
                Meaning::Assignment => {
                    (Topic::DebugInfo, self.check_assignment(&instruction.op, node))
                }
                _ => (Topic::Metadata, self.check_attachment(instruction, meaning, node)),
            };
            if let (Err(fault), Some(name)) = (verdict, self.header().kinds.get(kind)) {
                self.note_at(topic, id, Err(fault.within(format_args!("!{}", brief(name)))));
            }
        }
    }

    fn check_tag(&self, instruction: &Instruction, meaning: Meaning, node: MetadataId) -> Verdict {
        let (view, tbaa) = (***self, &mut self.memory.tbaa.borrow_mut());
        let (verdict, consequence) = match meaning {
            Meaning::Tbaa => (
                tbaa.check_access(view, node, instruction.op.is_memory_access()),
                "LLVM drops every tag of the module for it",
            ),
            _ => (
                tbaa.check_struct_copy(view, node),
                "the optimiser may make it the tag of an access",
            ),
        };
        verdict.map_err(|violation| {
            let consequence = match violation {
                Violation::TooDeep => "LLVM may accept it",
                _ => consequence,
            };
            Fault::new(
                Severity::Warning,
                format_args!("{violation}; {consequence}, and `repair` removes it"),
            )
        })
    }

    fn check_attachment(
        &self,
        instruction: &Instruction,
        meaning: Meaning,
        node: MetadataId,
    ) -> Verdict {
        self.expect_node(node)?;
        let (op, operands) = (&instruction.op, self.tuple(node).unwrap_or_default());
        let is_load = matches!(op, Op::Load { .. });
        let gives_pointer = || instruction.ty.is_some_and(|ty| is_pointer(&self[ty]));
        match meaning {
            Meaning::Profile => return self.check_branch_weights(op, node, operands),
            Meaning::Range => {
                let Some(ty) = instruction.ty.filter(|_| is_load || op.as_call().is_some()) else {
                    fail!("only the result of a load or a call can have a range");
                };
                let &Type::Integer { bits } = self.scalar(ty) else { fail!("{RANGE_SHAPE}") };
                let check = || self.check_ranges(bits, operands);
                return self.memory.ranges.ask((node, bits), operands.len(), check);
            }
            Meaning::NonNull => {
                require!(is_load && gives_pointer(), "it is for loads of pointers");
            }
            Meaning::Align | Meaning::Dereferenceable => {
                let is_cast = meaning != Meaning::Align
                    && matches!(op, Op::Cast { op: CastOp::IntegerToPointer, .. });
                require!((is_load || is_cast) && gives_pointer(), "it is for loads of pointers");
                let bytes = if let [only] = *operands { self.wrapped_integer(only) } else { None };
                let Some((bytes, 64)) = bytes else { fail!("it must hold one `i64`") };
                require!(
                    meaning != Meaning::Align || Align::from_bytes(bytes).is_some(),
                    "{bytes} is no alignment"
                );
            }
            Meaning::InvariantGroup if self.release.is_from(11) => {
                require!(is_load || matches!(op, Op::Store { .. }), "it is for loads and stores");
            }
            Meaning::FloatAccuracy => {
                let may_be_float = |ty| self.scalar(ty).is_float() || self[ty].member(0).is_some();
                require!(
                    instruction.ty.is_some_and(may_be_float),
                    "it is for floating-point results"
                );
            }
            _ => {}
        }
        Ok(())
    }

    fn check_branch_weights(
        &self,
        op: &Op,
        node: MetadataId,
        operands: &[Option<MetadataId>],
    ) -> Verdict {
        let text = |operand: &Option<MetadataId>| self.string((*operand)?);
        let weights = match operands {
            [label, rest @ ..] if text(label).is_some_and(|label| label == "branch_weights") => {
                &rest[usize::from(rest.first().and_then(text).is_some())..]
            }
            _ => return Ok(()),
        };
        let expected = match op {
            Op::Branch { .. } | Op::Call(_) => 1,
            Op::BranchIf { .. } | Op::Select { .. } => 2,
            Op::Switch { cases, .. } => cases.len() + 1,
            Op::IndirectBranch { targets, .. } => targets.len(),
            Op::Invoke(_) | Op::CallBranch(_) => weights.len(),
            _ if self.release.is_from(10) => fail!("this instruction cannot have branch weights"),
            _ => return Ok(()),
        };
        advise!(
            weights.len() == expected,
            "{} weights for {expected} ways, so LLVM drops them",
            weights.len()
        );
        let are_integers = || weights.iter().all(|&weight| self.wrapped_integer(weight).is_some());
        require!(
            self.memory.weights.ask(node, weights.len(), are_integers),
            "a weight is no integer"
        );
        Ok(())
    }

    fn check_ranges(&self, bits: u32, bounds: &[Option<MetadataId>]) -> Verdict {
        let fits = |&bound: &Option<MetadataId>| {
            let constant = bound.and_then(|bound| self.as_constant(self.wrapped(bound)?));
            constant.is_some_and(|constant| self[constant.ty] == Type::Integer { bits })
        };
        require!(
            !bounds.is_empty() && bounds.len().is_multiple_of(2) && bounds.iter().all(fits),
            "{RANGE_SHAPE}"
        );
        let signed =
            |bound| self.wrapped_integer(bound).map(|(value, bits)| (value << (64 - bits)) as i64);
        let mut previous = None;
        for &[start, end] in bounds.as_chunks().0 {
            let Some((start, end)) = signed(start).zip(signed(end)) else { break };
            require!(start != end, "a range is empty");
            require!(
                previous.replace(end.max(start)).is_none_or(|previous| previous < start),
                "the ranges must ascend without touching"
            );
        }
        Ok(())
    }
}
