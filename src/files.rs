//! Reading inputs and replacing outputs.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use crate::Result;
use crate::bitcode::Bytes;
use crate::bitcode::bitstream::Pieces;
use crate::error::InFile;

/// The path that stands for standard input or output.
const STANDARD_STREAM: &str = "-";
/// Smaller files are quicker to read than to map.
const WORTH_MAPPING: u64 = 64 << 10;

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
    let path = path.as_ref();
    write(path, bytes).in_file(&display(path, "standard output"))
}

fn write(path: &Path, bytes: &Pieces) -> io::Result<()> {
    if path == STANDARD_STREAM {
        let mut out = io::stdout().lock();
        return bytes.write_to(&mut out).and_then(|()| io::Write::flush(&mut out));
    }
    let (target, permissions) = match fs::metadata(path) {
        // Devices and pipes cannot be replaced.
        Ok(existing) if !existing.is_file() => return bytes.write_to(File::create(path)?),
        Ok(existing) => (fs::canonicalize(path)?, Some(existing.permissions())),
        Err(_) => (path.to_owned(), None),
    };
    let folder = target.parent().unwrap_or(Path::new(""));
    let create = |path: &Path| File::create_new(path);
    let temporary = tempfile::Builder::new().prefix(".bitsmith-").make_in(folder, create)?;
    if let Some(permissions) = permissions {
        temporary.as_file().set_permissions(permissions)?;
    }
    bytes.write_to(temporary.as_file())?;
    temporary.persist(target)?;
    Ok(())
}
