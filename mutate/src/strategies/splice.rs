//! Copying code from a donor of the same release and target.

use bitsmith_bitcode::Module;
use bitsmith_bitcode::collections::Id;
use bitsmith_bitcode::ir::*;
use fastrand::Rng;
use foldhash::HashMap;

use super::import::{Importer, TypeImporter, translate};
use crate::constants::is_plain;
use crate::error::{Miss, Outcome, applies_if};
use crate::operands::{intrinsic, is_malleable};
use crate::site::{Choose, Gap, Site, Subject};

/// Looking into a module can add types to it, so each mutant looks into its own copy of the donor.
/// Were it shared, the donor's own mutants would depend on what came before them.
fn pick_function(donor: &Module, rng: &mut Rng) -> Outcome<(Module, GlobalId)> {
    let function = rng.pick(donor.defined_functions())?;
    Ok((donor.clone(), function))
}

/// Whether an instruction means the same in any block of any function.
fn is_portable(op: &Op) -> bool {
    use Op::*;
    matches!(
        op,
        Unary { .. }
            | Binary { .. }
            | Cast { .. }
            | Compare { .. }
            | Select { .. }
            | Freeze { .. }
            | ExtractElement { .. }
            | InsertElement { .. }
            | GetElementPtr { .. }
            | Load { atomic: None, .. }
            | Store { atomic: None, .. }
    )
}

pub(super) fn instructions(site: &mut Site<'_, '_>) -> Outcome {
    const LONGEST_RUN: usize = 8;
    let (donor, function) = pick_function(site.donor, site.rng)?;
    let source = donor.body(function)?.ok_or(Miss::Inapplicable)?;
    let portable: Vec<_> =
        source.body.instructions().filter(|&id| is_portable(&source[id].op)).collect();
    applies_if(!portable.is_empty())?;
    let run =
        portable[site.rng.usize(..portable.len())..].iter().take(site.rng.usize(2..=LONGEST_RUN));

    let gap = site.gap()?;
    let (mut types, mut copies, mut last) =
        (TypeImporter::new(source.types), HashMap::default(), None);
    for &id in run {
        let mut op = source[id].op.clone();
        translate(&mut op, |reference| {
            match reference {
                ReferenceMut::Type(ty) => *ty = types.import(site.types, *ty)?,
                ReferenceMut::Value(value) if let Some(&copy) = copies.get(value) => *value = copy,
                ReferenceMut::Value(value) => {
                    let ty = source.type_of(*value).ok_or(Miss::Inapplicable)?;
                    let ty = types.import(site.types, ty)?;
                    *value = rebind(site, &gap, source.as_constant(*value), ty)?;
                }
                _ => return Err(Miss::Inapplicable),
            }
            Ok(())
        })?;
        let copy = site.insert(&gap, op)?;
        copies.insert(Value::from(id), copy);
        last = source[id].ty.filter(|&ty| is_plain(source.types, ty)).map(|_| copy);
    }
    last.map_or(Ok(()), |result| site.sink(&gap, result))
}

/// What takes the place of an operand from outside the run: the same number, or a value at hand.
fn rebind(
    site: &mut Site<'_, '_>,
    gap: &Gap,
    old: Option<&Constant>,
    ty: TypeId,
) -> Outcome<Value> {
    use ConstantKind::*;
    match old.map(|constant| &constant.kind) {
        Some(kind @ (Null | Integer(_) | Float(_) | Data(_))) => {
            Ok(site.editor.constant(ty, kind.clone()))
        }
        _ => applies_if(is_plain(site.types, ty)).map(|()| site.value(gap, ty)),
    }
}

pub(super) fn function(subject: &mut Subject<'_>) -> Outcome {
    let (donor, function) = pick_function(subject.donor, subject.rng)?;
    let source = donor.body(function)?.ok_or(Miss::Inapplicable)?;
    applies_if(
        is_malleable(source) && source.body.instructions().all(|id| uses_no_table(&source[id].op)),
    )?;
    let copy = copy_function(&mut Importer::new(subject.module, *source), source);
    subject.focus = Some(copy.map_err(|_| Miss::Spoiled)?);
    Ok(())
}

/// Whether an instruction is free of the tags and scopes that each module numbers for itself.
fn uses_no_table(op: &Op) -> bool {
    const COMMON_SCOPES: usize = 2;
    match op {
        Op::Load { atomic: Some(atomic), .. }
        | Op::Store { atomic: Some(atomic), .. }
        | Op::Fence { atomic }
        | Op::AtomicRmw { atomic, .. }
        | Op::CompareExchange { atomic, .. } => atomic.scope.index() < COMMON_SCOPES,
        _ => op.as_call().is_none_or(|call| call.bundles.is_empty()),
    }
}

/// Whether an instruction only annotates the code with metadata, which is not copied.
fn is_annotation(view: View<'_>, op: &Op) -> bool {
    let name = op.as_call().and_then(|call| intrinsic(view, call)).unwrap_or_default();
    name.starts_with(b"llvm.dbg.") || name == b"llvm.experimental.noalias.scope.decl"
}

fn copy_function(importer: &mut Importer<'_>, source: FunctionView<'_>) -> Outcome<GlobalId> {
    let model = source.global().as_function().filter(|model| model.collector.is_none());
    let mut personality = model.ok_or(Miss::Inapplicable)?.personality;
    importer.references(&mut personality)?;
    let mut global = importer.declaration(source.id)?;
    global.set_name(importer.module.fresh_name("spliced"));
    global.as_function_mut().ok_or(Miss::Inapplicable)?.personality = personality;
    let mut body = Body::new(global.value_type);
    let function = importer.module.add_global(global);
    importer.bind(source.id.into(), function.into());

    let mut copies = Vec::new();
    for old in source.body.blocks() {
        let block = body.insert_block(None);
        importer.bind(Value::Block(old), Value::Block(block));
        for id in
            source.body.instructions_of(old).filter(|&id| !is_annotation(*source, &source[id].op))
        {
            let copy = body.insert(Position::End(block), source[id].clone());
            importer.bind(id.into(), copy.into());
            copies.push(copy);
        }
    }
    for id in copies {
        let Instruction { op, ty } = &mut body[id];
        importer.references(op)?;
        importer.references(ty)?;
        if let Some(call) = op.as_call_mut() {
            call.attributes = importer.attributes(call.attributes)?;
        }
    }
    importer.module.set_body(function, Some(body));
    Ok(function)
}
