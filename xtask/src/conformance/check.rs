//! `bitsmith check` accepts what clang writes, and rejects what the release's verifier rejects.

use anyhow::{Result, ensure};

use super::Group;
use crate::fixtures::{Recipe, SPLIT_LTO, THIN_LTO};
use crate::lab::Lab;

const STYLES: [(&str, &str); 5] = [
    ("unoptimised", "-O0 -g -emit-llvm"),
    ("thin", THIN_LTO),
    ("split", SPLIT_LTO),
    ("sanitised", "-O1 -fsanitize=address,undefined -emit-llvm"),
    ("darwin", "-O2 -g -emit-llvm --target=arm64-apple-macos11"),
];

/// Each is spelled alike in every release.
const BROKEN: [(&str, &str); 6] = [
    ("early-use", "define i32 @f() { %a = add i32 %b, 1  %b = add i32 1, 1  ret i32 %a }"),
    ("branch-to-entry", "define void @f() { start: br label %start }"),
    (
        "phi-lacks-an-edge",
        "define i32 @f(i1 %c) { a: br i1 %c, label %b, label %end  b: br label %end
                                end: %p = phi i32 [1, %a]  ret i32 %p }",
    ),
    ("common-with-data", "@g = common global i32 1"),
    ("clashing-attributes", "define void @f() noinline alwaysinline { ret void }"),
    (
        "tail-call-without-return",
        "define void @f() { musttail call void @f()  call void @f()  ret void }",
    ),
];

pub fn register(group: &mut Group) -> Result<()> {
    for (name, flags) in STYLES {
        group.add_for_all(&format!("valid/{name}"), move |lab| {
            Recipe::Tour(flags).make(lab, "in.bc")?;
            let findings = lab.run("bitsmith check in.bc")?;
            ensure!(findings.is_empty(), "{findings}");
            Ok(())
        });
    }
    for (name, text) in BROKEN {
        group.add_for_all(&format!("broken/{name}"), move |lab| both_reject(lab, text));
    }
    Ok(())
}

fn both_reject(lab: &Lab, text: &str) -> Result<()> {
    lab.write("in.ll", text)?;
    lab.assemble("in.ll", "in.bc")?;
    lab.refuse("opt -passes=verify -disable-output in.bc")?;
    let status = lab.command("bitsmith check in.bc")?.output()?.status;
    ensure!(status.code() == Some(1), "`check` ended with {status}");
    Ok(())
}
