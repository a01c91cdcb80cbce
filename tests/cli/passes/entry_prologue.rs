//! `entry-prologue`

use bitsmith::bitcode::ir::{AttributeKind, Slot};
use bitsmith::passes::PassReport;
use bitsmith::passes::builtin::EntryPrologue;

use crate::support::*;

/// Runs the pass with a hook called `hook`, and gives the functions that it changed.
#[track_caller]
fn instrument(sandbox: &Sandbox, options: &str) -> Vec<String> {
    let changes = sandbox.rewrite(&format!("entry-prologue<call=hook;{options}>"));
    sandbox.run("check out.bc").succeeds();
    changes.iter().map(|change| change["global"].as_str().unwrap().to_owned()).collect()
}

fn first_block(sandbox: &Sandbox, function: &str) -> Vec<String> {
    blocks_of(&sandbox.module("out.bc"), function).remove(0)
}

#[test]
fn each_release_gets_one_call_however_often_the_pass_runs() {
    for fixture in ["typed-5", "tour-9", "tour-14", "tour-19", "tour-22", "tour-23"] {
        let sandbox = Sandbox::with_fixture(fixture);
        let changed = instrument(&sandbox, "args=address,name,id");
        assert_eq!(changed.len(), sandbox.module("in.bc").defined_functions().count());
        assert!(first_block(&sandbox, "spare_function")[0].starts_with("call void @hook("));

        sandbox.write("in.bc", sandbox.read("out.bc"));
        assert!(instrument(&sandbox, "args=address,name,id").is_empty());
        sandbox.assert_same("in.bc", "out.bc");
    }
}

/// As the last pass it edits bodies while they are written, and before another it keeps them.
#[test]
fn the_output_is_the_same_when_another_pass_follows() {
    for fixture in ["typed-5", "tour-14", "tour-23", "split-22", "instructions-22"] {
        let sandbox = Sandbox::with_fixture(fixture);
        let pass = "entry-prologue<call=hook;args=address,name,id>";
        sandbox.run(&format!("rewrite in.bc -p {pass} -o last.bc")).succeeds();
        sandbox.run(&format!("rewrite in.bc -p {pass},undef-shared -o first.bc")).succeeds();
        sandbox.assert_same("last.bc", "first.bc");
    }
}

#[test]
fn only_static_allocas_move() {
    let sandbox = Sandbox::with_text(
        "define void @f(i32 %count) {
         start:
           %sized = alloca i8, i32 %count, align 1
           %fixed = alloca i32, align 4
           %arguments = alloca inalloca i32, align 4
           call void (...) @llvm.localescape(ptr %fixed)
           ret void
         }",
    );
    instrument(&sandbox, "");
    let block = first_block(&sandbox, "f");
    assert!(block[0].starts_with("%fixed =") && block[1].contains("localescape"), "{block:?}");
    assert_eq!(block[2..], ["call void @hook()", "br label %start"]);
}

