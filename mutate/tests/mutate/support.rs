//! What the tests share.

use bitsmith_bitcode::{Bitcode, Bytes};
use bitsmith_mutate::Specimen;

pub const FIXTURES: [&str; 9] = [
    "constants-22",
    "darwin-22",
    "debug-info-22",
    "instructions-22",
    "split-22",
    "tour-9",
    "tour-14",
    "tour-23",
    "typed-5",
];

pub fn fixture(name: &str) -> Specimen {
    let path = format!("{}/../bitcode/tests/fixtures/{name}.bc", env!("CARGO_MANIFEST_DIR"));
    Specimen::new(std::fs::read(path).unwrap()).unwrap()
}

/// The mnemonic of every instruction of a file.
pub fn listing(bytes: &Bytes) -> Vec<&'static str> {
    let mut mnemonics = Vec::new();
    for module in Bitcode::parse(bytes.clone()).unwrap().modules() {
        for function in module.defined_functions() {
            let body = module.body(function).unwrap().unwrap().body;
            mnemonics.extend(body.instructions().map(|id| body[id].op.mnemonic()));
        }
    }
    mnemonics
}
