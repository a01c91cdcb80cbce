//! Conventions of a target's run-time system that clang selects and the C API does not.

use std::ffi::CStr;

use bstr::ByteSlice;

use super::triple::{Arch, Triple};
use crate::llvm::api::{self, Module};
use crate::llvm::worker::Failure;

/// Earlier releases choose emulated TLS from the triple by themselves.
const FIRST_WITHOUT_DEFAULT_EMULATION: u32 = 17;
const FIRST_ANDROID_WITH_NATIVE_TLS: u32 = 29;

/// These act on `-wasm-enable-eh` too late, and quietly drop every handler.
const WITHOUT_WASM_EXCEPTIONS: [u32; 2] = [21, 22];

const WASM_PERSONALITY: &CStr = c"__gxx_wasm_personality_v0";
const SJLJ_PERSONALITIES: [&CStr; 4] = [
    c"__gxx_personality_sj0",
    c"__gcc_personality_sj0",
    c"__gnu_objc_personality_sj0",
    c"__gnat_personality_sj0",
];

/// Makes the unwind tables match the personality routine that will read them.
pub fn select_exception_model(module: &Module<'_>, triple: &Triple) -> Result<(), Failure> {
    let uses = |name| module.function(name).is_some_and(|f| f.users().next().is_some());
    if triple.arch == Arch::Wasm && uses(WASM_PERSONALITY) {
        let release = api::release();
        if WITHOUT_WASM_EXCEPTIONS.contains(&release) {
            return Err(Failure::Unsuitable(format!(
                "the C API of LLVM {release} cannot select WebAssembly exceptions; that of 23 can"
            )));
        }
        api::set_process_option(c"-wasm-enable-eh");
    }
    let sjlj_is_default =
        (triple.arch == Arch::Arm && triple.is_apple()) || triple.arch_name() == "ve";
    if !sjlj_is_default && SJLJ_PERSONALITIES.into_iter().any(uses) {
        return Err(Failure::Unsupported(format!(
            "the module uses setjmp/longjmp exceptions, which LLVM's C API cannot select for {}; \
             compile the bitcode with clang -fsjlj-exceptions",
            triple.as_str()
        )));
    }
    Ok(())
}

/// Refuses thread-local variables where the system's loader does not support them.
pub fn require_native_tls(module: &Module<'_>, triple: &Triple) -> Result<(), Failure> {
    let emulated = triple.android_level().is_some_and(|api| api < FIRST_ANDROID_WITH_NATIVE_TLS)
        || triple.system_is(&["openbsd", "liteos"])
        || triple.environment_is(&["cygnus", "ohos"]);
    if !emulated || api::release() < FIRST_WITHOUT_DEFAULT_EMULATION {
        return Ok(());
    }
    match module.variables().find(|variable| variable.is_thread_local()) {
        None => Ok(()),
        Some(variable) => Err(Failure::Unsupported(format!(
            "'{}' is thread-local and {} emulates such storage, which LLVM's C API cannot select; \
             compile the bitcode with clang",
            variable.name().as_bstr(),
            triple.as_str()
        ))),
    }
}
