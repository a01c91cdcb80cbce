//! Deleting, repeating and moving instructions.

use bitsmith_bitcode::ir::*;

use crate::constants::is_plain;
use crate::error::{Outcome, applies_if};
use crate::operands::is_opaque;
use crate::site::{Choose, Site};
use crate::surgery::detach;

/// Whether an instruction can stand anywhere behind its operands.
fn is_mobile(view: View<'_>, op: &Op) -> bool {
    !op.is_terminator() && !op.leads_its_block() && !is_opaque(view, op)
}

fn uses(op: &Op, id: InstructionId) -> bool {
    let mut is_used = false;
    op.for_each_value(|value| is_used |= value == id.into());
    is_used
}

pub(super) fn delete(site: &mut Site<'_, '_>) -> Outcome {
    let id = site.instruction(is_mobile)?;
    let function = site.editor.view();
    let pins_it = |op: &Op| uses(op, id) && is_opaque(*function, op);
    applies_if(!function.body.instructions().any(|user| pins_it(&function[user].op)))?;
    match function[id].ty {
        Some(ty) if is_plain(site.types, ty) => {
            let replacement = site.value(&site.gap_before(id), ty);
            site.editor.replace_all_uses([(id.into(), replacement)])?;
        }
        Some(_) => detach(site.editor, &[id])?,
        None => {}
    }
    site.editor.remove(&[id]);
    Ok(())
}

pub(super) fn duplicate(site: &mut Site<'_, '_>) -> Outcome {
    let id = site.instruction(is_mobile)?;
    let body = site.editor.body();
    let before = site.rng.pick(std::iter::successors(body.next(id), |&id| body.next(id)))?;
    let (gap, Instruction { op, ty }) = (site.gap_before(before), body[id].clone());
    let copy = site.insert(&gap, op)?;
    match ty {
        Some(ty) if is_plain(site.types, ty) => site.sink(&gap, copy),
        _ => Ok(()),
    }
}

pub(super) fn hoist(site: &mut Site<'_, '_>) -> Outcome {
    let id = site.instruction(is_mobile)?;
    let body = site.editor.body();
    let earlier = std::iter::successors(body.previous(id), |&id| body.previous(id));
    let passable = earlier
        .take_while(|&other| !body[other].op.leads_its_block() && !uses(&body[id].op, other));
    let before = site.rng.pick(passable)?;
    site.editor.move_to(&[id], Position::Before(before));
    Ok(())
}
