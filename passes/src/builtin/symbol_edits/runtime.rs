//! The symbols that the toolchain finds by fixed names, and that so cannot be prefixed or hidden.

use super::maths;
use crate::symbols::{Inventory, Occurrence};

/// What instrumented code defines for the runtime of a profiler or a sanitizer.
const INSTRUMENTATION: &[&str] = &[
    "___asan_",
    "__asan_",
    "__cfi_check",
    "__dfsan_",
    "__hwasan_",
    "__llvm_profile_",
    "__lsan_",
    "__memprof_",
    "__msan_",
    "__sancov_",
    "__sanitizer_",
    "__tsan_",
    "__ubsan_",
];

/// The functions that code generation calls without the IR ever naming them.
const NAMES: &[&str] = &[
    "memcpy",
    "memmove",
    "memset",
    "memcmp",
    "bcmp",
    "bzero",
    "__bzero",
    "__clear_cache",
    "__cxa_end_cleanup",
    "_Unwind_CallPersonality",
    "_Unwind_Resume",
    "__tls_get_addr",
    "__emutls_get_address",
    "__stack_chk_fail",
    "__stack_chk_guard",
    "__stack_chk_fail_local",
    "__stack_smash_handler",
    "__guard_local",
    "__ssp_canary_word",
    "__security_check_cookie",
    "__security_cookie",
    "__llvm_deoptimize",
    "___tls_get_addr",
    "_tls_index",
    "_alldiv",
    "_allmul",
    "_allrem",
    "_aulldiv",
    "_aullrem",
    "_alloca",
    "__chkstk",
    "_chkstk",
    "___chkstk_ms",
    "_fltused",
    "__morestack",
    "__gnu_f2h_ieee",
    "__gnu_h2f_ieee",
];

/// Families of helpers, such as those of ARM's ABI and of atomics.
const PREFIXES: &[&str] = &[
    "__aeabi_",
    "__aarch64_",
    "__atomic_",
    "__sync_",
    "__riscv_save_",
    "__riscv_restore_",
    "__riscv_flush_icache",
    "__arm_sc_",
    "__arm_sme_",
    "__arm_tpidr2_",
    "__arm_za_",
    "__gcc_q",
    "__gnu_thumb1_case_",
    "__hexagon_",
    "__mips16_",
    "__mspabi_",
    "__rt_sdiv",
    "__rt_udiv",
    "__safestack_",
    "_Q_",
    "_Qp_",
    "_Unwind_SjLj_",
];

/// GCC's names for machine modes, in which the names of its arithmetic helpers end.
const MODES: &[&str] = &[
    "qi", "hi", "si", "di", "ti", "hf", "bf", "sf", "df", "xf", "tf", "kf", "sc", "dc", "xc", "tc",
];

/// What those helpers do.
const OPERATIONS: &[&str] = &[
    "abs", "add", "ashl", "ashr", "bswap", "clz", "cmp", "ctz", "div", "eq", "extend", "ffs",
    "fix", "float", "ge", "gt", "le", "lshr", "lt", "mod", "mul", "ne", "parity", "popcount",
    "powi", "sub", "trunc", "ucmp", "udiv", "umod", "unord",
];

/// Why a symbol must stay global under its name, if it must.
pub(super) fn reason_to_keep(symbol: &Occurrence, library: &Inventory) -> Option<&'static str> {
    let name = symbol.name.strip_prefix(symbol.global_prefix).unwrap_or(&symbol.name);
    if library.has_bitcode && is_called_implicitly(name, library) {
        return Some("code generation may call it by this name");
    }
    let is_for_runtime = name.starts_with(b"__")
        && INSTRUMENTATION.iter().any(|prefix| name.starts_with(prefix.as_bytes()));
    is_for_runtime.then_some("a profiler or a sanitizer finds it by this name")
}

/// Whether a name of C is that of `memcpy`, `__udivti3`, `fmod` or their like.
fn is_called_implicitly(name: &[u8], library: &Inventory) -> bool {
    // The longest is far shorter than most of C++'s names.
    let may_be_one = name.len() < 40 && !name.starts_with(b"_Z");
    let Some(Ok(name)) = may_be_one.then(|| str::from_utf8(name)) else { return false };
    let is_arithmetic = name.strip_prefix("__").is_some_and(|rest| {
        let rest = rest.strip_suffix("vfp").unwrap_or(rest);
        let stem = rest.strip_suffix(['2', '3', '4']).unwrap_or(rest);
        OPERATIONS.iter().any(|operation| stem.starts_with(operation))
            && MODES.iter().any(|mode| stem.ends_with(mode))
    });
    is_arithmetic
        || NAMES.contains(&name)
        || PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || maths::may_be_called(name, &library.intrinsics)
}

#[cfg(test)]
#[test]
fn helpers_are_told_from_a_librarys_own_functions() {
    assert!(
        ["memcpy", "__udivti3", "__muloti4", "__floatuntidf", "__adddf3vfp", "fmodl"]
            .iter()
            .all(|name| is_called_implicitly(name.as_bytes(), &Inventory::default()))
    );
    assert!(
        !["memchr", "__rust_alloc", "__add_entry", "lua_call", "sin"]
            .iter()
            .any(|name| is_called_implicitly(name.as_bytes(), &Inventory::default()))
    );
}
