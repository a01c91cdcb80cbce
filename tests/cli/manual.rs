//! The examples in `--help` and the README, completions and man pages.

use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;
use std::{env, fs};

use crate::support::*;

/// The commands that `--help` lists.
fn commands() -> Vec<String> {
    let help = Sandbox::new().run("--help").succeeds().text();
    let lines = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names = lines.take_while(|line| !line.is_empty()).filter(|line| !line.starts_with("   "));
    let names = names.filter_map(|line| line.split_whitespace().next()).map(str::to_owned);
    names.filter(|name| name != "help").collect()
}

/// Holds every file that an example names, and is the home folder.
fn stage() -> Sandbox {
    let sandbox = Sandbox::with_text("define i32 @init(i32 %x) { ret i32 %x }");
    for folder in ["corpus", ".local/share/bash-completion/completions", ".config/fish/completions"]
    {
        fs::create_dir_all(sandbox.path(folder)).unwrap();
    }
    for name in ["input.bc", "a.bc", "b.bc", "big.bc", "corpus/seed.bc"] {
        sandbox.write(name, sandbox.read("in.bc"));
    }
    sandbox.archive("libfoo.a", &["in.bc"]);
    symlink(env!("CARGO_BIN_EXE_bitsmith"), sandbox.path("bitsmith")).unwrap();
    // `llc` crashes on the input of `reduce`, and on nothing that `fuzz` makes.
    let llc = "if [ \"$EXAMPLE\" = reduce ]; then kill -SEGV $$; fi";
    for (name, script) in [("is-interesting", "true"), ("llc", llc)] {
        sandbox.write(name, format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(sandbox.path(name), PermissionsExt::from_mode(0o755)).unwrap();
    }
    sandbox
}

/// Has a shell run each line of a text that starts with the command's name.
fn run_examples(text: &str) {
    let lines = text.lines().map(str::trim).filter(|line| line.starts_with("bitsmith "));
    let examples = Vec::from_iter(lines);
    assert!(!examples.is_empty(), "there is no example in:\n{text}");
    let sandbox = stage();
    let home = sandbox.path("");
    for example in examples {
        // Only the length of the long ones is changed.
        let example = example.replace("--time 600", "--time 0.2").replace("1000", "2");
        let mut shell = Command::new("sh");
        shell.args(["-c", &example]).current_dir(&home).env("HOME", &home);
        shell.env("PATH", format!("{}:{}", home.display(), env::var("PATH").unwrap()));
        shell.env("EXAMPLE", example.split(' ').nth(1).unwrap());
        let done = shell.output().unwrap();
        assert!(done.status.success(), "{example}\n{}", String::from_utf8_lossy(&done.stderr));
    }
}

#[test]
fn every_help_has_examples_that_work() {
    let commands = commands();
    assert!(commands.iter().any(|command| command == "objcopy"));
    for command in commands.iter().map(String::as_str).chain([""]) {
        let help = Sandbox::new().run(&format!("help {command}")).succeeds().text();
        run_examples(help.split_once("\nExample").map_or("", |(_, examples)| examples));
    }
}

#[test]
fn the_readme_has_examples_that_work() {
    let blocks = include_str!("../../README.md").split("```");
    run_examples(&String::from_iter(blocks.filter(|block| block.starts_with("sh\n"))));
}

#[test]
fn completions_know_the_flags_of_commands_and_front_ends() {
    for shell in ["bash", "zsh", "fish"] {
        let script = Sandbox::new().run(&format!("completions {shell}")).succeeds();
        script.shows(&["symbol-header", "redefine-sym", "threads"]);
    }
}

#[test]
fn each_command_has_a_man_page() {
    let sandbox = Sandbox::new();
    sandbox.run("man -o .").succeeds();
    assert!(sandbox.holds("bitsmith.1", r"bitsmith\-rewrite(1)"));
    for command in commands() {
        assert!(sandbox.holds(&format!("bitsmith-{command}.1"), "Example"), "{command}");
    }
    assert!(sandbox.holds("bitsmith-emit.1", "threads"));
    assert!(
        sandbox.holds("bitsmith-nm.1", "demangle") && !sandbox.holds("bitsmith-nm.1", "threads")
    );
}
