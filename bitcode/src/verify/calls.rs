//! Calls: their signatures, the arguments that attributes restrict, and bundles.

use super::Topic;
use super::attribute_kinds::kinds;
use super::body::BodyChecker;
use super::checker::{Verdict, fail, require};
use super::functions::is_entry_point;
use super::types::is_first_class;
use crate::ir::{AttributeKind as Kind, *};
use crate::print::brief;

/// The bundles that a call can have only one of, and how many operands each takes if that is fixed.
const UNIQUE_BUNDLES: &[(&str, Option<usize>)] = &[
    ("cfguardtarget", Some(1)),
    ("clang.arc.attachedcall", None),
    ("convergencectrl", Some(1)),
    ("deopt", None),
    ("funclet", Some(1)),
    ("gc-live", None),
    ("gc-transition", None),
    ("kcfi", Some(1)),
    ("preallocated", Some(1)),
    ("ptrauth", Some(2)),
];

const ONLY_IN_THE_ENTRY_BLOCK: [&str; 2] =
    ["llvm.localescape", "llvm.experimental.convergence.entry"];

/// How the names start of the intrinsics that may unwind.
const INVOCABLE_INTRINSICS: [&str; 6] =
    ["llvm.coro.", "llvm.donothing", "llvm.experimental.", "llvm.objc.", "llvm.seh.", "llvm.wasm."];

