//! Hostile files are handled or refused. A walk that recursed or repeated itself would not end.

use bitsmith_properties::bombs;

use crate::support::*;

const COMMANDS: [&str; 6] = [
    "info in.bc",
    "dump in.bc",
    "rewrite in.bc -o out -p reencode",
    "rewrite in.bc -o out -p repair",
    "rewrite in.bc -o out -p strip-debug",
    "rewrite in.bc -o out -p prefix-symbols<prefix=new_>",
];

#[test]
fn every_command_ends_well() {
    for bomb in bombs::all() {
        println!("{}", bomb.name);
        let sandbox = Sandbox::new();
        sandbox.write("in.bc", (bomb.build)());
        // Findings go to one stream, and errors to the other.
        let checked = sandbox.command("check in.bc").output().unwrap();
        let said = String::from_utf8([checked.stdout, checked.stderr].concat()).unwrap();
        assert_eq!(checked.status.code(), Some(bomb.refusal.is_some().into()), "{said:.500}");
        assert!(bomb.refusal.is_none_or(|phrase| said.contains(phrase)), "{said:.500}");
        for command in COMMANDS {
            let outcome = sandbox.run(command);
            if outcome.status() != Some(0) {
                outcome.fails(&["error: in.bc: "]);
            }
        }
    }
}
