//! Shrinking control flow.

use bitsmith_bitcode::FunctionEditor;
use bitsmith_bitcode::analysis::ControlFlow;
use bitsmith_bitcode::ir::*;
use foldhash::HashSet;

use super::steps::Selection;
use crate::error::{Miss, Outcome};
use crate::surgery::{detach, phis_of, set_terminator, stand_in};

/// Removes blocks. Those that only they led to stay, unreachable, as opportunities of their own.
pub(super) fn remove(editor: &mut FunctionEditor<'_>, selection: &mut Selection) -> Outcome {
    let doomed = selection.among(editor.body().blocks().skip(1));
    if doomed.is_empty() {
        return Ok(());
    }
    let is_doomed: HashSet<_> = doomed.iter().copied().collect();
    let body = editor.body();
    let results = Vec::from_iter(doomed.iter().flat_map(|&block| body.instructions_of(block)));
    let survivors = body.blocks().filter(|block| !is_doomed.contains(block));
    let exits = Vec::from_iter(survivors.filter_map(|block| body.terminator(block)));
    detach(editor, &results)?;
    for exit in exits {
        avoid(editor, exit, |block| is_doomed.contains(&block))?;
    }
    doomed.into_iter().for_each(|block| editor.remove_block(block));
    remove_empty_phis(editor)
}

/// Removes one target of a terminator that has several.
pub(super) fn fold_branches(editor: &mut FunctionEditor<'_>, selection: &mut Selection) -> Outcome {
    let body = editor.body();
    for exit in Vec::from_iter(body.blocks().filter_map(|block| body.terminator(block))) {
        let op = &editor.body()[exit].op;
        let mut targets = op.successors();
        targets.sort_unstable();
        targets.dedup();
        let shunned = selection.among(targets);
        if !shunned.is_empty() {
            avoid(editor, exit, |block| shunned.contains(&block))?;
        } else if let Op::BranchIf { if_true: target, if_false, .. } = *op
            && target == if_false
        {
            set_terminator(editor, exit, Op::Branch { target })?;
        }
    }
    remove_empty_phis(editor)
}

/// Rewrites a terminator so that it leads to none of the shunned blocks.
fn avoid(
    editor: &mut FunctionEditor<'_>,
    exit: InstructionId,
    is_shunned: impl Fn(BlockId) -> bool,
) -> Outcome {
    let body = editor.body();
    let (mut op, targets) = (body[exit].op.clone(), body[exit].op.successors());
    if !targets.iter().copied().any(&is_shunned) {
        return Ok(());
    }
    let mut open = targets.into_iter().filter(|&block| !is_shunned(block) && !body.is_pad(block));
    let first = open.next();
    let has_choice = open.any(|other| Some(other) != first);
    if let Op::Invoke(invoke) = &op {
        let call =
            editor.at(Position::Before(exit)).insert(Op::Call(Box::new(invoke.call.clone())))?;
        if editor.body()[call].ty.is_some() {
            editor.replace_all_uses([(exit.into(), call.into())])?;
        }
    } else if body[exit].ty.is_some() {
        detach(editor, &[exit])?;
    }
    match (&mut op, first) {
        (Op::Switch { default, cases, .. }, Some(first)) if has_choice => {
            cases.retain(|case| !is_shunned(case.target));
            *default = if is_shunned(*default) { first } else { *default };
        }
        (Op::IndirectBranch { targets, .. }, _) if has_choice => {
            targets.retain(|&target| !is_shunned(target));
        }
        (_, Some(target)) => op = Op::Branch { target },
        // After `unreachable`, an optimiser would delete the very code that is of interest.
        (_, None) => op = plain_return(editor)?,
    }
    set_terminator(editor, exit, op)
}

fn plain_return(editor: &mut FunctionEditor<'_>) -> Outcome<Op> {
    let types = editor.module().types;
    let result = types.signature(editor.body().signature()).ok_or(Miss::Spoiled)?.result;
    let value = (types[result] != Type::Void).then(|| stand_in(editor, result));
    Ok(Op::Return { value: value.transpose()? })
}

fn remove_empty_phis(editor: &mut FunctionEditor<'_>) -> Outcome {
    let body = editor.body();
    let is_empty = |op: &Op| matches!(op, Op::Phi { incoming, .. } if incoming.is_empty());
    let phis = Vec::from_iter(body.instructions().filter(|&id| is_empty(&body[id].op)));
    if !phis.is_empty() {
        detach(editor, &phis)?;
        editor.remove(&phis);
    }
    Ok(())
}

/// Appends a block to the only one that jumps to it, or an unreachable one to an exit before it.
pub(super) fn merge(editor: &mut FunctionEditor<'_>, selection: &mut Selection) -> Outcome {
    let mut flow = ControlFlow::new(editor.body());
    let body = editor.body();
    for block in
        selection.among(body.blocks().filter(|&block| host_of(body, &flow, block).is_some()))
    {
        if let Some(host) = host_of(editor.body(), &flow, block) {
            append(editor, host, block)?;
            flow.compute(editor.body());
        }
    }
    Ok(())
}

fn host_of(body: &Body, flow: &ControlFlow, block: BlockId) -> Option<BlockId> {
    let host = match *flow.predecessors(block) {
        [only] => only,
        [] => body.blocks().take_while(|&other| other != block).last()?,
        _ => return None,
    };
    let falls_through = match body[body.terminator(host)?].op {
        Op::Branch { target } => target == block,
        Op::Return { .. } | Op::Unreachable => true,
        _ => false,
    };
    (falls_through && host != block && !body.is_pad(block)).then_some(host)
}

fn append(editor: &mut FunctionEditor<'_>, host: BlockId, block: BlockId) -> Outcome {
    for phi in phis_of(editor.body(), block) {
        if let Op::Phi { incoming, .. } = &editor.body()[phi].op
            && let [Incoming { value, .. }] = incoming[..]
        {
            editor.replace_all_uses([(phi.into(), value)])?;
        }
        editor.remove(&[phi]);
    }
    let body = editor.body_mut();
    body.remove(body.terminator(host).ok_or(Miss::Spoiled)?);
    for id in Vec::from_iter(body.instructions_of(block)) {
        body.move_to(id, Position::End(host));
    }
    body.remove_block(block);
    let exit = body.terminator(host).ok_or(Miss::Spoiled)?;
    for target in body[exit].op.successors() {
        for phi in phis_of(body, target) {
            if let Op::Phi { incoming, .. } = &mut body[phi].op {
                let entries = incoming.iter_mut().filter(|entry| entry.block == block);
                entries.for_each(|entry| entry.block = host);
            }
        }
    }
    Ok(())
}
