//! Archives and universal files.

use crate::support::*;
use bitsmith_container::{
    Container, ContainerKind, Edits, Format, IndexSymbols, Kind, ThinOutput, WriteOptions,
};
use goblin::archive::Archive;

const REINDEX: WriteOptions =
    WriteOptions { deterministic: false, rebuild_index: true, thin: ThinOutput::RegularIfEdited };

fn names(container: &Container) -> Vec<String> {
    container.leaves().iter().map(|leaf| text(leaf.name())).collect()
}

fn prefix_natives(container: &mut Container) {
    let rule = prefix_exports("p_");
    for leaf in
        container.leaves_mut().iter_mut().filter(|leaf| matches!(leaf.kind(), Kind::Object(_)))
    {
        assert!(leaf.edit(&Edits { symbols: Some(&rule), ..Edits::default() }).unwrap());
    }
}

/// A GNU archive without an index, whose members belong to someone.
pub fn archive_of<'a>(members: impl IntoIterator<Item = (&'a [u8], &'a [u8])>) -> Vec<u8> {
    let mut archive = b"!<arch>\n".to_vec();
    for (name, data) in members {
        archive.extend([name, b"/", &b" ".repeat(15 - name.len())].concat());
        archive.extend(
            format!("{:<12}{:<6}{:<6}{:<8}{:<10}`\n", 1234, 56, 78, 100755, data.len()).bytes(),
        );
        archive.extend(data);
        archive.resize(archive.len().next_multiple_of(2), b'\n');
    }
    archive
}

#[test]
fn every_kind_is_recognised() {
    for (name, kind) in [
        ("api.bc", Kind::Bitcode),
        ("elf-ppc64.o", Kind::Object(Format::Elf)),
        ("macho.o", Kind::Object(Format::MachO)),
        ("coff.o", Kind::Object(Format::Coff)),
        ("wasm.o", Kind::Object(Format::Wasm)),
        ("linked.so", Kind::Linked(Format::Elf)),
        ("gcc-lto.o", Kind::GccLto),
        ("api.c", Kind::Foreign),
    ] {
        assert_eq!(open(name).leaves()[0].kind(), kind, "{name}");
    }
    assert_eq!(open("import-arm64ec.a").leaves().last().unwrap().kind(), Kind::Import);
    assert_eq!(
        reopen(b"\xCA\xFE\xBA\xBE\0\0\0\x34 a Java class").leaves()[0].kind(),
        Kind::Foreign
    );
    assert!(open("gcc-lto.o").leaves()[0].object().err().unwrap().to_string().contains("GCC LTO"));
}

#[test]
fn unedited_input_is_copied() {
    for name in ARCHIVES.into_iter().chain(OBJECTS).chain(["thin.a", "universal.a", "api.bc"]) {
        assert_eq!(written(&open(name), WriteOptions::default()), fixture(name), "{name}");
    }
}

#[test]
fn a_rebuilt_archive_is_what_llvm_wrote() {
    for name in
        ["gnu.a", "bsd.a", "darwin.a", "coff.a", "import-arm64ec.a", "thin.a", "universal.a"]
    {
        let options = WriteOptions { deterministic: true, ..REINDEX };
        assert!(written(&open(name), options) == fixture(name), "{name}");
    }
}

#[test]
fn the_index_follows_edits() {
    for name in ["gnu.a", "bsd.a", "darwin.a", "coff.a"] {
        let mut container = open(name);
        prefix_natives(&mut container);
        container.leaves_mut()[2].replace(&b"BC\xC0\xDE edited"[..]);
        let error = container.write(Vec::new(), &WriteOptions::default()).unwrap_err();
        assert_eq!(error.path, format!("{name}(api.bc)"));

        let supplied =
            IndexSymbols { names: vec![b"from_bitcode".into()], ..IndexSymbols::default() };
        container.leaves_mut()[2].set_index_symbols(supplied);
        let output = written(&container, WriteOptions::default());
        let archive = Archive::parse(&output).unwrap();
        let api = if name == "darwin.a" { "p__api" } else { "p_api" };
        assert_eq!(archive.member_of_symbol(api), Some(&*names(&container)[0]), "{name}");
        assert_eq!(archive.member_of_symbol("from_bitcode"), Some("api.bc"), "{name}");
        assert_eq!(names(&reopen(&output)), names(&container));
        assert_eq!(reopen(&output).leaves()[1].bytes(), container.leaves()[1].bytes());
    }
}

#[test]
fn stamps_and_odd_names_survive_unless_deterministic() {
    let object = fixture("elf.o");
    let mut container = reopen(&archive_of([(&b"lib.rmeta"[..], &*object), (b"\xFF.o", &object)]));
    assert_eq!(container.kind(), ContainerKind::Rlib);
    assert_eq!(container.leaves()[0].kind(), Kind::Foreign);
    prefix_natives(&mut container);

    let expected =
        archive_of([(&b"lib.rmeta"[..], &*object), (b"\xFF.o", container.leaves()[1].bytes())]);
    assert!(written(&container, WriteOptions::default()) == expected);
    let reset =
        written(&container, WriteOptions { deterministic: true, ..WriteOptions::default() });
    assert!(reset.starts_with(b"!<arch>\nlib.rmeta/      0           0     0     644     "));
}

#[test]
fn an_edited_thin_archive_becomes_regular_unless_asked() {
    assert_eq!(Container::open("thin.a", fixture("thin.a")).err().unwrap().path, "thin.a(elf.o)");
    let mut container = open("thin.a");
    prefix_natives(&mut container);

    let regular = written(&container, WriteOptions::default());
    assert_eq!(Archive::parse(&regular).unwrap().member_of_symbol("p_next"), Some("counter.o"));
    let thin =
        written(&container, WriteOptions { thin: ThinOutput::Thin, ..WriteOptions::default() });
    assert!(thin.starts_with(b"!<thin>\n") && text(&thin).contains("p_next"));
}

#[test]
fn universal_files_keep_their_slices() {
    let mut container = open("universal.a");
    let paths: Vec<_> = container.leaves().iter().map(|leaf| leaf.path()).collect();
    assert_eq!(paths, ["universal.a(x86_64)(macho-x86_64.o)", "universal.a(arm64)"]);
    assert_eq!(container.link_units(), [0..1, 1..2]);
    prefix_natives(&mut container);

    let output = written(&container, WriteOptions::default());
    let arches = goblin::mach::MultiArch::new(&output).unwrap().arches().unwrap();
    assert!(arches.iter().all(|arch| arch.offset % (1 << arch.align) == 0));
    assert!(Archive::parse(arches[0].slice(&output)).unwrap().member_of_symbol("p__api").is_some());
    assert!(view(arches[1].slice(&output)).globals.contains(&"p__api".into()));
}

#[test]
fn ten_thousand_members() {
    let object = fixture("main.o");
    let mut container =
        reopen(&archive_of(std::iter::repeat_n((&b"same.o"[..], &*object), 10_000)));
    prefix_natives(&mut container);
    assert_eq!(Archive::parse(&written(&container, REINDEX)).unwrap().len(), 10_000);
}
