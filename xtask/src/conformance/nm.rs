//! `nm` prints what `llvm-nm` prints.

use anyhow::Result;

use super::judge::same_text;
use super::{Group, libraries};
use crate::lab::Lab;
use crate::llvm::Llvm;

const BUILDS: &[(&str, &str)] = &[("native", ""), ("bitcode", "-flto=thin")];
const TARGETS: &[&str] =
    &["x86_64-linux-gnu", "arm64-apple-macos11", "x86_64-pc-windows-msvc", "i686-pc-windows-msvc"];
const FLAGS: &[&str] = &["", "-g", "-u", "-j", "-P", "-A", "-A -P", "--defined-only --print-armap"];

pub fn register(group: &mut Group) -> Result<()> {
    for target in TARGETS {
        for (name, flags) in BUILDS {
            group.add(Llvm::CURRENT, &format!("{target}/{name}"), move |lab| {
                agrees(lab, &format!("--target={target} {flags}"))
            });
        }
    }
    group.add(Llvm::CURRENT, "fat", |lab| agrees(lab, "-flto -ffat-lto-objects"));
    Ok(())
}

fn agrees(lab: &Lab, build_flags: &str) -> Result<()> {
    libraries::build(lab, &format!("-O1 {build_flags}"))?;
    FLAGS.iter().try_for_each(|flags| {
        let theirs = lab.run(&format!("llvm-nm {flags} lib.a"))?;
        same_text(&theirs, &lab.run(&format!("bitsmith nm {flags} lib.a"))?)
    })
}
