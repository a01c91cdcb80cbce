//! The few attributes that bear on code generation, picked out once for each list.

use bitsmith_bitcode::Name;
use bitsmith_bitcode::ir::{Attribute, AttributeKind as Kind, AttributesId, Slot, TypeId, View};

use crate::Result;
use crate::error::unsupported;
use crate::target::{Features, Target};

/// Attributes of a value that need a convention of their own.
const REFUSED_ON_VALUES: [Kind; 6] = [
    Kind::NEST,
    Kind::IN_ALLOCA,
    Kind::PREALLOCATED,
    Kind::SWIFT_SELF,
    Kind::SWIFT_ERROR,
    Kind::SWIFT_ASYNC,
];

/// Attributes of a function that ask for instrumentation, hardening or a transformation.
const REFUSED_ON_FUNCTIONS: [Kind; 7] = [
    Kind::NAKED,
    Kind::STACK_ALIGNMENT,
    Kind::SAFESTACK,
    Kind::SHADOWCALLSTACK,
    Kind::SPECULATIVE_LOAD_HARDENING,
    Kind::FNRETTHUNK_EXTERN,
    Kind::PRESPLIT_COROUTINE,
];

/// The same for those that are text. They do no harm while they are turned off.
const REFUSED_TEXT: [&str; 17] = [
    "fentry-call",
    "function-instrument",
    "implicit-section-name",
    "instrument-function-entry",
    "instrument-function-entry-inlined",
    "instrument-function-exit",
    "instrument-function-exit-inlined",
    "counting-function",
    "no_caller_saved_registers",
    "patchable-function",
    "patchable-function-entry",
    "patchable-function-prefix",
    "split-stack",
    "stackrealign",
    "use-soft-float",
    "xray-instruction-threshold",
    "zero-call-used-regs",
];

/// Attributes of a call or its callee that ask for a diagnostic.
const REFUSED_ON_CALLS: [&str; 2] = ["dontcall-error", "dontcall-warn"];

fn is_refused_text(key: &Name, value: &Name) -> bool {
    let is_off = || ["false", "0", "skip", "xray-never"].iter().any(|off| value == off);
    REFUSED_TEXT.iter().any(|refused| key == refused) && !is_off()
}

/// How a narrow integer fills its register.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Extension {
    Zero,
    Sign,
}

/// How one argument or the result is passed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Passing {
    pub extension: Option<Extension>,
    /// `byval`, with its type if it states one.
    pub by_value: Option<Option<TypeId>>,
    pub align: Option<u64>,
    pub is_result_address: bool,
}

/// What a function's or a call's attributes say about its values.
#[derive(Debug, Clone, Default)]
pub struct CallAttributes {
    pub result: Passing,
    /// Only the parameters that are not plain, by their indices.
    parameters: Vec<(u32, Passing)>,
    pub returns_twice: bool,
}

impl CallAttributes {
    pub(super) fn of(view: View<'_>, list: Option<AttributesId>) -> Result<Self> {
        let returns_twice = view.attributes.has(list, Slot::Function, Kind::RETURNS_TWICE);
        if let Some(key) =
            REFUSED_ON_CALLS.iter().find(|key| view.attributes.text(list, key).is_some())
        {
            unsupported!("the attribute \"{key}\"");
        }
        let mut all = Self { returns_twice, ..Self::default() };
        for group in view.attributes.groups(list) {
            match group.slot {
                Slot::Function => {}
                Slot::Result => all.result = Passing::of(&group.attributes)?,
                Slot::Parameter(index) => {
                    let passing = Passing::of(&group.attributes)?;
                    if passing != (Passing { align: passing.align, ..Passing::default() }) {
                        all.parameters.push((index, passing));
                    }
                }
            }
        }
        all.parameters.sort_by_key(|(index, _)| *index);
        Ok(all)
    }

    /// `None` for a plain parameter.
    #[inline]
    pub fn parameter(&self, index: usize) -> Option<&Passing> {
        let found = self.parameters.binary_search_by_key(&index, |(index, _)| *index as usize);
        Some(&self.parameters[found.ok()?].1)
    }
}

impl Passing {
    fn of(attributes: &[Attribute]) -> Result<Self> {
        let (mut passing, mut stack_align) = (Self::default(), None);
        for attribute in attributes {
            match (attribute.kind(), attribute) {
                (Some(Kind::ZERO_EXTEND), _) => passing.extension = Some(Extension::Zero),
                (Some(Kind::SIGN_EXTEND), _) => passing.extension = Some(Extension::Sign),
                (Some(Kind::STRUCT_RETURN), _) => passing.is_result_address = true,
                (Some(Kind::BY_VAL), Attribute::Type(_, ty)) => passing.by_value = Some(*ty),
                (Some(Kind::BY_VAL), _) => passing.by_value = Some(None),
                (_, Attribute::Integer(Kind::ALIGNMENT, bytes)) => passing.align = Some(*bytes),
                (_, Attribute::Integer(Kind::STACK_ALIGNMENT, bytes)) => stack_align = Some(*bytes),
                (Some(kind), _) if REFUSED_ON_VALUES.contains(&kind) => {
                    unsupported!("the attribute {kind}")
                }
                _ => {}
            }
        }
        Ok(Self { align: stack_align.or(passing.align), ..passing })
    }
}

/// Which functions get a stack protector.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Protection {
    #[default]
    None,
    /// Those with buffers.
    Buffers,
    /// Also those that let the address of a local variable escape.
    Strong,
    Always,
}

/// What a function's attributes ask of its code.
#[derive(Debug, Clone, Copy, Default)]
pub struct FunctionAttributes {
    pub protection: Protection,
    pub probes_stack: bool,
    pub features: Features,
}

impl FunctionAttributes {
    pub(super) fn of(
        view: View<'_>,
        target: &dyn Target,
        list: Option<AttributesId>,
    ) -> Result<Self> {
        let mut protection = Protection::None;
        for attribute in view.attributes.at(list, Slot::Function) {
            match (attribute.kind(), attribute) {
                (Some(Kind::STACK_PROTECT), _) => protection = protection.max(Protection::Buffers),
                (Some(Kind::STACK_PROTECT_STRONG), _) => {
                    protection = protection.max(Protection::Strong)
                }
                (Some(Kind::STACK_PROTECT_REQ), _) => protection = Protection::Always,
                (Some(kind), _) if REFUSED_ON_FUNCTIONS.contains(&kind) => {
                    unsupported!("the attribute {kind}")
                }
                (_, Attribute::Text { key, value }) if is_refused_text(key, value) => {
                    unsupported!("the attribute \"{key}\"")
                }
                _ => {}
            }
        }
        let text = |key| view.attributes.text(list, key).map(|value| &**value);
        let features = target.check_features(
            text("target-cpu").unwrap_or_default(),
            text("target-features").unwrap_or_default(),
        )?;
        Ok(Self { protection, probes_stack: text("probe-stack").is_some(), features })
    }
}
