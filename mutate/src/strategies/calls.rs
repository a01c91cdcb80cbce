//! Changing calls, and adding them.

use bitsmith_bitcode::Release;
use bitsmith_bitcode::ir::*;

use crate::constants::is_plain;
use crate::error::{Miss, Outcome, applies_if};
use crate::operands::{is_malleable, is_ordinary};
use crate::site::{Choose, Site, Subject};

/// An intrinsic whose operands and result all have the one type that ends its name.
struct Intrinsic {
    name: &'static str,
    operands: usize,
    on_floats: bool,
    since: Release,
}

const fn on_integers(name: &'static str, operands: usize, since: Release) -> Intrinsic {
    Intrinsic { name, operands, on_floats: false, since }
}

const fn on_floats(name: &'static str, operands: usize, since: Release) -> Intrinsic {
    Intrinsic { on_floats: true, ..on_integers(name, operands, since) }
}

const INTRINSICS: &[Intrinsic] = &[
    on_integers("bswap", 1, Release::OLDEST),
    on_integers("ctpop", 1, Release::OLDEST),
    on_integers("bitreverse", 1, Release::BIT_REVERSAL),
    on_integers("fshl", 3, Release::FUNNEL_SHIFTS),
    on_integers("fshr", 3, Release::FUNNEL_SHIFTS),
    on_integers("sadd.sat", 2, Release::SATURATING_ARITHMETIC),
    on_integers("usub.sat", 2, Release::SATURATING_ARITHMETIC),
    on_integers("smax", 2, Release::INTEGER_EXTREMES),
    on_integers("umin", 2, Release::INTEGER_EXTREMES),
    on_integers("sshl.sat", 2, Release::SATURATING_SHIFTS),
    on_floats("fabs", 1, Release::OLDEST),
    on_floats("sqrt", 1, Release::OLDEST),
    on_floats("floor", 1, Release::OLDEST),
    on_floats("copysign", 2, Release::OLDEST),
    on_floats("minnum", 2, Release::OLDEST),
    on_floats("fma", 3, Release::OLDEST),
    on_floats("maximum", 2, Release::FLOAT_EXTREMES),
];

fn is_plain_call(view: View<'_>, op: &Op) -> bool {
    matches!(op, Op::Call(call) if is_ordinary(view, call) && call.tail != Some(TailCall::Must))
}

/// The functions that any code may call.
fn callable(view: View<'_>) -> impl Iterator<Item = (GlobalId, &Global, &Function)> {
    view.globals().iter().filter_map(move |(id, global)| {
        use CallingConvention as Convention;
        let function = global.as_function().filter(|_| !global.is_reserved())?;
        let mut attributes =
            view.attributes.groups(global.attributes).flat_map(|group| &group.attributes);
        let is_free =
            matches!(function.convention, Convention::C | Convention::FAST | Convention::COLD)
                && attributes
                    .all(|attribute| attribute.kind() != Some(AttributeKind::PREALLOCATED));
        is_free.then_some((id, global, function))
    })
}

pub(super) fn change_tail(site: &mut Site<'_, '_>) -> Outcome {
    site.alter(is_plain_call, |site, _, op| {
        let call = op.as_call_mut().ok_or(Miss::Inapplicable)?;
        call.tail = site.rng.pick([None, Some(TailCall::May), Some(TailCall::Never)])?;
        Ok(())
    })
}

pub(super) fn change_callee(site: &mut Site<'_, '_>) -> Outcome {
    site.alter(is_plain_call, |site, id, op| {
        let call = op.as_call_mut().ok_or(Miss::Inapplicable)?;
        // The new callee may have debug info, and then the call needs a location.
        let function = site.editor.view();
        applies_if(function.subprogram().is_none() || function.body.locations.get(id).is_some())?;
        let alike = callable(site.editor.module()).filter(|&(id, global, _)| {
            global.value_type == call.signature && call.callee != id.into()
        });
        let (callee, _, function) = site.rng.pick(alike)?;
        (call.callee, call.convention, call.attributes) =
            (callee.into(), function.convention, None);
        Ok(())
    })
}

pub(super) fn insert_call(site: &mut Site<'_, '_>) -> Outcome {
    let types = site.types;
    let takes_plain_values = |global: &Global| {
        let signature = types.signature(global.value_type);
        signature.is_some_and(|own| own.parameters.iter().all(|&ty| is_plain(types, ty)))
    };
    let callees =
        callable(site.editor.module()).filter(|(_, global, _)| takes_plain_values(global));
    let (callee, ..) = site.rng.pick(callees)?;
    call(site, callee)
}

pub(super) fn insert_intrinsic(subject: &mut Subject<'_>) -> Outcome {
    applies_if(is_malleable(subject.function()?))?;
    let release = subject.release;
    let intrinsic = subject.rng.pick(INTRINSICS.iter().filter(|known| known.since <= release))?;
    let (suffix, ty) = if intrinsic.on_floats {
        subject.rng.pick([("f32".to_owned(), Type::Float), ("f64".to_owned(), Type::Double)])?
    } else {
        let bits = subject.rng.pick([16, 32, 32, 48, 64, 64, 128])?;
        (format!("i{bits}"), Type::Integer { bits })
    };
    let types = subject.module.types()?;
    let ty = types.intern(ty);
    let signature = types.function(ty, &vec![ty; intrinsic.operands]);
    let name = format!("llvm.{}.{suffix}", intrinsic.name);
    let callee = subject.module.declare_function(name, signature)?;
    subject.edit(|site| call(site, callee)).map_err(|_| Miss::Spoiled)
}

/// Calls a function that takes plain values, anywhere.
fn call(site: &mut Site<'_, '_>, callee: GlobalId) -> Outcome {
    let (gap, types) = (site.gap()?, site.types);
    let signature = types.signature(site.editor.module()[callee].value_type);
    let Signature { result, parameters, .. } = signature.ok_or(Miss::Inapplicable)?;
    let arguments: Vec<_> = parameters.iter().map(|&ty| site.value(&gap, ty)).collect();
    let call = site.editor.at(gap.position()).call(callee, &arguments)?;
    if is_plain(types, result) { site.sink(&gap, call.into()) } else { Ok(()) }
}
