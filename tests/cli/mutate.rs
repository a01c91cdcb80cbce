//! `bitsmith mutate`

use crate::support::*;

#[test]
fn a_seed_repeats_a_run_on_any_number_of_threads() {
    let sandbox = Sandbox::with_fixture("tour-14");
    let made = sandbox.run("mutate in.bc -o a --seed 5 --count 12 --json -j 3").succeeds().json();
    sandbox.run("mutate in.bc -o b --seed 5 --count 12 -j 1").succeeds();
    assert_eq!(made.as_array().unwrap().len(), 12);
    for mutant in made.as_array().unwrap() {
        let file = mutant["file"].as_str().unwrap();
        assert!(file.contains(mutant["strategies"][0].as_str().unwrap()));
        assert_eq!(mutant["parent"], "in.bc");
        sandbox.assert_same(file, &file.replacen("a/", "b/", 1));
        sandbox.run(&format!("check {file}")).succeeds();
    }
}

#[test]
fn an_empty_module_grows() {
    let sandbox = Sandbox::with_text("; nothing\n");
    sandbox.run("mutate in.bc -o out --count 1 --steps 1").succeeds();
    assert_eq!(global_names(&sandbox.module("out/000000-add-function.bc")), ["mutant.0"]);
}

#[test]
fn an_invalid_mutant_fails_the_check_and_is_no_parent() {
    let sandbox = Sandbox::with_fixture("tour-22");
    sandbox.run("mutate in.bc -o bad --invalid --strategies stray-edge --count 1").succeeds();
    sandbox.run("check bad/000000-stray-edge.bc").fails(&[]);
    sandbox.run("mutate bad/000000-stray-edge.bc -o out").fails(&["stray-edge.bc", "not valid"]);
    sandbox.run("mutate bad -o out").fails(&["it holds no valid module"]);
    assert!(!sandbox.path("out").exists());
}

#[test]
fn what_is_no_module_in_a_folder_is_left_out() {
    let sandbox = Sandbox::with_fixture("typed-5");
    sandbox.write("junk", b"\0\x01");
    sandbox.run("mutate . -o out --count 2").warns(&["junk", "left out"]);
}

#[test]
fn strategies_are_listed_and_checked() {
    let sandbox = Sandbox::with_fixture("typed-5");
    sandbox.run("mutate --list").succeeds().shows(&["opcode Change", "splice-function Copy"]);
    sandbox.run("mutate in.bc -o out --strategies flip-bit").rejects_usage(&["`flip-bit`"]);
}
