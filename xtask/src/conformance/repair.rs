//! LLVM accepts and compiles what the repair passes write.

use anyhow::{Context, Result, ensure};

use super::Group;
use crate::lab::Lab;
use crate::llvm::Llvm;

pub fn register(group: &mut Group) -> Result<()> {
    group.add_folder(Llvm::CURRENT, "tbaa", keeps_valid_tags)?;
    group.add_folder(Llvm::CURRENT, "escapes", keeps_symbols)?;
    group.add_folder(Llvm::CURRENT, "shared", compiles_shared_variables)?;
    group.add_folder(Llvm(14), "repair", repairs_typed_pointers)
}

fn rewrite(lab: &Lab, case: &str, pipeline: &str) -> Result<()> {
    lab.assemble(case, "in.bc")?;
    lab.run(&format!("bitsmith rewrite in.bc -p {pipeline} -o out.bc"))?;
    lab.verify("out.bc")
}

/// LLVM's reader drops every tag if one is invalid, so the count that survives proves both that
/// the invalid ones went and that the valid ones stayed.
fn keeps_valid_tags(lab: &Lab, case: &str) -> Result<()> {
    let text = String::from_utf8(lab.read(case)?)?;
    let expected = |key| -> Result<usize> {
        let value = text.split_whitespace().find_map(|word| word.strip_prefix(key));
        Ok(value.context("the case states no expectation")?.parse()?)
    };
    let valid = expected("tags=")? - expected("invalid=")?;
    rewrite(lab, case, "strip-invalid-tbaa")?;
    let left = lab.disassemble("out.bc")?.matches("!tbaa !").count();
    ensure!(left == valid, "{left} tags are left, not {valid}");
    lab.run("opt -O2 -disable-output out.bc").map(drop)
}

fn keeps_symbols(lab: &Lab, case: &str) -> Result<()> {
    rewrite(lab, case, "resolve-escapes")?;
    lab.run("llc -filetype=obj in.bc -o in.o")?;
    lab.run("llc -filetype=obj out.bc -o out.o")?;
    for filter in ["", "--defined-only"] {
        let symbols = |object| lab.symbols(&format!("{filter} {object}"));
        let (before, after) = (symbols("in.o")?, symbols("out.o")?);
        let changed: Vec<_> = before.symmetric_difference(&after).collect();
        ensure!(changed.is_empty(), "these symbols changed: {changed:?}");
    }
    Ok(())
}

fn compiles_shared_variables(lab: &Lab, case: &str) -> Result<()> {
    rewrite(lab, case, "undef-shared<nonzero=drop>")?;
    let cpu = if case.starts_with("amdgcn") { "-mcpu=gfx900" } else { "" };
    lab.run(&format!("llc {cpu} out.bc")).map(drop)
}

fn repairs_typed_pointers(lab: &Lab, case: &str) -> Result<()> {
    rewrite(lab, case, "repair")?;
    let text = lab.disassemble("out.bc")?;
    ensure!(
        text.matches("!tbaa !").count() == 2 && !text.contains("\\01"),
        "not repaired:\n{text}"
    );
    ensure!(text.contains("add i32 %second, 0"), "a shared constant was overwritten:\n{text}");
    lab.refuse("llc -mcpu=fiji in.bc")?;
    lab.run("llc -mcpu=fiji out.bc").map(drop)
}
