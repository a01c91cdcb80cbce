//! Objects for the host, linked by `cc` and run.

use std::fs;
use std::process::Command;

use bitsmith_emit::{OptLevel, Options};
use goblin::elf::section_header::{SHF_ALLOC, SHF_EXECINSTR, SHF_GROUP, SHF_TLS, SHF_WRITE};

use crate::support::*;

crate::tests![
    structors_run_in_order,
    a_keyed_constructor_runs_once,
    separate_sections_have_the_usual_names_and_flags,
    separate_sections_let_the_linker_drop_dead_code,
];

const STARTUP: &str = include_str!("programs/startup.ll");
const SECTIONS: &str = include_str!("programs/sections.ll");
const HOST: &str = "";

fn separate_sections() -> Options {
    Options { function_sections: true, data_sections: true, ..Options::default() }
}

/// The words that the program prints.
fn link_and_run(objects: &[&[u8]]) -> String {
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("program");
    let mut link = Command::new("cc");
    link.args(["-pie", "-Wl,--gc-sections", "-o"]).arg(&program);
    for (index, object) in objects.iter().enumerate() {
        let path = folder.path().join(format!("{index}.o"));
        fs::write(&path, object).unwrap();
        link.arg(path);
    }
    assert!(link.status().unwrap().success());
    let output = Command::new(program).output().unwrap();
    assert!(output.status.success());
    String::from_utf8(output.stdout).unwrap().trim().replace('\n', " ")
}

fn structors_run_in_order() {
    use OptLevel::*;
    let levels =
        [O0, O1, O2, O3, Os, Oz].map(|opt_level| Options { opt_level, ..Options::default() });
    for options in levels.iter().chain([&Options { codegen_only: true, ..Options::default() }]) {
        let object = emit(HOST, STARTUP, options).unwrap().bytes;
        assert_eq!(link_and_run(&[&object]), "early keyed first second main last");
        // GNU ld would also accept `.ctors`; lld would not.
        let elf = goblin::elf::Elf::parse(&object).unwrap();
        assert!(elf.section_headers.iter().all(|s| !elf.shdr_strtab[s.sh_name].contains(".ctors")));
    }
}

/// Also shows that separate sections do not merge the local symbols of two objects.
fn a_keyed_constructor_runs_once() {
    let object = emit(HOST, STARTUP, &separate_sections()).unwrap().bytes;
    assert_eq!(
        link_and_run(&[&object, &object]),
        "early early keyed first second first second main last last"
    );
}

fn separate_sections_have_the_usual_names_and_flags() {
    let object = emit(X86_64, SECTIONS, &separate_sections()).unwrap().bytes;
    for (symbol, name, flags) in [
        ("main", ".text.main", SHF_EXECINSTR),
        ("number", ".data.number", SHF_WRITE),
        ("zeros", ".bss.zeros", SHF_WRITE),
        ("table", ".rodata.table", 0),
        ("pointer", ".data.rel.ro.pointer", SHF_WRITE),
        ("local", ".tdata.local", SHF_WRITE | SHF_TLS),
        ("local.zero", ".tbss.local.zero", SHF_WRITE | SHF_TLS),
        ("placed", "chosen", SHF_WRITE),
    ] {
        let (found, found_flags) = section_of(&object, symbol);
        assert_eq!((&*found, found_flags & !SHF_GROUP), (name, flags | SHF_ALLOC));
    }
}

fn separate_sections_let_the_linker_drop_dead_code() {
    let object = emit(HOST, SECTIONS, &separate_sections()).unwrap().bytes;
    assert_eq!(link_and_run(&[&object]), "42");
}
