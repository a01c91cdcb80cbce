//! Changing how globals link and what they hold, and adding functions.

use bitsmith_bitcode::Release;
use bitsmith_bitcode::ir::*;

use super::memory::alignment;
use crate::constants::{self, is_number};
use crate::error::{Miss, Outcome, applies_if};
use crate::site::{Choose, Subject};

/// A copy of a named variable or function that passes a test.
fn pick(
    subject: &mut Subject<'_>,
    is_wanted: impl Fn(&Global) -> bool,
) -> Outcome<(GlobalId, Global)> {
    let candidates = subject.module.globals().iter().filter(|(_, global)| {
        let is_object = global.as_function().is_some() || global.as_variable().is_some();
        is_object && !global.is_reserved() && !global.name().is_empty() && is_wanted(global)
    });
    subject.rng.pick(candidates).map(|(id, global)| (id, global.clone()))
}

fn store(subject: &mut Subject<'_>, id: GlobalId, global: Global) -> Outcome {
    applies_if(subject.module.globals()[id] != global)?;
    *subject.module.global_mut(id) = global;
    Ok(())
}

pub(super) fn change_linkage(subject: &mut Subject<'_>) -> Outcome {
    use Linkage::*;
    // Once a function can be inlined, calls of it need locations, and not all bodies are checked.
    let has_debug_info = subject.module.has_named_metadata(&["llvm.dbg.cu"])?;
    let (id, mut global) =
        pick(subject, |global| !(has_debug_info && matches!(global.linkage, Weak | LinkOnce)))?;
    global.linkage = match global.is_declaration() {
        true if global.linkage == External => ExternalWeak,
        true => External,
        false => subject.rng.pick([
            External,
            Internal,
            Private,
            Weak,
            WeakOdr,
            LinkOnce,
            LinkOnceOdr,
            AvailableExternally,
        ])?,
    };
    if global.linkage.is_local() {
        (global.visibility, global.dll_storage) = (Visibility::Default, DllStorage::Default);
        global.dso_local = true;
    }
    store(subject, id, global)
}

pub(super) fn change_property(subject: &mut Subject<'_>) -> Outcome {
    let (id, mut global) = pick(subject, |_| true)?;
    let rng = &mut *subject.rng;
    match (rng.u8(..4), &mut global.kind) {
        (0, GlobalKind::Variable(variable)) => variable.constant = !variable.constant,
        (1, _) if !global.linkage.is_local() => {
            use Visibility::*;
            global.visibility = rng.pick([Default, Hidden, Protected])?;
        }
        (2, _) => {
            use UnnamedAddress::*;
            let local = (subject.release >= Release::LOCAL_UNNAMED_ADDRESS).then_some(InThisModule);
            global.unnamed_address = rng.pick([Nowhere, Everywhere].into_iter().chain(local))?;
        }
        _ => global.align = alignment(rng),
    }
    store(subject, id, global)
}

pub(super) fn change_initializer(subject: &mut Subject<'_>) -> Outcome {
    let (id, mut global) =
        pick(subject, |own| own.as_variable().is_some() && !own.is_declaration())?;
    let variable = global.as_variable_mut().ok_or(Miss::Inapplicable)?;
    let (view, rng) = (subject.module.view()?, &mut *subject.rng);
    let old = variable.initializer.and_then(|value| view.as_constant(value));
    let Constant { ty, kind: old } = old.ok_or(Miss::Inapplicable)?;
    let mut new = old.clone();
    match (&mut new, &view[*ty]) {
        (ConstantKind::String(text) | ConstantKind::CString(text), _) => {
            let mut bytes = text.to_vec();
            *rng.choice(&mut bytes).ok_or(Miss::Inapplicable)? = rng.u8(1..);
            *text = bytes.into();
        }
        (
            ConstantKind::Data(elements),
            Type::Array { element, .. } | Type::Vector { element, .. },
        ) => {
            let bits = view[*element].primitive_bits().ok_or(Miss::Inapplicable)?;
            *rng.choice(elements).ok_or(Miss::Inapplicable)? ^= 1 << rng.u32(..bits);
        }
        (_, ty) if is_number(ty) => new = constants::interesting(rng, subject.release, ty),
        _ => {}
    }
    applies_if(new != *old)?;
    variable.initializer = Some(subject.module.add_constant(*ty, new)?);
    store(subject, id, global)
}

pub(super) fn add_function(subject: &mut Subject<'_>) -> Outcome {
    const MOST_PARAMETERS: usize = 8;
    let types = subject.module.types()?;
    let choices = [
        types.integer(8),
        types.integer(32),
        types.integer(64),
        types.intern(Type::Double),
        types.byte_pointer(),
    ];
    let count = subject.rng.usize(1..=MOST_PARAMETERS);
    let parameters = (0..count).map(|_| subject.rng.pick(choices)).collect::<Outcome<Vec<_>>>()?;
    let signature = types.function(parameters[0], &parameters);
    let name = subject.module.fresh_name("mutant");
    let function = subject.module.declare_function(&name, signature)?;
    subject.module.define_function(function, |editor, entry| {
        editor.at(Position::End(entry)).return_value(Some(Value::Argument(0)))
    })?;
    subject.focus = Some(function);
    Ok(())
}
