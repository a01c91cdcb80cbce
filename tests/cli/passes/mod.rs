//! `bitsmith passes`, and one file for each pass.

mod entry_prologue;
mod rename_kernel_refs;
mod resolve_escapes;
mod strip_debug;
mod tbaa;
mod undef_shared;
mod unique_kernels;

use crate::support::*;

#[test]
fn the_list_has_each_pass_and_its_options() {
    Sandbox::new().run("passes").succeeds().shows(&[
        "repair",
        "strip-invalid-tbaa",
        "scope=tag|module",
        "resolve-escapes",
        "nonzero=error|drop",
    ]);
}

#[test]
fn json_has_all_that_the_list_has() {
    let sandbox = Sandbox::new();
    let (list, json) = (sandbox.run("passes").succeeds(), sandbox.run("passes --json").succeeds());
    let (list, json) = (list.text(), json.json());
    let listed = list.lines().filter(|line| !line.starts_with(' '));
    let listed: Vec<_> = listed.map(|line| line.split(' ').next().unwrap()).collect();
    let names: Vec<_> = json.as_array().unwrap().iter().map(|pass| &pass["name"]).collect();
    assert!(!names.is_empty());
    assert_eq!(names, listed);
}
