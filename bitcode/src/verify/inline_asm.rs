//! Whether the constraints of inline assembly agree with its signature and its call.

use std::sync::Arc;

use super::checker::{Checker, Verdict, fail, require};
use super::types::POINTER;
use crate::ir::*;

/// What a constraint stands for, in the order in which they must be listed.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Role {
    Output,
    Input,
    Label,
    Clobber,
}

#[derive(Clone, Copy)]
struct Constraint {
    role: Role,
    /// Whether the operand is the address of the value.
    is_indirect: bool,
}

impl Constraint {
    fn takes_argument(&self) -> bool {
        self.role == Role::Input || (self.role == Role::Output && self.is_indirect)
    }
}

/// What the constraints demand of each call.
#[derive(Clone)]
pub(super) struct Constraints {
    labels: usize,
    /// For each argument, whether it is the address of the value.
    are_indirect: Arc<[bool]>,
}

impl Constraints {
    fn of(asm: &InlineAsm) -> Self {
        let arguments = constraints(asm).filter(Constraint::takes_argument);
        Self {
            labels: constraints(asm).filter(|constraint| constraint.role == Role::Label).count(),
            are_indirect: arguments.map(|constraint| constraint.is_indirect).collect(),
        }
    }
}

fn constraints(asm: &InlineAsm) -> impl Iterator<Item = Constraint> {
    asm.constraints.split(|&byte| byte == b',').filter(|text| !text.is_empty()).map(|text| {
        let (role, rest) = match text {
            [b'=', rest @ ..] => (Role::Output, rest),
            [b'!', rest @ ..] => (Role::Label, rest),
            [b'~', rest @ ..] => (Role::Clobber, rest),
            _ => (Role::Input, text),
        };
        Constraint { role, is_indirect: rest.starts_with(b"*") }
    })
}

impl Checker<'_> {
    pub(super) fn check_inline_asm(&self, asm: &InlineAsm) -> Verdict {
        let Some(signature) = self.types.signature(asm.signature).filter(|found| !found.variadic)
        else {
            fail!("assembly needs a function type that is not variadic");
        };
        let rank = |role| if role == Role::Label { Role::Input } else { role };
        require!(
            constraints(asm).is_sorted_by_key(|constraint| rank(constraint.role)),
            "outputs must precede inputs and labels, and clobbers must come last"
        );
        let arguments = constraints(asm).filter(Constraint::takes_argument).count();
        require!(
            arguments == signature.parameters.len(),
            "the constraints take {arguments} arguments, but the type has {}",
            signature.parameters.len()
        );
        let outputs = constraints(asm)
            .filter(|found| found.role == Role::Output && !found.is_indirect)
            .count();
        let result = &self[signature.result];
        let fits = match outputs {
            0 => matches!(result, Type::Void),
            1 => result.fields().is_none(),
            _ => result.fields().is_some_and(|fields| fields.len() == outputs),
        };
        require!(fits, "{outputs} outputs do not make a `{}`", self.show(signature.result));
        Ok(())
    }

    /// `labels` is the number of blocks that the call may jump to.
    pub(super) fn check_asm_call(
        &self,
        id: ConstantId,
        asm: &InlineAsm,
        call: &Call,
        labels: usize,
    ) -> Verdict {
        require!(
            call.signature == asm.signature,
            "the assembly has type `{}`",
            self.show(asm.signature)
        );
        if !self.release.is_from(15) {
            return Ok(());
        }
        let Constraints { labels: stated, are_indirect } =
            self.memory.constraints.ask(id, asm.constraints.len(), || Constraints::of(asm));
        require!(
            stated == labels,
            "the constraints name {stated} labels, but the call has {labels}"
        );
        let operands = are_indirect.iter().zip(&call.arguments);
        for (index, (&is_indirect, &argument)) in (0..).zip(operands) {
            let slot = Slot::Parameter(index);
            require!(
                self.attributes.has(call.attributes, slot, AttributeKind::ELEMENT_TYPE)
                    == is_indirect,
                "argument {index} must have `elementtype` exactly if its constraint is indirect"
            );
            if is_indirect {
                self.expect("an indirect operand", argument, POINTER)?;
            }
        }
        Ok(())
    }
}
