//! `@FILE` arguments.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use anyhow::Result;
use bitsmith::bitcode::limits::RESPONSE_FILES;
use bitsmith::passes::{read_text_file, split_words};

use super::outcome::Usage;

/// Replaces each `@FILE` before `--` with the words in that file, quoted as for a POSIX shell.
pub fn expand(arguments: impl DoubleEndedIterator<Item = OsString>) -> Result<Vec<OsString>> {
    let mut pending: Vec<_> = arguments.rev().map(OsString::into_vec).collect();
    let (mut expanded, mut files) = (Vec::new(), 0);
    while let Some(argument) = pending.pop_if(|argument| argument != b"--") {
        let [b'@', path @ ..] = &argument[..] else {
            expanded.push(argument);
            continue;
        };
        let path = PathBuf::from(OsString::from_vec(path.to_vec()));
        let complaint = |cause: &str| Usage(format!("{}: {cause}", path.display()));
        files += 1;
        if files > RESPONSE_FILES.most {
            return Err(complaint("response files name each other without end").into());
        }
        let words = split_words(&read_text_file(&path)?)
            .ok_or_else(|| complaint("a quotation is never closed"))?;
        pending.extend(words.into_iter().rev());
    }
    Ok(expanded.into_iter().chain(pending.into_iter().rev()).map(OsString::from_vec).collect())
}
