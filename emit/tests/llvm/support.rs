//! Short ways from textual IR to something that can be checked.

use std::sync::LazyLock;

use bitsmith_emit::{Emitted, Error, FileType, Input, LlvmEngine, Options};
use goblin::elf::Elf;

pub const X86_64: &str = "x86_64-unknown-linux-gnu";
pub const ANSWER: &str = "define i32 @answer() { ret i32 42 }";

pub static ENGINE: LazyLock<LlvmEngine> = LazyLock::new(LlvmEngine::new);

pub fn bitcode(triple: &str, text: &str) -> Vec<u8> {
    ENGINE.assemble(format!("target triple = \"{triple}\"\n{text}").as_bytes()).unwrap()
}

pub fn input(bitcode: &[u8]) -> Input<'_> {
    Input { bitcode, producer: None }
}

pub fn emit(triple: &str, text: &str, options: &Options) -> Result<Emitted, Error> {
    ENGINE.compile(input(&bitcode(triple, text)), options)
}

pub fn object(triple: &str, text: &str) -> Vec<u8> {
    emit(triple, text, &Options::default()).unwrap().bytes
}

pub fn assembly(triple: &str, text: &str, options: Options) -> String {
    let options = Options { file_type: FileType::Assembly, ..options };
    String::from_utf8(emit(triple, text, &options).unwrap().bytes).unwrap()
}

/// A module with one flag, given as `!"key", value`.
pub fn with_flag(text: &str, flag: &str) -> String {
    format!("{text}\n!llvm.module.flags = !{{!0}}\n!0 = !{{i32 1, {flag}}}")
}

/// The name and the flags of the section that defines `symbol`.
pub fn section_of(object: &[u8], symbol: &str) -> (String, u32) {
    let elf = Elf::parse(object).unwrap();
    let symbol = elf.syms.iter().find(|s| &elf.strtab[s.st_name] == symbol).unwrap();
    let section = &elf.section_headers[symbol.st_shndx];
    (elf.shdr_strtab[section.sh_name].to_owned(), section.sh_flags as u32)
}

#[track_caller]
pub fn assert_mentions(text: impl ToString, words: &str) {
    let text = text.to_string();
    assert!(text.contains(words), "no '{words}' in:\n{text}");
}
