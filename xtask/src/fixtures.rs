//! `cargo xtask fixtures`: the bitcode that lets `cargo test` run without LLVM.

use std::fs;

use anyhow::Result;

use crate::lab::Lab;
use crate::llvm::Llvm;
use crate::project;

/// How a fixture is made.
#[derive(Clone, Copy)]
pub enum Recipe {
    /// clang compiles `tour.cpp` with these flags.
    Tour(&'static str),
    /// llvm-as assembles this file.
    Assembly(&'static str),
    /// opt assembles this file, and adds a ThinLTO summary.
    Summarised(&'static str),
}

/// clang's flags for each kind of link-time optimisation.
pub const FULL_LTO: &str = "-O2 -g -flto";
pub const THIN_LTO: &str = "-O2 -g -flto=thin";
pub const SPLIT_LTO: &str =
    "-O1 -flto=thin -fsplit-lto-unit -fwhole-program-vtables -fvisibility=hidden";

/// Each fixture, the release that writes it, and how.
const FIXTURES: &[(&str, Llvm, Recipe)] = &[
    ("tour-9.bc", Llvm(9), Recipe::Tour(THIN_LTO)),
    ("tour-14.bc", Llvm(14), Recipe::Tour(THIN_LTO)),
    ("tour-19.bc", Llvm(19), Recipe::Tour(THIN_LTO)),
    ("tour-22.bc", Llvm(22), Recipe::Tour(THIN_LTO)),
    ("tour-23.bc", Llvm(23), Recipe::Tour(THIN_LTO)),
    ("full-lto-22.bc", Llvm(22), Recipe::Tour("-O0 -flto -fno-discard-value-names")),
    ("darwin-22.bc", Llvm(22), Recipe::Tour("-O1 -emit-llvm --target=arm64-apple-macos11")),
    ("split-22.bc", Llvm(22), Recipe::Tour(SPLIT_LTO)),
    ("instructions-22.bc", Llvm(22), Recipe::Assembly("instructions.ll")),
    ("constants-22.bc", Llvm(22), Recipe::Assembly("constants.ll")),
    ("debug-info-22.bc", Llvm(22), Recipe::Assembly("debug-info.ll")),
    ("assembly-22.bc", Llvm(22), Recipe::Summarised("assembly.ll")),
    ("stack-safety-22.bc", Llvm(22), Recipe::Summarised("stack-safety.ll")),
    ("typed-5.bc", Llvm(5), Recipe::Assembly("typed.ll")),
];

/// These keep the machine's own target and paths out of the output. A recipe may override them.
const PORTABLE: &str = "--target=x86_64-unknown-linux-gnu -std=c++14 -fPIC -fno-ident \
                        -Xclang -fdebug-compilation-dir -Xclang .";

impl Recipe {
    /// Makes the bitcode with the lab's release.
    pub fn make(&self, lab: &Lab, output: &str) -> Result<()> {
        let (source, command) = match self {
            Self::Tour(flags) => ("tour.cpp", format!("clang {PORTABLE} {flags} -c")),
            Self::Assembly(source) => (*source, "llvm-as".to_owned()),
            Self::Summarised(source) => (*source, "opt -module-summary".to_owned()),
        };
        lab.import(&project::fixture(source))?;
        lab.run(&format!("{command} {source} -o {output}")).map(drop)
    }
}

pub fn regenerate() -> Result<()> {
    for (name, llvm, recipe) in FIXTURES {
        let lab = Lab::new(*llvm)?;
        recipe.make(&lab, name)?;
        fs::write(project::fixture(name), lab.read(name)?)?;
    }
    Ok(())
}
