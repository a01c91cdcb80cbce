//! `nm` prints what `llvm-nm` prints.

use anyhow::Result;

use super::judge::same_text;
use super::{Group, libraries};
use crate::lab::Lab;
use crate::llvm::Llvm;

const BUILDS: &[(&str, &str)] = &[("native", ""), ("bitcode", "-flto=thin")];
const TARGETS: &[&str] =
    &["x86_64-linux-gnu", "arm64-apple-macos11", "x86_64-pc-windows-msvc", "i686-pc-windows-msvc"];
const FLAGS: &[&str] =
    &["", "-g", "-u", "-j", "-P", "-A", "-A -P", "-p", "--defined-only --print-armap"];
const ASSEMBLY: &str = r#"
    target datalayout = "e-m:e-p:32:32"
    target triple = "i686-linux-gnu"
    module asm ".comm c,4; .lcomm l,4; .globl g; .comm g,4; .weakref near,far; .La: call near"
    module asm ".reloc .La, R_386_NONE, needed; .symver f, f@@@V1; .symver absent, absent@V1"
    define void @f() { ret void }"#;

pub fn register(group: &mut Group) -> Result<()> {
    for target in TARGETS {
        for (name, flags) in BUILDS {
            group.add(Llvm::CURRENT, &format!("{target}/{name}"), move |lab| {
                agrees(lab, &format!("--target={target} {flags}"))
            });
        }
    }
    group.add(Llvm::CURRENT, "fat", |lab| agrees(lab, "-flto -ffat-lto-objects"));
    group.add(Llvm::CURRENT, "assembly", agrees_on_assembly);
    Ok(())
}

fn agrees_on_assembly(lab: &Lab) -> Result<()> {
    lab.write("in.ll", ASSEMBLY)?;
    lab.run("llvm-as in.ll -o in.bc")?;
    same_text(&lab.run("llvm-nm in.bc")?, &lab.run("bitsmith nm in.bc")?)
}

fn agrees(lab: &Lab, build_flags: &str) -> Result<()> {
    libraries::build(lab, &format!("-O1 {build_flags}"))?;
    FLAGS.iter().try_for_each(|flags| {
        let theirs = lab.run(&format!("llvm-nm {flags} lib.a"))?;
        same_text(&theirs, &lab.run(&format!("bitsmith nm {flags} lib.a"))?)
    })
}
