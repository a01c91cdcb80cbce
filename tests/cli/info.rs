//! `bitsmith info`

use crate::support::*;

#[test]
fn it_shows_the_producer_the_contents_and_a_chart() {
    Sandbox::with_fixture("tour-14").run("info in.bc").succeeds().shows(&[
        "producer LLVM14.",
        "triple x86_64-unknown-linux-gnu",
        "summary thin LTO",
        "aliases 2",
        "typed pointers",
        "% █",
    ]);
}

#[test]
fn it_shows_each_module_of_a_split_unit() {
    let sandbox = Sandbox::with_fixture("split-22");
    sandbox.run("info in.bc").succeeds().shows(&["module 2 of 2", "thin LTO", "full LTO"]);
}

#[test]
fn json_has_exact_counts() {
    let files = Sandbox::with_case("emit/answer.ll").run("info --json in.bc").succeeds().json();
    let module = &files[0]["modules"][0];
    assert_eq!(module["functions"], serde_json::json!({ "defined": 3, "declared": 1 }));
    assert_eq!(module["variables"]["defined"], 3);
    assert_eq!(module["contents"]["blocks"], 3);
    assert_eq!(module["contents"]["instructions"], 8);
    assert!(module["summary"].is_null());
}

#[test]
fn the_parts_add_up_to_the_file() {
    for fixture in ["typed-5", "tour-23", "darwin-22", "split-22"] {
        let sandbox = Sandbox::with_fixture(fixture);
        let files = sandbox.run("info --json in.bc").succeeds().json();
        let parts = files[0]["sizes"].as_array().unwrap();
        let total: u64 = parts.iter().map(|part| part["bytes"].as_u64().unwrap()).sum();
        assert_eq!(total, sandbox.read("in.bc").len() as u64, "{fixture}");
    }
}

#[test]
fn one_bad_file_does_not_hide_the_others() {
    let sandbox = Sandbox::with_fixture("tour-22");
    sandbox.run("info missing.bc in.bc").fails(&["missing.bc"]).shows(&["in.bc:", "LLVM22."]);
}
