//! Branches whose way is known at compile time.
//!
//! LTO bitcode still asks `llvm.is.constant`, and the way that is not taken may call a function
//! that exists nowhere. So that way must not be compiled.

use bitsmith_bitcode::ir::{BinaryOp, BlockId, ConstantKind, FunctionView, Op, Value};

use crate::lower::Intrinsic;
use crate::module::{Context, Role};

/// How many operations may lie between the question and the branch. Each may double the work.
const DEPTH: u32 = 4;

/// What `llvm.is.constant` says of a value.
pub fn is_plain_constant(function: FunctionView<'_>, value: Value) -> bool {
    use ConstantKind::*;
    let kind = function.as_constant(value).map(|constant| &constant.kind);
    matches!(kind, Some(Null | Integer(_) | WideInteger(_) | Float(_) | Data(_)))
}

/// The one block that a conditional branch can go to, if there is only one.
#[inline]
pub fn known_successor(
    context: &Context<'_>,
    function: FunctionView<'_>,
    terminator: &Op,
) -> Option<BlockId> {
    let &Op::BranchIf { condition, if_true, if_false } = terminator else { return None };
    known_flag(context, function, condition, DEPTH)
        .map(|flag| if flag { if_true } else { if_false })
}

fn known_flag(
    context: &Context<'_>,
    function: FunctionView<'_>,
    flag: Value,
    depth: u32,
) -> Option<bool> {
    let Value::Instruction(id) = flag else {
        return function.integer(flag).map(|(number, _)| number != 0);
    };
    let known = |flag| known_flag(context, function, flag, depth.checked_sub(1)?);
    match function.body.get(id)?.op {
        Op::Call(ref call)
            if let (Value::Global(callee), &[argument]) = (call.callee, &call.arguments[..])
                && let Role::Reserved(Some(Intrinsic::IsConstant)) = context.role(callee) =>
        {
            Some(is_plain_constant(function, argument))
        }
        Op::Binary { op, left, right, .. } => match (op, known(left), known(right)) {
            (BinaryOp::And, Some(false), _) | (BinaryOp::And, _, Some(false)) => Some(false),
            (BinaryOp::Or, Some(true), _) | (BinaryOp::Or, _, Some(true)) => Some(true),
            (BinaryOp::And | BinaryOp::Or, Some(both), Some(_)) => Some(both),
            (BinaryOp::Xor, Some(left), Some(right)) => Some(left != right),
            _ => None,
        },
        Op::Select { condition, if_true, if_false, .. } => match known(condition) {
            Some(condition) => known(if condition { if_true } else { if_false }),
            None => known(if_true).filter(|&flag| known(if_false) == Some(flag)),
        },
        _ => None,
    }
}
