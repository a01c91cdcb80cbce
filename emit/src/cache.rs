//! Keeping compiled modules between runs.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, SystemTime};

use bitsmith_bitcode::{Bitcode, Module};
use bstr::ByteSlice;

use crate::{Emitted, Emitter, Error, Options, encoding};

/// Only files whose names start so are ever read or removed.
const ENTRY_PREFIX: &str = "bitsmith-";
const UNFINISHED_PREFIX: &str = "bitsmith-unfinished-";
/// An unfinished entry this old was left by a process that was killed.
const ABANDONED_AFTER: Duration = Duration::from_secs(60 * 60);

/// An emitter that remembers what another one made, in a folder.
///
/// The key is the module, the options and the emitter's [identity](Emitter::identity). Any number
/// of processes may share the folder: an entry appears whole or not at all, and one that is
/// damaged or foreign is a miss. When the cache is dropped, the entries that were used longest
/// ago go until the rest fit its size.
pub struct Cache<'a> {
    emitter: &'a dyn Emitter,
    folder: PathBuf,
    most_bytes: u64,
    has_grown: AtomicBool,
}

impl<'a> Cache<'a> {
    /// A size that holds a large project several times over.
    pub const DEFAULT_BYTES: u64 = 1 << 30;

    /// Uses a folder, which is made if need be.
    pub fn open(
        emitter: &'a dyn Emitter,
        folder: impl Into<PathBuf>,
        most_bytes: u64,
    ) -> io::Result<Self> {
        let folder = folder.into();
        fs::create_dir_all(&folder)?;
        Ok(Self { emitter, folder, most_bytes, has_grown: AtomicBool::new(false) })
    }

    fn key(&self, file: &mut Bitcode, options: &Options) -> Result<blake3::Hash, Error> {
        let mut hasher = blake3::Hasher::new();
        let identity = self.emitter.identity(file);
        encoding::send(&mut hasher, &(identity, options)).expect("a hasher takes any bytes");
        file.write()?.bytes.into_iter().for_each(|piece| _ = hasher.update(&piece));
        Ok(hasher.finalize())
    }

    fn store(&self, path: &Path, key: &blake3::Hash, emitted: &Emitted) -> io::Result<()> {
        let mut payload = Vec::new();
        encoding::send(&mut payload, emitted)?;
        let create = |path: &Path| File::create_new(path);
        let mut entry =
            tempfile::Builder::new().prefix(UNFINISHED_PREFIX).make_in(&self.folder, create)?;
        entry.write_all(blake3::keyed_hash(key.as_bytes(), &payload).as_bytes())?;
        entry.write_all(&payload)?;
        entry.persist(path)?;
        self.has_grown.store(true, Relaxed);
        Ok(())
    }

    fn trim(&self) -> io::Result<()> {
        let mut entries = Vec::new();
        for entry in fs::read_dir(&self.folder)?.flatten() {
            let (name, Ok(metadata)) = (entry.file_name(), entry.metadata()) else { continue };
            let (name, used) = (name.to_string_lossy(), metadata.modified()?);
            let is_old = used.elapsed().is_ok_and(|age| age > ABANDONED_AFTER);
            let key = name.strip_prefix(ENTRY_PREFIX);
            if name.starts_with(UNFINISHED_PREFIX) && is_old {
                _ = fs::remove_file(entry.path());
            } else if key.is_some_and(|key| blake3::Hash::from_hex(key).is_ok()) {
                entries.push((used, metadata.len(), entry.path()));
            }
        }
        entries.sort_unstable();
        let mut kept = 0;
        for (_, size, path) in entries.into_iter().rev() {
            kept += size;
            if kept > self.most_bytes {
                // Another process may have been quicker.
                _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

/// An entry is a checksum, which also ties it to its key, and then the encoded result.
fn load(path: &Path, key: &blake3::Hash) -> Option<Emitted> {
    let entry = fs::read(path).ok()?;
    let (checksum, mut payload) = entry.split_first_chunk::<{ blake3::OUT_LEN }>()?;
    if blake3::keyed_hash(key.as_bytes(), payload) != *checksum {
        return None;
    }
    // A read-only cache still serves.
    _ = File::open(path).and_then(|entry| entry.set_modified(SystemTime::now()));
    encoding::receive(&mut payload).ok()
}

/// Whether its assembly reads other files, which no key could cover.
fn reads_files(module: &Module) -> bool {
    let reads = |text: &[u8]| {
        // Assemblers take directives in either case.
        let text = text.to_ascii_lowercase();
        text.contains_str(".incbin") || text.contains_str(".include")
    };
    module.header().assembly.iter().any(|piece| reads(&piece.text))
        || module.inline_assembly().map_or(true, |inline| inline.iter().any(|asm| reads(&asm.text)))
}

impl Emitter for Cache<'_> {
    fn emit(&self, file: &mut Bitcode, options: &Options) -> Result<Emitted, Error> {
        // The folder may be shared between machines, each with a processor of its own.
        if options.cpu.as_deref() == Some("native") {
            return self.emitter.emit(file, options);
        }
        let key = self.key(file, options)?;
        let path = self.folder.join(format!("{ENTRY_PREFIX}{key}"));
        if let Some(emitted) = load(&path, &key) {
            return Ok(emitted);
        }
        let mut emitted = self.emitter.emit(file, options)?;
        if emitted.is_identified
            && !file.modules().iter().any(reads_files)
            && let Err(error) = self.store(&path, &key, &emitted)
        {
            let folder = self.folder.display();
            emitted.warnings.push(format!("cannot add to the cache in {folder}: {error}"));
        }
        Ok(emitted)
    }

    fn identity(&self, file: &Bitcode) -> Vec<u8> {
        self.emitter.identity(file)
    }
}

impl Drop for Cache<'_> {
    fn drop(&mut self) {
        if self.has_grown.load(Relaxed) {
            // What cannot be trimmed now will be by a later run.
            _ = self.trim();
        }
    }
}

/// Tells one build of a program or a library from another, without reading it.
pub(crate) fn file_identity(path: &Path) -> Vec<u8> {
    let metadata = fs::metadata(path).ok();
    let stamp = metadata.map(|metadata| (metadata.len(), metadata.modified().ok()));
    format!("{path:?} {stamp:?}\n").into_bytes()
}
