//! Two prefixed copies of a library live in one program, with every linker and kind of LTO.

use anyhow::{Result, ensure};

use super::judge::same_text;
use super::{Group, RELEASES};
use crate::lab::Lab;
use crate::llvm::Llvm;
use crate::project;

/// What the program prints if each copy has its own state.
const PRINTED: &str = "101 32\n102 42\n102 34\n";
/// The program, less the library. It needs [`compile_callers`].
const PROGRAM: &str = "-x c main.c -x none call_a.o call_b.o";
/// With every member in the link, any symbol that both copies define is a duplicate.
const BOTH_COPIES: &str = "-Wl,--whole-archive a.a b.a -Wl,--no-whole-archive";

const VTABLES: &str = "-O1 -flto=thin -fwhole-program-vtables -fvisibility=hidden";
const CFI: &str =
    "-O1 -flto=thin -fvisibility=hidden -fsanitize=cfi-icall,cfi-vcall -fno-sanitize-ignorelist";

const MODES: &[(&str, &str)] = &[
    ("native", "-O1"),
    ("full", "-O1 -flto"),
    ("thin", "-O2 -g -flto=thin"),
    ("vtables", VTABLES),
    ("cfi", CFI),
];

/// A target whose programs cannot run here.
struct Foreign {
    target: &'static str,
    /// Links both copies into a shared library.
    link: &'static str,
    /// Lists what that exports.
    list: &'static str,
    export: &'static str,
}

const MACOS: Foreign = Foreign {
    target: "arm64-apple-macos11",
    link: "ld64.lld -arch arm64 -platform_version macos 11 11 -dylib -all_load a.a b.a -o out",
    list: "llvm-nm -g out",
    export: "count",
};
const WINDOWS: Foreign = Foreign {
    target: "x86_64-pc-windows-msvc",
    link: "lld-link /dll /noentry /nodefaultlib /out:out /wholearchive:a.a /wholearchive:b.a",
    list: "llvm-readobj --coff-exports out",
    export: "exported",
};
const FOREIGN: &[Foreign] =
    &[MACOS, WINDOWS, Foreign { target: "i686-pc-windows-msvc", ..WINDOWS }];

pub fn register(group: &mut Group) -> Result<()> {
    for &(mode, flags) in MODES {
        group.add_for_all(&format!("prefix/{mode}"), move |lab| copies_run(lab, flags, ""));
    }
    // LLVM 14 has no fat objects.
    for llvm in RELEASES.into_iter().filter(|&llvm| llvm > Llvm(14)) {
        group.add(llvm, "prefix/fat", fat_copies_run);
    }
    for &(mode, flags) in MODES {
        group.add(Llvm::CURRENT, &format!("localize/{mode}"), move |lab| {
            copies_run(lab, flags, "-p localize-symbols<keep=step,count,measure>")
        });
    }
    group.add(Llvm::CURRENT, "mixed", mixed_copies_run);
    group.add_for_all("warm-cache", misses_the_warm_cache);
    group.add_for_all("emit-for-gcc", gcc_links_emitted_copies);
    for foreign in FOREIGN {
        for (mode, flags) in [("native", ""), ("full", "-flto"), ("thin", "-flto=thin")] {
            let name = format!("{}/{mode}", foreign.target);
            group.add(Llvm::CURRENT, &name, move |lab| copies_link(lab, foreign, flags));
        }
    }
    Ok(())
}

/// Copies the sources of `tests/cases/library` in.
fn import_sources(lab: &Lab) -> Result<()> {
    project::cases("library")?.iter().try_for_each(|file| lab.import(file).map(drop))
}

/// Builds `lib.a`.
pub fn build(lab: &Lab, flags: &str) -> Result<()> {
    import_sources(lab)?;
    let position = if flags.contains("windows") { "" } else { "-fPIC" };
    lab.run(&format!(
        "clang {position} {flags} -fno-exceptions -c count.c shapes.cpp measure.cpp"
    ))?;
    lab.run("llvm-ar rc lib.a count.o shapes.o measure.o").map(drop)
}

