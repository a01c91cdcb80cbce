//! Bad input gets an error that names it, and never a panic or an outsized result.

use crate::archives::archive_of;
use crate::support::*;
use bitsmith_container::{
    Binding, Container, Edits, Error, Kind, Strip, Symbol, SymbolEdit, WriteOptions,
};
use fastrand::Rng;

/// Set `DAMAGE_ROUNDS` for a longer campaign.
const DEFAULT_ROUNDS: u64 = 300;

fn damage(input: &[u8], rng: &mut Rng) -> Vec<u8> {
    let mut data = input.to_vec();
    for _ in 0..rng.usize(1..4) {
        // Every format keeps its tables at one end or the other.
        let near_an_end = rng.usize(..data.len().min(1500));
        let at =
            [near_an_end, data.len() - 1 - near_an_end, rng.usize(..data.len())][rng.usize(..3)];
        match rng.u8(..10) {
            0 => data.truncate(at + 1),
            1 | 2 => data[at..].iter_mut().take(rng.usize(1..9)).for_each(|byte| *byte = 0xFF),
            3 | 4 => data[at] = rng.u8(..20),
            _ => data[at] ^= 1 << rng.u8(..8),
        }
    }
    data
}

fn exercise(data: Vec<u8>, rng: &mut Rng) -> Result<(), Error> {
    let size = data.len();
    let mut container = Container::open("input", data.into())?;
    let binding =
        [None, Some(Binding::Local), Some(Binding::Global), Some(Binding::Weak)][rng.usize(..4)];
    let rule = |symbol: &Symbol| SymbolEdit {
        name: Some([b"_p", &*symbol.name].concat()),
        binding: binding.filter(|_| symbol.name.len() > 3),
        visibility: None,
    };
    for leaf in container
        .leaves_mut()
        .iter_mut()
        .filter(|leaf| !matches!(leaf.kind(), Kind::Bitcode | Kind::Foreign))
    {
        leaf.object()?.comdats()?;
        let grow = |section: &bitsmith_container::BitcodeSection| {
            (section.id, section.files.concat().repeat(2).into())
        };
        let replace_bitcode = leaf.object()?.bitcode_sections()?.iter().map(grow).collect();
        leaf.edit(&Edits {
            symbols: if rng.bool() { Some(&rule) } else { None },
            strip: Strip {
                debug: rng.bool(),
                locals: rng.u8(..4) == 0,
                unneeded: rng.u8(..4) == 0,
            },
            remove_bitcode: rng.bool(),
            replace_bitcode,
            ..Edits::default()
        })?;
    }
    let mut output = Vec::new();
    container
        .write(&mut output, &WriteOptions { rebuild_index: true, ..WriteOptions::default() })?;
    assert!(output.len() < 4 * size + (1 << 17));
    Ok(())
}

#[test]
fn random_damage() {
    let rounds =
        std::env::var("DAMAGE_ROUNDS").map_or(DEFAULT_ROUNDS, |rounds| rounds.parse().unwrap());
    let others = ["counter.o", "counter-mingw.o", "wasm.o", "linked.so", "universal.a"];
    for name in OBJECTS.into_iter().chain(ARCHIVES).chain(others) {
        let input = fixture(name);
        for seed in 0..rounds {
            let outcome = std::panic::catch_unwind(|| {
                let mut rng = Rng::with_seed(seed);
                exercise(damage(&input, &mut rng), &mut rng).err().map(|error| error.path)
            });
            let path = outcome.unwrap_or_else(|_| panic!("{name} with seed {seed}"));
            assert!(path.is_none_or(|path| path.starts_with("input")));
        }
    }
}

#[test]
fn a_cut_archive_is_an_error() {
    let archive = fixture("gnu.a");
    let cut = |size| Container::open("gnu.a", archive.slice(..size)).err().unwrap();
    cut(archive.len() - 1);
    cut(archive.len() - fixture("counter.o").len() - 60);
}

#[test]
fn a_damaged_member_is_named() {
    let container = reopen(&archive_of([(&b"cut.o"[..], &fixture("elf.o")[..200])]));
    assert_eq!(container.leaves()[0].object().err().unwrap().path, "input(cut.o)");
}

#[test]
fn endless_nesting_is_an_error() {
    let nested = (0..100).fold(Vec::new(), |inner, _| archive_of([(&b"inner.a"[..], &*inner)]));
    assert!(Container::open("outer.a", nested.into()).err().unwrap().to_string().contains("nest"));
    assert!(Container::open_with("thin.a", fixture("thin.a"), |_| Ok(fixture("thin.a"))).is_err());
}

#[test]
fn a_member_never_loses_part_of_its_name() {
    for terminator in [0, b'\n'] {
        let mut archive = archive_of([(&b"first"[..], &b""[..]), (b"fifteen-bytes.o", b"")]);
        // Without its slash, the second name is too long for a header.
        let slash = archive.iter().rposition(|&byte| byte == b'/').unwrap();
        archive[slash - 1..=slash].copy_from_slice(&[terminator, b'x']);
        let options = WriteOptions { rebuild_index: true, ..WriteOptions::default() };
        let error = reopen(&archive).write(&mut Vec::new(), &options).unwrap_err();
        assert!(error.to_string().contains("cannot be the name of a member"), "{error}");
    }
}

