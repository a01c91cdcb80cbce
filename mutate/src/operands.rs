//! Which operands and which code an edit may touch.
//!
//! The verifier does not know the rules of each intrinsic, so what they govern is left alone.

use bitsmith_bitcode::ir::*;

/// The intrinsics that take any value where they do not demand a constant.
const TOLERANT_INTRINSICS: &[&str] = &[
    "abs",
    "assume",
    "bitreverse",
    "bswap",
    "ceil",
    "copysign",
    "ctlz",
    "ctpop",
    "cttz",
    "expect",
    "fabs",
    "floor",
    "fma",
    "fmuladd",
    "fshl",
    "fshr",
    "maxnum",
    "memcpy",
    "memmove",
    "memset",
    "minnum",
    "sadd",
    "smax",
    "smin",
    "smul",
    "sqrt",
    "ssub",
    "trunc",
    "uadd",
    "umax",
    "umin",
    "umul",
    "usub",
    "vector",
];

/// How the names start of the intrinsics that dictate the code around them.
const DEMANDING_INTRINSICS: &[&str] = &[
    "llvm.amdgcn.cs.chain",
    "llvm.amdgcn.init.",
    "llvm.amdgcn.unreachable",
    "llvm.callbr.",
    "llvm.coro.",
    "llvm.experimental.deoptimize",
    "llvm.localescape",
];

/// The name of the intrinsic that is called.
pub(crate) fn intrinsic<'a>(view: View<'a>, call: &Call) -> Option<&'a [u8]> {
    view.callee(call)
        .filter(|(_, callee)| callee.is_reserved())
        .map(|(_, callee)| &callee.name()[..])
}

/// Whether a call is one of a function or a pointer, with no rules beyond its signature.
pub(crate) fn is_ordinary(view: View<'_>, call: &Call) -> bool {
    let is_assembly = view
        .as_constant(call.callee)
        .is_some_and(|callee| matches!(callee.kind, ConstantKind::InlineAsm(_)));
    call.bundles.is_empty() && !is_assembly && intrinsic(view, call).is_none()
}

fn is_tolerant_intrinsic(view: View<'_>, call: &Call) -> bool {
    let family = intrinsic(view, call).and_then(|name| name.split(|&byte| byte == b'.').nth(1));
    call.bundles.is_empty()
        && family.is_some_and(|own| TOLERANT_INTRINSICS.iter().any(|known| known.as_bytes() == own))
}

/// Whether an instruction may have rules for its operands that the verifier does not know.
pub(crate) fn is_opaque(view: View<'_>, op: &Op) -> bool {
    op.as_call().is_some_and(|call| !is_ordinary(view, call) && !is_tolerant_intrinsic(view, call))
}

/// Whether code can be added to a body, moved and removed under the verifier's rules alone.
pub(crate) fn is_malleable(function: FunctionView<'_>) -> bool {
    function.body.instructions().all(|id| {
        let Instruction { op, ty } = &function[id];
        let called = op.as_call().and_then(|call| intrinsic(*function, call)).unwrap_or_default();
        ty.is_none_or(|ty| function[ty] != Type::Token)
            && !DEMANDING_INTRINSICS.iter().any(|start| called.starts_with(start.as_bytes()))
    })
}

/// The operands for which any other value of the same type would do. A phi's are not among them.
pub(crate) fn free_operands<'o>(view: View<'_>, op: &'o mut Op) -> Vec<&'o mut Value> {
    let is_variable = |value: &Value| !matches!(value, Value::Constant(_));
    match op {
        Op::Unary { operand, .. }
        | Op::Cast { operand, .. }
        | Op::Freeze { operand }
        | Op::Load { pointer: operand, .. }
        | Op::Return { value: Some(operand) }
        | Op::BranchIf { condition: operand, .. }
        | Op::Switch { condition: operand, .. } => vec![operand],
        Op::Binary { left, right, .. }
        | Op::Compare { left, right, .. }
        | Op::ShuffleVector { left, right, .. }
        | Op::ExtractElement { vector: left, index: right }
        | Op::InsertValue { aggregate: left, element: right, .. }
        | Op::Store { value: left, pointer: right, .. }
        | Op::AtomicRmw { value: left, pointer: right, .. } => vec![left, right],
        Op::Select { condition, if_true, if_false, .. } => vec![condition, if_true, if_false],
        Op::InsertElement { vector, element, index } => vec![vector, element, index],
        Op::CompareExchange { pointer, expected, new, .. } => vec![pointer, expected, new],
        Op::GetElementPtr { base, indices, .. } => {
            // After the first index, a constant may select the field of a struct.
            let free = indices.iter_mut().enumerate();
            let free = free.filter(|(place, index)| *place == 0 || is_variable(index));
            free.map(|(_, index)| index).chain([base]).collect()
        }
        other => match other.as_call_mut() {
            Some(call) if is_ordinary(view, call) => call.arguments.iter_mut().collect(),
            Some(call) if is_tolerant_intrinsic(view, call) => {
                call.arguments.iter_mut().filter(|argument| is_variable(argument)).collect()
            }
            _ => Vec::new(),
        },
    }
}

/// The flags of an operation that has some of this kind.
pub(crate) fn flags_of(op: &mut Op) -> Option<&mut OpFlags> {
    match op {
        Op::Unary { flags, .. }
        | Op::Binary { flags, .. }
        | Op::Cast { flags, .. }
        | Op::Compare { flags, .. }
        | Op::Select { flags, .. }
        | Op::Phi { flags, .. } => Some(flags),
        other => other.as_call_mut().map(|call| &mut call.flags),
    }
}

/// The arguments of a function, with their types.
pub(crate) fn arguments(function: FunctionView<'_>) -> impl Iterator<Item = (Value, TypeId)> {
    let signature = function.types.signature(function.body.signature());
    let parameters = signature.map_or(&[][..], |signature| signature.parameters);
    (0..).map(Value::Argument).zip(parameters.iter().copied())
}
