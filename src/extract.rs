//! Taking modules out of an input.

use std::collections::HashMap;

use rayon::prelude::*;

use crate::bitcode::bitstream::Pieces;
use crate::bitcode::codes::block;
use crate::bitcode::{self, Bitcode, Bytes, Stream};
use crate::container::Leaf;
use crate::error::{InFile, in_order};
use crate::source::bitcode_in;
use crate::{Result, Source};

/// Short enough for every file system, with room for a number and the extension.
const LONGEST_STEM: usize = 200;

impl Source {
    /// Each module as a file of its own, with a name for it. What is in a module is not checked.
    ///
    /// The names hold only letters, digits and `._+-`, do not start with a dot or a dash, and
    /// differ even where case is ignored.
    pub fn extract(&self) -> Result<Vec<(String, Pieces)>> {
        let container = self.container()?;
        let modules = in_order(container.leaves().par_iter().map(modules_in))?;
        let mut uses = HashMap::new();
        let mut files = Vec::new();
        for (leaf, modules) in container.leaves().iter().zip(modules) {
            let stem = safe_stem(leaf.name());
            for module in modules {
                let count: &mut usize = uses.entry(stem.to_ascii_lowercase()).or_default();
                *count += 1;
                // No stem has a `+`, so a numbered name is never another member's plain one.
                files.push((
                    if *count == 1 { format!("{stem}.bc") } else { format!("{stem}+{count}.bc") },
                    module,
                ));
            }
        }
        Ok(files)
    }
}

fn modules_in(leaf: &Leaf) -> Result<Vec<Pieces>> {
    let mut modules = Vec::new();
    for file in bitcode_in(leaf)? {
        modules.extend(split(file).in_file(leaf.path())?);
    }
    Ok(modules)
}

/// Reading a module's globals takes as long as writing it out, so the usual file is spared that.
fn split(file: Bytes) -> bitcode::Result<Vec<Pieces>> {
    let stream = Stream::parse(&file)?;
    let count = |id| stream.blocks.iter().filter(|span| span.id == id).count();
    match (count(block::MODULE), count(block::STRTAB)) {
        (1, 1) => Ok(vec![file.into()]),
        _ => Ok(Bitcode::parse(file)?.split()),
    }
}

fn safe_stem(name: &[u8]) -> String {
    let name = name.rsplit(|byte| b"/\\".contains(byte)).next().unwrap_or_default();
    let name = [&b".o"[..], b".obj", b".bc"]
        .iter()
        .find_map(|extension| name.strip_suffix(*extension))
        .unwrap_or(name);
    let is_safe = |index: usize, byte: u8| {
        byte.is_ascii_alphanumeric() || (index > 0 && b".-".contains(&byte))
    };
    let safe = name
        .iter()
        .take(LONGEST_STEM)
        .enumerate()
        .map(|(index, &byte)| if is_safe(index, byte) { char::from(byte) } else { '_' });
    Some(safe.collect::<String>())
        .filter(|stem| !stem.is_empty())
        .unwrap_or_else(|| "module".to_owned())
}