#[test]
fn odd_names_survive_in_coff() {
    let original = fixture("counter-mingw.o");
    let number_at = |at: usize| u32::from_le_bytes(original[at..at + 4].try_into().unwrap());
    let (symbols, count) = (number_at(8) as usize, number_at(12) as usize);
    const FIRST_SECTION: usize = 20;
    const SYMBOL_SIZE: usize = 18;
    let strings = symbols + count * SYMBOL_SIZE;

    // A short section name that starts with a slash, and an empty name for `next`.
    let mut object = [&original[..], b"/x\0"].concat();
    let size = (object.len() - strings) as u32;
    object[strings..strings + 4].copy_from_slice(&size.to_le_bytes());
    object[FIRST_SECTION..][..8].copy_from_slice(format!("/{:\0<7}", size - 3).as_bytes());
    let (records, _) = object[symbols..strings].as_chunks_mut::<SYMBOL_SIZE>();
    let next = records.iter_mut().find(|record| record.starts_with(b"next\0")).unwrap();
    next[..8].copy_from_slice([[0; 4], (size - 1).to_le_bytes()].as_flattened());

    let edit = SymbolEdit::rename(b"renamed".to_vec());
    let output = edit_one(&object, "_ZN7CounterIiEC2Ev", edit).unwrap();
    assert_eq!(with_symbol(&output, "", |symbol| symbol.letter), Some('T'));
    assert!(view(&output).globals.contains(&String::new()));
}

#[test]
fn a_stray_count_of_program_headers_is_not_passed_on() {
    const COUNT_AT: usize = 56;
    let mut object = fixture("elf.o").to_vec();
    object[COUNT_AT] = 200;
    let output = edit_one(&object, "api", SymbolEdit::rename(b"renamed".to_vec())).unwrap();
    assert_eq!(output[COUNT_AT], 0);
}

#[test]
fn a_second_symbol_table_is_an_error_even_after_an_empty_one() {
    // Both commands have 24 bytes.
    const BUILD_VERSION: [u8; 8] = [0x32, 0, 0, 0, 24, 0, 0, 0];
    const SYMTAB: [u8; 8] = [0x02, 0, 0, 0, 24, 0, 0, 0];
    let mut object = fixture("macho.o").to_vec();
    let at = object.windows(8).position(|bytes| bytes == BUILD_VERSION).unwrap();
    object[at..at + 24].fill(0);
    object[at..at + 8].copy_from_slice(&SYMTAB);
    let error = reopen(&object).leaves()[0].object().err().unwrap();
    assert!(error.to_string().contains("two symbol tables"), "{error}");
}

const TOO_MANY_NAMES: &str = "its names add up to more than";
static LONG_NAME: [u8; 20_000] = [b'a'; 20_000];
const SHARERS: usize = 100;

#[test]
fn members_cannot_multiply_a_long_name() {
    let header = |name: &str, size: usize| format!("{name:<48}{size:<10}`\n").into_bytes();
    let table = [&header("//", LONG_NAME.len() + 2), &LONG_NAME[..], b"/\n"].concat();
    let siblings = [b"!<arch>\n", &table[..], &header("/0", 0).repeat(SHARERS)].concat();
    let inner = archive_of([(&b"x"[..], &b""[..]); SHARERS]);
    let children = [b"!<arch>\n", &table[..], &header("/0", inner.len()), &inner].concat();

    // Each entry of a BSD index is the offset of a name, and that of a member.
    let sized = |bytes: &[u8]| [&(bytes.len() as u32).to_le_bytes(), bytes].concat();
    let index = [sized(&[0; 8 * SHARERS]), sized(&[&LONG_NAME[..], b"\0\0"].concat())].concat();
    let indexed = [b"!<arch>\n", &header("__.SYMDEF", index.len())[..], &index].concat();

    for archive in [siblings, children, indexed] {
        let error = Container::open("input", archive.into()).err().unwrap();
        assert!(error.to_string().contains(TOO_MANY_NAMES), "{error}");
    }
}

#[test]
fn symbols_cannot_multiply_a_long_name() {
    use object::write::{self, SymbolSection};
    use object::{Architecture, BinaryFormat, Endianness, SymbolFlags, SymbolKind, SymbolScope};

    for format in [BinaryFormat::Elf, BinaryFormat::MachO, BinaryFormat::Coff] {
        let mut file = write::Object::new(format, Architecture::X86_64, Endianness::Little);
        for _ in 0..SHARERS {
            file.add_symbol(write::Symbol {
                name: LONG_NAME.to_vec(),
                value: 0,
                size: 0,
                kind: SymbolKind::Text,
                scope: SymbolScope::Dynamic,
                weak: false,
                section: SymbolSection::Undefined,
                flags: SymbolFlags::None,
            });
        }
        let error = reopen(&file.write().unwrap()).leaves()[0].object().err().unwrap();
        assert!(error.to_string().contains(TOO_MANY_NAMES), "{format:?}: {error}");
    }
}
