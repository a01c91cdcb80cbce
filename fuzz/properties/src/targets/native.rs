//! The native code generator.

use bitsmith_bitcode::Bitcode;
use bitsmith_native::Options;
use goblin::elf::Elf;

use super::has_binary_names;
use crate::{Outcome, choices_for};

/// The engine does not verify its input, so it gets the invalid modules too.
pub fn check(input: &[u8]) -> Outcome {
    let (file, mut rng) = (Bitcode::parse(input.to_vec())?, choices_for(input));
    let options = Options {
        line_tables: rng.u8(..4) > 0,
        is_executable: rng.bool().then(|| rng.bool()),
        function_sections: rng.bool(),
        data_sections: rng.bool(),
    };
    for module in file.modules() {
        assert_sound(&bitsmith_native::compile(module, options)?);
    }
    Ok(())
}

fn assert_sound(object: &[u8]) {
    let elf = match Elf::parse(object) {
        Err(_) if has_binary_names(object) => return,
        outcome => outcome.expect("goblin can read the object"),
    };
    for (index, relocations) in &elf.shdr_relocs {
        let patched = &elf.section_headers[elf.section_headers[*index].sh_info as usize];
        for relocation in relocations {
            assert!(relocation.r_offset < patched.sh_size, "a relocation is outside its section");
            assert!(relocation.r_sym < elf.syms.len(), "a relocation has no symbol");
        }
    }
}
