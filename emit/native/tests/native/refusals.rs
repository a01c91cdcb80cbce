//! What the native engine refuses, and what the automatic engine then does.

use bitsmith_emit::{
    AutomaticEngine, DebugInfo, Engine, Error, FileType, LlvmEngine, NativeEngine, OptLevel,
    Options,
};
use goblin::elf::Elf;

use crate::support::{LLVM, assert_mentions, bitcode, emit, unoptimised};

crate::tests![
    what_is_unsupported_is_named_with_its_function,
    whole_modules_are_refused,
    a_function_of_the_runtime_is_not_made_to_call_itself,
    what_is_ill_typed_is_an_error,
    the_automatic_engine_says_what_it_chose,
    the_automatic_engine_needs_llvm_only_to_fall_back,
    both_engines_keep_the_debug_info_asked_for,
];

const ANSWER: &str = "define i32 @answer() { ret i32 42 }";
const ASSEMBLY: &str = r#"define void @culprit() { call void asm "nop", ""() ret void }"#;

const WITH_VARIABLES: &str = r#"
    define void @described(i32 %parameter) !dbg !3 {
      %home = alloca i32
      call void @llvm.dbg.declare(metadata ptr %home, metadata !5, metadata !DIExpression()),
        !dbg !7
      store i32 %parameter, ptr %home, !dbg !7
      ret void, !dbg !7
    }
    declare void @llvm.dbg.declare(metadata, metadata, metadata)
    !llvm.dbg.cu = !{!0}
    !llvm.module.flags = !{!2}
    !0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
    !1 = !DIFile(filename: "source.c", directory: "/folder")
    !2 = !{i32 2, !"Debug Info Version", i32 3}
    !3 = distinct !DISubprogram(name: "described", file: !1, line: 1, type: !4,
      spFlags: DISPFlagDefinition, unit: !0)
    !4 = !DISubroutineType(types: !{null})
    !5 = !DILocalVariable(name: "telltale", arg: 1, scope: !3, file: !1, line: 1, type: !6)
    !6 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
    !7 = !DILocation(line: 2, scope: !3)"#;

#[track_caller]
fn refusal(text: &str, options: &Options) -> String {
    match emit(&NativeEngine, &bitcode(text), options) {
        Err(Error::Unsupported(reason)) => reason,
        other => panic!("{text}\nis not refused: {:?}", other.map(drop)),
    }
}

fn what_is_unsupported_is_named_with_its_function() {
    let cases = [
        (ASSEMBLY, "inline assembly"),
        (
            r#"declare void @banned() "dontcall-error"="no"
             define void @culprit() { call void @banned() ret void }"#,
            "dontcall",
        ),
        (
            r#"define void @culprit() { call void @llvm.trap() "trap-func-name"="stop" ret void }"#,
            "trap",
        ),
        ("define win64cc void @culprit() { ret void }", "win64cc"),
        ("define coldcc void @culprit() { ret void }", "coldcc"),
        ("define void @culprit() naked { unreachable }", "naked"),
        (r#"define void @culprit() "patchable-function-entry"="2" { ret void }"#, "patchable"),
        (r#"define void @culprit() "target-features"="+soft-float" { ret void }"#, "soft-float"),
        (
            r#"define void @culprit(<8 x float> %wide) "target-features"="+avx" { ret void }"#,
            "256 bits",
        ),
        (
            "define i8 @culprit(ptr addrspace(256) %at) {
               %byte = load i8, ptr addrspace(256) %at ret i8 %byte }",
            "256",
        ),
        (
            "define i32 @culprit(ptr %at) {
               %old = load atomic i32, ptr %at seq_cst, align 1 ret i32 %old }",
            "misaligned",
        ),
        (
            "declare void @llvm.x86.avx.vzeroall()
             define void @culprit() { call void @llvm.x86.avx.vzeroall() ret void }",
            "vzeroall",
        ),
        (
            r#"declare i1 @llvm.type.test(ptr, metadata)
               define i1 @culprit(ptr %at) {
                  %fits = call i1 @llvm.type.test(ptr %at, metadata !"T") ret i1 %fits }"#,
            "LTO",
        ),
    ];
    for (text, cause) in cases {
        let reason = refusal(text, &unoptimised());
        assert_mentions(&reason, cause);
        assert_mentions(&reason, "function `culprit`");
    }
}

