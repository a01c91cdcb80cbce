//! Whether an attribute list fits the function or the call that it is given to.

use foldhash::HashSet;

use super::attribute_kinds::*;
use super::checker::{Checker, Verdict, advise, fail, require};
use super::types::{is_integer, is_pointer};
use crate::collections::SideTable;
use crate::ir::{AttributeKind as Kind, *};

/// What is known of the lists that have been met. A few of them serve most calls.
#[derive(Default)]
pub(super) struct AttributeMemory {
    kinds: SideTable<AttributesId, KindSet>,
    fitting: HashSet<(AttributesId, TypeId)>,
}

impl Checker<'_> {
    /// The kinds that a list has in any of its slots.
    #[inline]
    pub(super) fn kinds_in(&self, list: Option<AttributesId>) -> KindSet {
        let Some(id) = list else { return KindSet::default() };
        let all = || KindSet::of(self.attributes.groups(list).flat_map(|group| &group.attributes));
        *self.memory.attributes.borrow_mut().kinds.entry(id).get_or_insert_with(all)
    }

    /// Checks a list against a function type, and the arguments of a call beyond its parameters.
    #[inline]
    pub(super) fn check_attributes(
        &self,
        list: Option<AttributesId>,
        ty: TypeId,
        extra: &[Value],
    ) -> Verdict {
        let Some(list) = list else { return Ok(()) };
        if extra.is_empty() && self.memory.attributes.borrow().fitting.contains(&(list, ty)) {
            return Ok(());
        }
        self.check_list(list, ty, extra)?;
        if extra.is_empty() {
            self.memory.attributes.borrow_mut().fitting.insert((list, ty));
        }
        Ok(())
    }

    fn check_list(&self, list: AttributesId, ty: TypeId, extra: &[Value]) -> Verdict {
        let signature = self.types.signature(ty).expect("callers pass function types");
        let (mut seen, mut misfit) = (KindSet::default(), Ok(()));
        for group in self.attributes.groups(Some(list)) {
            let kinds = KindSet::of(&group.attributes);
            let (ty, allowed) = match group.slot {
                Slot::Function => {
                    self.check_function_slot(group, kinds, signature)?;
                    continue;
                }
                Slot::Result => (signature.result, OF_VALUES | kinds![STACK_ALIGNMENT]),
                Slot::Parameter(index) => {
                    if let Some(kind) = (kinds & seen & UNIQUE).first() {
                        fail!("more than one parameter is `{kind}`");
                    }
                    seen = seen | kinds;
                    let ty = self.check_position(index as usize, kinds, signature, extra)?;
                    (ty, OF_VALUES | OF_PARAMETERS | OF_FUNCTIONS_OR_PARAMETERS)
                }
            };
            // What does not fit the type may be only a warning, which must not hide an error.
            let unfit = kinds & self.unfit_for(ty, group);
            misfit = misfit.and_then(|()| self.report_unfit(unfit, ty, group.slot));
            self.check_value_slot(group, kinds.without(unfit), allowed, ty)?;
        }
        misfit
    }

    fn check_function_slot(
        &self,
        group: &AttributeGroup,
        kinds: KindSet,
        signature: Signature<'_>,
    ) -> Verdict {
        // Early releases could state a function's alignment as an attribute.
        if let Some(kind) = (kinds & (OF_VALUES | OF_PARAMETERS)).without(kinds![ALIGNMENT]).first()
        {
            fail!("`{kind}` does not apply to a function");
        }
        check_exclusive(kinds, EXCLUSIVE_ON_FUNCTIONS, group.slot)?;
        require!(
            !kinds.has(Kind::OPTIMIZE_NONE) || kinds.has(Kind::NO_INLINE),
            "`optnone` needs `noinline`"
        );
        for attribute in &group.attributes {
            if let Attribute::Integer(Kind::ALLOC_SIZE, packed) = *attribute {
                let is_size = |index: u32| {
                    signature
                        .parameters
                        .get(index as usize)
                        .is_some_and(|&ty| is_integer(&self[ty]))
                };
                let (size, count) = ((packed >> 32) as u32, packed as u32);
                require!(
                    is_size(size) && (count == u32::MAX || is_size(count)),
                    "`allocsize` must name integer parameters"
                );
            }
        }
        Ok(())
    }

    /// Checks what depends on a parameter's place in the signature, and gives its type.
    fn check_position(
        &self,
        index: usize,
        kinds: KindSet,
        signature: Signature<'_>,
        extra: &[Value],
    ) -> Verdict<TypeId> {
        let fixed = signature.parameters.len();
        let ty = match signature.parameters.get(index) {
            Some(&ty) => ty,
            None if let Some(&argument) = extra.get(index - fixed) => self.ty(argument),
            None => fail!("there are attributes for parameter {index}, which does not exist"),
        };
        require!(
            !kinds.has(Kind::STRUCT_RETURN) || !(2..fixed).contains(&index),
            "only the first or the second parameter can be `sret`"
        );
        require!(
            !kinds.has(Kind::IN_ALLOCA) || index + 1 == fixed || index + 1 == fixed + extra.len(),
            "only the last parameter can be `inalloca`"
        );
        let is_register =
            |ty| is_pointer(&self[ty]) || self.shape(ty).is_some() || self[ty] == Type::X86Amx;
        require!(
            !kinds.has(Kind::RETURNED)
                || self.is_same_type(ty, signature.result)
                || (is_register(ty)
                    && is_register(signature.result)
                    && self.can_bitcast(ty, signature.result)),
            "parameter {index} is `returned`, but does not have the type of the result"
        );
        Ok(ty)
    }

    fn check_value_slot(
        &self,
        group: &AttributeGroup,
        kinds: KindSet,
        allowed: KindSet,
        ty: TypeId,
    ) -> Verdict {
        if let Some(kind) = kinds.without(allowed).first() {
            fail!("`{kind}` does not apply to {}", describe(group.slot));
        }
        check_exclusive(kinds, EXCLUSIVE_ON_VALUES, group.slot)?;
        if kinds.has(Kind::IMMARG)
            && let Some(kind) = kinds.without(kinds![IMMARG, RANGE]).first()
        {
            fail!("`immarg` and `{kind}` exclude each other");
        }
        if !kinds.meets(PASSING_MEMORY | kinds![STRUCT_RETURN, ELEMENT_TYPE]) {
            return Ok(());
        }
        for attribute in &group.attributes {
            let Attribute::Type(kind, Some(stated)) = *attribute else { continue };
            if let Type::TypedPointer { pointee, .. } = self[ty] {
                require!(pointee == stated, "`{kind}` must state the type that is pointed to");
            }
            if KindSet::of([attribute]).meets(PASSING_MEMORY) {
                self.expect_sized(&format!("the `{kind}` type"), stated)?;
            }
        }
        Ok(())
    }

    /// The kinds that a value of one type cannot have.
    fn unfit_for(&self, ty: TypeId, group: &AttributeGroup) -> KindSet {
        let (whole, scalar) = (&self[ty], self.scalar(ty));
        let has_other_width = group.attributes.iter().any(|attribute| match attribute {
            Attribute::Range(_, range) => *scalar != Type::Integer { bits: range.bits },
            _ => false,
        });
        let may_hold_floats =
            scalar.is_float() || whole.fields().is_some() || matches!(whole, Type::Array { .. });
        let rules = [
            (is_integer(whole) || matches!(whole, Type::Byte { .. }), FOR_INTEGERS),
            (is_pointer(whole), FOR_POINTERS),
            (is_pointer(scalar) || !self.release.is_from(12), kinds![ALIGNMENT]),
            (!has_other_width, kinds![RANGE]),
            (may_hold_floats, kinds![NOFPCLASS]),
            (*whole != Type::Void, kinds![NO_UNDEF]),
        ];
        let broken = rules.into_iter().filter(|(fits, _)| !fits);
        broken.fold(KindSet::default(), |all, (_, kinds)| all | kinds)
    }

    fn report_unfit(&self, unfit: KindSet, ty: TypeId, slot: Slot) -> Verdict {
        let Some(kind) = unfit.first() else { return Ok(()) };
        let message =
            format!("`{kind}` on {} does not fit its type `{}`", describe(slot), self.show(ty));
        advise!(self.release.is_before(13), "{message}, so LLVM drops it");
        fail!("{message}")
    }
}

fn check_exclusive(kinds: KindSet, sets: &[KindSet], slot: Slot) -> Verdict {
    match sets.iter().find_map(|&set| (kinds & set).pair()) {
        Some((first, second)) => {
            fail!("`{first}` and `{second}` on {} exclude each other", describe(slot))
        }
        None => Ok(()),
    }
}

fn describe(slot: Slot) -> String {
    match slot {
        Slot::Function => "the function".to_owned(),
        Slot::Result => "the result".to_owned(),
        Slot::Parameter(index) => format!("parameter {index}"),
    }
}
