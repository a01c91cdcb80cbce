//! The demo that the README starts with.

use std::process::Command;

#[test]
fn the_demo_repairs_links_and_runs() {
    let output = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/demo/run"))
        .env("BITSMITH", env!("CARGO_BIN_EXE_bitsmith"))
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let printed = String::from_utf8(output.stdout).unwrap();
    assert!(printed.contains("removed-invalid-tag"), "{printed}");
    assert!(printed.ends_with("The first ten squares add up to 385.\n"), "{printed}");
}
