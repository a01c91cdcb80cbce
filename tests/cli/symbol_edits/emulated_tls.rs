//! A thread-local variable that bitcode and machine code call by different names.

use crate::support::*;

/// In `lib.a`, bitcode defines `ours` and uses `theirs`, and machine code does the opposite.
fn library() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.assemble(
        "bitcode.o",
        "@ours = thread_local global i32 1
         @theirs = external thread_local global i32",
    );
    sandbox.assemble(
        "native.bc",
        "@__emutls_v.ours = external global ptr
         @__emutls_t.theirs = constant ptr @__emutls_v.ours
         @__emutls_v.theirs = global ptr @__emutls_t.theirs",
    );
    sandbox.run("emit native.bc -o native.o").succeeds();
    sandbox.archive("lib.a", &["bitcode.o", "native.o"]);
    sandbox
}

/// Asserts what `out.a` calls the two variables, in all of their symbols.
#[track_caller]
fn assert_names(sandbox: &Sandbox, ours: &str, theirs: &str) {
    let listed = sandbox.run("nm -j out.a").succeeds().text();
    let mut listed = Vec::from_iter(listed.split_whitespace().filter(|word| !word.ends_with(':')));
    let expected =
        format!("{ours} {theirs} __emutls_v.{ours} __emutls_v.{theirs} __emutls_t.{theirs}");
    let mut expected = Vec::from_iter(expected.split(' '));
    listed.sort();
    expected.sort();
    assert_eq!(listed, expected);
}

#[test]
fn a_prefix_reaches_every_symbol_of_a_variable() {
    let sandbox = library();
    sandbox
        .run("rewrite lib.a -p prefix-symbols<prefix=p_> --symbol-header p.h -o out.a")
        .succeeds();
    assert_names(&sandbox, "p_ours", "p_theirs");
    assert!(sandbox.text("p.h").ends_with("\n\n#define ours p_ours\n#define theirs p_theirs\n"));

    sandbox.run("objcopy --prefix-symbols=q_ lib.a out.a").succeeds();
    assert_names(&sandbox, "q_ours", "q_theirs");
}

#[test]
fn either_name_keeps_or_renames_a_variable() {
    let sandbox = library();
    for lead in ["", "__emutls_v."] {
        let pipeline = format!("prefix-symbols<prefix=p_;keep={lead}theirs>");
        sandbox.run(&format!("rewrite lib.a -p {pipeline} -o out.a")).succeeds();
        assert_names(&sandbox, "p_ours", "theirs");

        sandbox
            .run(&format!("objcopy --redefine-sym {lead}theirs={lead}new lib.a out.a"))
            .succeeds();
        assert_names(&sandbox, "ours", "new");
    }
}

#[test]
fn a_variable_that_the_other_kind_of_member_uses_stays_global() {
    let sandbox = library();
    sandbox.run("rewrite lib.a -p localize-symbols -o out.a").succeeds();
    assert_eq!(sandbox.symbols("-g out.a"), sandbox.symbols("-g lib.a"));
}

#[test]
fn renames_that_would_part_or_join_variables_are_refused() {
    let sandbox = library();
    sandbox.run("objcopy --redefine-sym __emutls_v.ours=other lib.a").fails(&["only `ours`"]);
    sandbox.run("objcopy --redefine-sym ours=theirs lib.a").fails(&["would both be called"]);
    sandbox.run("objcopy --redefine-sym __emutls_v.ours=other native.o").succeeds();
}