/// Makes `a.a` and `b.a` and their headers, with a command that runs its own passes first.
fn make_copies(lab: &Lab, command: &str) -> Result<()> {
    for copy in ["a", "b"] {
        let prefix = format!("-p prefix-symbols<prefix={copy}_> --symbol-header {copy}.h");
        lab.run(&format!("bitsmith {command} lib.a {prefix} -o {copy}.a"))?;
    }
    Ok(())
}

/// Compiles the caller of each copy, with the header of its names.
fn compile_callers(lab: &Lab) -> Result<()> {
    for copy in ["a", "b"] {
        let names = format!("-include {copy}.h -DCALLER=call_{copy}");
        lab.run(&format!("clang -fPIC {names} -c caller.c -o call_{copy}.o"))?;
    }
    Ok(())
}

fn program_runs(lab: &Lab, flags: &str) -> Result<()> {
    compile_callers(lab)?;
    same_text(PRINTED, &lab.link_and_run(&format!("{flags} {PROGRAM} {BOTH_COPIES}"))?)
}

fn copies_run(lab: &Lab, flags: &str, earlier_passes: &str) -> Result<()> {
    build(lab, flags)?;
    make_copies(lab, &format!("rewrite {earlier_passes}"))?;
    program_runs(lab, flags)
}

/// The machine code and the embedded bitcode must agree.
fn fat_copies_run(lab: &Lab) -> Result<()> {
    copies_run(lab, "-O1 -flto -ffat-lto-objects", "")?;
    program_runs(lab, "")
}

/// Bitcode shares comdats with GCC's machine code, and both survive stripping.
fn mixed_copies_run(lab: &Lab) -> Result<()> {
    build(lab, "-O1 -g -flto=thin")?;
    lab.shell("g++ -g -fPIC -c measure.cpp && llvm-ar r lib.a measure.o")?;
    make_copies(lab, "rewrite")?;
    lab.run("bitsmith strip -x a.a")?;
    lab.run("bitsmith strip --strip-unneeded b.a")?;
    program_runs(lab, "")
}

/// Swapping two names changes nothing but the string table, and yet every cached object is wrong.
fn misses_the_warm_cache(lab: &Lab) -> Result<()> {
    const CACHED: &str = "-O2 -flto=thin -Wl,--thinlto-cache-dir=cache";
    build(lab, "-O2 -flto=thin")?;
    make_copies(lab, "rewrite")?;
    program_runs(lab, CACHED)?;
    lab.run("bitsmith objcopy --redefine-sym b_start=b_count --redefine-sym b_count=b_start b.a")?;
    let printed = lab.link_and_run(&format!("{CACHED} {PROGRAM} {BOTH_COPIES}"))?;
    same_text(&PRINTED.replace("102 42", "100 42"), &printed)
}

fn gcc_links_emitted_copies(lab: &Lab) -> Result<()> {
    build(lab, "-O1 -flto=thin")?;
    make_copies(lab, "emit --cache cache")?;
    compile_callers(lab)?;
    let link = format!("g++ -fno-use-linker-plugin {PROGRAM} a.a b.a -o program");
    same_text(PRINTED, &lab.shell(&format!("{link} && ./program"))?)
}

/// A missed or a doubled symbol fails the link.
fn copies_link(lab: &Lab, foreign: &Foreign, flags: &str) -> Result<()> {
    let Foreign { target, link, list, export } = foreign;
    build(lab, &format!("--target={target} -O1 {flags}"))?;
    make_copies(lab, "rewrite")?;
    lab.run(&format!("clang --target={target} -c runtime.c"))?;
    lab.run(&format!("{link} runtime.o"))?;
    let exports = lab.run(list)?;
    let has_both = ["a", "b"].iter().all(|copy| exports.contains(&format!("{copy}_{export}")));
    ensure!(has_both, "a copy of `{export}` is missing from:\n{exports}");
    Ok(())
}
