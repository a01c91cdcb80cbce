//! What the module and the options ask of the target.

use bitsmith_emit::{FileType, Options, RelocationModel};
use goblin::Object;
use goblin::elf::{Elf, header};
use goblin::mach::Mach;

use crate::support::*;

crate::tests![
    each_format_is_written,
    codegen_only_skips_the_optimiser,
    loops_are_vectorised,
    an_overriding_cpu_wins,
    overriding_features_win,
    one_function_does_not_raise_the_level_of_the_rest,
    module_assembly_has_the_functions_features,
    gpu_headers_name_the_functions_cpu,
    amdgpu_constructors_get_their_kernel,
    the_abi_flag_reaches_the_elf_header,
    pic_follows_the_module_and_then_the_options,
    the_large_data_threshold_is_honoured,
    constructors_keep_their_order_on_every_format,
    coff_functions_get_their_own_sections,
    wasm_exceptions_are_caught_or_refused,
    devirtualisation_hints_compile,
];

fn add_vectors(attributes: &str) -> String {
    format!(
        "define void @add(ptr %p) {attributes} {{
           %v = load <8 x float>, ptr %p
           %sum = fadd <8 x float> %v, %v
           store <8 x float> %sum, ptr %p
           ret void
         }}"
    )
}

const HASWELL: &str = r#""target-cpu"="haswell" "target-features"="+avx,+avx2,+sse2""#;
const BASELINE: &str = r#""target-cpu"="x86-64" "target-features"="+sse2""#;

fn each_format_is_written() {
    for (triple, machine) in [
        (X86_64, header::EM_X86_64),
        ("aarch64-linux-gnu", header::EM_AARCH64),
        ("thumbv7em-none-eabihf", header::EM_ARM),
        ("powerpc64le-linux-gnu", header::EM_PPC64),
    ] {
        assert_eq!(Elf::parse(&object(triple, ANSWER)).unwrap().header.e_machine, machine);
    }
    let Ok(Mach::Binary(macho)) = Mach::parse(object("arm64-apple-macos11", ANSWER).leak()) else {
        panic!("not Mach-O")
    };
    assert!(macho.symbols().any(|symbol| symbol.unwrap().0 == "_answer"));
    assert!(matches!(
        Object::parse(&object("x86_64-pc-windows-msvc", ANSWER)),
        Ok(Object::COFF(_))
    ));
    assert!(object("wasm32-unknown-unknown", ANSWER).starts_with(b"\0asm"));
    assert!(object("powerpc64-ibm-aix", ANSWER).starts_with(&[0x01, 0xf7]));
}

fn codegen_only_skips_the_optimiser() {
    let text = "define internal void @unused() { ret void }";
    assert!(!assembly(X86_64, text, Options::default()).contains("unused"));
    let options = Options { codegen_only: true, ..Options::default() };
    assert_mentions(assembly(X86_64, text, options), "unused");
}

fn loops_are_vectorised() {
    let text = "define void @increment(ptr %p, i64 %n) {
          entry:
            br label %loop
          loop:
            %i = phi i64 [0, %entry], [%next, %loop]
            %slot = getelementptr inbounds i32, ptr %p, i64 %i
            %old = load i32, ptr %slot
            %new = add i32 %old, 3
            store i32 %new, ptr %slot
            %next = add nuw i64 %i, 1
            %more = icmp ult i64 %next, %n
            br i1 %more, label %loop, label %done
          done:
            ret void
        }";
    assert_mentions(assembly(X86_64, text, Options::default()), "paddd");
}

fn an_overriding_cpu_wins() {
    let cpu = |name: &str| Options { cpu: Some(name.into()), ..Options::default() };
    assert_mentions(assembly(X86_64, &add_vectors(HASWELL), Options::default()), "ymm");
    assert!(!assembly(X86_64, &add_vectors(HASWELL), cpu("x86-64")).contains("ymm"));
    assert_mentions(assembly(X86_64, &add_vectors(BASELINE), cpu("haswell")), "ymm");
    assert_mentions(assembly(X86_64, &add_vectors(""), cpu("haswell")), "ymm");
}

fn overriding_features_win() {
    let features = |list: &str| Options { features: Some(list.into()), ..Options::default() };
    assert!(!assembly(X86_64, &add_vectors(HASWELL), features("-avx")).contains("ymm"));
    assert_mentions(assembly(X86_64, &add_vectors(BASELINE), features("+avx")), "ymm");
}

