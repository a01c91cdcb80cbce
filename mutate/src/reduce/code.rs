//! Shrinking instructions, and what describes them and their functions.

use bitsmith_bitcode::ir::*;
use bitsmith_bitcode::{FunctionEditor, Module};
use foldhash::HashSet;

use super::steps::{Selection, each_body};
use crate::error::{Miss, Outcome};
use crate::operands::{arguments, flags_of, free_operands, is_opaque, is_ordinary};
use crate::surgery::{detach, stand_in};

pub(super) fn remove_instructions(
    editor: &mut FunctionEditor<'_>,
    selection: &mut Selection,
) -> Outcome {
    let function = editor.view();
    let is_removable =
        |op: &Op| !op.is_terminator() && (!op.leads_its_block() || matches!(op, Op::Phi { .. }));
    let mut doomed =
        selection.among(function.body.instructions().filter(|&id| is_removable(&function[id].op)));
    if doomed.is_empty() {
        return Ok(());
    }
    // The operands of a special intrinsic stay for as long as it does.
    let mut is_doomed: HashSet<_> = doomed.iter().map(|&id| Value::from(id)).collect();
    for id in Vec::from_iter(function.body.instructions()).into_iter().rev() {
        if !is_doomed.contains(&id.into()) && is_opaque(*function, &function[id].op) {
            function[id].op.for_each_value(|operand| _ = is_doomed.remove(&operand));
        }
    }
    doomed.retain(|&id| is_doomed.contains(&id.into()));
    detach(editor, &doomed)?;
    editor.remove(&doomed);
    Ok(())
}

/// Replaces a result by an operand or an argument of its type, where a constant would fold away.
pub(super) fn forward_operands(
    editor: &mut FunctionEditor<'_>,
    selection: &mut Selection,
) -> Outcome {
    let function = editor.view();
    let forwardable = function.body.instructions().filter(|&id| source_of(function, id).is_some());
    for id in selection.among(forwardable) {
        if let Some(source) = source_of(editor.view(), id) {
            editor.replace_all_uses([(id.into(), source)])?;
            editor.remove(&[id]);
        }
    }
    Ok(())
}

fn source_of(function: FunctionView<'_>, id: InstructionId) -> Option<Value> {
    let Instruction { op, ty } = &function[id];
    if op.is_terminator() || is_opaque(*function, op) {
        return None;
    }
    let (ty, mut op) = ((*ty)?, op.clone());
    let operands = free_operands(*function, &mut op).into_iter().map(|operand| *operand);
    let mut sources = operands.chain(arguments(function).map(|(argument, _)| argument));
    sources.find(|&source| {
        matches!(source, Value::Instruction(_) | Value::Argument(_))
            && source != id.into()
            && function.type_of(source) == Some(ty)
    })
}

/// Replaces operands that are or may hold addresses, so that their globals can go.
pub(super) fn drop_addresses(
    editor: &mut FunctionEditor<'_>,
    selection: &mut Selection,
) -> Outcome {
    for id in Vec::from_iter(editor.body().instructions()) {
        let (function, mut op) = (editor.view(), editor.body()[id].op.clone());
        let mentions_global = |operand: &&mut Value| {
            let mut is_found = false;
            function.for_each_global_in(**operand, &mut HashSet::default(), |_| is_found = true);
            is_found
        };
        let taken =
            selection.among(free_operands(*function, &mut op).into_iter().filter(mentions_global));
        if !taken.is_empty() {
            for operand in taken {
                *operand = stand_in(editor, editor.type_of(*operand)?)?;
            }
            editor.body_mut()[id].op = op;
        }
    }
    Ok(())
}

pub(super) fn remove_attachments(
    editor: &mut FunctionEditor<'_>,
    selection: &mut Selection,
) -> Outcome {
    let subprogram = editor.view().subprogram().map(|(node, _)| node);
    let body = editor.body_mut();
    body.function_attachments.retain(|own| Some(own.node) == subprogram || !selection.takes());
    for id in Vec::from_iter(body.instructions()) {
        body.attachments.retain(id, |_| !selection.takes());
        body.debug_records.retain(id, |_| !selection.takes());
    }
    Ok(())
}

