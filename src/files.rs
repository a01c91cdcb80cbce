//! Reading inputs and replacing outputs.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use rayon::prelude::*;

use crate::Result;
use crate::bitcode::Bytes;
use crate::bitcode::bitstream::Pieces;
use crate::error::InFile;
use crate::staging::{Staged, most_nameless};

/// The path that stands for standard input or output.
const STANDARD_STREAM: &str = "-";
/// Smaller files are quicker to read than to map.
const WORTH_MAPPING: u64 = 64 << 10;
/// So many files are written side by side.
const WORTH_THREADS: usize = 8;

/// A path as messages show it, with control characters escaped.
pub(crate) fn display(path: &Path, standard_stream: &str) -> String {
    if path == STANDARD_STREAM {
        return standard_stream.to_owned();
    }
    let escape = |character: char| match character.is_control() {
        true => character.escape_default().collect(),
        false => String::from(character),
    };
    path.to_string_lossy().chars().map(escape).collect()
}

pub(crate) fn read(path: &Path) -> io::Result<Bytes> {
    let mut bytes = Vec::new();
    if path == STANDARD_STREAM {
        io::stdin().read_to_end(&mut bytes)?;
        return Ok(bytes.into());
    }
    let mut file = File::open(path)?;
    let metadata = file.metadata()?;
    if metadata.is_file() && metadata.len() >= WORTH_MAPPING {
        return map(&file);
    }
    file.read_to_end(&mut bytes)?;
    Ok(bytes.into())
}

/// Reads a file that another file names, and that so must not be a stream without end.
pub(crate) fn read_regular(path: &Path) -> io::Result<Bytes> {
    match fs::metadata(path)?.is_file() {
        true => read(&Path::new(".").join(path)),
        false => Err(io::Error::other("not a regular file")),
    }
}

#[expect(unsafe_code, reason = "mapping spares a copy of the parts that are never looked at")]
fn map(file: &File) -> io::Result<Bytes> {
    // SAFETY: the map is sound while nobody changes the file. We never do: an output is a new
    // file that is renamed into place. Like a linker, we rely on other programs not to either.
    let map = unsafe { memmap2::MmapOptions::new().populate().map(file)? };
    Ok(Bytes::from_owner(map))
}

/// Writes a file so that it appears whole or not at all. It may be one that is still being read.
///
/// `-` is standard output. A symbolic link is followed, and an existing file keeps its permissions.
pub fn write_file(path: impl AsRef<Path>, bytes: &Pieces) -> Result<()> {
    write_files(&[(path, bytes.clone())])
}

/// Writes files as [`write_file`] does. None is replaced until all of them have been written.
pub fn write_files(files: &[(impl AsRef<Path>, Pieces)]) -> Result<()> {
    let name = |path: &Path| display(path, "standard output");
    let (mut staged, mut streams) = (Vec::new(), Vec::new());
    let most_nameless = most_nameless();
    let files = Vec::from_iter(files.iter().map(|(path, bytes)| (path.as_ref(), bytes)));
    let stage = |(index, &(path, bytes)): (usize, &_)| stage(path, bytes, index < most_nameless);
    let outcomes: Vec<_> = match files.len() {
        ..WORTH_THREADS => files.iter().enumerate().map(stage).collect(),
        _ => files.par_iter().enumerate().map(stage).collect(),
    };
    for ((path, bytes), outcome) in files.into_iter().zip(outcomes) {
        match outcome.in_file(&name(path))? {
            Some(file) => staged.push((path, file)),
            None => streams.push((path, bytes)),
        }
    }
    // A stream may yet fail, so it goes before any file is replaced.
    for (path, bytes) in streams {
        write_stream(path, bytes).in_file(&name(path))?;
    }
    staged.into_iter().try_for_each(|(path, file)| file.commit().in_file(&name(path)))
}

/// Whether a path names a pipe, a device or an open descriptor, which is written to in place. A
/// file behind a descriptor, such as a log, must not be replaced.
pub(crate) fn is_stream(path: &Path) -> bool {
    let names = [STANDARD_STREAM, "/dev/stdout", "/dev/stderr"];
    names.iter().any(|name| path == *name)
        || ["/dev/fd", "/proc/self/fd"].iter().any(|folder| path.starts_with(folder))
        || path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir())
}

fn write_stream(path: &Path, bytes: &Pieces) -> io::Result<()> {
    let mut out: Box<dyn Write> = match path.to_str() {
        Some(STANDARD_STREAM | "/dev/stdout") => Box::new(io::stdout().lock()),
        Some("/dev/stderr") => Box::new(io::stderr().lock()),
        _ => Box::new(File::options().append(true).open(path)?),
    };
    bytes.write_to(&mut out)?;
    out.flush()
}

/// Writes a file's new contents beside it. `None` for a stream.
fn stage(path: &Path, bytes: &Pieces, may_be_nameless: bool) -> io::Result<Option<Staged>> {
    let (target, permissions) = match fs::metadata(path) {
        _ if is_stream(path) => return Ok(None),
        Ok(existing) if existing.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
        Ok(existing) => (fs::canonicalize(path)?, Some(existing.permissions())),
        Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
        // A link to a file that is yet to be made.
        Err(_) if let Ok(target) = fs::read_link(path) => {
            return stage(&path.with_file_name(target), bytes, may_be_nameless);
        }
        Err(_) => (path.to_owned(), None),
    };
    Staged::write(target, bytes, permissions, may_be_nameless).map(Some)
}
