//! `bitsmith rewrite`: pipelines and reports.

use serde_json::json;

use crate::support::*;

const FIXTURES: [&str; 6] = ["typed-5", "tour-9", "tour-22", "tour-23", "darwin-22", "split-22"];

#[test]
fn without_a_change_the_output_is_the_input() {
    for fixture in FIXTURES {
        let sandbox = Sandbox::with_fixture(fixture);
        for passes in ["", "-p repair"] {
            let printed = sandbox.run(&format!("rewrite in.bc {passes} -o out.bc")).succeeds();
            assert_eq!(printed.text(), "");
            sandbox.assert_same("in.bc", "out.bc");
        }
    }
}

#[test]
fn reencoding_keeps_the_producer_and_the_contents() {
    for fixture in FIXTURES {
        let sandbox = Sandbox::with_fixture(fixture);
        sandbox.rewrite("reencode");
        assert!(sandbox.read("in.bc") != sandbox.read("out.bc"));
        let files = sandbox.run("info --json in.bc out.bc").succeeds().json();
        assert_eq!(files[0]["modules"], files[1]["modules"]);
    }
}

#[test]
fn the_report_says_what_each_pass_changed() {
    let sandbox = Sandbox::with_case("emit/answer.ll");
    sandbox.run("rewrite in.bc -p repair -p reencode -o out.bc --report report.json").succeeds();
    let report = sandbox.json("report.json");
    assert_eq!(report["input"], "in.bc");
    let passes = report["passes"].as_array().unwrap();
    let names: Vec<_> = passes.iter().map(|pass| &pass["pass"]).collect();
    assert_eq!(names, ["strip-invalid-tbaa", "resolve-escapes", "undef-shared", "reencode"]);

    let change = &passes[0]["changes"][0];
    assert_eq!(change["action"], "removed-invalid-tag");
    assert_eq!(change["global"], "main");
    assert_eq!(change["instruction"], json!({ "index": 0, "opcode": "load" }));
    assert!(change["detail"].as_str().unwrap().contains("!tbaa"));
    assert_eq!(passes[1]["changes"], json!([]));
}

#[test]
fn text_goes_through_passes_as_its_bitcode_does() {
    let sandbox = Sandbox::with_case("emit/answer.ll");
    sandbox.rewrite("repair");
    sandbox.run("rewrite in.ll -p repair -o from-text.bc").succeeds();
    sandbox.assert_same("out.bc", "from-text.bc");
}

#[test]
fn the_number_of_threads_does_not_show() {
    let function = |index| {
        let steps = (1..40).map(|step| format!("%v{step} = mul i32 %v{}, {index}\n", step - 1));
        format!("define i32 @f{index}(i32 %v0) {{\n{}ret i32 %v39\n}}\n", String::from_iter(steps))
    };
    let sandbox = Sandbox::with_text(&(0..1000).map(function).collect::<String>());
    assert!(sandbox.read("in.bc").len() > 300 << 10, "too small to be worth three threads");
    sandbox.run("rewrite in.bc -p reencode -j 1 -o one.bc").succeeds();
    sandbox.run("rewrite in.bc -p reencode -j 3 -o three.bc").succeeds();
    sandbox.assert_same("one.bc", "three.bc");
}

#[test]
fn a_summary_that_must_go_is_a_warning() {
    let sandbox = Sandbox::with_fixture("tour-22");
    let dump = sandbox.run("dump --json in.bc").succeeds().text();
    let mut summary = dump.lines().skip_while(|line| !line.contains("THIN_LTO_SUMMARY"));
    let version: serde_json::Value = serde_json::from_str(summary.nth(1).unwrap()).unwrap();
    assert_eq!(version["record"], "VERSION");

    // Adds 16 to the version, which follows an abbreviation id, a code and a count.
    let bit = version["bit"].as_u64().unwrap() as usize + 4 + 6 + 6 + 4;
    let mut bytes = sandbox.read("in.bc");
    bytes[bit / 8] |= 1 << (bit % 8);
    sandbox.write("in.bc", bytes);
    sandbox.run("rewrite in.bc -p strip-tbaa -o out.bc").warns(&["in.bc", "summary was dropped"]);
    assert_eq!(sandbox.module("out.bc").summary_kind(), None);
}

#[test]
fn timings_name_each_phase_and_pass() {
    let sandbox = Sandbox::with_fixture("tour-22");
    let arguments = "rewrite in.bc -p strip-tbaa,reencode --verify-each --timings -o out.bc";
    let table = String::from_utf8(sandbox.command(arguments).output().unwrap().stderr).unwrap();
    let phases = table.lines().map(|line| line.split_once("%  ").unwrap().1);
    assert_eq!(
        Vec::from_iter(phases).join(", "),
        "read, parse, pass strip-tbaa, pass reencode, verify, encode, write, total"
    );
}

#[test]
fn an_empty_pipeline_among_others_is_passed_over() {
    let sandbox = Sandbox::with_fixture("tour-22");
    sandbox.rewrite("strip-tbaa");
    sandbox.run("rewrite in.bc -p '' -p strip-tbaa -o again.bc").succeeds();
    sandbox.assert_same("out.bc", "again.bc");
}

#[test]
fn a_document_is_not_written_without_the_edits_that_it_made_in_passing() {
    let sandbox = Sandbox::with_fixture("tour-22");
    let mut document = bitsmith::Document::open(sandbox.path("in.bc")).unwrap();
    document.rewrite(&"entry-prologue<call=hook>".parse().unwrap()).unwrap();
    assert!(document.write().unwrap_err().to_string().contains("after `rewrite`"));
}
