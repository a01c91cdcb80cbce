//! The recipes of `docs/link-time.md` work as they are printed.

use anyhow::Result;

use super::judge::same_text;
use super::{Group, libraries};
use crate::lab::Lab;
use crate::llvm::Llvm;
use crate::project;

/// The program of every recipe. It prints [`PRINTED`].
const APP: &str = r#"
    #include <stdio.h>
    #include "library.h"
    int main(void) { printf("%d\n", count()); }"#;
const PRINTED: &str = "101\n";

const CARGO_MANIFEST: &str = "package = { name = 'app', edition = '2024' }
                              bin = [{ name = 'app', path = 'app.rs' }]
                              [workspace]";
const RUST_APP: &str = r#"
    unsafe extern "C" { safe fn v2_count() -> i32; }
    fn main() { println!("{}", v2_count()); }"#;

pub fn register(group: &mut Group) -> Result<()> {
    let mut add = |name, case: fn(&Lab) -> Result<String>| {
        group.add(Llvm::CURRENT, name, move |lab| {
            libraries::build(lab, "-O2 -flto=thin")?;
            lab.shell("mv lib.a libvendor.a")?;
            lab.write("app.c", APP)?;
            same_text(PRINTED, &case(lab)?)
        });
    };
    add("prefix", |lab| lab.shell(&(recipe("Prefix a vendored LTO library")? + "./app")));
    add("native-only", |lab| lab.shell(&(recipe("Ship a native-only library")? + "./app")));
    add("make", |lab| {
        lab.write("Makefile", recipe("make")?)?;
        lab.shell("make -s && ./app")
    });
    add("cmake", |lab| {
        lab.write("CMakeLists.txt", recipe("CMake")?)?;
        lab.shell("CC=clang cmake -B build >&2 && cmake --build build >&2 && build/app")
    });
    add("cargo", |lab| {
        lab.write("Cargo.toml", CARGO_MANIFEST)?;
        lab.write("app.rs", RUST_APP)?;
        lab.write("build.rs", recipe("Cargo")?)?;
        lab.shell("cargo run --quiet --target-dir target")
    });
    Ok(())
}

fn recipe(heading: &str) -> Result<String> {
    project::example("docs/link-time.md", heading)
}