impl BodyChecker<'_> {
    pub(super) fn check_call(&self, id: InstructionId, op: &Op, call: &Call) {
        let extra = match self.check_signature(call) {
            Ok(extra) => extra,
            Err(fault) => return self.note_at(Topic::Calls, id, Err(fault)),
        };
        let callee = self.as_function(call.callee);
        self.note_at(Topic::Calls, id, self.check_callee(id, op, call, callee));
        self.note_at(
            Topic::Attributes,
            id,
            self.check_attributes(call.attributes, call.signature, extra),
        );
        self.note_at(Topic::Attributes, id, self.check_call_site(call, callee));
        if !call.bundles.is_empty() {
            self.note_at(Topic::Calls, id, self.check_bundles(call));
        }
        if call.tail == Some(TailCall::Must) {
            self.note_at(Topic::Calls, id, self.check_must_tail(id, call, callee));
        }
    }

    /// Requires that an operand is nothing that can only be called.
    #[inline]
    pub(super) fn check_is_ordinary(&self, value: Value) -> Verdict {
        require!(
            !self.is_inline_asm(value) && !self.as_function(value).is_some_and(Global::is_reserved),
            "`{}` has no address, and can only be called",
            self.name(value)
        );
        Ok(())
    }

    /// Checks the uses of `swifterror` values, and of the arguments of a naked function.
    pub(super) fn check_restricted_operands(&self, op: &Op) -> Verdict {
        let is_naked = self.kinds_in(self.global.attributes).has(Kind::NAKED);
        let (mut uses_argument, mut swift_errors) = (false, 0);
        op.for_each_value(|value| {
            uses_argument |= matches!(value, Value::Argument(_));
            swift_errors += usize::from(self.is_swift_error(value));
        });
        require!(
            !(is_naked && uses_argument && self.release.is_from(20)),
            "a naked function cannot use its arguments"
        );
        let allowed = match *op {
            Op::Load { pointer, .. } | Op::Store { pointer, .. } => {
                self.is_swift_error(pointer).into()
            }
            _ if let Some(call) = op.as_call() => self
                .arguments_with(call, Kind::SWIFT_ERROR)
                .filter(|&(_, value)| self.is_swift_error(value))
                .count(),
            _ => 0,
        };
        require!(
            swift_errors <= allowed,
            "a `swifterror` value can only be loaded, stored to, or passed as `swifterror`"
        );
        Ok(())
    }

    /// Gives the arguments beyond the parameters.
    fn check_signature<'c>(&self, call: &'c Call) -> Verdict<&'c [Value]> {
        let Some(Signature { parameters, variadic, .. }) = self.types.signature(call.signature)
        else {
            fail!("`{}` is no function type", self.show(call.signature));
        };
        self.expect_pointer_to("the callee", call.callee, call.signature)?;
        let (given, taken) = (call.arguments.len(), parameters.len());
        require!(
            given == taken || (variadic && given > taken),
            "the call passes {given} arguments, but its type takes {taken}"
        );
        for (&argument, &parameter) in call.arguments.iter().zip(parameters) {
            // The type of metadata costs a look-up, and debug intrinsics pass much of it.
            if !matches!((argument, &self[parameter]), (Value::Metadata(_), Type::Metadata)) {
                self.expect_type("an argument", argument, parameter)?;
            }
        }
        let extra = &call.arguments[taken..];
        let is_data = |ty: &Type| is_first_class(ty) && !matches!(ty, Type::Label | Type::Metadata);
        extra.iter().try_for_each(|&value| self.expect("an argument", value, ("data", is_data)))?;
        Ok(extra)
    }

    fn check_callee(
        &self,
        id: InstructionId,
        op: &Op,
        call: &Call,
        callee: Option<&Global>,
    ) -> Verdict {
        require!(
            !is_entry_point(call.convention) || !self.release.is_from(21),
            "`{}` is for entry points, which cannot be called",
            call.convention
        );
        if let Some(intrinsic) = callee.filter(|callee| callee.is_reserved()) {
            return self.check_intrinsic_call(id, op, call, intrinsic);
        }
        if let Value::Constant(constant) = call.callee
            && let ConstantKind::InlineAsm(asm) = &self[constant].kind
        {
            let labels = if let Op::CallBranch(branch) = op { branch.targets.len() } else { 0 };
            self.check_asm_call(constant, asm, call, labels)?;
        } else {
            require!(!matches!(op, Op::CallBranch(_)), "`callbr` is for assembly and intrinsics");
        }
        // A declaration's type is checked where it is declared.
        match callee.is_some_and(|callee| callee.value_type == call.signature) {
            true => Ok(()),
            false => self.check_ordinary_signature(call.signature),
        }
    }

    fn check_intrinsic_call(
        &self,
        id: InstructionId,
        op: &Op,
        call: &Call,
        intrinsic: &Global,
    ) -> Verdict {
        let name = intrinsic.name();
        require!(
            intrinsic.value_type == call.signature,
            "the intrinsic has type `{}`",
            self.show(intrinsic.value_type)
        );
        require!(
            !matches!(op, Op::Invoke(_))
                || INVOCABLE_INTRINSICS.iter().any(|start| name.starts_with(start.as_bytes())),
            "`{}` cannot be invoked",
            brief(name)
        );
        require!(
            ONLY_IN_THE_ENTRY_BLOCK.iter().all(|only| name != only)
                || self.body.entry() == Some(self.body.block_of(id)),
            "`{name}` can only be called in the entry block"
        );
        self.check_intrinsic_arguments(name, &call.arguments)
    }

    /// The rules of the few intrinsics that an edit of ordinary code can break.
    fn check_intrinsic_arguments(&self, name: &[u8], arguments: &[Value]) -> Verdict {
        let &[only] = arguments else { return Ok(()) };
        if name.starts_with(b"llvm.lifetime.") && self.release.is_from(22) {
            let is_allocation = match self.definition(only) {
                // From LLVM 23, an intrinsic can allocate too.
                Some(Op::Call(_)) => self.release.is_from(23),
                Some(op) => matches!(op, Op::Alloca { .. }),
                None => {
                    self.as_constant(only).is_some_and(|found| found.kind == ConstantKind::Poison)
                }
            };
            require!(is_allocation, "only an `alloca` has a lifetime to mark");
        } else if name.starts_with(b"llvm.threadlocal.address") && self.release.is_from(19) {
            let is_thread_local =
                matches!(only, Value::Global(id) if self[id].thread_local != ThreadLocal::No);
            require!(is_thread_local, "the argument must be a thread-local global");
        } else if name.starts_with(b"llvm.va_start") && self.release.is_from(21) {
            require!(self.signature.variadic, "only a variadic function has further arguments");
        }
        Ok(())
    }

    /// Checks the attributes that restrict the arguments, or that the callee must have too.
    fn check_call_site(&self, call: &Call, callee: Option<&Global>) -> Verdict {
        let (own, inherited) = (
            self.kinds_in(call.attributes),
            self.kinds_in(callee.and_then(|callee| callee.attributes)),
        );
        if let Some(kind) = (own & kinds![IMMARG, SPECULATABLE]).without(inherited).first() {
            fail!("a call can have `{kind}` only if its callee does");
        }
        let kinds = own | inherited;
        if own.has(Kind::STRUCT_RETURN) && !callee.is_some_and(Global::is_reserved) {
            let fixed =
                self.types.signature(call.signature).map_or(0, |found| found.parameters.len());
            require!(
                self.arguments_with(call, Kind::STRUCT_RETURN)
                    .all(|(index, _)| (index as usize) < fixed),
                "a variadic argument cannot be `sret`"
            );
        }
        if !kinds.meets(kinds![ELEMENT_TYPE, IMMARG, IN_ALLOCA, SWIFT_ERROR]) {
            return Ok(());
        }
        require!(
            !own.has(Kind::ELEMENT_TYPE)
                || callee.is_some_and(Global::is_reserved)
                || self.is_inline_asm(call.callee),
            "`elementtype` is for calls of assembly and intrinsics"
        );
        let arguments_with =
            |kind| kinds.has(kind).then(|| self.arguments_with(call, kind)).into_iter().flatten();
        for (index, argument) in arguments_with(Kind::IMMARG) {
            use ConstantKind::*;
            let is_number = self.as_constant(argument).is_some_and(|constant| {
                matches!(constant.kind, Null | Integer(_) | WideInteger(_) | Float(_))
                    && (self[constant.ty].primitive_bits().is_some() || !self.release.is_before(23))
            });
            require!(is_number, "argument {index} is `immarg`, and so must be a literal number");
        }
        for (index, argument) in arguments_with(Kind::SWIFT_ERROR) {
            require!(
                self.is_swift_error(argument),
                "argument {index} must be a `swifterror` value"
            );
        }
        for (index, argument) in arguments_with(Kind::IN_ALLOCA) {
            if let Some(Op::Alloca { options, .. }) = self.definition(argument) {
                require!(options.in_alloca, "argument {index} must be allocated with `inalloca`");
            }
        }
        Ok(())
    }

    /// The arguments to which the call or its callee gives an attribute.
    fn arguments_with(&self, call: &Call, kind: Kind) -> impl Iterator<Item = (u32, Value)> {
        let callee =
            self.as_function(call.callee).filter(|callee| callee.value_type == call.signature);
        let lists = [call.attributes, callee.and_then(|callee| callee.attributes)];
        (0..).zip(call.arguments.iter().copied()).filter(move |&(index, _)| {
            lists.iter().any(|&list| self.attributes.has(list, Slot::Parameter(index), kind))
        })
    }

    fn is_swift_error(&self, value: Value) -> bool {
        match value {
            Value::Argument(index) => self.attributes.has(
                self.global.attributes,
                Slot::Parameter(index),
                Kind::SWIFT_ERROR,
            ),
            _ if let Some(Op::Alloca { options, .. }) = self.definition(value) => {
                options.swift_error
            }
            _ => false,
        }
    }

    fn check_bundles(&self, call: &Call) -> Verdict {
        for &(tag, count) in UNIQUE_BUNDLES {
            let is_tagged = |bundle: &&Bundle| {
                self.header().bundle_tags.get(bundle.tag).is_some_and(|own| own == tag)
            };
            let mut bundles = call.bundles.iter().filter(is_tagged);
            let Some(Bundle { inputs, .. }) = bundles.next() else { continue };
            require!(bundles.next().is_none(), "a call can have only one `{tag}` bundle");
            let is_i32_constant = |value| matches!(self.integer(value), Some((_, 32)));
            let fits = match (tag, &inputs[..]) {
                _ if count.is_some_and(|count| count != inputs.len()) => false,
                ("funclet", &[pad]) => {
                    matches!(
                        self.definition(pad),
                        Some(Op::CatchPad { .. } | Op::CleanupPad { .. })
                    )
                }
                ("kcfi", &[hash]) => is_i32_constant(hash),
                ("ptrauth", &[key, discriminator]) => {
                    require!(
                        self.as_function(call.callee).is_none(),
                        "a direct call cannot be authenticated"
                    );
                    is_i32_constant(key)
                        && self[self.ty(discriminator)] == Type::Integer { bits: 64 }
                }
                _ => true,
            };
            require!(fits, "the `{tag}` bundle has the wrong operands");
        }
        Ok(())
    }
}
