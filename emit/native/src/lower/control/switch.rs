//! Switches: a binary search down to runs that suit a table, or are short enough to try in turn.

use bitsmith_bitcode::ir::{BlockId, Case, InstructionId, Predicate, Value};

use super::block_label;
use crate::Result;
use crate::error::invalid;
use crate::lir::{Condition, IntegerOp, Label, Op, Operand, Span};
use crate::lower::Lowering;
use crate::lower::values::{Scalar, Shape};

/// Up to this many cases are tried in turn.
const SHORT_RUN: usize = 3;
/// A table may have this many entries for each case.
const TABLE_SPARSENESS: u64 = 8;

impl Lowering<'_> {
    pub(in crate::lower) fn switch(
        &mut self,
        id: InstructionId,
        condition: Value,
        default: BlockId,
        cases: &[Case],
    ) -> Result<()> {
        let value = self.value(condition)?;
        let Shape::Scalar(Scalar::Integer(bits)) = value.shape else {
            invalid!("a switch is not on an integer")
        };
        let mut detours = Vec::new();
        let otherwise = self.switch_target(id, default, &mut detours);
        let mut numbered = Vec::with_capacity(cases.len());
        for case in cases {
            let target = self.switch_target(id, case.target, &mut detours);
            match self.function.integer(case.value) {
                Some((number, own_bits)) if own_bits == bits => numbered.push((number, target)),
                _ => {
                    let case = self.value_of(value.shape, case.value)?;
                    let is_equal = self.compare_integers(Predicate::Equal, value, case);
                    self.code.perform(Op::Branch {
                        condition: self.code.condition(is_equal.first),
                        target,
                    });
                }
            }
        }
        numbered.sort_unstable();
        let word = self.code.extend(value.first, bits, false);
        self.dispatch(word, &numbered, otherwise);
        for (detour, target) in detours {
            self.code.bind(detour);
            self.take_edge(id, target)?;
        }
        Ok(())
    }

    /// The label to jump to for a block: its own, or that of the moves for its phis.
    fn switch_target(
        &mut self,
        id: InstructionId,
        target: BlockId,
        detours: &mut Vec<(Label, BlockId)>,
    ) -> Label {
        let (source, state) = (self.function.body.block_of(id), self.buffers.flow.state(target));
        match state.switch_edge {
            _ if !state.has_phis => block_label(target),
            Some((known, detour)) if known == source => detour,
            _ => {
                let detour = self.code.new_label();
                state.switch_edge = Some((source, detour));
                detours.push((detour, target));
                detour
            }
        }
    }

    fn dispatch(&mut self, value: Operand, cases: &[(u64, Label)], otherwise: Label) {
        if cases.len() <= SHORT_RUN {
            for &(number, target) in cases {
                self.branch_on(Predicate::Equal, value, number, target);
            }
            return self.code.perform(Op::Jump(otherwise));
        }
        let (lowest, highest) = (cases[0].0, cases[cases.len() - 1].0);
        if highest - lowest < TABLE_SPARSENESS * cases.len() as u64 {
            let index = self.code.word_with(IntegerOp::Subtract, value, lowest as i64);
            self.branch_on(Predicate::UnsignedGreater, index, highest - lowest, otherwise);
            let first = self.code.targets.len();
            self.code.targets.resize(first + (highest - lowest) as usize + 1, otherwise);
            for &(number, target) in cases {
                self.code.targets[first + (number - lowest) as usize] = target;
            }
            let targets = Span::since(first, &self.code.targets);
            return self.code.perform(Op::JumpTable { index, targets });
        }
        let ((lower, upper), upper_half) = (cases.split_at(cases.len() / 2), self.code.new_label());
        self.branch_on(Predicate::UnsignedGreaterOrEqual, value, upper[0].0, upper_half);
        self.dispatch(value, lower, otherwise);
        self.code.bind(upper_half);
        self.dispatch(value, upper, otherwise);
    }

    fn branch_on(&mut self, predicate: Predicate, value: Operand, number: u64, target: Label) {
        let condition = Condition::words(predicate, value, self.code.constant(number as i64));
        self.code.perform(Op::Branch { condition, target });
    }
}
