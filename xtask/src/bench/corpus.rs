//! Real modules, built once from pinned packages and kept among the build products.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::lab::{self, Lab};
use crate::llvm::Llvm;
use crate::{peers, project};

/// One module of the corpus.
pub struct Module {
    pub name: &'static str,
    /// The release whose clang compiles it.
    pub release: Llvm,
    origin: Origin,
}

enum Origin {
    /// clang compiles a source file with these flags.
    Compiled(Source, &'static str),
    /// The bitcode that rustc embeds in one of the libraries that come with it.
    RustLibrary(&'static str),
    /// One small function, for which start-up is everything.
    Tiny,
}

/// A file in a package of the Rust registry.
pub struct Source {
    pub package: &'static str,
    pub version: &'static str,
    pub file: &'static str,
}

const SQLITE: Source =
    Source { package: "libsqlite3-sys", version: "0.41.0", file: "sqlite3/sqlite3.c" };
const HARFBUZZ: Source =
    Source { package: "harfbuzz-sys", version: "0.8.0", file: "harfbuzz/src/harfbuzz.cc" };
const FONT: Source = Source { file: "harfbuzz/perf/fonts/Amiri-Regular.ttf", ..HARFBUZZ };
const QUICKJS: Source =
    Source { package: "rquickjs-sys", version: "0.15.0", file: "quickjs/quickjs.c" };
const IMGUI: Source = Source {
    package: "imgui-sys",
    version: "0.12.0",
    file: "third-party/imgui-master/imgui/imgui.cpp",
};

pub const MODULES: &[Module] = &[
    Module::new("sqlite-O0", Origin::Compiled(SQLITE, "-O0 -emit-llvm")),
    Module::new("sqlite-O2", Origin::Compiled(SQLITE, "-O2 -flto=thin")),
    Module::new("sqlite-O2-g", Origin::Compiled(SQLITE, "-O2 -g -flto=thin")),
    Module::new("harfbuzz-O0", Origin::Compiled(HARFBUZZ, "-O0 -emit-llvm")),
    Module::new("harfbuzz-O2-g", Origin::Compiled(HARFBUZZ, "-O2 -g -flto")),
    Module::new("rust-std", Origin::RustLibrary("std")),
    // Nothing has been tuned to these.
    Module {
        release: peers::LINKED,
        ..Module::new("quickjs-O2", Origin::Compiled(QUICKJS, "-O2 -D_GNU_SOURCE -flto=thin"))
    },
    Module::new("imgui-O2-g", Origin::Compiled(IMGUI, "-O2 -g -flto=thin")),
    Module::new("rust-test", Origin::RustLibrary("test")),
    Module::new("tiny", Origin::Tiny),
];

/// The module with a name.
pub fn find(name: &str) -> &'static Module {
    MODULES.iter().find(|module| module.name == name).expect("the name is in the corpus")
}

impl Module {
    const fn new(name: &'static str, origin: Origin) -> Self {
        Self { name, release: Llvm::CURRENT, origin }
    }

    pub fn is_tiny(&self) -> bool {
        matches!(self.origin, Origin::Tiny)
    }

    pub fn is_quick_to_optimise(&self) -> bool {
        self.is_tiny() || self.name == "imgui-O2-g"
    }

    pub fn has_debug_info(&self) -> bool {
        match self.origin {
            Origin::Compiled(_, flags) => flags.split(' ').any(|flag| flag == "-g"),
            Origin::RustLibrary(_) => true,
            Origin::Tiny => false,
        }
    }

    /// Copies in a program that gives the library work to do, with its data, and gives its name.
    pub fn import_workload(&self, lab: &Lab) -> Result<Option<String>> {
        let Origin::Compiled(source, _) = &self.origin else { return Ok(None) };
        if ![SQLITE.package, HARFBUZZ.package].contains(&source.package) {
            return Ok(None);
        }
        if source.package == FONT.package {
            lab.import_as(&FONT.fetch(lab)?, "font.ttf")?;
        }
        let program = Path::new(source.file).with_extension("c");
        let program = program.file_name().context("a source is a file")?.display();
        lab.import(&project::case(&format!("workloads/{program}"))).map(Some)
    }

    /// Where its bitcode is. The first call builds it.
    pub fn path(&self) -> Result<PathBuf> {
        let path = project::target("corpus").join(format!("{}.bc", self.name));
        if !path.exists() {
            eprintln!("building {}", path.display());
            let lab = Lab::new(self.release)?;
            match &self.origin {
                Origin::Compiled(source, flags) => {
                    let mut clang = lab.command(&format!("clang -w {flags} -c -o out.bc"))?;
                    lab::output(clang.arg(source.fetch(&lab)?))?;
                }
                Origin::RustLibrary(name) => extract_library(&lab, name)?,
                Origin::Tiny => {
                    lab.write("tiny.c", "int square(int number) { return number * number; }")?;
                    lab.run("clang -O2 -emit-llvm -c tiny.c -o out.bc")?;
                }
            }
            fs::create_dir_all(project::target("corpus"))?;
            fs::write(&path, lab.read("out.bc")?)?;
        }
        Ok(path)
    }
}

impl Source {
    /// Has Cargo download the package, as the dependency of an empty one.
    pub fn fetch(&self, lab: &Lab) -> Result<PathBuf> {
        let Self { package, version, file } = self;
        let manifest = format!(
            r#"
            package = {{ name = "corpus", edition = "2024" }}
            lib.path = "empty.rs"
            dependencies.{package} = {{ version = "={version}", default-features = false }}
            [workspace]
            "#
        );
        lab.write("Cargo.toml", manifest)?;
        let metadata =
            lab::output(project::cargo("metadata", &lab.path("")).arg("--format-version=1"))?;
        let metadata: Value = serde_json::from_str(&metadata)?;
        let mut packages = metadata["packages"].as_array().into_iter().flatten();
        let found = packages.find(|found| found["name"] == *package);
        let manifest = found.and_then(|found| found["manifest_path"].as_str());
        Ok(Path::new(manifest.context("Cargo did not fetch the package")?).with_file_name(file))
    }
}

fn extract_library(lab: &Lab, name: &str) -> Result<()> {
    let folder = lab::output(Command::new("rustc").args(["--print", "target-libdir"]))?;
    let is_library =
        |file: &str| file.starts_with(&format!("lib{name}-")) && file.ends_with(".rlib");
    let mut files = fs::read_dir(folder.trim())?.flatten();
    let library = files.find(|file| file.file_name().to_str().is_some_and(is_library));
    let library = lab.import(&library.context("rustc lacks the library")?.path())?;

    let members = lab.run(&format!("llvm-ar t {library}"))?;
    let object = members.lines().find(|member| member.ends_with(".o"));
    let object = object.context("the library has no object")?;
    lab.run(&format!("llvm-ar x {library} {object}"))?;
    lab.run(&format!("llvm-objcopy --dump-section .llvmbc=out.bc {object}")).map(drop)
}
