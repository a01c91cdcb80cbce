//! The verifier and the printer, through the binary and through the library.
//!
//! Cases are LLVM assembly, which rustc's libLLVM turns into bitcode without verifying it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use bitsmith::bitcode::collections::Id;
use bitsmith::bitcode::ir::*;
use bitsmith::bitcode::verify::{Finding, FunctionVerifier, Topic};
use bitsmith::bitcode::{Bitcode, Error, Module};
use bitsmith::passes::{self, Pass, PassReport, Pipeline};
use serde_json::Value as Json;
use tempfile::TempDir;

/// Each case starts with `;; NAME`, followed by a line `;! SEVERITY TOPIC: TEXT` for each finding.
const CASES: &str = include_str!("verifier/cases.ll");
const PRINTED: &str = include_str!("verifier/printed.ll");

const SAMPLE: &str = "
@counter = global i32 0
define i32 @first(i32 %x) {
entry:
  %old = load i32, ptr @counter
  %sum = add i32 %old, %x
  br label %exit
exit:
  ret i32 %sum
}
define i32 @second() {
  ret i32 7
}";

const USE_BEFORE_DEFINITION: &str =
    "define i32 @f() {\nentry:\n %a = add i32 %b, 1\n %b = add i32 1, 1\n ret i32 %a\n}";

fn bitsmith(folder: &TempDir, arguments: &[&str]) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_bitsmith"));
    command.current_dir(folder).args(arguments).output().unwrap()
}

fn folder_with(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    folder
}

fn text(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).unwrap()
}

fn assemble(source: &str) -> Bitcode {
    let folder = folder_with(&[("in.ll", source)]);
    let output = bitsmith(&folder, &["rewrite", "in.ll", "-o", "-"]);
    assert!(output.status.success(), "{}", text(&output.stderr));
    Bitcode::parse(output.stdout).unwrap()
}

/// Edits the body of `@first`, given its instructions, and checks it alone.
fn edit_first(module: &mut Module, edit: impl FnOnce(&mut Body, &[InstructionId])) -> Vec<Finding> {
    let first = module.find_global("first").unwrap();
    let outcome = module.edit_body(first, |function| {
        let ids: Vec<_> = function.body().instructions().collect();
        edit(function.body_mut(), &ids);
        Ok::<_, Error>(FunctionVerifier::default().verify(function.view()))
    });
    outcome.unwrap().unwrap()
}

#[track_caller]
fn assert_finds(findings: &[Finding], topic: Topic, message: &str) {
    let is_match = |found: &Finding| found.topic == topic && found.message.contains(message);
    assert!(findings.iter().any(is_match), "no `{message}` in {findings:#?}");
}

