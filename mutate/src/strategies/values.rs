//! Giving an instruction other operands.

use bitsmith_bitcode::ir::*;

use crate::constants::{self, is_number, is_plain};
use crate::error::{Miss, Outcome, applies_if};
use crate::operands::{free_operands, is_opaque};
use crate::site::{Choose, Site};

fn may_have_free_operands(view: View<'_>, op: &Op) -> bool {
    !op.leads_its_block()
        && !matches!(op, Op::Alloca { .. } | Op::Branch { .. } | Op::Return { value: None })
        && !is_opaque(view, op)
}

/// The free operands that have a plain type, with that type.
fn typed_operands<'o>(site: &Site<'_, '_>, op: &'o mut Op) -> Vec<(&'o mut Value, TypeId)> {
    let function = site.editor.view();
    let is_bound = |value: Value| match value {
        // What a special intrinsic gives may have to be passed on as it is.
        Value::Instruction(id) => is_opaque(*function, &function[id].op),
        _ => false,
    };
    let is_return = matches!(op, Op::Return { .. });
    let typed = free_operands(*function, op).into_iter().filter_map(|operand| {
        let ty = function.type_of(*operand).filter(|&ty| is_plain(site.types, ty))?;
        (!(is_return && is_bound(*operand))).then_some((operand, ty))
    });
    typed.collect()
}

pub(super) fn replace_operand(site: &mut Site<'_, '_>) -> Outcome {
    site.alter(may_have_free_operands, |site, id, op| {
        let operands = typed_operands(site, op);
        let (operand, ty) = site.rng.pick(operands)?;
        let mut gap = site.gap_before(id);
        let view = site.editor.module();
        if view[ty].address_space().is_some() && site.rng.one_in(4) {
            let globals = view.globals().iter().filter(|(_, global)| !global.is_reserved());
            gap.values
                .extend(globals.filter_map(|(id, _)| Some((id.into(), view.type_of(id.into())?))));
        }
        gap.values.retain(|(value, _)| value != operand);
        *operand = site.value(&gap, ty);
        Ok(())
    })
}

pub(super) fn swap_operands(site: &mut Site<'_, '_>) -> Outcome {
    site.alter(may_have_free_operands, |site, _, op| {
        let mut operands = typed_operands(site, op);
        site.rng.shuffle(&mut operands);
        let (first, ty) = operands.pop().ok_or(Miss::Inapplicable)?;
        let (second, _) = site.rng.pick(operands.into_iter().filter(|&(_, own)| own == ty))?;
        std::mem::swap(first, second);
        Ok(())
    })
}

pub(super) fn change_constant(site: &mut Site<'_, '_>) -> Outcome {
    let has_constant = |view: View<'_>, op: &Op| {
        let mut found = false;
        op.for_each_value(|value| found |= matches!(value, Value::Constant(_)));
        found && may_have_free_operands(view, op)
    };
    site.alter(has_constant, |site, _, op| {
        let (view, types) = (site.editor.view(), site.types);
        let numbers = typed_operands(site, op).into_iter().filter_map(|(operand, ty)| {
            let constant =
                view.as_constant(*operand).filter(|_| is_number(&types[types.scalar(ty)]));
            Some((constant?.clone(), operand))
        });
        let (old, operand) = site.rng.pick(numbers)?;
        let kind = match (&types[old.ty], old.as_i64()) {
            (Type::Vector { .. }, _) => {
                *operand = site.constant(old.ty);
                return Ok(());
            }
            (&Type::Integer { bits }, Some(number)) if site.rng.bool() => {
                let nearby = [
                    number.wrapping_add(1),
                    number.wrapping_sub(1),
                    number.wrapping_neg(),
                    number ^ 1 << site.rng.u32(..bits.min(i64::BITS)),
                ];
                constants::integer(bits, site.rng.pick(nearby)?)
            }
            (ty, _) => constants::interesting(site.rng, site.release, ty),
        };
        applies_if(kind != old.kind)?;
        *operand = site.editor.constant(old.ty, kind);
        Ok(())
    })
}

pub(super) fn change_phi(site: &mut Site<'_, '_>) -> Outcome {
    site.alter(
        |view, op| matches!(*op, Op::Phi { ty, .. } if is_plain(view.types, ty)),
        |site, _, op| {
            let Op::Phi { ty, incoming, .. } = op else { return Err(Miss::Inapplicable) };
            let old = *site.rng.pick(incoming.iter())?;
            let exit = site.editor.body().terminator(old.block).ok_or(Miss::Inapplicable)?;
            let mut gap = site.gap_before(exit);
            gap.values.retain(|&(value, _)| value != old.value);
            let value = site.value(&gap, *ty);
            let entries = incoming.iter_mut().filter(|entry| entry.block == old.block);
            entries.for_each(|entry| entry.value = value);
            Ok(())
        },
    )
}
