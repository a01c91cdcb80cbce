//! `strip-invalid-tbaa` and `strip-tbaa`.

use crate::support::*;

/// A number from a case's first line: `; expect: tags=3 invalid=2`.
fn expected(sandbox: &Sandbox, key: &str) -> usize {
    let text = sandbox.text("in.ll");
    text.split_whitespace().find_map(|word| word.strip_prefix(key)).unwrap().parse().unwrap()
}

fn tags(sandbox: &Sandbox, file: &str) -> usize {
    count_attachments(&sandbox.module(file), "tbaa")
}

#[test]
fn exactly_the_invalid_tags_go_unless_the_scope_is_the_module() {
    for case in cases("tbaa") {
        let sandbox = Sandbox::with_case(&case);
        let (all, invalid) = (expected(&sandbox, "tags="), expected(&sandbox, "invalid="));
        assert_eq!(tags(&sandbox, "in.bc"), all);

        let changes = sandbox.rewrite("strip-invalid-tbaa");
        assert_eq!(tags(&sandbox, "out.bc"), all - invalid);
        assert_eq!(changes.is_empty(), case.contains("/ok-"));
        if changes.is_empty() {
            sandbox.assert_same("in.bc", "out.bc");
        }

        sandbox.rewrite("strip-invalid-tbaa<scope=module>");
        assert_eq!(tags(&sandbox, "out.bc"), if invalid == 0 { all } else { 0 });
    }
}

#[test]
fn a_struct_copy_loses_its_tags_if_one_is_invalid() {
    let sandbox = Sandbox::with_case("tbaa/bad-tag-inside-tbaa-struct.ll");
    sandbox.rewrite("strip-invalid-tbaa");
    let count = |file| count_attachments(&sandbox.module(file), "tbaa.struct");
    assert_eq!((count("in.bc"), count("out.bc")), (1, 0));
}

#[test]
fn strip_tbaa_takes_valid_tags_too() {
    for fixture in ["typed-5", "tour-14", "tour-23"] {
        let sandbox = Sandbox::with_fixture(fixture);
        sandbox.rewrite("strip-tbaa");
        assert!(tags(&sandbox, "in.bc") > 0);
        assert_eq!(tags(&sandbox, "out.bc"), 0);
    }
}
