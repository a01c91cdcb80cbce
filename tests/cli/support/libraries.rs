//! Making libraries, and listing their symbols.

use std::fs;

use super::Sandbox;

const OBJECTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/container/tests/fixtures");

impl Sandbox {
    /// One that holds these fixtures of the `container` crate, under their own names.
    pub fn with_objects(names: &[&str]) -> Self {
        let sandbox = Self::new();
        for name in names {
            sandbox.write(name, fs::read(format!("{OBJECTS}/{name}")).unwrap());
        }
        sandbox
    }

    /// One whose `lib.a` holds a counter in bitcode, and a caller of it in machine code.
    pub fn with_mixed_library() -> Self {
        let sandbox = Self::new();
        sandbox.assemble(
            "count.o",
            "@total = global i32 0
             declare i32 @abs(i32)
             define i32 @add(i32 %step) {
               %size = call i32 @abs(i32 %step)
               %old = atomicrmw add ptr @total, i32 %size monotonic
               ret i32 %old
             }",
        );
        sandbox.assemble(
            "next.bc",
            "declare i32 @add(i32)
             define i32 @next() {
               %old = call i32 @add(i32 1)
               ret i32 %old
             }",
        );
        sandbox.run("emit next.bc -o next.o").succeeds();
        sandbox.archive("lib.a", &["count.o", "next.o"]);
        sandbox
    }

    /// Writes the bitcode of some LLVM assembly.
    #[track_caller]
    pub fn assemble(&self, name: &str, text: &str) {
        self.write("text.ll", text);
        self.run(&format!("rewrite text.ll -o {name}")).succeeds();
    }

    /// Writes a GNU archive without an index. The members' names must be short.
    pub fn archive(&self, name: &str, members: &[&str]) {
        let mut archive = b"!<arch>\n".to_vec();
        for member in members {
            let (name, contents) = (format!("{member}/"), self.read(member));
            let header =
                format!("{name:16}{0:<12}{0:<6}{0:<6}{1:<8}{2:<10}`\n", 7, 644, contents.len());
            archive.extend(header.bytes().chain(contents));
            archive.resize(archive.len().next_multiple_of(2), b'\n');
        }
        self.write(name, archive);
    }

    /// What `nm` lists for these arguments, as in `T main, U puts`.
    #[track_caller]
    pub fn symbols(&self, arguments: &str) -> String {
        let listing = self.run(&format!("nm -P {arguments}")).succeeds().text();
        let symbols =
            listing.lines().filter_map(|line| match Vec::from_iter(line.split(' '))[..] {
                [name, letter, ..] => Some(format!("{letter} {name}")),
                _ => None,
            });
        Vec::from_iter(symbols).join(", ")
    }

    /// The symbols in an archive's index, according to `goblin`, in order of their names.
    #[track_caller]
    pub fn index(&self, archive: &str) -> Vec<String> {
        let bytes = self.read(archive);
        let archive = goblin::archive::Archive::parse(&bytes).unwrap();
        let symbols = archive.summarize().into_iter().flat_map(|(_, _, symbols)| symbols);
        let mut symbols: Vec<_> = symbols.map(str::to_owned).collect();
        symbols.sort();
        symbols
    }

    /// Whether a file holds some text anywhere.
    pub fn holds(&self, name: &str, text: &str) -> bool {
        self.read(name).windows(text.len()).any(|window| window == text.as_bytes())
    }
}
