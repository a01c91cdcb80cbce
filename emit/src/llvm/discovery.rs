//! Finds shared LLVM libraries by their file names, without loading any.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;
use std::{env, fs, iter};

/// Where package managers put libLLVM. Each pattern names folders.
const SYSTEM_FOLDERS: &[&str] = &[
    "/usr/lib",                     // Arch, Alpine
    "/usr/lib/llvm*/lib",           // Debian; Arch's older releases
    "/usr/lib/llvm/*/lib*",         // Gentoo
    "/usr/lib64",                   // Fedora, openSUSE
    "/usr/lib64/llvm*/lib*",        // Fedora's older releases
    "/usr/local/lib",               // built from source
    "/usr/local/llvm*/lib",         // FreeBSD
    "/usr/local/opt/llvm*/lib",     // Homebrew on Intel
    "/opt/homebrew/opt/llvm*/lib",  // Homebrew on Apple silicon
    "/opt/local/libexec/llvm*/lib", // MacPorts
    "/home/linuxbrew/.linuxbrew/opt/llvm*/lib",
];

/// A file that may be a libLLVM.
#[derive(Debug)]
pub struct Library {
    pub path: PathBuf,
    /// The major release in the file's name. Only loading the library settles it.
    pub release: Option<u32>,
}

/// The libraries of this machine. Each place is searched once, when it is first needed.
#[derive(Debug)]
pub struct Discovery {
    named: Option<PathBuf>,
    installed: OnceLock<Vec<Library>>,
    reported: OnceLock<Vec<Library>>,
}

impl Discovery {
    /// With a `named` path, nothing else is searched: the user's choice is never second-guessed.
    pub fn new(named: Option<PathBuf>) -> Self {
        Self { named, installed: OnceLock::new(), reported: OnceLock::new() }
    }

    /// The installed libraries, newest first, and then those that it takes a process to find.
    pub fn system_first(&self) -> impl Iterator<Item = &Library> {
        self.installed().iter().chain(iter::once_with(|| self.reported()).flatten())
    }

    /// The libraries that can be expected to compile a module of some release. If an installed
    /// one is new enough, this spares the processes that it takes to find the others.
    pub fn likely_for(&self, release: Option<u32>) -> impl Iterator<Item = &Library> {
        let installed = self.installed();
        let needed = release.map(|release| release.max(super::OLDEST_LLVM));
        let suffices = needed.is_some() && installed.iter().any(|each| each.release >= needed);
        self.system_first().take(if suffices { installed.len() } else { usize::MAX })
    }

    /// Every library, newest first.
    pub fn newest_first(&self) -> impl Iterator<Item = &Library> {
        let mut libraries: Vec<_> = self.system_first().collect();
        libraries.sort_by_key(|library| Reverse(library.release));
        libraries.into_iter()
    }

    fn installed(&self) -> &[Library] {
        self.installed.get_or_init(|| match &self.named {
            Some(path) => libraries_at(path),
            None => libraries_in(system_folders()),
        })
    }

    fn reported(&self) -> &[Library] {
        if self.named.is_some() {
            return &[];
        }
        self.reported.get_or_init(|| {
            let rustc = env::var_os("RUSTC").unwrap_or_else(|| "rustc".into());
            let folders = [
                path_printed_by("llvm-config".into(), "--libdir"),
                path_printed_by(rustc, "--print=sysroot").map(|sysroot| sysroot.join("lib")),
            ];
            let mut found: Vec<_> = folders.into_iter().flat_map(libraries_in).collect();
            found.retain(|new| self.installed().iter().all(|known| known.path != new.path));
            found
        })
    }
}

fn system_folders() -> impl Iterator<Item = PathBuf> {
    let conda = env::var_os("CONDA_PREFIX").map(|prefix| Path::new(&prefix).join("lib"));
    let patterns = SYSTEM_FOLDERS.iter().filter_map(|pattern| glob::glob(pattern).ok());
    conda.into_iter().chain([debian_folder()]).chain(patterns.flatten().flatten())
}

