//! `@FILE` arguments.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use anyhow::Result;
use bitsmith::passes::read_text_file;

use super::outcome::Usage;

/// Far more than any build uses, and few enough to stop a file that names itself.
const MOST_FILES: usize = 2000;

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
        if files > MOST_FILES {
            return Err(complaint("response files name each other without end").into());
        }
        let mut text = read_text_file(&path)?;
        text.retain(|&byte| byte != b'\r');
        let words =
            shlex::bytes::split(&text).ok_or_else(|| complaint("a quotation is never closed"))?;
        pending.extend(words.into_iter().rev());
    }
    Ok(expanded.into_iter().chain(pending.into_iter().rev()).map(OsString::from_vec).collect())
}
