//! What becomes of comdats.

use crate::support::*;

const CONSTRUCTORS: &str = r#"
    target triple = "x86_64-unknown-linux-gnu"
    $group = comdat any
    $leader = comdat any
    $private = comdat any
    define weak_odr void @base() comdat($group) { ret void }
    @complete = weak_odr alias void (), ptr @base
    @leader = linkonce_odr global i32 0, comdat
    @guard = linkonce_odr global i32 0, comdat($leader)
    define internal void @private() comdat { ret void }
"#;

fn comdats_after(sandbox: &Sandbox, pipeline: &str) -> Vec<String> {
    sandbox.rewrite(pipeline);
    let module = sandbox.module("out.bc");
    let mut names: Vec<_> =
        module.comdats().values().map(|comdat| comdat.name.to_string()).collect();
    names.sort();
    names
}

#[test]
fn a_prefixed_copy_shares_no_comdat_with_the_original() {
    let sandbox = Sandbox::with_text(CONSTRUCTORS);
    assert_eq!(
        comdats_after(&sandbox, "prefix-symbols<prefix=p_>"),
        ["p_group", "p_leader", "p_private"]
    );
}

#[test]
fn a_comdat_is_dissolved_when_only_a_part_of_it_changes() {
    let sandbox = Sandbox::with_text(CONSTRUCTORS);
    sandbox.write("map", "complete other");
    for (pipeline, left) in [
        ("rename-symbols<map=map>", ["leader", "private"]),
        ("localize-symbols<keep=base,leader,guard>", ["leader", "private"]),
        ("prefix-symbols<prefix=p_;keep=leader>", ["p_group", "p_private"]),
    ] {
        assert_eq!(comdats_after(&sandbox, pipeline), left, "{pipeline}");
    }
}

#[test]
fn a_comdat_follows_the_alias_that_leads_it() {
    let sandbox = Sandbox::with_text(
        r#"target datalayout = "e-m:w"
           target triple = "x86_64-pc-windows-msvc"
           $"??_7Shape@@6B@" = comdat largest
           @table = private constant [2 x ptr] zeroinitializer, comdat($"??_7Shape@@6B@")
           @"??_7Shape@@6B@" = alias ptr, getelementptr (ptr, ptr @table, i32 1)"#,
    );
    assert_eq!(comdats_after(&sandbox, "prefix-symbols<prefix=p_>"), ["p_??_7Shape@@6B@"]);
    sandbox.run("emit out.bc -O0 -o out.o").succeeds();
}
