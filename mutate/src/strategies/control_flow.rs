//! Changing the edges between blocks, and adding branches and loops.

use bitsmith_bitcode::analysis::Dominators;
use bitsmith_bitcode::ir::*;

use super::insert::condition;
use crate::constants::{self, is_integer};
use crate::error::{Miss, Outcome, applies_if};
use crate::site::{Choose, Gap, Site};
use crate::surgery::{remove_unreachable, set_terminator};

fn is_conditional(_: View<'_>, op: &Op) -> bool {
    matches!(op, Op::BranchIf { .. } | Op::Switch { .. })
}

/// The targets of a branch or a switch.
fn edges(op: &mut Op) -> Vec<&mut BlockId> {
    match op {
        Op::Branch { target } => vec![target],
        Op::BranchIf { if_true, if_false, .. } => vec![if_true, if_false],
        Op::Switch { default, cases, .. } => {
            cases.iter_mut().map(|case| &mut case.target).chain([default]).collect()
        }
        _ => Vec::new(),
    }
}

/// Splits a block in front of an instruction. Gives the new branch, and the block that it leads to.
fn split(site: &mut Site<'_, '_>, before: InstructionId) -> Outcome<(InstructionId, BlockId)> {
    let head = site.editor.body().block_of(before);
    let tail = site.editor.split_block(before)?;
    // At the end it changes no other block's number, so the other bodies can still be copied.
    site.editor.body_mut().move_block(tail, None);
    Ok((site.editor.body().terminator(head).ok_or(Miss::Spoiled)?, tail))
}

pub(super) fn swap_edges(site: &mut Site<'_, '_>) -> Outcome {
    site.alter(is_conditional, |site, _, op| {
        let mut edges = edges(op);
        site.rng.shuffle(&mut edges);
        if let [first, second, ..] = &mut edges[..] {
            std::mem::swap(*first, *second);
        }
        Ok(())
    })
}

pub(super) fn redirect_edge(site: &mut Site<'_, '_>) -> Outcome {
    let id =
        site.instruction(|view, op| is_conditional(view, op) || matches!(op, Op::Branch { .. }))?;
    let body = site.editor.body();
    let (source, tree, mut op) = (body.block_of(id), Dominators::new(body), body[id].op.clone());
    let edge = site.rng.pick(edges(&mut op))?;
    // Such an edge opens no path around a definition.
    let keeps_dominance = |&target: &BlockId| {
        tree.immediate_dominator(target).is_some_and(|above| tree.dominates(above, source))
    };
    let targets = body.blocks().filter(keeps_dominance);
    *edge = site.rng.pick(targets.filter(|&target| target != *edge && !body.is_pad(target)))?;
    set_terminator(site.editor, id, op)
}

pub(super) fn fold_branch(site: &mut Site<'_, '_>) -> Outcome {
    let id = site.instruction(is_conditional)?;
    let target = site.rng.pick(site.editor.body()[id].op.successors())?;
    set_terminator(site.editor, id, Op::Branch { target })?;
    remove_unreachable(site.editor);
    Ok(())
}

pub(super) fn insert_branch(site: &mut Site<'_, '_>) -> Outcome {
    let gap = site.gap()?;
    let (value, ty) = site.existing(&gap, |_| true)?;
    let head = site.editor.body().block_of(gap.before);
    let (fork, join) = split(site, gap.before)?;
    let at_fork = Gap { before: fork, values: gap.values.clone() };

    let mut incoming = vec![Incoming { value, block: head }];
    let mut add_arm = |site: &mut Site<'_, '_>| {
        let block = site.editor.add_block(None);
        site.editor.at(Position::End(block)).branch(join)?;
        incoming.push(Incoming { value: site.value(&gap, ty), block });
        Ok::<_, Miss>(block)
    };
    let op = match site.existing(&gap, is_integer) {
        Ok((condition, ty)) if site.rng.one_in(3) => {
            let mut cases = Vec::new();
            for value in case_values(site, ty) {
                cases.push(Case { value, target: add_arm(site)? });
            }
            Op::Switch { condition, default: join, cases }
        }
        _ => {
            let condition = condition(site, &at_fork)?;
            Op::BranchIf { condition, if_true: add_arm(site)?, if_false: join }
        }
    };
    site.editor.replace(fork, op)?;
    let phi = site.editor.at(Position::Start(join)).phi(ty, &incoming)?;
    site.sink(&gap, phi)
}

/// A few different integers, close together or far apart, which code generators tell apart.
fn case_values(site: &mut Site<'_, '_>, ty: TypeId) -> Vec<Value> {
    const MOST_CASES: i64 = 6;
    let bits = site.types[ty].primitive_bits().unwrap_or(1);
    let stride = if site.rng.bool() { 1 } else { constants::edge_integer(site.rng, bits) };
    let (first, mut values) = (constants::edge_integer(site.rng, bits), Vec::new());
    for step in 0..site.rng.i64(1..=MOST_CASES) {
        let number = first.wrapping_add(stride.wrapping_mul(step));
        let value = site.editor.constant(ty, constants::integer(bits, number));
        if !values.contains(&value) {
            values.push(value);
        }
    }
    values
}

pub(super) fn insert_loop(site: &mut Site<'_, '_>) -> Outcome {
    let gap = site.gap()?;
    let body = site.editor.body();
    let head = body.block_of(gap.before);
    let first_after =
        site.rng.pick(std::iter::successors(body.next(gap.before), |&id| body.next(id)))?;
    let (_, repeated) = split(site, gap.before)?;
    let (latch, exit) = split(site, first_after)?;

    let bits = site.rng.pick([8, 32, 64])?;
    let ty = site.types.integer(bits);
    let (zero, one) = (site.editor.integer(bits, 0), site.editor.integer(bits, 1));
    let limit = site.value(&gap, ty);
    let start = Incoming { value: zero, block: head };
    let counter = site.editor.at(Position::Start(repeated)).phi(ty, &[start])?;
    let mut builder = site.editor.at(Position::Before(latch));
    let next = builder.binary(BinaryOp::Add, counter, one)?;
    let condition = builder.compare(Predicate::UnsignedLess, next, limit)?;
    site.editor.replace(latch, Op::BranchIf { condition, if_true: repeated, if_false: exit })?;
    if let Value::Instruction(phi) = counter
        && let Op::Phi { incoming, .. } = &mut site.editor.body_mut()[phi].op
    {
        incoming.push(Incoming { value: next, block: repeated });
    }
    Ok(())
}

pub(super) fn move_block(site: &mut Site<'_, '_>) -> Outcome {
    let body = site.editor.body();
    let block = site.rng.pick(body.blocks().skip(1))?;
    let before = site.rng.pick(body.blocks().skip(1).map(Some).chain([None]))?;
    applies_if(before != Some(block) && before != body.next_block(block))?;
    site.editor.body_mut().move_block(block, before);
    Ok(())
}