pub(super) fn clear_flags(editor: &mut FunctionEditor<'_>, selection: &mut Selection) -> Outcome {
    for id in Vec::from_iter(editor.body().instructions()) {
        let mut op = editor.body()[id].op.clone();
        flags_of(&mut op).into_iter().for_each(|flags| *flags = OpFlags::empty());
        match &mut op {
            Op::GetElementPtr { flags, .. } => *flags = GepFlags::empty(),
            Op::Load { volatile, atomic, .. } | Op::Store { volatile, atomic, .. } => {
                (*volatile, *atomic) = (false, None);
            }
            Op::Call(call) => call.tail = None,
            _ => {}
        }
        if op != editor.body()[id].op && selection.takes() {
            editor.body_mut()[id].op = op;
        }
    }
    Ok(())
}

pub(super) fn clear_names(editor: &mut FunctionEditor<'_>, selection: &mut Selection) -> Outcome {
    let LocalNames { arguments, instructions, blocks } = &editor.body().names;
    if !(arguments.is_empty() && instructions.is_empty() && blocks.is_empty()) && selection.takes()
    {
        editor.body_mut().names = LocalNames::default();
    }
    Ok(())
}

pub(super) fn remove_attributes(module: &mut Module, selection: &mut Selection) -> Outcome {
    let mut table = module.attributes()?.clone();
    let mut thin = |list: Option<AttributesId>| {
        let slots = Vec::from_iter(table.groups(list).map(|group| group.slot));
        let thin_slot =
            |list, slot| table.edited(list, slot, |own| own.retain(|_| !selection.takes()));
        slots.into_iter().fold(list, thin_slot)
    };
    // An intrinsic's are dictated, and some of those on its calls are too.
    let ordinary = module.globals().iter().filter(|(_, global)| !global.is_reserved());
    for (id, list) in Vec::from_iter(ordinary.map(|(id, global)| (id, global.attributes))) {
        module.global_mut(id).attributes = thin(list);
    }
    each_body(module, |editor| {
        for id in Vec::from_iter(editor.body().instructions()) {
            let function = editor.view();
            if function[id].op.as_call().is_some_and(|call| is_ordinary(*function, call))
                && let Some(call) = editor.body_mut()[id].op.as_call_mut()
            {
                call.attributes = thin(call.attributes);
            }
        }
        Ok(())
    })?;
    *module.attributes_mut()? = table;
    Ok(())
}

/// Removes the result and the unused parameters of functions that nothing refers to.
pub(super) fn narrow_signatures(module: &mut Module, selection: &mut Selection) -> Outcome {
    let used = module.remove_unused()?;
    for id in Vec::from_iter(module.defined_functions().filter(|id| !used.contains(id))) {
        let function = module.body(id)?.ok_or(Miss::Spoiled)?;
        let types = function.types;
        let old = types.signature(function.body.signature()).ok_or(Miss::Spoiled)?;
        let mut operands = HashSet::default();
        function.body.for_each_value(|value| _ = operands.insert(value));
        let kept =
            arguments(function).filter(|(own, _)| operands.contains(own) || !selection.takes());
        let (kept, parameters): (Vec<_>, Vec<_>) = kept.unzip();
        let drops_result = types[old.result] != Type::Void && selection.takes();
        if kept.len() == old.parameters.len() && !drops_result {
            continue;
        }

        let result = if drops_result { types.void() } else { old.result };
        let signature = types.intern(Type::Function { variadic: old.variadic, result, parameters });
        let mut body = function.body.clone();
        body.set_signature(signature);
        body.names.arguments.clear();
        body.for_each_value_mut(|value| {
            if let Some((index, _)) = (0..).zip(&kept).find(|(_, old)| **old == *value) {
                *value = Value::Argument(index);
            }
        });
        for exit in Vec::from_iter(body.blocks().filter_map(|block| body.terminator(block))) {
            if let (Op::Return { value }, true) = (&mut body[exit].op, drops_result) {
                *value = None;
            }
        }
        let list = function.global().attributes;
        let of_function = Vec::from_iter(function.attributes.at(list, Slot::Function).cloned());
        let list = module.attributes_mut()?.edited(None, Slot::Function, |own| *own = of_function);
        let global = module.global_mut(id);
        (global.value_type, global.attributes) = (signature, list);
        module.set_body(id, Some(body));
    }
    Ok(())
}
