//! The ways to mutate a module, and how often each is tried.
//!
//! A strategy aims at valid code but need not ensure it: the verifier judges every step. It must
//! only keep to what the module's release knows, and off what [`crate::operands`] rules out.

mod attributes;
mod calls;
mod control_flow;
mod globals;
mod import;
mod insert;
mod memory;
mod operations;
mod rearrange;
mod splice;
mod values;

use Action::{InPlace, Module, Reshape};
use bitsmith_bitcode::{Bitcode, Bytes};
use fastrand::Rng;

use crate::error::Outcome;
use crate::site::{Site, Subject};

/// One way to mutate a module.
#[derive(Debug)]
pub struct Strategy {
    /// What mutants and the command line call it.
    pub name: &'static str,
    /// What it does, in a line.
    pub summary: &'static str,
    pub(crate) weight: u32,
    pub(crate) action: Action,
}

/// What a strategy does, by how far it reaches.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Action {
    /// Changes one instruction, which any body allows.
    InPlace(fn(&mut Site<'_, '_>) -> Outcome),
    /// Adds, moves or removes code.
    Reshape(fn(&mut Site<'_, '_>) -> Outcome),
    /// Changes the module's tables, and perhaps the body in focus.
    Module(fn(&mut Subject<'_>) -> Outcome),
    /// Changes the bytes of the file.
    Bits(fn(&Bitcode, &mut Rng) -> Outcome<Bytes>),
}

pub(crate) const fn strategy(
    name: &'static str,
    weight: u32,
    action: Action,
    summary: &'static str,
) -> Strategy {
    Strategy { name, summary, weight, action }
}

/// Those that renumber the module have the least weight: all of it must then be encoded again.
#[rustfmt::skip]
pub(crate) static VALID: &[Strategy] = &[
    strategy("operand", 24, InPlace(values::replace_operand),
        "Use another value of the same type"),
    strategy("swap-operands", 8, InPlace(values::swap_operands),
        "Exchange two operands"),
    strategy("constant", 16, InPlace(values::change_constant),
        "Nudge a constant, or make it an edge case"),
    strategy("phi", 6, InPlace(values::change_phi),
        "Change what a phi takes from one edge"),
    strategy("opcode", 12, InPlace(operations::change_opcode),
        "Change an operation, a cast or an atomic update"),
    strategy("predicate", 10, InPlace(operations::change_predicate),
        "Change a comparison"),
    strategy("flags", 10, InPlace(operations::toggle_flag),
        "Toggle `nsw`, `exact`, `inbounds`, a fast-math flag or their like"),
    strategy("alignment", 6, InPlace(memory::change_alignment),
        "Change the alignment of an access or an `alloca`"),
    strategy("volatile", 4, InPlace(memory::toggle_volatile),
        "Toggle `volatile`"),
    strategy("ordering", 6, InPlace(memory::change_ordering),
        "Make an access atomic, or change its ordering"),
    strategy("tbaa", 6, InPlace(memory::change_tag),
        "Remove, borrow or invent the alias tag of an access"),
    strategy("tail-call", 3, InPlace(calls::change_tail),
        "Change the tail marker of a call"),
    strategy("callee", 4, Reshape(calls::change_callee),
        "Call another function of the same type"),
    strategy("add-arithmetic", 12, Reshape(insert::arithmetic),
        "Insert an operation on numbers"),
    strategy("add-cast", 8, Reshape(insert::casts),
        "Take a number through another type and back"),
    strategy("add-select", 8, Reshape(insert::select),
        "Insert a comparison and a `select`"),
    strategy("add-vector", 6, Reshape(insert::vector),
        "Take a number through vector operations"),
    strategy("add-access", 8, Reshape(memory::insert_access),
        "Insert a load or a store at an offset"),
    strategy("add-atomic", 4, Reshape(memory::insert_atomic),
        "Insert a fence, `atomicrmw` or `cmpxchg`"),
    strategy("add-call", 4, Reshape(calls::insert_call),
        "Call a function of the module"),
    strategy("add-intrinsic", 2, Module(calls::insert_intrinsic),
        "Call an arithmetic intrinsic"),
    strategy("delete", 16, Reshape(rearrange::delete),
        "Delete an instruction"),
    strategy("duplicate", 4, Reshape(rearrange::duplicate),
        "Repeat an instruction"),
    strategy("hoist", 6, Reshape(rearrange::hoist),
        "Move an instruction up its block"),
    strategy("swap-edges", 6, InPlace(control_flow::swap_edges),
        "Exchange the targets of a branch"),
    strategy("redirect-edge", 6, Reshape(control_flow::redirect_edge),
        "Lead an edge to another block"),
    strategy("fold-branch", 1, Reshape(control_flow::fold_branch),
        "Keep one way of a branch, and delete dead blocks"),
    strategy("add-branch", 6, Reshape(control_flow::insert_branch),
        "Insert a branch or a switch that joins in a phi"),
    strategy("add-loop", 4, Reshape(control_flow::insert_loop),
        "Make a counted loop of some instructions"),
    strategy("move-block", 1, Reshape(control_flow::move_block),
        "Lay a block out elsewhere"),
    strategy("attribute", 4, Module(attributes::of_function),
        "Toggle an attribute of a function, its result or a parameter"),
    strategy("call-attribute", 3, Module(attributes::of_call),
        "Toggle an attribute of a call"),
    strategy("linkage", 3, Module(globals::change_linkage),
        "Change the linkage of a global"),
    strategy("global", 2, Module(globals::change_property),
        "Change a global's visibility, alignment, constness or `unnamed_addr`"),
    strategy("initializer", 1, Module(globals::change_initializer),
        "Change a number that a variable starts with"),
    strategy("add-function", 1, Module(globals::add_function),
        "Define a function for later steps to fill"),
    strategy("splice-code", 4, Reshape(splice::instructions),
        "Copy a run of instructions from another module"),
    strategy("splice-function", 1, Module(splice::function),
        "Copy a function from another module"),
];