fn one_function_does_not_raise_the_level_of_the_rest() {
    let fast =
        r#"define void @fast() "target-cpu"="x86-64" "target-features"="+avx2" { ret void }"#;
    let text = format!("{fast}\n{}", add_vectors(r#""target-cpu"="x86-64""#));
    assert!(!assembly(X86_64, &text, Options::default()).contains("ymm"));
}

fn module_assembly_has_the_functions_features() {
    let text = r#"module asm "crc32b w0, w0, w1"
        define void @f() "target-cpu"="generic" "target-features"="+crc" { ret void }"#;
    object("aarch64-linux-gnu", text);
}

fn gpu_headers_name_the_functions_cpu() {
    const EF_AMDGPU_MACH_GFX900: u32 = 0x2c;
    let kernel = |cpu| format!(r#"define void @f() "target-cpu"="{cpu}" {{ ret void }}"#);
    let amdgpu = object("amdgcn-amd-amdhsa", &kernel("gfx900"));
    assert_eq!(Elf::parse(&amdgpu).unwrap().header.e_flags & 0xff, EF_AMDGPU_MACH_GFX900);
    let ptx = object("nvptx64-nvidia-cuda", &kernel("sm_80"));
    assert_mentions(String::from_utf8(ptx).unwrap(), ".target sm_80");
}

fn amdgpu_constructors_get_their_kernel() {
    let text = r#"declare void @set_up()
        define void @f() "target-cpu"="gfx900" { ret void }
        @llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [
          { i32, ptr, ptr } { i32 65535, ptr @set_up, ptr null }]"#;
    let assembly = assembly("amdgcn-amd-amdhsa", text, Options::default());
    assert_mentions(&assembly, "amdgcn.device.init");
    assert_mentions(&assembly, ".section\t.init_array");
}

fn the_abi_flag_reaches_the_elf_header() {
    const EF_RISCV_FLOAT_ABI: u32 = 6;
    for (abi, float_abi) in [("lp64", 0), ("lp64f", 2), ("lp64d", 4)] {
        let text = with_flag("@data = global i32 1", &format!(r#"!"target-abi", !"{abi}""#));
        let object = object("riscv64-unknown-elf", &text);
        assert_eq!(Elf::parse(&object).unwrap().header.e_flags & EF_RISCV_FLOAT_ABI, float_abi);
    }
}

fn pic_follows_the_module_and_then_the_options() {
    let text = "@own = internal global i32 0\ndefine ptr @address() { ret ptr @own }";
    let pic = with_flag(text, r#"!"PIC Level", i32 2"#);
    let is_pic = |triple, text, relocation_model| {
        assembly(triple, text, Options { relocation_model, ..Options::default() }).contains("%rip")
    };
    assert!(is_pic(X86_64, text, None));
    assert!(!is_pic("x86_64-unknown-none", text, None));
    assert!(is_pic("x86_64-unknown-none", &pic, None));
    assert!(!is_pic(X86_64, &pic, Some(RelocationModel::Static)));
}

fn the_large_data_threshold_is_honoured() {
    let text = r#"@small = global [8 x i8] zeroinitializer
        @pointer = constant ptr @small
        @large = global [200 x i8] zeroinitializer
        !llvm.module.flags = !{!0, !1}
        !0 = !{i32 1, !"Code Model", i32 3}
        !1 = !{i32 1, !"Large Data Threshold", i64 100}"#;
    let object = object(X86_64, text);
    let sections = ["small", "pointer", "large"].map(|symbol| section_of(&object, symbol).0);
    assert_eq!(sections, [".bss", ".data.rel.ro", ".lbss"]);
}

fn constructors_keep_their_order_on_every_format() {
    let text = "declare void @first()
        declare void @second()
        define void @third() { ret void }
        @llvm.global_ctors = appending global [2 x { i32, ptr, ptr }] [
          { i32, ptr, ptr } { i32 65535, ptr @first, ptr null },
          { i32, ptr, ptr } { i32 65535, ptr @second, ptr null }]";
    for (triple, section) in [
        (X86_64, ".init_array"),
        ("armv7-linux-gnueabihf", ".init_array"),
        ("wasm32-unknown-unknown", ".init_array"),
        ("arm64-apple-macos11", "__mod_init_func"),
        ("x86_64-pc-windows-msvc", ".CRT$XCU"),
    ] {
        let assembly = assembly(triple, text, Options::default());
        let (_, list) = assembly.split_once(section).expect(triple);
        assert!(list.find("first").unwrap() < list.find("second").unwrap(), "{assembly}");
    }
}

fn coff_functions_get_their_own_sections() {
    let options = Options { function_sections: true, ..Options::default() };
    assert_mentions(assembly("x86_64-pc-windows-msvc", ANSWER, options), "one_only,answer");
}

fn wasm_exceptions_are_caught_or_refused() {
    let text = r#"declare void @work()
        declare void @clean_up()
        declare i32 @__gxx_wasm_personality_v0(...)
        define void @f() "target-features"="+exception-handling"
            personality ptr @__gxx_wasm_personality_v0 {
          invoke void @work() to label %done unwind label %thrown
        thrown:
          %pad = cleanuppad within none []
          call void @clean_up() ["funclet"(token %pad)]
          cleanupret from %pad unwind to caller
        done:
          ret void
        }"#;
    let options = Options { file_type: FileType::Assembly, ..Options::default() };
    match emit("wasm32-unknown-unknown", text, &options) {
        Ok(assembly) => assert_mentions(String::from_utf8(assembly.bytes).unwrap(), "catch_all"),
        Err(error) => assert_mentions(error, "cannot select WebAssembly exceptions"),
    }
}

fn devirtualisation_hints_compile() {
    for test in ["llvm.type.test", "llvm.public.type.test"] {
        let text = format!(
            r#"declare i1 @{test}(ptr, metadata)
            declare void @llvm.assume(i1)
            define i32 @f(ptr %vtable) {{
              %known = call i1 @{test}(ptr %vtable, metadata !"A")
              call void @llvm.assume(i1 %known)
              ret i32 77
            }}"#
        );
        for codegen_only in [false, true] {
            let options = Options { codegen_only, ..Options::default() };
            assert_mentions(assembly(X86_64, &text, options), "$77");
        }
    }
}
