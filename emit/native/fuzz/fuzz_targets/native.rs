//! Whatever parses is compiled or refused, whether or not it verifies.

#![no_main]

use bitsmith_bitcode::Bitcode;
use bitsmith_native::Options;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(file) = Bitcode::parse(bytes.to_vec()) else { return };
    for module in file.modules() {
        _ = bitsmith_native::compile(module, Options { line_tables: true, ..Options::default() });
    }
});
