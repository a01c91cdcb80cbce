//! `cargo xtask fixtures`: the bitcode that lets `cargo test` run without LLVM.

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::llvm::Llvm;
use crate::project;

/// How a fixture is made.
pub enum Recipe {
    /// clang compiles `tour.cpp` with these flags.
    Tour(&'static str),
    /// llvm-as assembles this file.
    Assembly(&'static str),
}

const THIN_WITH_DEBUG_INFO: Recipe = Recipe::Tour("-O2 -g -flto=thin");

/// Each fixture, the release that writes it, and how.
pub const FIXTURES: &[(&str, Llvm, Recipe)] = &[
    ("tour-9.bc", Llvm(9), THIN_WITH_DEBUG_INFO),
    ("tour-14.bc", Llvm(14), THIN_WITH_DEBUG_INFO),
    ("tour-19.bc", Llvm(19), THIN_WITH_DEBUG_INFO),
    ("tour-22.bc", Llvm(22), THIN_WITH_DEBUG_INFO),
    ("tour-23.bc", Llvm(23), THIN_WITH_DEBUG_INFO),
    ("full-lto-22.bc", Llvm(22), Recipe::Tour("-O0 -flto -fno-discard-value-names")),
    ("darwin-22.bc", Llvm(22), Recipe::Tour("-O1 -emit-llvm --target=arm64-apple-macos11")),
    (
        "split-22.bc",
        Llvm(22),
        Recipe::Tour("-O1 -flto=thin -fsplit-lto-unit -fwhole-program-vtables -fvisibility=hidden"),
    ),
    ("instructions-22.bc", Llvm(22), Recipe::Assembly("instructions.ll")),
    ("constants-22.bc", Llvm(22), Recipe::Assembly("constants.ll")),
    ("debug-info-22.bc", Llvm(22), Recipe::Assembly("debug-info.ll")),
    ("typed-5.bc", Llvm(5), Recipe::Assembly("typed.ll")),
];

/// These keep the machine's own target and paths out of the output. A recipe may override them.
const PORTABLE: &str = "--target=x86_64-unknown-linux-gnu -std=c++14 -fPIC -fno-ident \
                        -Xclang -fdebug-compilation-dir -Xclang .";

pub fn regenerate() -> Result<()> {
    let sh = Shell::new()?;
    sh.change_dir(project::fixture(""));
    for (name, llvm, recipe) in FIXTURES {
        match recipe {
            Recipe::Tour(flags) => {
                let clang = llvm.tool("clang")?;
                let flags = PORTABLE.split_whitespace().chain(flags.split_whitespace());
                cmd!(sh, "{clang} {flags...} -c tour.cpp -o {name}").run()?;
            }
            Recipe::Assembly(source) => {
                let assembler = llvm.tool("llvm-as")?;
                cmd!(sh, "{assembler} {source} -o {name}").run()?;
            }
        }
    }
    Ok(())
}
