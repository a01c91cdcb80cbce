//! Edits of control flow and removals that both the mutator and the reducer make.

use bitsmith_bitcode::FunctionEditor;
use bitsmith_bitcode::analysis::Dominators;
use bitsmith_bitcode::ir::*;

use crate::constants::is_plain;
use crate::error::{Miss, Outcome};

/// Whether a constant can take the place of a value of this type.
pub(crate) fn has_stand_in(types: &Types, ty: TypeId) -> bool {
    !matches!(types[ty], Type::Token | Type::X86Amx | Type::Label | Type::Metadata)
}

/// The dullest constant of a type.
pub(crate) fn stand_in(editor: &mut FunctionEditor<'_>, ty: TypeId) -> Outcome<Value> {
    let types = editor.module().types;
    if !has_stand_in(types, ty) {
        return Err(Miss::Spoiled);
    }
    let kind = if is_plain(types, ty) { ConstantKind::Null } else { ConstantKind::Undef };
    Ok(editor.constant(ty, kind))
}

/// Makes the users of these instructions use stand-ins.
pub(crate) fn detach(editor: &mut FunctionEditor<'_>, ids: &[InstructionId]) -> Outcome {
    let mut replacements = Vec::new();
    for &id in ids {
        // A user of what has no stand-in must go too, which the verifier sees to.
        if let Some(ty) = editor.body()[id].ty.filter(|&ty| has_stand_in(editor.module().types, ty))
        {
            replacements.push((id.into(), stand_in(editor, ty)?));
        }
    }
    Ok(editor.replace_all_uses(replacements)?)
}

pub(crate) fn phis_of(body: &Body, block: BlockId) -> Vec<InstructionId> {
    body.instructions_of(block).take_while(|&id| matches!(body[id].op, Op::Phi { .. })).collect()
}

/// Replaces a terminator whose result, if any, is unused. The phis at the end of the old and the
/// new edges lose and gain entries to match.
pub(crate) fn set_terminator(
    editor: &mut FunctionEditor<'_>,
    id: InstructionId,
    op: Op,
) -> Outcome {
    let (block, edges) = (editor.body().block_of(id), op.successors());
    let body = editor.body_mut();
    let old = std::mem::replace(&mut body[id], Instruction { op, ty: None });
    body.attachments.remove(id);

    let mut affected = [old.op.successors(), edges.clone()].concat();
    affected.sort_unstable();
    affected.dedup();
    for target in affected {
        let count = edges.iter().filter(|&&edge| edge == target).count();
        for phi in phis_of(editor.body(), target) {
            set_entry_count(editor, phi, block, count)?;
        }
    }
    Ok(())
}

fn set_entry_count(
    editor: &mut FunctionEditor<'_>,
    phi: InstructionId,
    block: BlockId,
    count: usize,
) -> Outcome {
    let mut op = editor.body()[phi].op.clone();
    let Op::Phi { ty, incoming, .. } = &mut op else { return Ok(()) };
    let value = match incoming.iter().find(|entry| entry.block == block) {
        Some(entry) => entry.value,
        None => stand_in(editor, *ty)?,
    };
    incoming.retain(|entry| entry.block != block);
    incoming.extend(std::iter::repeat_n(Incoming { value, block }, count));
    editor.body_mut()[phi].op = op;
    Ok(())
}

/// Removes the blocks that no path from the entry reaches.
pub(crate) fn remove_unreachable(editor: &mut FunctionEditor<'_>) {
    let tree = Dominators::new(editor.body());
    let dead: Vec<_> = editor.body().blocks().filter(|&block| !tree.is_reachable(block)).collect();
    dead.into_iter().for_each(|block| editor.remove_block(block));
}
