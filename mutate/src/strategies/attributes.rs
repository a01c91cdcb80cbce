//! Toggling the attributes that make promises or steer the optimiser.

use bitsmith_bitcode::Release;
use bitsmith_bitcode::ir::{AttributeKind as Kind, *};

use crate::constants::is_integer;
use crate::error::{Miss, Outcome, applies_if};
use crate::operands::is_ordinary;
use crate::site::{Choose, Subject};

type Kinds = &'static [Kind];

const OF_FUNCTIONS: Kinds = &[
    Kind::ALWAYS_INLINE,
    Kind::COLD,
    Kind::INLINE_HINT,
    Kind::MIN_SIZE,
    Kind::NO_DUPLICATE,
    Kind::NO_IMPLICIT_FLOAT,
    Kind::NO_INLINE,
    Kind::NO_RECURSE,
    Kind::NO_RED_ZONE,
    Kind::NO_RETURN,
    Kind::NO_UNWIND,
    Kind::OPTIMIZE_FOR_SIZE,
    Kind::RETURNS_TWICE,
    Kind::STACK_PROTECT_STRONG,
    Kind::NO_FREE,
    Kind::NO_SYNC,
    Kind::WILL_RETURN,
    Kind::NO_MERGE,
    Kind::NULL_POINTER_IS_VALID,
    Kind::HOT,
    Kind::MUST_PROGRESS,
];
const OF_INTEGERS: Kinds = &[Kind::SIGN_EXTEND, Kind::ZERO_EXTEND, Kind::NO_UNDEF];
const OF_POINTER_PARAMETERS: Kinds =
    &[Kind::ALIGNMENT, Kind::READ_NONE, Kind::READ_ONLY, Kind::WRITE_ONLY];
const OF_POINTERS: Kinds = &[
    Kind::DEREFERENCEABLE,
    Kind::DEREFERENCEABLE_OR_NULL,
    Kind::NON_NULL,
    Kind::NO_ALIAS,
    Kind::NO_UNDEF,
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
    let (view, rng, release) = (subject.module.view()?, &mut *subject.rng, subject.release);
    let Signature { result, parameters, .. } =
        view.types.signature(signature).ok_or(Miss::Inapplicable)?;
    let values = (0..).map(Slot::Parameter).zip(parameters).chain([(Slot::Result, &result)]);
    let (slot, kinds): (_, &[Kinds]) =
        match rng.pick(values.map(|(slot, &ty)| (slot, &view[ty])))? {
            _ if rng.one_in(3) => (Slot::Function, &[OF_FUNCTIONS]),
            (slot, ty) if is_integer(ty) => (slot, &[OF_INTEGERS]),
            (_, ty) if ty.address_space().is_none() => (Slot::Function, &[OF_FUNCTIONS]),
            (Slot::Result, _) => (Slot::Result, &[OF_POINTERS]),
            (slot, _) if release >= Release::UNFREED_PARAMETERS => {
                (slot, &[OF_POINTERS, OF_POINTER_PARAMETERS, &[Kind::NO_FREE]])
            }
            (slot, _) => (slot, &[OF_POINTERS, OF_POINTER_PARAMETERS]),
        };
    // The alignment of what is passed in memory is part of the ABI, which `musttail` callers share.
    applies_if(
        [Kind::BY_VAL, Kind::BY_REF].iter().all(|&kind| !view.attributes.has(list, slot, kind)),
    )?;
    let &kind =
        rng.pick(kinds.iter().copied().flatten().filter(|&&kind| release.knows_attribute(kind)))?;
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
