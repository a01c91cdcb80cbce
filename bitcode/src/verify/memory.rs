//! What the rules remember from one use of an item to the next, and from body to body.

use std::cell::{OnceCell, RefCell};

use foldhash::{HashMap, HashSet};

use super::attachments::Meaning;
use super::attributes::AttributeMemory;
use super::checker::Verdict;
use super::debug_info::ScopeMemory;
use super::inline_asm::Constraints;
use super::types::TypeFacts;
use crate::analysis::memo::{Memo, Subject};
use crate::analysis::tbaa::TbaaChecker;
use crate::ir::*;
use crate::print::GlobalNumbers;

/// An item with at most this many parts is judged again sooner than it is looked up.
pub(super) const FEW_PARTS: usize = 64;

#[derive(Default)]
pub(super) struct Memory {
    pub types: RefCell<TypeFacts>,
    pub attributes: RefCell<AttributeMemory>,
    pub meanings: RefCell<HashMap<KindId, Meaning>>,
    pub tbaa: RefCell<TbaaChecker>,
    pub scopes: RefCell<ScopeMemory>,
    /// For each function type, a part that only an intrinsic may have.
    pub special_parts: RefCell<HashMap<TypeId, Option<TypeId>>>,
    pub is_amdgpu: OnceCell<bool>,
    pub global_numbers: GlobalNumbers,
    /// The functions whose bodies cannot be decoded.
    pub damaged: RefCell<HashSet<GlobalId>>,
    /// Whether two types are one that is listed twice.
    pub duplicates: WideMemo<(TypeId, TypeId), bool>,
    /// Whether a function has a subprogram among its attachments.
    pub has_subprogram: WideMemo<GlobalId, bool>,
    /// What follows the phis of a block that many edges lead to.
    pub past_phis: WideMemo<BlockId, Option<InstructionId>>,
    /// Whether a `!range` suits integers of some width.
    pub ranges: WideMemo<(MetadataId, u32), Verdict>,
    /// Whether a `!prof` holds only integers as weights.
    pub weights: WideMemo<MetadataId, bool>,
    /// The last element that a shuffle's mask selects.
    pub last_lanes: WideMemo<ConstantId, Option<u64>>,
    /// The number that a vector repeats.
    pub repeated_lanes: WideMemo<ConstantId, Option<u64>>,
    /// What tells a wide case of a switch from the others.
    pub case_keys: WideMemo<ConstantId, Words>,
    /// Whether two constants are one that was added twice.
    pub equal_constants: WideMemo<(ConstantId, ConstantId), bool>,
    /// What inline assembly demands of its calls.
    pub constraints: WideMemo<ConstantId, Constraints>,
}

impl Memory {
    /// Forgets the previous function's own blocks, constants and metadata.
    pub fn start_function(&mut self) {
        self.tbaa.get_mut().start_function();
        self.scopes.get_mut().start_function();
        self.past_phis.start_function();
        self.ranges.start_function();
        self.weights.start_function();
        self.last_lanes.start_function();
        self.repeated_lanes.start_function();
        self.case_keys.start_function();
        self.equal_constants.start_function();
        self.constraints.start_function();
    }
}

/// A [`Memo`] of only those items that have many parts.
pub(super) struct WideMemo<S, A>(RefCell<Memo<S, A>>);

impl<S, A> Default for WideMemo<S, A> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<S: Subject, A: Clone> WideMemo<S, A> {
    fn start_function(&mut self) {
        self.0.get_mut().start_function();
    }

    /// The answer for a subject with that many parts. `work_out` cannot ask this same memo.
    #[inline]
    pub fn ask(&self, subject: S, parts: usize, work_out: impl FnOnce() -> A) -> A {
        if parts <= FEW_PARTS {
            return work_out();
        }
        self.0.borrow_mut().get_or_insert_with(subject, work_out)
    }
}
