//! Large real programs, compiled by the native engine and put to work.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use anyhow::{Result, ensure};
use serde_json::Value;

use super::EMIT;
use crate::bench::Source;
use crate::conformance::judge::same_text;
use crate::lab::{self, Lab};
use crate::project;

const LUA: Source = Source { package: "lua-src", version: "551.1.1", file: "lua-5.4.9" };

/// Lua must run a script as it does when clang compiles the same bitcode.
pub fn lua(lab: &Lab, level: &str) -> Result<()> {
    for file in fs::read_dir(LUA.fetch(lab)?)? {
        lab.import(&file?.path())?;
    }
    lab.shell(&format!("clang -{level} -c -emit-llvm l*.c && llvm-link l*.bc -o in.bc"))?;
    lab.run(EMIT)?;
    let host = lab.import(&project::case("workloads/lua.c"))?;
    let expected = lab.link_and_run(&format!("-x c {host} -x none in.bc"))?;
    same_text(&expected, &lab.link_and_run(&format!("-x c {host} -x none out.o"))?)
}

/// bitsmith compiles itself and its dependencies, and the result must write what it writes.
pub fn bitsmith(lab: &Lab) -> Result<()> {
    let linker = lab.path("link.sh");
    lab.write("link.sh", include_str!("link.sh"))?;
    fs::set_permissions(&linker, fs::Permissions::from_mode(0o755))?;
    let mut cargo = project::cargo("rustc", &project::path(""));
    // With a target named, the flags do not reach build scripts and macros.
    cargo.args(["--bin", "bitsmith", "--target", "x86_64-unknown-linux-gnu"]);
    cargo.arg("--target-dir").arg(project::target("from-bitcode"));
    cargo.env("RUSTFLAGS", "-Clinker-plugin-lto").env("CARGO_INCREMENTAL", "0");
    cargo.env("BITSMITH", project::bitsmith());
    lab::output(
        cargo.args(["--", "-Clinker-flavor=gcc"]).arg(format!("-Clinker={}", linker.display())),
    )?;
    let built = project::target("from-bitcode").join("x86_64-unknown-linux-gnu/debug/bitsmith");
    lab.import_as(&built, "second")?;

    let mut modules = Vec::new();
    for line in lab.shell("ls *.json")?.lines() {
        let report: Value = serde_json::from_slice(&lab.read(line)?)?;
        modules.extend(report["compiled"].as_array().into_iter().flatten().cloned());
    }
    let total = modules.len();
    modules.retain(|module| module["engine"] != "native");
    println!("{} of {total} modules went to LLVM", modules.len());
    ensure!(modules.len() < total / 2, "the native engine took too few modules");
    modules.retain(|module| !module["reason"].to_string().contains("inline assembly"));
    ensure!(modules.is_empty(), "only inline assembly may need LLVM: {modules:#?}");

    let source = lab.import(&project::case("emit/language.cpp"))?;
    lab.run(&format!("clang++ -std=c++14 -O2 -g -flto=thin -c {source} -o in.bc"))?;
    for job in [EMIT, "bitsmith rewrite in.bc -p repair,strip-debug,reencode -o out.o"] {
        lab.run(job)?;
        let expected = lab.read("out.o")?;
        fs::remove_file(lab.path("out.o"))?;
        lab.run(&job.replacen("bitsmith", "./second", 1))?;
        ensure!(lab.read("out.o")? == expected, "`{job}` gives other bytes");
    }
    Ok(())
}