#[test]
fn each_case_has_exactly_its_findings() {
    let cases: Vec<_> =
        CASES.split(";; ").skip(1).map(|case| case.split_once('\n').unwrap()).collect();
    let folder = folder_with(&cases);
    let arguments = ["check", "--json"].into_iter().chain(cases.iter().map(|(name, _)| *name));
    let output = bitsmith(&folder, &Vec::from_iter(arguments));
    assert_eq!(output.status.code(), Some(1));

    let files: Vec<Json> = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(files.len(), cases.len());
    let mut wrong = Vec::new();
    for ((name, source), file) in cases.iter().zip(&files) {
        let expected: Vec<_> =
            source.lines().filter_map(|line| line.strip_prefix(";! ")?.split_once(": ")).collect();
        let found = file["findings"].as_array().unwrap();
        let agrees = |((kind, message), found): (&(&str, &str), &Json)| {
            let field = |name: &str| found[name].as_str().unwrap();
            *kind == format!("{} {}", field("severity"), field("topic"))
                && field("message").contains(message)
        };
        let is_valid = expected.iter().all(|(kind, _)| kind.starts_with("warning"));
        let is_right =
            file["file"] == *name && file["valid"] == is_valid && expected.len() == found.len();
        if !is_right || !expected.iter().zip(found).all(agrees) {
            wrong.push(file.to_string());
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn findings_name_their_place_and_a_bad_file_stops_no_other() {
    let folder = folder_with(&[
        ("good.ll", SAMPLE),
        ("bad.ll", USE_BEFORE_DEFINITION),
        ("cut.bc", "BC\0\0"),
    ]);
    let output = bitsmith(&folder, &["check", "missing.bc", "cut.bc", "good.ll", "bad.ll"]);
    assert_eq!(output.status.code(), Some(1));
    assert_eq!(
        text(&output.stdout),
        "bad.ll: error: @f, block %entry, instruction 0: %b is not computed on every path to this use\n    %a = add i32 %b, 1\n"
    );
    let unread: Vec<_> = text(&output.stderr).lines().map(|line| line.split(": ").nth(2)).collect();
    assert_eq!(unread, [Some("missing.bc"), Some("cut.bc")]);
}

#[test]
fn valid_files_are_quiet_and_warnings_do_not_fail() {
    let folder = folder_with(&[("good.ll", SAMPLE), ("escaped.ll", "@\"\\01g\" = global i8 0")]);
    let output = bitsmith(&folder, &["check", "good.ll"]);
    assert!(output.status.success() && output.stdout.is_empty() && output.stderr.is_empty());
    let output = bitsmith(&folder, &["check", "escaped.ll"]);
    assert!(output.status.success());
    assert!(text(&output.stdout).starts_with("escaped.ll: warning: @\"\\01g\": "));
}

#[test]
fn many_files_are_reported_in_the_order_given() {
    let folder = TempDir::new().unwrap();
    let bytes = assemble(USE_BEFORE_DEFINITION).original().clone();
    let names: Vec<_> = (0..600).map(|index| PathBuf::from(format!("{index}.bc"))).collect();
    names.iter().for_each(|name| fs::write(folder.path().join(name), &bytes).unwrap());
    let arguments =
        ["check", "-j4"].into_iter().chain(names.iter().map(|name| name.to_str().unwrap()));
    let output = bitsmith(&folder, &Vec::from_iter(arguments));
    let reported = text(&output.stdout).lines().filter_map(|line| line.split_once(": error"));
    assert!(reported.map(|(name, _)| Path::new(name)).eq(&names));
}

#[test]
fn edits_that_break_a_body_are_found() {
    type Edit = fn(&mut Body, &[InstructionId]);
    let edits: [(Edit, Topic, &str); 9] = [
        (|body, ids| _ = body.remove(ids[0]), Topic::Ids, "an instruction that was removed"),
        (
            |body, ids| body.remove_block(body.block_of(ids[3])),
            Topic::Ids,
            "a block that was removed",
        ),
        (
            |body, ids| body[ids[3]].op = Op::Return { value: Some(ids[2].into()) },
            Topic::Ids,
            "has no result",
        ),
        (
            |body, ids| body[ids[1]].op = Op::Freeze { operand: Value::Argument(1) },
            Topic::Ids,
            "an argument",
        ),
        (|body, ids| body[ids[1]].ty = Some(TypeId::from_index(9999)), Topic::Ids, "<dangling>"),
        (|body, ids| body[ids[2]].ty = body[ids[0]].ty, Topic::Types, "is recorded as `i32`"),
        (|body, ids| _ = body.remove(ids[2]), Topic::ControlFlow, "no terminator"),
        (
            |body, ids| body.move_to(ids[2], Position::Before(ids[1])),
            Topic::ControlFlow,
            "the last of its block",
        ),
        (|body, ids| body.move_to(ids[0], Position::Before(ids[3])), Topic::Dominance, "%old"),
    ];
    let sample = assemble(SAMPLE);
    for (edit, topic, message) in edits {
        let mut module = sample.modules()[0].clone();
        let findings = edit_first(&mut module, edit);
        assert_finds(&findings, topic, message);
        assert_eq!(module.verify().unwrap(), findings);
    }
}

#[test]
fn edits_that_break_the_module_are_found() {
    let sample = assemble(SAMPLE);
    let [counter, first, second] =
        ["counter", "first", "second"].map(|name| sample.modules()[0].find_global(name).unwrap());

    let mut module = sample.modules()[0].clone();
    module.remove_global(counter).unwrap();
    assert_finds(&module.verify().unwrap(), Topic::Ids, "a global that was removed");

    let mut module = sample.modules()[0].clone();
    module.global_mut(second).set_name("first");
    assert_finds(&module.verify().unwrap(), Topic::Globals, "another global has this name");

    let mut module = sample.modules()[0].clone();
    let foreign = module.body(second).unwrap().unwrap().body.clone();
    let seven = foreign.constants.ids().next().unwrap();
    module.set_body(first, Some(foreign));
    assert_finds(&module.verify().unwrap(), Topic::Ids, "the body has type `i32 ()`");
    module.global_mut(counter).as_variable_mut().unwrap().initializer = Some(seven.into());
    assert_finds(&module.verify().unwrap(), Topic::Ids, "belongs to another function");
}

#[test]
fn a_private_global_cannot_lead_a_comdat_up_to_llvm_9() {
    for (release, is_refused) in [(9, true), (14, false)] {
        let path =
            format!("{}/bitcode/tests/fixtures/tour-{release}.bc", env!("CARGO_MANIFEST_DIR"));
        let mut module = Bitcode::parse(fs::read(path).unwrap()).unwrap().modules()[0].clone();
        let comdat = module.comdats().values().next().unwrap();
        let leader = module.find_global(&comdat.name).unwrap();
        module.global_mut(leader).linkage = Linkage::Private;
        let findings = module.verify().unwrap();
        match is_refused {
            true => assert_finds(&findings, Topic::Globals, "private"),
            false => assert_eq!(findings, []),
        }
    }
}

#[test]
fn only_the_path_of_a_tag_has_a_limit() {
    const DEPTH: usize = bitsmith::bitcode::limits::ACCESS_PATH.most + 1;
    // How each format spells a type that leads to the one before, and how its tags end.
    let formats =
        [("!\"t\", INNER, i64 0", ""), ("INNER, i64 4, !\"t\", INNER, i64 0, i64 4", ", i64 4")];
    for (ty, tag_end) in formats {
        let findings = |access: usize| {
            let mut source = format!(
                "define void @f(ptr %p) {{
                   store i32 0, ptr %p, !tbaa !{{!{DEPTH}, !{access}, i64 0{tag_end}}}
                   ret void }}
                 !0 = !{{!\"root\"}}\n"
            );
            for level in 1..=DEPTH {
                let operands = ty.replace("INNER", &format!("!{}", level - 1));
                source += &format!("!{level} = !{{{operands}}}\n");
            }
            assemble(&source).modules()[0].verify().unwrap()
        };
        assert_eq!((findings(DEPTH), findings(2)), (vec![], vec![]));
        assert_finds(&findings(1), Topic::Tbaa, "too deeply to check; LLVM may accept it");
    }
}

#[test]
fn random_edits_never_make_the_verifier_panic() {
    let sample = assemble(PRINTED);
    let mut random = fastrand::Rng::with_seed(7);
    let functions: Vec<_> = sample.modules()[0].defined_functions().collect();
    for _ in 0..3000 {
        let mut module = sample.modules()[0].clone();
        let function = *random.choice(&functions).unwrap();
        let outcome = module.edit_body(function, |function| {
            let body = function.body_mut();
            let mut references = Vec::new();
            body.for_each_value(|value| references.push(value));
            body.visit_mut(&mut |reference| match reference {
                _ if random.u8(..40) > 0 => {}
                ReferenceMut::Value(value) => *value = *random.choice(&references).unwrap(),
                ReferenceMut::Block(id) => *id = Id::from_index(random.usize(..8)),
                ReferenceMut::Metadata(id) => *id = Id::from_index(random.usize(..8)),
                ReferenceMut::Type(id) => *id = Id::from_index(random.usize(..40)),
            });
            Ok::<_, Error>(())
        });
        outcome.unwrap();
        module.verify().unwrap();
    }
}

#[test]
fn verify_each_blames_the_pass_or_the_input() {
    struct DropFirstLoad;
    impl Pass for DropFirstLoad {
        fn name(&self) -> &str {
            "drop-first-load"
        }

        fn run(&self, module: &mut Module, _: &mut PassReport) -> passes::Result<()> {
            edit_first(module, |body, ids| _ = body.remove(ids[0]));
            Ok(())
        }
    }
    let mut pipeline: Pipeline = "repair".parse().unwrap();
    pipeline.push(DropFirstLoad);
    pipeline.set_verify_each(true);
    let error = pipeline.run(&mut assemble(SAMPLE)).unwrap_err().to_string();
    assert!(
        error.starts_with("the module is invalid after `drop-first-load`:\n  @first"),
        "{error}"
    );

    let folder = folder_with(&[("bad.ll", USE_BEFORE_DEFINITION)]);
    for command in ["rewrite", "emit"] {
        let output =
            bitsmith(&folder, &[command, "bad.ll", "-p", "repair", "--verify-each", "-o", "out"]);
        assert_eq!(output.status.code(), Some(1));
        assert!(text(&output.stderr).contains("bad.ll: the input is invalid:\n  @f"));
        assert!(!folder.path().join("out").exists());
    }
}

#[test]
fn verify_each_lets_a_later_pass_repair_the_input() {
    let folder = folder_with(&[("errno.ll", "!llvm.errno.tbaa = !{!0}\n!0 = !{!\"no tag\"}")]);
    let run = |passes| {
        bitsmith(&folder, &["rewrite", "errno.ll", "-p", passes, "--verify-each", "-o", "out.bc"])
    };
    assert!(text(&run("reencode").stderr).contains("the input is invalid"));
    assert!(run("reencode,repair").status.success());
}

#[test]
fn instructions_print_as_they_were_written() {
    let file = assemble(PRINTED);
    let module = &file.modules()[0];
    assert_eq!(module.verify().unwrap(), []);
    let printed = module.inspect_bodies(|function| {
        let lines = function.body.instructions().map(|id| function.display(id).to_string());
        Ok::<_, Error>(Vec::from_iter(lines))
    });
    let written: Vec<_> = PRINTED.lines().filter_map(|line| line.strip_prefix("  ")).collect();
    let printed = printed.unwrap().concat();
    assert_eq!(printed.len(), written.len());
    printed.iter().zip(written).for_each(|(printed, written)| assert_eq!(printed, written));
}

#[test]
fn cycles_and_shared_parts_print_briefly() {
    let mut module = assemble(SAMPLE).modules()[0].clone();
    let types = module.types().unwrap();
    let pointer = types.pointer_to(types.integer(8), 0);
    let pair = |ty, _| types.intern(Type::Struct { packed: false, fields: vec![ty, ty] });
    let huge = (0..100_000).fold(pointer, pair);

    let next = ConstantId::from_index(module.constants().unwrap().slots());
    let cast = ConstantKind::Cast { op: CastOp::Bitcast, operand: next.into() };
    let cyclic = module.add_constant(pointer, cast).unwrap();

    let view = module.view().unwrap();
    for text in [view.display(huge).to_string(), view.display(cyclic).to_string()] {
        assert!(text.len() < 5000 && text.contains("..."), "{text}");
    }
    assert_finds(&module.verify().unwrap(), Topic::Constants, "is made of itself");
}
