//! The native code generator.

use bitsmith_bitcode::Bitcode;
use bitsmith_native::Options;
use goblin::elf::Elf;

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
    // goblin takes only UTF-8 for names.
    let Ok(elf) = Elf::parse(object).inspect_err(|error| {
        assert!(error.to_string().contains("utf8"), "goblin cannot read the object: {error}")
    }) else {
        return;
    };
    for (index, relocations) in &elf.shdr_relocs {
        let patched = &elf.section_headers[elf.section_headers[*index].sh_info as usize];
        for relocation in relocations {
            assert!(relocation.r_offset < patched.sh_size, "a relocation is outside its section");
            assert!(relocation.r_sym < elf.syms.len(), "a relocation has no symbol");
        }
    }
}
