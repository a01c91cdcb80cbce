//! Whatever goes wrong is an error with a reason, and the engine goes on working.

use bitsmith_emit::{Error, Input, LlvmEngine, Options};

use crate::support::*;

crate::tests![
    a_missing_llvm_is_explained,
    a_module_from_the_future_is_explained,
    an_unknown_target_is_explained,
    a_program_that_is_no_worker_is_explained,
    an_invalid_module_gives_no_object,
    bad_inline_assembly_is_an_error,
    an_abort_is_an_error_with_its_message,
    unknown_cpus_and_features_are_errors,
    cfi_is_refused,
    emulated_tls_is_refused,
    sjlj_exceptions_are_refused,
    damaged_bitcode_is_survived,
];

fn failure(triple: &str, text: &str) -> Error {
    emit(triple, text, &Options::default()).unwrap_err()
}

fn a_missing_llvm_is_explained() {
    let folder = tempfile::tempdir().unwrap();
    let input = Input { bitcode: b"", producer: Some("LLVM19.1.0") };
    let engine = LlvmEngine::new().with_llvm(folder.path());
    let error = engine.compile(input, &Options::default()).unwrap_err();
    for words in ["LLVM19.1.0", "no libLLVM here", "BITSMITH_LLVM"] {
        assert_mentions(&error, words);
    }
}

fn a_module_from_the_future_is_explained() {
    let input = Input { bitcode: b"", producer: Some("LLVM999.0.0") };
    let error = ENGINE.compile(input, &Options::default()).unwrap_err();
    assert_mentions(&error, "LLVM999.0.0");
    assert_mentions(&error, "999 or later is needed");
}

fn an_unknown_target_is_explained() {
    assert_mentions(failure("pdp11-dec-unix", ANSWER), "no target for 'pdp11");
}

fn a_program_that_is_no_worker_is_explained() {
    let error = LlvmEngine::new().with_worker("true").assemble(b"").unwrap_err();
    assert_mentions(error, "serve_if_worker");
}

fn an_invalid_module_gives_no_object() {
    let text = "define i32 @f() {\n %a = add i32 %b, 1\n %b = add i32 %a, 1\n ret i32 %a\n}";
    let error = failure(X86_64, text);
    assert!(matches!(error, Error::InvalidInput(_)));
    assert_mentions(error, "does not dominate");
}

fn bad_inline_assembly_is_an_error() {
    let in_function =
        "define void @f() {\n call void asm sideeffect \"frobnicate\", \"\"()\n ret void\n}";
    for text in [in_function, "module asm \"frobnicate\""] {
        assert_mentions(failure(X86_64, text), "frobnicate");
    }
}

fn an_abort_is_an_error_with_its_message() {
    let text = "declare i32 @llvm.x86.sse42.crc32.32.32(i32, i32)
        define i32 @f(i32 %x) {
          %sum = call i32 @llvm.x86.sse42.crc32.32.32(i32 %x, i32 %x)
          ret i32 %sum
        }";
    assert_mentions(failure(X86_64, text), "Cannot select");
    object(X86_64, ANSWER);
}

fn unknown_cpus_and_features_are_errors() {
    for triple in [X86_64, "aarch64-linux-gnu"] {
        let options = Options { cpu: Some("abacus".into()), ..Options::default() };
        assert_mentions(emit(triple, ANSWER, &options).unwrap_err(), "no CPU 'abacus'");
        let options = Options { features: Some("+beads".into()), ..Options::default() };
        assert_mentions(emit(triple, ANSWER, &options).unwrap_err(), "no feature '+beads'");
    }
}

fn cfi_is_refused() {
    let text = r#"declare i1 @llvm.type.test(ptr, metadata)
        define i1 @check(ptr %p) {
          %ok = call i1 @llvm.type.test(ptr %p, metadata !"A")
          ret i1 %ok
        }"#;
    assert_mentions(failure(X86_64, text), "LTO link");
}

fn emulated_tls_is_refused() {
    let text = "@counter = thread_local global i32 0";
    assert_mentions(failure("aarch64-linux-android24", text), "'counter' is thread-local");
    object("aarch64-linux-android29", text);
}

fn sjlj_exceptions_are_refused() {
    let text = "declare i32 @__gxx_personality_sj0(...)
        define void @f() personality ptr @__gxx_personality_sj0 { ret void }";
    assert_mentions(failure(X86_64, text), "setjmp/longjmp");
}

fn damaged_bitcode_is_survived() {
    let original = bitcode(X86_64, include_str!("programs/startup.ll"));
    let compile = |bitcode: &[u8]| ENGINE.compile(input(bitcode), &Options::default());
    let intact = compile(&original).unwrap();

    for length in [0, 3, 4, 64, original.len() / 2] {
        assert!(compile(&original[..length]).is_err());
    }
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..100 {
        let mut damaged = original.clone();
        damaged[random.usize(..original.len())] ^= 1 << random.u8(..8);
        assert!(!matches!(compile(&damaged), Err(Error::Worker(_))));
    }
    assert_eq!(compile(&original).unwrap(), intact);
}
