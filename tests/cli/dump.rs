//! `bitsmith dump`

use serde_json::Value;

use crate::support::*;

#[test]
fn blocks_and_records_have_names() {
    Sandbox::with_fixture("tour-22").run("dump in.bc").succeeds().shows(&[
        "MODULE {",
        "TRIPLE \"x86_64-unknown-linux-gnu\"",
        "LANDING_PAD",
        "COMPILE_UNIT",
        "THIN_LTO_SUMMARY {",
    ]);
}

#[test]
fn json_lines_nest_and_name_every_record() {
    for fixture in ["typed-5", "tour-23", "instructions-22", "constants-22", "debug-info-22"] {
        let dump = Sandbox::with_fixture(fixture).run("dump --json in.bc").succeeds().text();
        let mut open = Vec::new();
        for event in dump.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
            match (event.get("enter"), event.get("leave")) {
                (Some(block), _) => open.push(block.clone()),
                (_, Some(block)) => assert_eq!(open.pop().as_ref(), Some(block)),
                _ => assert!(event["record"].is_string(), "{fixture}: {event}"),
            }
        }
        assert!(open.is_empty() && dump.contains("DECLARE_BLOCKS"));
    }
}

#[test]
fn what_precedes_damage_is_still_shown() {
    let sandbox = Sandbox::with_fixture("tour-22");
    let mut bytes = sandbox.read("in.bc");
    let middle = bytes.len() / 2;
    bytes[middle..middle + 2000].fill(0xFF);
    sandbox.write("in.bc", bytes);
    sandbox.run("dump in.bc").fails(&["in.bc", "at byte"]).shows(&["TRIPLE"]);
}
