//! Textual IR.

use bitsmith_emit::{Error, Options};
use bstr::ByteSlice;

use crate::support::*;

crate::tests![
    bad_tbaa_survives_assembly,
    a_parse_error_has_its_line_and_column,
    typed_pointers_parse,
    outdated_debug_info_is_dropped_when_compiled,
];

const BAD_TBAA: &str = include_str!("programs/bad-tbaa.ll");

fn bad_tbaa_survives_assembly() {
    // Only the tag holds this string, so it is written only if the tag is.
    assert!(bitcode(X86_64, BAD_TBAA).contains_str("broken offset"));
    assert!(object(X86_64, BAD_TBAA).contains_str(".debug_info"));
}

fn a_parse_error_has_its_line_and_column() {
    let error = ENGINE.assemble(b"define void @f() {\n  frobnicate\n}").unwrap_err();
    assert!(matches!(&error, Error::InvalidInput(text) if text.starts_with("2:3: ")), "{error}");
}

fn typed_pointers_parse() {
    object(X86_64, "define i32 @f(i32* %p) {\n %v = load i32, i32* %p\n ret i32 %v\n}");
}

fn outdated_debug_info_is_dropped_when_compiled() {
    let text = BAD_TBAA.replace(r#"Version", i32 3"#, r#"Version", i32 1"#);
    let emitted = emit(X86_64, &text, &Options::default()).unwrap();
    assert!(!emitted.bytes.contains_str(".debug_info"));
    assert_mentions(emitted.warnings.concat(), "ignoring debug info");
}
