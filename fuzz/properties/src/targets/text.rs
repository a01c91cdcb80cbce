//! The text that people and compilers write. Each input goes to every parser.

use std::fs;

use bitsmith_bitcode::Name;
use bitsmith_bitcode::ir::AsmFlags;
use bitsmith_bitcode::symbols::assembly::{Assembly, Role};
use bitsmith_bitcode::symbols::linker_options::{self, Fate};
use bitsmith_bitcode::target::{DataLayout, Triple};
use bitsmith_passes::{Pipeline, SymbolMap, split_words};

use crate::{Outcome, choices_for};

const NEW_NAME: &[u8] = b"brand_new";
const TRIPLES: [&str; 6] = [
    "x86_64-linux-gnu",
    "i686-pc-windows-msvc",
    "aarch64-linux-gnu",
    "arm64-apple-macosx",
    "armv7-linux-gnueabi",
    "riscv64-linux-gnu",
];

pub fn check(text: &[u8]) -> Outcome {
    let parsers = [pipeline, map, response_file, data_layout, assembly, linker_directives];
    let refusals = parsers.map(|parser| parser(text).is_err());
    if refusals.contains(&false) { Ok(()) } else { Err("no parser takes it".into()) }
}

/// Two pipelines join with a comma.
fn pipeline(text: &[u8]) -> Outcome {
    let text = str::from_utf8(text)?;
    if text.contains("map") {
        return Err("it might name a file".into());
    }
    let names = |pipeline: Pipeline| -> Vec<_> {
        pipeline.passes().map(|pass| pass.name().to_owned()).collect()
    };
    let alone = names(text.parse()?);
    let joined = names(format!("reencode,{text}").parse().expect("the two halves are sound"));
    assert_eq!(joined[1..], alone);
    Ok(())
}

/// A map that is saved reads back the same.
fn map(text: &[u8]) -> Outcome {
    let read = |text: &[u8]| {
        let file = tempfile::NamedTempFile::new().expect("a temporary file can be made");
        fs::write(&file, text).expect("and written");
        SymbolMap::read(&file)
    };
    let map = read(text)?;
    let saved = read(map.to_map_file().as_bytes()).expect("a saved map can be read");
    assert_eq!(saved.pairs(), map.pairs());
    Ok(())
}

/// Words that are quoted split into the same words.
fn response_file(text: &[u8]) -> Outcome {
    let words = split_words(text).ok_or("a quotation is never closed")?;
    let quoted = shlex::bytes::try_join(words.iter().map(Vec::as_slice))?;
    assert_eq!(split_words(&quoted), Some(words));
    Ok(())
}

/// A pointer has room for its bits and keeps its alignment, and saying all twice changes nothing.
fn data_layout(text: &[u8]) -> Outcome {
    let layout = DataLayout::parse(text);
    let pointer = layout.pointer(layout.program_address_space);
    assert!(pointer.size >= pointer.store_size && pointer.size.is_multiple_of(pointer.align));
    assert_eq!(DataLayout::parse(&[text, b"-", text].concat()), layout);
    Ok(())
}

/// Renaming a symbol changes its mentions and no others.
fn assembly(text: &[u8]) -> Outcome {
    let mut rng = choices_for(text);
    let (triple, is_inline) = (Triple(TRIPLES[rng.usize(..TRIPLES.len())].as_bytes()), rng.bool());
    let read = |text| match is_inline {
        true => Assembly::inline(text, AsmFlags::empty(), triple),
        false => Assembly::of_module(text, triple),
    };
    let symbols = |assembly: &Assembly<'_>| -> Vec<_> {
        let certain = assembly.mentions().iter().filter(|mention| mention.role != Role::Uncertain);
        certain.map(|mention| mention.name.to_vec()).collect()
    };
    let before = read(text);
    let old = rng.choice(symbols(&before)).ok_or("it names no symbol")?;
    let renamed =
        before.renamed(|mention| (mention.name == old).then(|| Name::from(NEW_NAME.to_vec())))?;
    let renamed = renamed.expect("the symbol is mentioned");
    let expected = with_new_name(symbols(&before), &old);
    assert!(symbols(&read(&renamed)) == expected, "`{}` became `{renamed}`", Name::escape(text));
    Ok(())
}

/// The same holds for the options that an object gives to a Windows linker.
fn linker_directives(text: &[u8]) -> Outcome {
    let before = linker_options::symbol_names(text, b"");
    let old = before.first().ok_or("it names no symbol")?.clone();
    let fate = |name: &[u8]| if name == old { Fate::Renamed(NEW_NAME) } else { Fate::Unchanged };
    let renamed = linker_options::rewrite(text, b"", fate)?;
    assert_eq!(linker_options::symbol_names(&renamed, b""), with_new_name(before, &old));
    Ok(())
}

fn with_new_name(names: Vec<Vec<u8>>, old: &[u8]) -> Vec<Vec<u8>> {
    names.into_iter().map(|name| if name == old { NEW_NAME.to_vec() } else { name }).collect()
}
