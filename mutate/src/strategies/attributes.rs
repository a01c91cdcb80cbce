//! Toggling the attributes that make promises or steer the optimiser.

use bitsmith_bitcode::Release;
use bitsmith_bitcode::ir::{AttributeKind as Kind, *};

use crate::constants::is_integer;
use crate::error::{Miss, Outcome, applies_if};
use crate::operands::is_ordinary;
use crate::site::{Choose, Subject};

/// Kinds, each with the first release that has it.
type Kinds = &'static [(Kind, u32)];

const OF_FUNCTIONS: Kinds = &[
    (Kind::ALWAYS_INLINE, 3),
    (Kind::COLD, 3),
    (Kind::INLINE_HINT, 3),
    (Kind::MIN_SIZE, 3),
    (Kind::NO_DUPLICATE, 3),
    (Kind::NO_IMPLICIT_FLOAT, 3),
    (Kind::NO_INLINE, 3),
    (Kind::NO_RECURSE, 3),
    (Kind::NO_RED_ZONE, 3),
    (Kind::NO_RETURN, 3),
    (Kind::NO_UNWIND, 3),
    (Kind::OPTIMIZE_FOR_SIZE, 3),
    (Kind::RETURNS_TWICE, 3),
    (Kind::STACK_PROTECT_STRONG, 3),
    (Kind::NO_FREE, 9),
    (Kind::NO_SYNC, 9),
    (Kind::WILL_RETURN, 9),
    (Kind::NO_MERGE, 11),
    (Kind::NULL_POINTER_IS_VALID, 11),
    (Kind::HOT, 12),
    (Kind::MUST_PROGRESS, 12),
];
const OF_INTEGERS: Kinds = &[(Kind::SIGN_EXTEND, 3), (Kind::ZERO_EXTEND, 3), (Kind::NO_UNDEF, 11)];
const OF_POINTER_PARAMETERS: Kinds = &[
    (Kind::ALIGNMENT, 3),
    (Kind::READ_NONE, 3),
    (Kind::READ_ONLY, 3),
    (Kind::WRITE_ONLY, 4),
    (Kind::NO_FREE, 10),
];
const OF_POINTERS: Kinds = &[
    (Kind::DEREFERENCEABLE, 3),
    (Kind::DEREFERENCEABLE_OR_NULL, 3),
    (Kind::NON_NULL, 3),
    (Kind::NO_ALIAS, 3),
    (Kind::NO_UNDEF, 11),
];

pub(super) fn of_function(subject: &mut Subject<'_>) -> Outcome {
    let functions = subject.module.globals().iter();
    let functions =
        functions.filter(|(_, global)| global.as_function().is_some() && !global.is_reserved());
    let (any, _) = subject.rng.pick(functions)?;
    let id = subject.focus.filter(|_| subject.rng.bool()).unwrap_or(any);
    let Global { attributes, value_type, .. } = subject.module.globals()[id];
    subject.module.global_mut(id).attributes = toggled(subject, attributes, value_type)?;
    Ok(())
}

pub(super) fn of_call(subject: &mut Subject<'_>) -> Outcome {
    let function = subject.function()?;
    let calls = function.body.instructions().filter_map(|id| {
        let call = function[id].op.as_call().filter(|call| is_ordinary(*function, call))?;
        Some((id, call.attributes, call.signature))
    });
    let calls = Vec::from_iter(calls);
    let (id, old, signature) = subject.rng.pick(calls)?;
    let new = toggled(subject, old, signature)?;
    subject.edit(|site| {
        site.editor.body_mut()[id].op.as_call_mut().ok_or(Miss::Spoiled)?.attributes = new;
        Ok(())
    })
}

/// A list with one attribute more or less, for a function of this type.
fn toggled(
    subject: &mut Subject<'_>,
    list: Option<AttributesId>,
    signature: TypeId,
) -> Outcome<Option<AttributesId>> {
    let (view, rng) = (subject.module.view()?, &mut *subject.rng);
    let Signature { result, parameters, .. } =
        view.types.signature(signature).ok_or(Miss::Inapplicable)?;
    let values = (0..).map(Slot::Parameter).zip(parameters).chain([(Slot::Result, &result)]);
    let (slot, kinds): (_, &[Kinds]) =
        match rng.pick(values.map(|(slot, &ty)| (slot, &view[ty])))? {
            _ if rng.one_in(3) => (Slot::Function, &[OF_FUNCTIONS]),
            (slot, ty) if is_integer(ty) => (slot, &[OF_INTEGERS]),
            (_, ty) if ty.address_space().is_none() => (Slot::Function, &[OF_FUNCTIONS]),
            (Slot::Result, _) => (Slot::Result, &[OF_POINTERS]),
            (slot, _) => (slot, &[OF_POINTERS, OF_POINTER_PARAMETERS]),
        };
    // The alignment of what is passed in memory is part of the ABI, which `musttail` callers share.
    applies_if(
        [Kind::BY_VAL, Kind::BY_REF].iter().all(|&kind| !view.attributes.has(list, slot, kind)),
    )?;
    let known =
        kinds.iter().copied().flatten().filter(|(_, since)| Release(*since) <= subject.release);
    let &(kind, _) = rng.pick(known)?;
    let attribute = match kind {
        Kind::ALIGNMENT | Kind::DEREFERENCEABLE | Kind::DEREFERENCEABLE_OR_NULL => {
            Attribute::Integer(kind, 1 << rng.u32(..8))
        }
        _ => Attribute::Flag(kind),
    };
    Ok(subject.module.attributes_mut()?.edited(list, slot, |attributes| {
        match attributes.iter().position(|own| own.has_same_key(&attribute)) {
            Some(place) => _ = attributes.remove(place),
            None => attributes.push(attribute),
        }
    }))
}
