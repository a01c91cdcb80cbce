//! Short ways from textual IR to an object file.

use std::sync::LazyLock;

use bitsmith_bitcode::Bitcode;
use bitsmith_emit::{Emitted, Emitter, Error, LlvmEngine, NativeEngine, OptLevel, Options};

pub static LLVM: LazyLock<LlvmEngine> = LazyLock::new(LlvmEngine::new);

/// Programs that each print what they compute, and between them use most of the language.
pub const PROGRAMS: [(&str, &str); 6] = [
    ("atomics", include_str!("programs/atomics.ll")),
    ("calls", include_str!("programs/calls.ll")),
    ("control", include_str!("programs/control.ll")),
    ("globals", include_str!("programs/globals.ll")),
    ("stack", include_str!("programs/stack.ll")),
    ("builtins", include_str!("programs/builtins.ll")),
];

pub fn unoptimised() -> Options {
    Options { opt_level: OptLevel::O0, codegen_only: true, ..Options::default() }
}

#[track_caller]
pub fn bitcode(text: &str) -> Vec<u8> {
    let header = "target triple = \"x86_64-unknown-linux-gnu\"";
    let text =
        if text.contains("target triple") { text.to_owned() } else { format!("{header} {text}") };
    LLVM.assemble(text.as_bytes()).unwrap()
}

pub fn emit(engine: &dyn Emitter, bitcode: &[u8], options: &Options) -> Result<Emitted, Error> {
    engine.emit(&mut Bitcode::parse(bitcode.to_vec())?, options)
}

#[track_caller]
pub fn native_object(text: &str) -> Vec<u8> {
    emit(&NativeEngine, &bitcode(text), &unoptimised()).unwrap().bytes
}

#[track_caller]
pub fn assert_mentions(text: impl ToString, words: &str) {
    let text = text.to_string();
    assert!(text.contains(words), "no '{words}' in:\n{text}");
}
