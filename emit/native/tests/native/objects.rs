//! The object file, as a second reader sees it.

use std::collections::BTreeSet;

use bitsmith_emit::{NativeEngine, Options};
use goblin::elf::Elf;
use goblin::elf::section_header::{SHF_GROUP, SHT_GROUP};
use goblin::elf::sym::STB_LOCAL;

use crate::support::{LLVM, PROGRAMS, bitcode, emit, native_object, unoptimised};

crate::tests![
    visible_symbols_are_those_of_llvm,
    sections_follow_the_options,
    a_group_holds_together_without_deduplication,
    there_may_be_more_sections_than_a_header_can_count,
    threads_do_not_change_the_output,
];

const LINKAGES: &str = r#"
    module asm ".globl _required"
    $group = comdat any
    @hidden = hidden global i32 1
    @protected = protected constant i32 1
    @weak = weak global i32 0
    @once = linkonce global i32 1, comdat($group)
    @elsewhere = available_externally global i32 1
    @unused = external global i32
    @"\01escaped" = external global i32
    @escaped = global ptr @"\01escaped"
    @0 = global ptr @elsewhere
    @second = weak hidden alias void (), ptr @first
    declare i32 @personality(...)
    define weak_odr void @first() personality ptr @personality {
      invoke void @first() to label %done unwind label %pad
    pad:
      landingpad { ptr, i32 } cleanup
      br label %done
    done:
      ret void
    }
    define available_externally void @inlinable() { ret void }"#;

fn visible_symbols_are_those_of_llvm() {
    for text in [LINKAGES, PROGRAMS[3].1] {
        let [ours, theirs] =
            [native_object(text), emit(&*LLVM, &bitcode(text), &unoptimised()).unwrap().bytes].map(
                |object| {
                    let elf = Elf::parse(&object).unwrap();
                    let visible = elf.syms.iter().filter(|symbol| symbol.st_bind() != STB_LOCAL);
                    let describe = |symbol: goblin::elf::Sym| {
                        (
                            elf.strtab[symbol.st_name].to_owned(),
                            symbol.st_info,
                            symbol.st_other,
                            symbol.st_shndx == 0,
                        )
                    };
                    visible
                        .map(describe)
                        .filter(|symbol| symbol.0 != "_GLOBAL_OFFSET_TABLE_")
                        .collect::<BTreeSet<_>>()
                },
            );
        assert_eq!(ours, theirs);
    }
}

fn sections_follow_the_options() {
    let separate = Options { function_sections: true, data_sections: true, ..unoptimised() };
    let cases = [
        (unoptimised(), [".text", ".data", ".rodata", ".bss", ".data"]),
        (separate, [".text.first", ".data.hidden", ".rodata.protected", ".bss.weak", ".data.once"]),
    ];
    for (options, names) in cases {
        let object = emit(&NativeEngine, &bitcode(LINKAGES), &options).unwrap().bytes;
        let elf = Elf::parse(&object).unwrap();
        for (symbol, name) in
            ["first", "hidden", "protected", "weak", "once"].into_iter().zip(names)
        {
            let section = &elf.section_headers[elf
                .syms
                .iter()
                .find(|found| &elf.strtab[found.st_name] == symbol)
                .unwrap()
                .st_shndx];
            assert_eq!(&elf.shdr_strtab[section.sh_name], name);
            assert_eq!(section.sh_flags as u32 & SHF_GROUP != 0, symbol == "once");
        }
    }
}

/// Coverage and profile data count on this when the linker collects unused sections.
fn a_group_holds_together_without_deduplication() {
    let object = native_object(
        r#"
        $counted = comdat nodeduplicate
        @counter = private global i8 0, section "counters", comdat($counted)
        define void @counted() comdat { ret void }"#,
    );
    let elf = Elf::parse(&object).unwrap();
    let group = elf.section_headers.iter().find(|section| section.sh_type == SHT_GROUP).unwrap();
    let (flags, members) = object[group.file_range().unwrap()].split_at(4);
    assert_eq!((flags, members.len() / 4), (&[0; 4][..], 2));
}

fn many_functions(count: usize) -> String {
    let function = |number| {
        let next = (number + 1) % count;
        format!(
            "$f{number} = comdat any
             define linkonce_odr void @f{number}() comdat {{ call void @f{next}() ret void }}\n"
        )
    };
    (0..count).map(function).collect()
}

fn there_may_be_more_sections_than_a_header_can_count() {
    let object = native_object(&many_functions(25_000));
    let elf = Elf::parse(&object).unwrap();
    assert_eq!(
        elf.section_headers.iter().filter(|section| section.sh_type == SHT_GROUP).count(),
        25_000
    );
    assert!(elf.section_headers.len() > 1 << 16);
}

fn threads_do_not_change_the_output() {
    let bitcode = bitcode(&many_functions(10_000));
    let [one, several] = [1, 5].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| emit(&NativeEngine, &bitcode, &unoptimised()).unwrap().bytes)
    });
    assert!(one == several);
}
