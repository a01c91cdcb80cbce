//! Whether a `musttail` call can take over the frame of its caller.

use super::attribute_kinds::{KindSet, OF_THE_ABI, kinds};
use super::body::BodyChecker;
use super::checker::{Verdict, fail, require};
use super::memory::FEW_PARTS;
use super::types::is_pointer;
use crate::ir::*;

impl BodyChecker<'_> {
    pub(super) fn check_must_tail(
        &self,
        id: InstructionId,
        call: &Call,
        callee: Option<&Global>,
    ) -> Verdict {
        self.check_tail_position(id)?;
        self.check_tail_abi(call, callee)
    }

    fn check_tail_position(&self, call: InstructionId) -> Verdict {
        let (mut result, mut next) = (Value::from(call), self.body.next(call));
        if let Some(cast) = next
            && let Op::Cast { op: CastOp::Bitcast, operand, .. } = self.body[cast].op
            && operand == result
        {
            (result, next) = (cast.into(), self.body.next(cast));
        }
        let Some(&Op::Return { value }) = next.map(|id| &self.body[id].op) else {
            fail!("a `musttail` call must be followed by `ret`");
        };
        let is_undefined = |value| {
            self.as_constant(value).is_some_and(|found| {
                matches!(found.kind, ConstantKind::Undef | ConstantKind::Poison)
            })
        };
        require!(
            value.is_none_or(|value| value == result || is_undefined(value)),
            "the result of a `musttail` call must be returned"
        );
        Ok(())
    }

    fn check_tail_abi(&self, call: &Call, callee: Option<&Global>) -> Verdict {
        let caller = self.signature;
        let called = self.types.signature(call.signature).expect("the signature has been checked");
        let are_alike = |first: TypeId, second: TypeId| {
            self.is_same_type(first, second)
                || (is_pointer(&self[first])
                    && self[first].address_space() == self[second].address_space())
        };
        let differ = "a `musttail` call and its caller differ in";
        require!(!self.is_inline_asm(call.callee), "assembly cannot be called with `musttail`");
        require!(caller.variadic == called.variadic, "{differ} being variadic");
        require!(are_alike(caller.result, called.result), "{differ} their results");
        require!(
            self.global.as_function().is_some_and(|own| own.convention == call.convention),
            "{differ} their calling conventions"
        );
        // These conventions make room for any arguments, but cannot pass them in every way.
        if matches!(call.convention, CallingConvention::TAIL | CallingConvention::SWIFT_TAIL) {
            let lists = [self.global.attributes, call.attributes];
            let groups = lists.into_iter().flat_map(|list| self.attributes.groups(list));
            let of_parameters = groups.filter(|group| matches!(group.slot, Slot::Parameter(_)));
            let kinds = KindSet::of(of_parameters.flat_map(|group| &group.attributes));
            if let Some(kind) =
                (kinds & kinds![BY_REF, IN_ALLOCA, IN_REG, PREALLOCATED, SWIFT_ERROR]).first()
            {
                fail!("a `musttail` call in `{}` excludes `{kind}`", call.convention);
            }
            require!(
                !caller.variadic,
                "a `musttail` call in `{}` cannot be variadic",
                call.convention
            );
            return Ok(());
        }
        require!(
            callee.is_some_and(Global::is_reserved)
                || (caller.parameters.len() == called.parameters.len()
                    && caller
                        .parameters
                        .iter()
                        .zip(called.parameters)
                        .all(|(&own, &other)| are_alike(own, other))),
            "{differ} their parameters"
        );
        // Only an intrinsic can take fewer, and then each call must not cost what its caller does.
        let compared = caller.parameters.len().min(call.arguments.len().max(FEW_PARTS));
        for index in 0..compared as u32 {
            let abi = |list| {
                let is_abi = |attribute: &&Attribute| KindSet::of([*attribute]).meets(OF_THE_ABI);
                self.attributes
                    .at(list, Slot::Parameter(index))
                    .filter(is_abi)
                    .collect::<foldhash::HashSet<_>>()
            };
            require!(
                abi(self.global.attributes) == abi(call.attributes),
                "{differ} how they pass argument {index}"
            );
        }
        Ok(())
    }
}