#[test]
fn arguments_come_in_the_order_given() {
    let sandbox = Sandbox::with_text("define void @f() { ret void }");
    instrument(&sandbox, "args=id,address,name");
    let module = sandbox.module("out.bc");
    let id = module.guid(module.find_global("f").unwrap()) as i64;
    let call = format!("call void @hook(i64 {id}, ptr @f, ptr @.entry_name.0)");
    assert_eq!(first_block(&sandbox, "f")[0], call);
    assert_eq!(initializer_text(&module, ".entry_name.0"), r#"[2 x i8] c"f\00""#);
}

#[test]
fn globs_choose_the_functions() {
    let sandbox = Sandbox::with_fixture("tour-22");
    assert_eq!(
        instrument(&sandbox, "only=twice,spare_*,main;skip=m*"),
        ["twice", "spare_function"]
    );
    let run = "rewrite in.bc -p 'entry-prologue<call=hook;only=absent>' -o out.bc";
    sandbox.run(run).warns(&["`absent` matches no symbol"]);
}

#[test]
fn naked_functions_and_all_that_the_hook_calls_are_skipped() {
    let sandbox = Sandbox::with_text(
        "define fastcc void @hook() { call void @helper() ret void }
         define void @helper() { ret void }
         define void @bare() naked { unreachable }
         define void @work() { ret void }",
    );
    assert_eq!(instrument(&sandbox, ""), ["work"]);
    assert_eq!(first_block(&sandbox, "work")[0], "call fastcc void @hook()");
}

#[test]
fn a_body_that_is_only_for_inlining_has_no_address_to_pass() {
    let sandbox = Sandbox::with_text("define available_externally void @f() { ret void }");
    assert_eq!(instrument(&sandbox, "args=name"), ["f"]);
    assert!(instrument(&sandbox, "args=address").is_empty());
}

#[test]
fn a_new_hook_has_the_convention_of_the_targets_functions() {
    let sandbox = Sandbox::with_text(
        r#"target triple = "spir64"
           define spir_kernel void @f() { ret void }"#,
    );
    instrument(&sandbox, "");
    assert_eq!(first_block(&sandbox, "f")[0], "call spir_func void @hook()");
}

#[test]
fn promises_go_from_all_that_may_reach_the_hook() {
    let sandbox = Sandbox::with_text(
        r#"define void @leaf() #0 { ret void }
           define void @caller() #0 { call void @leaf() memory(none) ret void }
           define void @bystander() #0 { ret void }
           attributes #0 = { memory(none) nosync speculatable nounwind "amdgpu-no-heap-ptr"
                             "amdgpu-agpr-alloc"="0" }"#,
    );
    instrument(&sandbox, "only=leaf");
    let module = sandbox.module("out.bc");
    let function = |name| module.body(module.find_global(name).unwrap()).unwrap().unwrap();
    let kinds = |list| {
        let attributes = module.attributes().unwrap().at(list, Slot::Function);
        attributes.map(|attribute| attribute.kind()).collect::<Vec<_>>()
    };
    for name in ["leaf", "caller"] {
        assert_eq!(kinds(function(name).global().attributes), [Some(AttributeKind::NO_UNWIND)]);
    }
    assert_eq!(kinds(function("bystander").global().attributes).len(), 6);
    let body = function("caller").body;
    let call = body.instructions().find_map(|id| body[id].op.as_call()).unwrap();
    assert_eq!(call.attributes, None);
}

#[test]
fn promises_go_from_calls_whose_target_is_not_named() {
    for (callee, options) in [("@chosen", "only=leaf"), ("@chosen", ""), ("no_cfi @leaf", "")] {
        let sandbox = Sandbox::with_text(&format!(
            "define void @leaf() {{ ret void }}
             define ptr @choose() {{ ret ptr @leaf }}
             @chosen = ifunc void (), ptr @choose
             define void @caller() memory(none) {{ call void {callee}() memory(none) ret void }}"
        ));
        instrument(&sandbox, options);
        let module = sandbox.module("out.bc");
        let caller = module.body(module.find_global("caller").unwrap()).unwrap().unwrap();
        let calls = caller.body.instructions().filter_map(|id| caller[id].op.as_call());
        assert_eq!((caller.global().attributes, calls.last().unwrap().attributes), (None, None));
    }
}

#[test]
fn a_hook_that_cannot_take_the_arguments_is_refused() {
    let sandbox = Sandbox::with_fixture("tour-22");
    for hook in ["counter", "twice"] {
        let run = format!("rewrite in.bc -p 'entry-prologue<call={hook}>' -o out.bc");
        sandbox.run(&run).fails(&[hook, "not as a function that takes"]);
    }
    sandbox.run("rewrite in.bc -p entry-prologue -o out.bc").rejects_usage(&["`call` is required"]);
}

#[test]
fn the_library_gives_the_hooks_result_and_the_original_entry() {
    let mut module = Sandbox::with_fixture("tour-14").module("in.bc");
    let main = module.find_global("main").unwrap();
    let original = module.body(main).unwrap().unwrap().body.entry();

    let pass = EntryPrologue { returns_pointer: true, ..EntryPrologue::new("get_state") };
    let prologues = pass.insert(&mut module, &mut PassReport::new("test")).unwrap();
    let prologue = prologues.iter().find(|prologue| prologue.function == main).unwrap();
    assert_eq!(Some(prologue.start), original);
    let view = module.body(main).unwrap().unwrap();
    assert_eq!(view.type_of(prologue.result.unwrap()), Some(view.types.byte_pointer()));
}

#[test]
fn what_runs_before_the_hook_is_bound_is_skipped() {
    let sandbox = Sandbox::with_text(
        "@chosen = ifunc void (), ptr @resolver
         define void @choice() { ret void }
         define void @probe() { ret void }
         define ptr @resolver() {
           call void @probe()
           ret ptr @choice
         }",
    );
    assert_eq!(instrument(&sandbox, ""), ["choice"]);
}
