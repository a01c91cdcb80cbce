//! The inputs that fuzzing starts from, all made from the project's own fixtures.

use std::fs;
use std::path::Path;

use bitsmith_bitcode::Bitcode;
use bitsmith_passes::{Pipeline, Registry};

/// An input to start from.
#[derive(Debug, Clone)]
pub struct Seed {
    /// A name for its file.
    pub name: String,
    /// The input.
    pub bytes: Vec<u8>,
}

/// Each bitcode fixture, and a smaller and faster one without its debug info.
pub(crate) fn bitcode() -> Vec<Seed> {
    let strip_debug: Pipeline = "strip-debug".parse().expect("the pass exists");
    let stripped = |seed: &Seed| {
        let mut file = Bitcode::parse(seed.bytes.clone()).ok()?;
        strip_debug.run(&mut file).ok()?;
        let bytes = file.write().ok()?.bytes.to_vec();
        (bytes != seed.bytes).then(|| Seed { name: format!("stripped-{}", seed.name), bytes })
    };
    let fixtures = files("bitcode/tests/fixtures", &["bc"]);
    fixtures.iter().filter_map(stripped).chain(fixtures.clone()).collect()
}

/// The bitcode seeds that the native engine takes, since it refuses a module as a whole.
pub(crate) fn compilable() -> Vec<Seed> {
    let compiles = |seed: &Seed| {
        let file = Bitcode::parse(seed.bytes.clone()).expect("a fixture is sound");
        bitsmith_native::compile(&file.modules()[0], Default::default()).is_ok()
    };
    bitcode().into_iter().filter(compiles).collect()
}

pub(crate) fn containers() -> Vec<Seed> {
    files("container/tests/fixtures", &["a", "o", "so", "dll"])
}

/// The fixtures' assembly and data layouts, each option of each pass, and a sample of the rest.
pub(crate) fn text() -> Vec<Seed> {
    let mut texts: Vec<Vec<u8>> = vec![
        b"old new # why\r\nwith\\20space \\01_other\n".into(),
        b"rewrite 'in put.bc' -o \"out\\\"put.bc\" # why".into(),
        b" /EXPORT:api,DATA -include:\"other\" /alternatename:old=new".into(),
    ];
    for pass in Registry::default().passes() {
        let options = pass.options.iter().map(|option| {
            format!("{}={}", option.name, option.value.split('|').next().unwrap_or_default())
        });
        let options = options.collect::<Vec<_>>().join(";").replace("GLOBS", "a*,!a[b-c]?");
        texts.push(format!("{}<{options}>,reencode", pass.name).into());
    }
    for seed in bitcode() {
        let file = Bitcode::parse(seed.bytes).expect("a fixture is sound");
        let header = file.modules()[0].header();
        texts.push(header.data_layout.to_vec());
        texts.extend(header.assembly.iter().map(|assembly| assembly.text.to_vec()));
    }
    texts.sort();
    texts.dedup();
    let numbered =
        (0..).zip(texts).map(|(index, bytes)| Seed { name: format!("{index}.txt"), bytes });
    numbered.chain(files("container/tests/fixtures", &["s"])).collect()
}

fn files(folder: &str, extensions: &[&str]) -> Vec<Seed> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(folder);
    let entries = fs::read_dir(&folder).expect("the fixtures are in place");
    let mut names: Vec<_> = entries
        .filter_map(|entry| entry.ok()?.file_name().into_string().ok())
        .filter(|name| name.rsplit_once('.').is_some_and(|(_, end)| extensions.contains(&end)))
        .collect();
    names.sort();
    let read = |name| Seed { bytes: fs::read(folder.join(&name)).expect("it was listed"), name };
    names.into_iter().map(read).collect()
}
