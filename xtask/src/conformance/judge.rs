//! Asking LLVM what it makes of a file.

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};
use similar::TextDiff;

use crate::lab::{self, Lab};

const SHOWN_DIFFERENCES: usize = 20;

impl Lab {
    /// Assembles text as it is, valid or not.
    pub fn assemble(&self, source: &str, output: &str) -> Result<()> {
        self.run(&format!("llvm-as -disable-verify {source} -o {output}")).map(drop)
    }

    /// The release's reading of a file, without what a faithful rewrite may change.
    pub fn disassemble(&self, file: &str) -> Result<String> {
        // llvm-dis writes one file for each module, under these names if there are several.
        const SINGLE: &str = "text.ll";
        const SEVERAL: [&str; 2] = ["text.ll.0", "text.ll.1"];

        // The file's name is in the text.
        self.import_as(&self.path(file), "module.bc")?;
        self.run(&format!("llvm-dis module.bc -o {SINGLE}"))?;
        let mut text = Vec::new();
        for name in if self.path(SINGLE).exists() { &[SINGLE][..] } else { &SEVERAL } {
            text.extend(self.read(name)?);
            std::fs::remove_file(self.path(name))?;
        }
        let text = String::from_utf8_lossy(&text);
        let is_hash = |line: &str| line.starts_with('^') && line.contains(" = module: ");
        let lines = text.lines().filter(|line| !line.is_empty() && !is_hash(line));
        // Predecessors are listed in use-list order.
        Ok(lines.flat_map(|line| [line.split("; preds = ").next().unwrap_or(line), "\n"]).collect())
    }

    /// Fails if the verifier objects, even if only by discarding debug info with a warning.
    pub fn verify(&self, file: &str) -> Result<()> {
        let done = self.command(&format!("opt -passes=verify -disable-output {file}"))?.output()?;
        let complaints = String::from_utf8_lossy(&done.stderr);
        ensure!(done.status.success() && complaints.is_empty(), "{file} is invalid: {complaints}");
        Ok(())
    }

    /// The names that `llvm-nm` lists, given these arguments.
    pub fn symbols(&self, arguments: &str) -> Result<BTreeSet<String>> {
        let listing = self.run(&format!("llvm-nm --format=just-symbols {arguments}"))?;
        Ok(listing.lines().map(str::to_owned).collect())
    }

    /// Links a C or C++ program with the release's lld, runs it, and gives what it prints.
    pub fn link_and_run(&self, arguments: &str) -> Result<String> {
        // Given only a name, clang may find another release's linker first.
        let linker = format!("--ld-path={}", self.llvm.tool("ld.lld")?.display());
        let mut link = self.command(&format!("clang++ -pthread {arguments} -o program"))?;
        lab::output(link.args(["-fuse-ld=lld", &linker]))?;
        self.run("./program")
    }
}

/// Fails with the start of a diff unless two texts are equal.
pub fn same_text(expected: &str, found: &str) -> Result<()> {
    if expected != found {
        let diff =
            TextDiff::from_lines(expected, found).unified_diff().context_radius(1).to_string();
        let start: Vec<_> = diff.lines().take(SHOWN_DIFFERENCES).collect();
        bail!("the text differs (- expected, + found):\n{}", start.join("\n"));
    }
    Ok(())
}

/// The lines of a text that pass a test.
pub fn lines_where(text: &str, keep: impl Fn(&str) -> bool) -> String {
    text.split_inclusive('\n').filter(|line| keep(line)).collect()
}
