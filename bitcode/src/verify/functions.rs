//! What the declaration or definition of a function must satisfy, whatever its body.

use super::attribute_kinds::{PASSING_MEMORY, kinds};
use super::checker::{Checker, Verdict, fail, require};
use crate::ir::{AttributeKind as Kind, *};

/// Whether only a GPU's driver can start a function of this convention.
pub(super) fn is_entry_point(convention: CallingConvention) -> bool {
    matches!(convention, CallingConvention::AMDGPU_KERNEL | CallingConvention::SPIR_KERNEL)
}

impl Checker<'_> {
    pub(super) fn check_function(&self, global: &Global, function: &Function) -> Verdict {
        require!(global.linkage != Linkage::Common, "a function cannot have common linkage");
        require!(
            function.has_body || function.personality.is_none(),
            "a declaration cannot have a personality"
        );
        match global.is_reserved() {
            true => {
                require!(!function.has_body, "an intrinsic cannot be defined");
            }
            false => self.check_ordinary_signature(global.value_type)?,
        }
        self.check_convention(global, function.convention)
    }

    /// Requires a function type without the types that only intrinsics can pass.
    pub(super) fn check_ordinary_signature(&self, ty: TypeId) -> Verdict {
        let special = *(self.memory.special_parts.borrow_mut().entry(ty))
            .or_insert_with(|| self.special_part(ty));
        match special {
            Some(part) => fail!("only an intrinsic can take or return `{}`", self.show(part)),
            None => Ok(()),
        }
    }

    fn special_part(&self, ty: TypeId) -> Option<TypeId> {
        let mut special = None;
        self[ty].for_each_type(|part| {
            let is_tile = matches!(self[part], Type::X86Amx) && self.release.is_from(13);
            if is_tile || matches!(self[part], Type::Metadata | Type::Token) {
                special = Some(part);
            }
        });
        special
    }

    pub(super) fn check_function_attributes(&self, global: &Global) -> Verdict {
        // LLVM's reader replaces the attributes of an intrinsic with its own.
        if global.is_reserved() {
            return Ok(());
        }
        let kinds = self.kinds_in(global.attributes);
        require!(!kinds.has(Kind::IMMARG), "`immarg` is for intrinsics");
        if let Some(kind) = (kinds & kinds![BUILTIN, ELEMENT_TYPE]).first() {
            fail!("`{kind}` is for calls");
        }
        require!(
            !kinds.has(Kind::JUMP_TABLE) || global.unnamed_address == UnnamedAddress::Everywhere,
            "`jumptable` needs `unnamed_addr`"
        );
        require!(
            !kinds.has(Kind::STRUCT_RETURN) || self.returns_nothing(global),
            "a function with an `sret` parameter must return `void`"
        );
        self.check_attributes(global.attributes, global.value_type, &[])
    }

    fn check_convention(&self, global: &Global, convention: CallingConvention) -> Verdict {
        use CallingConvention as Convention;
        let is_fixed = is_entry_point(convention)
            || matches!(
                convention,
                Convention::FAST
                    | Convention::COLD
                    | Convention::PTX_KERNEL
                    | Convention::PTX_DEVICE
            );
        require!(
            !is_fixed || !matches!(self[global.value_type], Type::Function { variadic: true, .. }),
            "a `{convention}` function cannot be variadic"
        );
        require!(
            !is_entry_point(convention) || self.returns_nothing(global) || !self.release.is_from(5),
            "a `{convention}` function must return `void`"
        );
        if convention == Convention::AMDGPU_KERNEL && self.release.is_from(12) {
            let on_stack = PASSING_MEMORY.without(kinds![BY_REF]) | kinds![STRUCT_RETURN];
            if let Some(kind) = (self.kinds_in(global.attributes) & on_stack).first() {
                fail!("a `{convention}` function cannot have a `{kind}` parameter");
            }
        }
        Ok(())
    }

    fn returns_nothing(&self, function: &Global) -> bool {
        self.types
            .signature(function.value_type)
            .is_some_and(|found| self[found.result] == Type::Void)
    }
}
