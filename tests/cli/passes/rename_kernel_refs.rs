//! `rename-kernel-refs`

use crate::support::*;

const RUN: &str = "rewrite in.bc -p 'rename-kernel-refs<map=map>' -o out.bc --verify-each";
const TWIN: &str = ".kernel_name.0";
const STRING: &str = r#"@name = private constant [4 x i8] c"old\00""#;

/// A host module whose function `host` has this body, and a map from `old` to `new`.
fn host(globals: &str, body: &str) -> Sandbox {
    let sandbox = Sandbox::with_text(&format!(
        "{globals}
         declare void @cuModuleGetFunction(ptr, ptr, ptr)
         declare void @clCreateKernel(ptr, ptr, ptr)
         declare void @puts(ptr)
         define void @host(ptr %chosen) {{ {body} ret void }}"
    ));
    sandbox.write("map", "old new\n");
    sandbox
}

fn look_up(name: &str) -> String {
    format!("call void @cuModuleGetFunction(ptr null, ptr null, ptr {name})")
}

fn instructions(sandbox: &Sandbox) -> Vec<String> {
    blocks_of(&sandbox.module("out.bc"), "host").concat()
}

#[test]
fn a_string_that_only_names_the_kernel_is_replaced() {
    let strings = [
        (STRING, "@name"),
        (r#"@name = private constant <{ [4 x i8] }> <{ [4 x i8] c"old\00" }>"#, "@name"),
        (r#"@name = private constant [5 x i8] c"cold\00""#, "getelementptr (i8, ptr @name, i64 1)"),
    ];
    for (string, pointer) in strings {
        let sandbox = host(string, &look_up(pointer));
        sandbox.run(RUN).succeeds();
        let module = sandbox.module("out.bc");
        assert_eq!(instructions(&sandbox)[0], look_up("@.kernel_name.0"));
        assert_eq!(initializer_text(&module, TWIN), r#"[4 x i8] c"new\00""#);
        assert_eq!(module.find_global("name"), None);
    }
}

#[test]
fn other_uses_keep_the_old_string() {
    let uses =
        "call void @clCreateKernel(ptr @name, ptr @name, ptr null) call void @puts(ptr @name)";
    let sandbox = host(STRING, uses);
    sandbox.run(RUN).succeeds();
    assert_eq!(
        instructions(&sandbox)[..2],
        [
            "call void @clCreateKernel(ptr @name, ptr @.kernel_name.0, ptr null)",
            "call void @puts(ptr @name)"
        ]
    );
    assert_eq!(initializer_text(&sandbox.module("out.bc"), "name"), r#"[4 x i8] c"old\00""#);
}

#[test]
fn a_name_chosen_at_run_time_is_compared_with_the_modules_strings() {
    let sandbox = host(STRING, &look_up("%chosen"));
    sandbox.run(RUN).warns(&["only at run time"]);
    assert_eq!(
        instructions(&sandbox)[..3],
        [
            "%1 = icmp eq ptr %chosen, @name",
            "%2 = select i1 %1, ptr @.kernel_name.0, ptr %chosen",
            &look_up("%2")
        ]
    );
}

#[test]
fn a_string_of_another_module_gets_a_warning() {
    let sandbox = host("@name = external constant [4 x i8]", &look_up("@name"));
    sandbox.run(RUN).warns(&["only at run time"]);
    sandbox.assert_same("in.bc", "out.bc");
}

#[test]
fn offload_entries_follow_and_their_names_stay_in_their_section() {
    let globals = format!(
        r#"{STRING}, section ".llvm.rodata.offloading"
           @entry = constant {{ ptr, ptr }} {{ ptr @host, ptr @name }},
               section "llvm_offload_entries""#
    );
    let sandbox = host(&globals, "");
    sandbox.run(RUN).succeeds();
    let module = sandbox.module("out.bc");
    assert!(initializer_text(&module, "entry").contains(TWIN));
    let section = module.globals()[module.find_global(TWIN).unwrap()].section;
    assert_eq!(module.header().sections.get(section.unwrap()).unwrap(), ".llvm.rodata.offloading");
}
