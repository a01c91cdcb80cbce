//! The ways to shrink a module, in the order in which they are tried.

use std::ops::Range;

use Reach::{Bodies, Tables};
use bitsmith_bitcode::{FunctionEditor, Module};

use super::{blocks, code, globals};
use crate::error::Outcome;

/// One way to shrink a module. The verifier judges the result, so it need only be mostly right.
pub(super) struct Step {
    pub name: &'static str,
    reach: Reach,
}

enum Reach {
    Tables(fn(&mut Module, &mut Selection) -> Outcome),
    Bodies(fn(&mut FunctionEditor<'_>, &mut Selection) -> Outcome),
}

const fn step(name: &'static str, reach: Reach) -> Step {
    Step { name, reach }
}

/// Those that remove the most for each verdict come first.
pub(super) static STEPS: &[Step] = &[
    step("summary", Tables(globals::drop_summary)),
    step("debug info", Tables(globals::strip_debug_info)),
    step("functions", Tables(globals::drop_bodies)),
    step("initializers", Tables(globals::drop_initializers)),
    step("globals", Tables(globals::remove_unused)),
    step("blocks", Bodies(blocks::remove)),
    step("instructions", Bodies(code::remove_instructions)),
    step("branches", Bodies(blocks::fold_branches)),
    step("edges", Bodies(blocks::merge)),
    step("copies", Bodies(code::forward_operands)),
    step("operands", Bodies(code::drop_addresses)),
    step("attachments", Bodies(code::remove_attachments)),
    step("flags", Bodies(code::clear_flags)),
    step("names", Bodies(code::clear_names)),
    step("globals", Tables(globals::remove_unused)),
    step("metadata", Tables(globals::remove_metadata)),
    step("attributes", Tables(code::remove_attributes)),
    step("parameters", Tables(code::narrow_signatures)),
    step("keywords", Tables(globals::clear_keywords)),
    step("header", Tables(globals::clear_header)),
    step("tables", Tables(globals::compact)),
];

impl Step {
    pub fn apply(&self, module: &mut Module, selection: &mut Selection) -> Outcome {
        match self.reach {
            Tables(shrink) => shrink(module, selection),
            Bodies(shrink) => each_body(module, |editor| shrink(editor, selection)),
        }
    }
}

/// Edits one body after another, since opportunities are numbered in order.
pub(super) fn each_body(
    module: &mut Module,
    mut edit: impl FnMut(&mut FunctionEditor<'_>) -> Outcome,
) -> Outcome {
    let functions = Vec::from_iter(module.defined_functions());
    functions.into_iter().try_for_each(|function| module.edit_body(function, &mut edit).map(drop))
}

/// Numbers the opportunities that a step offers, and says which to take.
pub(super) struct Selection {
    taken: Range<usize>,
    offered: usize,
}

impl Selection {
    pub fn of(taken: Range<usize>) -> Self {
        Self { taken, offered: 0 }
    }

    pub fn offered(&self) -> usize {
        self.offered
    }

    /// Offers one opportunity.
    pub fn takes(&mut self) -> bool {
        self.offered += 1;
        self.taken.contains(&(self.offered - 1))
    }

    /// Offers each item, and gives those that are taken.
    pub fn among<T>(&mut self, items: impl IntoIterator<Item = T>) -> Vec<T> {
        items.into_iter().filter(|_| self.takes()).collect()
    }
}
