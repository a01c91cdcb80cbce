//! Files that are written in full before they get their names.

use std::fs::{File, Permissions};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempPath};

use crate::bitcode::bitstream::Pieces;

/// The new contents of a file, which vanish unless they are [committed](Self::commit).
pub(crate) struct Staged {
    contents: Contents,
    target: PathBuf,
}

enum Contents {
    /// Nothing is left of it however the process ends, but it takes a file descriptor.
    Nameless(File),
    Named(TempPath),
}

/// How many files may be nameless at once, so that descriptors are left for everything else.
pub(crate) fn most_nameless() -> usize {
    let limit = rustix::process::getrlimit(rustix::process::Resource::Nofile).current;
    limit.map_or(usize::MAX, |limit| (limit / 2) as usize)
}

impl Staged {
    /// Writes bytes into the target's folder. The permissions are those of a target that exists.
    pub fn write(
        target: PathBuf,
        bytes: &Pieces,
        permissions: Option<Permissions>,
        may_be_nameless: bool,
    ) -> io::Result<Self> {
        let fill = |file: &File| {
            match permissions {
                Some(permissions) => file.set_permissions(permissions)?,
                // A file that replaces another would lose ext4's guard against a power cut.
                None => reserve(file, bytes.len()),
            }
            bytes.write_to(file)
        };
        let contents = match may_be_nameless.then(|| nameless::create(folder_of(&target))) {
            Some(Ok(file)) => fill(&file).map(|()| Contents::Nameless(file))?,
            // Not every system can, and any other cause shows again here.
            _ => {
                let file = beside(&target, |path| File::create_new(path))?;
                fill(file.as_file()).map(|()| Contents::Named(file.into_temp_path()))?
            }
        };
        Ok(Self { contents, target })
    }

    /// Puts it in its target's place in one step.
    pub fn commit(self) -> io::Result<()> {
        let temporary = match self.contents {
            Contents::Named(temporary) => temporary,
            Contents::Nameless(file) => match nameless::link(&file, &self.target) {
                // Only a rename can replace a file.
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                    beside(&self.target, |path| nameless::link(&file, path))?.into_temp_path()
                }
                outcome => return outcome,
            },
        };
        temporary.persist(self.target).map_err(|failure| failure.error)
    }
}

/// Claiming a large file's blocks at once saves a sixth of the time of writing it.
#[cfg(target_os = "linux")]
fn reserve(file: &File, length: usize) {
    const WORTH_RESERVING: usize = 256 << 10;
    if length >= WORTH_RESERVING {
        // Not every file system can, and a lack of space shows again.
        _ = rustix::fs::fallocate(file, rustix::fs::FallocateFlags::empty(), 0, length as u64);
    }
}

#[cfg(not(target_os = "linux"))]
fn reserve(_: &File, _: usize) {}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."))
}

/// Makes a file under an unused name.
fn beside<T>(
    target: &Path,
    make: impl FnMut(&Path) -> io::Result<T>,
) -> io::Result<NamedTempFile<T>> {
    tempfile::Builder::new().prefix(".bitsmith-").make_in(folder_of(target), make)
}

#[cfg(target_os = "linux")]
mod nameless {
    use std::fs::File;
    use std::io;
    use std::os::fd::AsRawFd;
    use std::path::Path;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags, linkat, open};

    pub fn create(folder: &Path) -> io::Result<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = open(folder, flags, Mode::from_raw_mode(0o666))?.into();
        // Without /proc it could never get a name.
        std::fs::metadata(handle(&file))?;
        Ok(file)
    }

    pub fn link(file: &File, path: &Path) -> io::Result<()> {
        Ok(linkat(CWD, handle(file), CWD, path, AtFlags::SYMLINK_FOLLOW)?)
    }

    fn handle(file: &File) -> String {
        format!("/proc/self/fd/{}", file.as_raw_fd())
    }
}

#[cfg(not(target_os = "linux"))]
mod nameless {
    use std::fs::File;
    use std::io;
    use std::path::Path;

    pub fn create(_: &Path) -> io::Result<File> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
