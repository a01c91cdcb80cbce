//! Blocks, their terminators and their phis.

use foldhash::HashSet;

use super::body::BodyChecker;
use super::checker::{Verdict, fail, require};
use super::memory::FEW_PARTS;
use super::types::{BOOL, INTEGER, POINTER};
use crate::ir::*;

impl BodyChecker<'_> {
    pub(super) fn check_block(&self, block: BlockId) -> Verdict {
        require!(self.body.terminator(block).is_some(), "the block has no terminator");
        let sources = self.dominators.control_flow().predecessors(block);
        if let (true, Some(&source)) = (self.body.entry() == Some(block), sources.first()) {
            fail!(
                "the entry block cannot have predecessors, but {} jumps to it",
                self.show(source)
            );
        }
        Ok(())
    }

    pub(super) fn check_terminator(&self, id: InstructionId, op: &Op) -> Verdict {
        require!(self.body.next(id).is_none(), "a terminator must be the last of its block");
        let result = self.signature.result;
        match *op {
            Op::Return { value: Some(value) } => self.expect_type("the result", value, result),
            Op::Return { value: None } if self[result] != Type::Void => {
                fail!("the function must return a `{}`", self.show(result))
            }
            Op::BranchIf { condition, .. } => self.expect("the condition", condition, BOOL),
            Op::IndirectBranch { address, .. } => self.expect("the address", address, POINTER),
            Op::Switch { condition, ref cases, .. } => self.check_switch(condition, cases),
            _ => Ok(()),
        }
    }

    fn check_switch(&self, condition: Value, cases: &[Case]) -> Verdict {
        self.expect("the condition", condition, INTEGER)?;
        let mut seen = HashSet::with_capacity_and_hasher(cases.len(), Default::default());
        for &Case { value, .. } in cases {
            self.expect_type("a case", value, self.ty(condition))?;
            let Some(words) = self.case_key(value) else {
                fail!("the case `{}` is no integer constant", self.show(value))
            };
            require!(seen.insert(words), "there are two cases for `{}`", self.show(value));
        }
        Ok(())
    }

    /// What is equal for equal integers, however they are spelled.
    fn case_key(&self, value: Value) -> Option<Words> {
        let Value::Constant(id) = value else { return None };
        Some(match (self.integer(value), &self[id].kind) {
            (Some((number, _)), _) => key_of(&[number as i64]),
            (_, ConstantKind::Null) => Words::new(),
            (_, &ConstantKind::Integer(number)) => key_of(&[number, number >> 63]),
            (_, ConstantKind::WideInteger(words)) => {
                self.memory.case_keys.ask(id, words.len(), || key_of(words))
            }
            _ => return None,
        })
    }

    pub(super) fn check_phi(
        &self,
        block: BlockId,
        incoming: &[Incoming],
        follows_only_phis: bool,
    ) -> Verdict {
        require!(follows_only_phis, "phis must come first in their block");
        let sources = self.dominators.control_flow().predecessors(block);
        require!(
            !incoming.is_empty() || !sources.is_empty() || !self.release.is_before(12),
            "before LLVM 12, a phi needs at least one entry"
        );
        // Finding the very edge that is missing takes as long as there are edges.
        require!(
            sources.len() <= incoming.len() + FEW_PARTS,
            "the phi has {} entries for {} edges",
            incoming.len(),
            sources.len()
        );
        let mut sources = smallvec::SmallVec::<[_; 16]>::from_slice(sources);
        let mut entries = smallvec::SmallVec::<[_; 16]>::from_slice(incoming);
        sources.sort_unstable();
        entries.sort_unstable_by_key(|entry| entry.block);
        for at in 0..sources.len().max(entries.len()) {
            match (sources.get(at), entries.get(at)) {
                (Some(&source), entry) if entry.is_none_or(|entry| source < entry.block) => {
                    fail!("the phi has no entry for an edge from {}", self.show(source))
                }
                (source, Some(entry)) if source != Some(&entry.block) => {
                    fail!(
                        "the phi has an entry for {} that no edge matches",
                        self.show(entry.block)
                    )
                }
                _ => {}
            }
        }
        for [first, second] in entries.array_windows() {
            require!(
                first.block != second.block || self.is_same_value(first.value, second.value),
                "the phi has two different values for {}",
                self.show(first.block)
            );
        }
        Ok(())
    }

    /// LLVM merges equal constants, which an edit may have added twice.
    fn is_same_value(&self, first: Value, second: Value) -> bool {
        match (first, second) {
            _ if first == second => true,
            (Value::Constant(left), Value::Constant(right)) => {
                let are_equal = || {
                    self[left] == self[right]
                        || self.integer(first).is_some_and(|own| self.integer(second) == Some(own))
                };
                // A body's own ids are the higher ones, and the memo goes by the first.
                let pair = (left.max(right), left.min(right));
                self.memory.equal_constants.ask(pair, usize::MAX, are_equal)
            }
            _ => false,
        }
    }

    pub(super) fn check_phi_types(&self, ty: TypeId, incoming: &[Incoming]) -> Verdict {
        require!(
            !matches!(self[ty], Type::Token | Type::Void | Type::Metadata | Type::Function { .. }),
            "a phi cannot have type `{}`",
            self.show(ty)
        );
        incoming.iter().try_for_each(|entry| self.expect_type("an entry", entry.value, ty))
    }
}

/// An integer's words without leading zeros, or if they are many, their hash.
fn key_of(words: &[i64]) -> Words {
    let words = &words[..words.iter().rposition(|&word| word != 0).map_or(0, |last| last + 1)];
    if words.len() <= FEW_PARTS {
        return Words::from_slice(words);
    }
    let hash = blake3::hash(&Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes())));
    hash.as_bytes().as_chunks().0.iter().copied().map(i64::from_le_bytes).collect()
}
