//! The cache, in front of an emitter that only counts its calls.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, SystemTime};

use bitsmith_bitcode::Bitcode;
use bitsmith_emit::{Cache, Emitted, Emitter, Engine, Error, Options};

const MODULE: &[u8] = include_bytes!("../../bitcode/tests/fixtures/assembly-22.bc");
const OBJECT_SIZE: usize = 1000;
const DAY: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Default)]
struct Counting {
    version: u8,
    calls: AtomicUsize,
}

impl Emitter for Counting {
    fn emit(&self, _: &mut Bitcode, options: &Options) -> Result<Emitted, Error> {
        self.calls.fetch_add(1, Relaxed);
        Ok(object_for(options.cpu.as_deref().unwrap()))
    }

    fn identity(&self, _: &Bitcode) -> Vec<u8> {
        vec![self.version]
    }
}

fn object_for(cpu: &str) -> Emitted {
    let bytes = cpu.bytes().cycle().take(OBJECT_SIZE).collect();
    Emitted {
        bytes,
        warnings: vec![format!("about {cpu}")],
        engine: Engine::Llvm,
        reason: None,
        is_identified: true,
    }
}

/// One run of a program that uses the cache.
struct Run<'a> {
    folder: &'a Path,
    version: u8,
    most_bytes: u64,
    file: Bitcode,
}

impl<'a> Run<'a> {
    fn new(folder: &'a Path) -> Self {
        let file = Bitcode::parse(MODULE).unwrap();
        Self { folder, version: 0, most_bytes: Cache::DEFAULT_BYTES, file }
    }

    /// Emits for a processor, checks the result, and says whether it came from the cache.
    fn hits(mut self, cpu: &str) -> bool {
        let emitter = Counting { version: self.version, ..Counting::default() };
        let cache = Cache::open(&emitter, self.folder, self.most_bytes).unwrap();
        let options = Options { cpu: Some(cpu.to_owned()), ..Options::default() };
        assert_eq!(cache.emit(&mut self.file, &options).unwrap(), object_for(cpu));
        emitter.calls.load(Relaxed) == 0
    }
}

fn files(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn age_files(folder: &Path) {
    for file in files(folder) {
        File::open(file).unwrap().set_modified(SystemTime::now() - DAY).unwrap();
    }
}

#[test]
fn the_key_is_the_module_the_options_and_the_engine() {
    let folder = tempfile::tempdir().unwrap();
    let run = || Run::new(folder.path());
    assert!(!run().hits("a"));
    assert!(run().hits("a"));

    assert!(!run().hits("b"));
    assert!(!Run { version: 1, ..run() }.hits("a"));
    let mut edited = run();
    edited.file.modules_mut()[0].header_mut().assembly[0].text = "nop".into();
    assert!(!edited.hits("a"));
}

#[test]
fn what_no_key_can_cover_is_not_kept() {
    let folder = tempfile::tempdir().unwrap();
    Run::new(folder.path()).hits("native");
    for assembly in [".incbin \"data\"", ".INCBIN \"data\"", ".Include \"more.s\""] {
        let mut including = Run::new(folder.path());
        including.file.modules_mut()[0].header_mut().assembly[0].text = assembly.into();
        including.hits("a");
    }
    assert!(files(folder.path()).is_empty());
}

#[test]
fn a_damaged_or_misplaced_entry_is_a_miss_and_is_replaced() {
    let (folder, other) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    Run::new(folder.path()).hits("a");
    Run::new(other.path()).hits("b");
    let entry = files(folder.path()).remove(0);
    let sound = fs::read(&entry).unwrap();
    let mut flipped = sound.clone();
    flipped[OBJECT_SIZE / 2] ^= 1;
    let misplaced = fs::read(&files(other.path())[0]).unwrap();

    for damaged in [&[], &sound[..OBJECT_SIZE], &flipped, &misplaced] {
        fs::write(&entry, damaged).unwrap();
        assert!(!Run::new(folder.path()).hits("a"));
        assert!(Run::new(folder.path()).hits("a"));
    }
}

#[test]
fn the_entry_that_was_used_longest_ago_goes() {
    let folder = tempfile::tempdir().unwrap();
    let run = || Run { most_bytes: 5 * OBJECT_SIZE as u64 / 2, ..Run::new(folder.path()) };
    run().hits("used");
    run().hits("idle");
    age_files(folder.path());
    assert!(run().hits("used"));
    run().hits("new");

    assert_eq!(files(folder.path()).len(), 2);
    assert!(run().hits("used") && run().hits("new"));
}

#[test]
fn trimming_takes_what_a_killed_run_left_and_no_foreign_file() {
    let folder = tempfile::tempdir().unwrap();
    let [abandoned, foreign, in_progress] =
        ["bitsmith-unfinished-1", "bitsmith-notes", "bitsmith-unfinished-2"]
            .map(|name| folder.path().join(name));
    fs::write(&abandoned, "half").unwrap();
    fs::write(&foreign, "notes").unwrap();
    age_files(folder.path());
    fs::write(&in_progress, "half").unwrap();

    Run { most_bytes: 0, ..Run::new(folder.path()) }.hits("a");
    let mut left = files(folder.path());
    left.sort();
    assert_eq!(left, [foreign, in_progress]);
}

#[test]
fn runs_that_fill_and_trim_at_once_get_the_right_objects() {
    let folder = tempfile::tempdir().unwrap();
    let run = || Run { most_bytes: 5 * OBJECT_SIZE as u64 / 2, ..Run::new(folder.path()) };
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (0..40).for_each(|round| _ = run().hits(&(round % 5).to_string())));
        }
    });
    run().hits("last");
    assert_eq!(files(folder.path()).len(), 2);
}
