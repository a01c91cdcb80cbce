//! Whole programs, which must print what they print when LLVM compiles them.

use std::fs;
use std::os::unix::process::ExitStatusExt;

use bitsmith_emit::{DebugInfo, NativeEngine, Options};

use super::{Workshop, both_objects};
use crate::support::{PROGRAMS, assert_mentions, emit, native_object, unoptimised};

crate::tests![
    programs_work_as_executables,
    programs_work_as_shared_libraries,
    a_computed_goto_stays_in_its_library,
    a_constructor_may_be_an_expression,
    a_smashed_stack_is_noticed,
    a_large_frame_hits_the_guard_page,
    rust_unwinds_and_finds_its_lines,
];

const AS_EXECUTABLE: &str = r#"
    !llvm.module.flags = !{!0, !1}
    !0 = !{i32 8, !"PIC Level", i32 2}
    !1 = !{i32 7, !"PIE Level", i32 2}"#;

fn compare(suffix: &str, run: impl Fn(&Workshop) -> Vec<u8>) {
    let workshop = Workshop::new();
    for (name, text) in PROGRAMS {
        let [ours, theirs] = both_objects(&[text, suffix].concat()).map(|object| {
            workshop.write("program.o", object);
            String::from_utf8(run(&workshop)).unwrap()
        });
        assert!(!theirs.is_empty());
        assert_eq!(ours, theirs, "{name}");
    }
}

fn programs_work_as_executables() {
    compare(AS_EXECUTABLE, |workshop| {
        workshop.link_and_run(&["-pie", "-Wl,--gc-sections", "program.o"], &[])
    });
    compare(AS_EXECUTABLE, |workshop| workshop.link_and_run(&["-no-pie", "program.o"], &[]));
}

fn programs_work_as_shared_libraries() {
    compare("", |workshop| {
        workshop.tool("cc", &["-shared", "-Wl,-z,text", "program.o", "-o", "libprogram.so"]);
        workshop.link_and_run(&[workshop.path("libprogram.so").to_str().unwrap()], &[])
    });
}

/// An executable that is not position-independent makes its stub the address of the function.
fn a_computed_goto_stays_in_its_library() {
    let workshop = Workshop::new();
    let text = "
        @table = internal global ptr blockaddress(@interpret, %target)
        define i32 @interpret() {
          %address = load ptr, ptr @table
          indirectbr ptr %address, [label %target]
        target:
          ret i32 0
        }";
    workshop.write("library.o", native_object(text));
    workshop.tool("cc", &["-shared", "library.o", "-o", "library.so"]);
    let driver = "
        int interpret(void);
        int main(void) { int (*volatile call)(void) = interpret; return call(); }";
    workshop.write("driver.c", driver);
    let library = workshop.path("library.so");
    workshop.link_and_run(&["-fno-pie", "-no-pie", "driver.c", library.to_str().unwrap()], &[]);
}

fn a_constructor_may_be_an_expression() {
    let workshop = Workshop::new();
    let text = "
        @llvm.global_ctors = appending global [3 x { i32, ptr, ptr }] [
          { i32, ptr, ptr } { i32 65535, ptr no_cfi @first, ptr null },
          { i32, ptr, ptr } { i32 65535, ptr @second, ptr null },
          { i32, ptr, ptr } { i32 65535, ptr null, ptr null }]
        declare i32 @putchar(i32)
        define void @first() { call i32 @putchar(i32 49) ret void }
        define void @second() { call i32 @putchar(i32 50) ret void }
        define i32 @main() { ret i32 0 }";
    workshop.write("program.o", native_object(text));
    assert_eq!(workshop.link_and_run(&["program.o"], &[]), b"12");
}

fn a_smashed_stack_is_noticed() {
    let workshop = Workshop::new();
    let text = "
        declare ptr @memset(ptr, i32, i64)
        define i32 @main() ssp {
          %buffer = alloca [16 x i8]
          call ptr @memset(ptr %buffer, i32 65, i64 32)
          ret i32 0
        }";
    workshop.write("program.o", native_object(text));
    assert_mentions(
        String::from_utf8_lossy(&workshop.link_and_try(&["program.o"], &[]).stderr),
        "stack smashing",
    );
}

/// The frame is never used, so only a probe can fault.
fn a_large_frame_hits_the_guard_page() {
    const SIGSEGV: i32 = 11;
    let workshop = Workshop::new();
    let driver = "
        #include <pthread.h>
        void *large(void *);
        int main(void) {
          pthread_t thread;
          pthread_attr_t small;
          pthread_attr_init(&small);
          pthread_attr_setstacksize(&small, 1 << 20);
          pthread_create(&thread, &small, large, 0);
          return pthread_join(thread, 0);
        }";
    workshop.write("driver.c", driver);
    for (attribute, signal) in [("", None), (r#""probe-stack"="inline-asm""#, Some(SIGSEGV))] {
        let text = format!(
            "define ptr @large(ptr %unused) {attribute} {{
               %frame = alloca [4000000 x i8]
               ret ptr %frame
             }}"
        );
        workshop.write("large.o", native_object(&text));
        assert_eq!(workshop.link_and_try(&["driver.c", "large.o"], &[]).status.signal(), signal);
    }
}

fn rust_unwinds_and_finds_its_lines() {
    let workshop = Workshop::new();
    workshop.write("unwinding.rs", include_str!("../programs/unwinding.rs"));
    workshop.write("driver.c", "void run(void); int main(void) { run(); }");
    for level in ["-Copt-level=0", "-Copt-level=2"] {
        let flags = ["--edition=2024", "--crate-type=staticlib", "-Ccodegen-units=1", "-g", level];
        workshop.tool(
            "rustc",
            &[&flags[..], &["--emit=llvm-bc=in.bc,link=library.a", "unwinding.rs"]].concat(),
        );
        let options = Options { debug_info: DebugInfo::Lines, ..unoptimised() };
        workshop.write(
            "ours.o",
            emit(&NativeEngine, &fs::read(workshop.path("in.bc")).unwrap(), &options)
                .unwrap()
                .bytes,
        );
        let [ours, theirs] = [&["driver.c", "ours.o", "library.a"][..], &["driver.c", "library.a"]]
            .map(|inputs| {
                String::from_utf8(
                    workshop.link_and_run(&[inputs, &["-Wl,--gc-sections"]].concat(), &[]),
                )
                .unwrap()
            });
        assert_eq!(theirs.matches("line ").count(), 2, "{theirs}");
        assert_eq!(ours, theirs);
    }
}
