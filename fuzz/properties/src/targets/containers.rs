//! Archives, universal files and native objects.

use std::collections::BTreeSet;

use bitsmith_container::{
    Binding, BitcodeSection, Container, Edits, Kind, Leaf, Strip, Symbol, SymbolEdit, Visibility,
    WriteOptions,
};
use fastrand::Rng;
use goblin::{Object, elf, mach, pe};

use super::has_binary_names;
use crate::{Outcome, choices_for};

const PREFIX: &[u8] = b"_new";

type Names = BTreeSet<Vec<u8>>;

pub fn check(input: &[u8]) -> Outcome {
    let mut container = Container::open("input", input.to_vec().into())?;
    _ = container.index();
    let rng = &mut choices_for(input);
    for leaf in container.leaves_mut() {
        if !matches!(leaf.kind(), Kind::Bitcode | Kind::Foreign) {
            check_edit(leaf, rng)?;
        }
    }
    let options =
        WriteOptions { rebuild_index: true, deterministic: rng.bool(), ..WriteOptions::default() };
    let output = container.render(&options)?.into_bytes();
    let reopened = Container::open("input", output.clone()).expect("what was written can be read");
    assert_eq!(member_names(&reopened), member_names(&container));
    for (read, written) in reopened.leaves().iter().zip(container.leaves()) {
        // A Darwin archive pads its members.
        assert!(read.bytes().starts_with(written.bytes()), "{} changed", read.path());
    }
    reopened.index().expect("the new index can be read");
    if members_by_goblin(input) == Some(member_names(&container)) && !has_binary_names(&output) {
        assert_eq!(members_by_goblin(&output), Some(member_names(&container)));
    }
    Ok(())
}

/// Gives each export a prefix, along with some edits that must leave the exports alone.
fn check_edit(leaf: &mut Leaf, rng: &mut Rng) -> Outcome {
    let before = exports(leaf)?;
    // Any misread symbol comes out nameless, so agreeing on such a one would be chance.
    let does_goblin_agree =
        !before.contains(&[][..]) && exports_by_goblin(leaf.bytes()).as_ref() == Some(&before);
    leaf.object()?.comdats()?;
    // Some formats take every edit but that of symbols.
    let edits_symbols = rng.u8(..8) > 0;
    let prefix = if edits_symbols { PREFIX } else { b"" };
    let binding = rng.bool().then_some(Binding::Weak);
    let visibility = rng.bool().then_some(Visibility::Hidden);
    let rename = |symbol: &Symbol| match symbol.is_exported() {
        true => SymbolEdit {
            // COFF spells a weak reference just as it would a weak absolute zero.
            binding: binding.filter(|_| symbol.letter != 'A'),
            visibility,
            ..SymbolEdit::rename([PREFIX, &symbol.name].concat())
        },
        false => SymbolEdit::default(),
    };
    let doubled = |section: &BitcodeSection| (section.id, section.files.concat().repeat(2).into());
    let replace_bitcode = leaf.object()?.bitcode_sections()?.iter().map(doubled).collect();
    let strip = Strip { debug: rng.bool(), locals: rng.u8(..4) == 0, unneeded: rng.u8(..4) == 0 };
    let remove_bitcode = rng.u8(..4) == 0;
    let rename_comdat = |name: &[u8]| Some([PREFIX, name].concat());
    let last_letter = (rng.u8(..4) == 0).then(|| rng.lowercase() as u8);
    let is_removed = |section: &[u8]| last_letter.is_some_and(|last| section.ends_with(&[last]));
    leaf.edit(&Edits {
        symbols: edits_symbols.then_some(&rename),
        comdats: edits_symbols.then_some(&rename_comdat),
        remove_sections: Some(&is_removed),
        strip,
        remove_bitcode,
        replace_bitcode,
    })?;

    let after = exports(leaf).expect("the edited object can be read");
    if before.iter().any(|name| name.starts_with(b"@") && name.contains(&b'.')) {
        return Err("a note for the linker, such as `@feat.00`, keeps its name".into());
    }
    let expected: Names = before.iter().map(|name| [prefix, name].concat()).collect();
    // A symbol goes with its section.
    let may_lose_sections = strip != Strip::default() || remove_bitcode || last_letter.is_some();
    assert!(may_lose_sections || after.is_superset(&expected), "an export is lost");
    // COFF makes a symbol weak by adding another.
    if binding.is_some() {
        return Ok(());
    }
    assert!(after.is_subset(&expected), "an export is new");
    if does_goblin_agree && !has_binary_names(leaf.bytes()) {
        assert_eq!(exports_by_goblin(leaf.bytes()), Some(after));
    }
    Ok(())
}

fn member_names(container: &Container) -> Vec<Vec<u8>> {
    container.leaves().iter().map(|leaf| leaf.name().to_vec()).collect()
}

fn members_by_goblin(archive: &[u8]) -> Option<Vec<Vec<u8>>> {
    let archive = goblin::archive::Archive::parse(archive).ok()?;
    // goblin reads past the zero that ends a long name in a COFF archive.
    let names = archive.summarize().into_iter().map(|(name, ..)| name.split('\0').next());
    names.map(|name| name.map(Vec::from)).collect()
}

fn exports(leaf: &Leaf) -> Outcome<Names> {
    let symbols = leaf.object()?.symbols()?.into_iter().filter(Symbol::is_exported);
    Ok(symbols.map(|symbol| symbol.name.into_owned()).collect())
}

fn exports_by_goblin(object: &[u8]) -> Option<Names> {
    let mut names = Vec::new();
    match Object::parse(object).ok()? {
        Object::Elf(file) => {
            for symbol in &file.syms {
                if symbol.st_bind() != elf::sym::STB_LOCAL && symbol.st_shndx != 0 {
                    names.push(file.strtab.get_at(symbol.st_name)?.into());
                }
            }
        }
        Object::Mach(mach::Mach::Binary(file)) => {
            for symbol in file.symbols() {
                let (name, entry) = symbol.ok()?;
                let is_defined = !entry.is_undefined() || entry.n_value != 0;
                if entry.is_global() && is_defined && !entry.is_stab() {
                    names.push(name.into());
                }
            }
        }
        Object::COFF(file) => {
            for (_, _, symbol) in file.symbols?.iter() {
                // goblin's arithmetic overflows on a name that lies in the length of the strings.
                if let [0, _, _, _, 0..4, 0, 0, 0] = symbol.name {
                    return None;
                }
                let is_defined = symbol.section_number != 0 || symbol.value != 0;
                if symbol.storage_class == pe::symbol::IMAGE_SYM_CLASS_EXTERNAL && is_defined {
                    names.push(symbol.name(file.strings.as_ref()?).ok()?.into());
                }
            }
        }
        _ => return None,
    }
    Some(names.into_iter().collect())
}

#[test]
fn goblin_finds_the_long_names_of_a_coff_archive() {
    let seed = crate::seeds::containers().into_iter().find(|seed| seed.name == "coff.a").unwrap();
    let container = Container::open("input", seed.bytes.clone().into()).unwrap();
    assert_eq!(members_by_goblin(&seed.bytes), Some(member_names(&container)));
}