fn path_printed_by(program: OsString, argument: &str) -> Option<PathBuf> {
    let output = Command::new(program)
        .arg(argument)
        .env("RUSTUP_AUTO_INSTALL", "0") // A search must not download a toolchain.
        .stdin(Stdio::null())
        .output()
        .ok()?;
    let text = String::from_utf8(output.stdout).ok()?;
    output.status.success().then(|| text.trim_end().into())
}

/// What a user means by `path`. A path that holds no library stands for itself, so that the
/// failure to load it is reported.
fn libraries_at(path: &Path) -> Vec<Library> {
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let mut found = libraries_in([path.clone(), path.join("lib"), path.join("lib64")]);
    if let Some(release) = release_of_debian_prefix(&path).filter(|_| found.is_empty()) {
        found = libraries_in([debian_folder()]);
        found.retain(|library| library.release == Some(release));
    }
    if found.is_empty() {
        found.push(Library { path, release: None });
    }
    found
}

/// Debian keeps the library outside `/usr/lib/llvm-N`, and only its `-dev` package links to it.
fn release_of_debian_prefix(path: &Path) -> Option<u32> {
    let rest = path.to_str()?.strip_prefix("/usr/lib/llvm-")?;
    rest.trim_end_matches("/lib").parse().ok()
}

fn debian_folder() -> PathBuf {
    format!("/usr/lib/{}-linux-gnu", env::consts::ARCH).into()
}

/// The distinct libraries in `folders`, newest first.
fn libraries_in(folders: impl IntoIterator<Item = PathBuf>) -> Vec<Library> {
    let mut seen = HashSet::new();
    let mut libraries: Vec<_> = folders
        .into_iter()
        .filter_map(|folder| fs::read_dir(folder).ok())
        .flatten()
        .flatten()
        .filter(|entry| entry.file_name().to_str().is_some_and(is_library_name))
        .filter_map(|entry| fs::canonicalize(entry.path()).ok())
        .filter(|path| seen.insert(path.clone()) && !is_linker_script(path))
        .map(|path| Library { release: release_in_path(&path), path })
        .collect();
    libraries.sort_by(|a, b| b.release.cmp(&a.release).then_with(|| a.path.cmp(&b.path)));
    libraries
}

/// Tells the whole library from its components, such as `libLLVMCore.so` and `libLLVM-C.dylib`.
fn is_library_name(name: &str) -> bool {
    name.strip_prefix("libLLVM").is_some_and(|rest| {
        rest.starts_with(['.', '-'])
            && !rest.starts_with("-C")
            && (rest.contains(".so") || rest.ends_with(".dylib"))
    })
}

/// rustc ships a one-line linker script under a library's name.
fn is_linker_script(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|file| file.len() < 1024)
}

/// The first number in the file's name or, as Homebrew has it, in its prefix's.
fn release_in_path(path: &Path) -> Option<u32> {
    let first_number = |path: &Path| {
        let name = path.file_name()?.to_str()?;
        name.split(|c: char| !c.is_ascii_digit()).find(|digits| !digits.is_empty())?.parse().ok()
    };
    first_number(path).or_else(|| first_number(path.parent()?.parent()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prefix_yields_each_library_once_and_newest_first() {
        let prefix = tempfile::tempdir().unwrap();
        let lib = prefix.path().join("lib");
        fs::create_dir(&lib).unwrap();
        for name in ["libLLVM-14.so.1", "libLLVM.so.19.1", "libLLVMCore.so", "libLLVM-C.dylib"] {
            fs::write(lib.join(name), [0; 4096]).unwrap();
        }
        fs::write(lib.join("libLLVM-22-rust.so"), "INPUT(libLLVM.so.22.1-rust)").unwrap();
        std::os::unix::fs::symlink("libLLVM.so.19.1", lib.join("libLLVM.so")).unwrap();

        let releases: Vec<_> = libraries_at(prefix.path()).iter().map(|l| l.release).collect();
        assert_eq!(releases, [Some(19), Some(14)]);
    }

    #[test]
    fn homebrew_keeps_the_release_in_the_prefix() {
        let path = Path::new("/opt/homebrew/Cellar/llvm/20.1.8/lib/libLLVM.dylib");
        assert_eq!(release_in_path(path), Some(20));
    }
}
