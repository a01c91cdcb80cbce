//! The stand-ins for `nm`, `objcopy` and `strip`.

mod nm;
mod objcopy;
mod strip;

use std::process::Command;

use crate::support::*;

#[test]
fn the_name_of_a_link_chooses_the_tool() {
    let sandbox = Sandbox::with_objects(&["elf.o"]);
    let run = |link: &str, arguments: &str| {
        std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_bitsmith"), sandbox.path(link)).unwrap();
        let mut command = Command::new(sandbox.path(link));
        Outcome::of(command.args(arguments.split(' ')).current_dir(sandbox.path(""))).succeeds()
    };
    run("x86_64-linux-gnu-objcopy", "--redefine-sym outside=beyond elf.o");
    run("strip", "-g elf.o");
    assert_eq!(run("llvm-nm-22", "-uj elf.o").text(), "beyond\n");
    assert!(!sandbox.holds("elf.o", ".debug_info"));
}

#[test]
fn an_unsupported_flag_is_an_error() {
    let sandbox = Sandbox::with_objects(&["elf.o"]);
    for (tool, flag) in [("objcopy", "--only-keep-debug"), ("strip", "--strip-all"), ("nm", "-l")] {
        sandbox.run(&format!("{tool} {flag} elf.o")).rejects_usage(&[flag]);
    }
}
