//! Taking modules out of an input.

use std::collections::HashMap;

use super::Document;
use crate::bitcode::bitstream::Pieces;

/// Short enough for every file system, with room for a number and the extension.
const LONGEST_STEM: usize = 200;

impl Document {
    /// Each module as it was read, as a file of its own, with a name for it.
    ///
    /// The names hold only letters, digits and `._+-`, do not start with a dot or a dash, and
    /// differ even where case is ignored.
    pub fn extract(&self) -> Vec<(String, Pieces)> {
        let mut uses = HashMap::new();
        let mut files = Vec::new();
        for (member, leaf) in self.members.iter().zip(self.container.leaves()) {
            let stem = safe_stem(leaf.name());
            for module in member.bitcode.iter().flat_map(|file| file.split()) {
                let count: &mut usize = uses.entry(stem.to_ascii_lowercase()).or_default();
                *count += 1;
                // No stem has a `+`, so a numbered name is never another member's plain one.
                files.push((
                    if *count == 1 { format!("{stem}.bc") } else { format!("{stem}+{count}.bc") },
                    module,
                ));
            }
        }
        files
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
