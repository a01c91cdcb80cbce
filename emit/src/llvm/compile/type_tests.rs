//! Intrinsics that only a link-time view of the whole program can answer.

use std::collections::HashSet;
use std::ffi::CStr;

use crate::llvm::api::{Module, Value};
use crate::llvm::worker::Failure;

/// A check if the result is used, and a hint for devirtualisation if it is only assumed.
const TYPE_TESTS: [&CStr; 2] = [c"llvm.type.test", c"llvm.public.type.test"];

const ALWAYS_NEED_LTO: [&CStr; 3] =
    [c"llvm.type.checked.load", c"llvm.type.checked.load.relative", c"llvm.icall.branch.funnel"];

/// Drops the hints, and refuses a module with checks: LLVM would abort or quietly remove them.
pub fn drop_hints(module: &mut Module<'_>) -> Result<(), Failure> {
    let calls = |name| module.function(name).into_iter().flat_map(|function| function.users());
    let check = TYPE_TESTS.into_iter().find(|&name| !only_assumed(calls(name).collect()));
    let other = ALWAYS_NEED_LTO.into_iter().find(|&name| calls(name).next().is_some());
    if let Some(intrinsic) = check.or(other) {
        return Err(needs_lto(&intrinsic.to_string_lossy()));
    }
    // The linker is expected to fill in `__cfi_check`, which until then accepts nothing.
    if module.integer_flag("Cross-DSO CFI").is_some_and(|flag| flag != 0) {
        return Err(needs_lto("cross-DSO control-flow integrity"));
    }
    for name in TYPE_TESTS {
        module.fold_calls_to_true(name);
    }
    Ok(())
}

fn needs_lto(what: &str) -> Failure {
    Failure::Unsupported(format!(
        "the module uses {what}, which only an LTO link of the whole program can finish; \
         link the bitcode with -flto, or compile it without -fsanitize=cfi and \
         -fvirtual-function-elimination"
    ))
}

/// Whether the results reach nothing but `llvm.assume`. Merging two assumptions leaves a phi.
fn only_assumed(mut results: Vec<Value<'_>>) -> bool {
    let mut seen = HashSet::new();
    while let Some(result) = results.pop() {
        for user in result.users() {
            if user.is_phi() {
                results.extend(seen.insert(user).then_some(user));
            } else if user.callee().is_none_or(|callee| callee.name() != b"llvm.assume") {
                return false;
            }
        }
    }
    true
}