fn whole_modules_are_refused() {
    assert_mentions(refusal(r#"module asm "nop""#, &unoptimised()), "module-level assembly");
    let exported = r#"module asm ".globl _local" @_local = internal global i8 0"#;
    assert_mentions(refusal(exported, &unoptimised()), "module-level assembly");
    assert_mentions(refusal(r#"target triple = "aarch64-linux-gnu""#, &unoptimised()), "aarch64");
    assert_mentions(refusal(r#"target triple = "x86_64-apple-macos""#, &unoptimised()), "apple");
    assert_mentions(
        refusal(
            r#"!llvm.module.flags = !{!0} !0 = !{i32 1, !"Code Model", i32 4}"#,
            &unoptimised(),
        ),
        "code model",
    );
    assert_mentions(refusal(WITH_VARIABLES, &unoptimised()), "--debug-info lines");
    assert_mentions(
        refusal(ANSWER, &Options { file_type: FileType::Assembly, ..unoptimised() }),
        "assembly",
    );
}

fn a_function_of_the_runtime_is_not_made_to_call_itself() {
    let calling = |function: &str, callee: &str| {
        format!(
            "define float @{function}(float %x) {{
               %result = call float @{callee}(float %x) ret float %result }}\n"
        )
    };
    let floor = "llvm.floor.f32";
    let circular = [
        calling("floorf", floor),
        calling(r#""\01floorf""#, floor),
        calling("inner", floor) + "@floorf = weak alias float (float), ptr @inner",
        calling("floorf", "helper") + &calling("helper", floor),
        calling("floorf", "llvm.ceil.f32") + &calling("ceilf", floor),
    ];
    for text in circular {
        assert_mentions(refusal(&text, &unoptimised()), "make `floorf` call itself");
    }
    let one_way = calling("ceilf", floor) + &calling("floorf", "llvm.trunc.f32");
    emit(&NativeEngine, &bitcode(&one_way), &unoptimised()).unwrap();
}

/// LLVM's parser lets these through, and leaves them to its verifier.
fn what_is_ill_typed_is_an_error() {
    let cases = [
        "define i32 @culprit() { %early = add i32 %late, 1 %late = add i32 1, 1 ret i32 %early }",
        "define void @culprit() { entry: br label %entry }",
        "define void @culprit() {
           invoke void @culprit() to label %next unwind label %next next: ret void }",
        "declare void @llvm.va_start(ptr)
         define void @culprit(ptr %list) { call void @llvm.va_start(ptr %list) ret void }",
    ];
    for text in cases {
        let error = emit(&NativeEngine, &bitcode(text), &unoptimised()).unwrap_err();
        assert!(matches!(error, Error::InvalidInput(_)), "{error}");
        assert_mentions(error, "function `culprit`");
    }
}

fn the_automatic_engine_says_what_it_chose() {
    let lines = Options { debug_info: DebugInfo::Lines, ..unoptimised() };
    let cases = [
        (ANSWER, unoptimised(), Engine::Native, "nothing is lost"),
        (ANSWER, Options { opt_level: OptLevel::O1, ..unoptimised() }, Engine::Llvm, "optimises"),
        (ASSEMBLY, unoptimised(), Engine::Llvm, "inline assembly, in function `culprit`"),
        (WITH_VARIABLES, unoptimised(), Engine::Llvm, "debug info"),
        (WITH_VARIABLES, lines, Engine::Native, "nothing is lost"),
    ];
    for (text, options, engine, reason) in cases {
        let emitted = emit(&AutomaticEngine::new(&LLVM), &bitcode(text), &options).unwrap();
        assert_eq!(emitted.engine, engine);
        assert_mentions(emitted.reason.unwrap(), reason);
    }
}

fn the_automatic_engine_needs_llvm_only_to_fall_back() {
    let empty = tempfile::tempdir().unwrap();
    let absent = LlvmEngine::new().with_llvm(empty.path());
    emit(&AutomaticEngine::new(&absent), &bitcode(ANSWER), &unoptimised()).unwrap();
    let error =
        emit(&AutomaticEngine::new(&absent), &bitcode(ASSEMBLY), &unoptimised()).unwrap_err();
    assert_mentions(&error, "inline assembly");
    assert_mentions(&error, "no libLLVM");
}

fn both_engines_keep_the_debug_info_asked_for() {
    let (native, llvm): (&dyn bitsmith_emit::Emitter, &dyn bitsmith_emit::Emitter) =
        (&NativeEngine, &*LLVM);
    let cases = [
        (llvm, DebugInfo::Full, true, true),
        (llvm, DebugInfo::Lines, true, false),
        (llvm, DebugInfo::None, false, false),
        (native, DebugInfo::Lines, true, false),
        (native, DebugInfo::None, false, false),
    ];
    for (engine, debug_info, has_lines, has_variables) in cases {
        let object =
            emit(engine, &bitcode(WITH_VARIABLES), &Options { debug_info, ..unoptimised() })
                .unwrap()
                .bytes;
        let elf = Elf::parse(&object).unwrap();
        assert_eq!(
            elf.section_headers
                .iter()
                .any(|section| &elf.shdr_strtab[section.sh_name] == ".debug_line"),
            has_lines
        );
        assert_eq!(object.windows(8).any(|bytes| bytes == b"telltale"), has_variables);
    }
}
