//! `@FILE` arguments.

use crate::support::*;

#[test]
fn they_nest_and_quote_as_a_shell_does() {
    let sandbox = Sandbox::with_fixture("tour-22");
    sandbox.rewrite("strip-tbaa");
    sandbox.write("outer", "in.bc\r\n@inner\r\n");
    sandbox.write("inner", "-p 'strip-tbaa'\r-o \"two words.bc\"");
    sandbox.run("rewrite @outer").succeeds();
    sandbox.assert_same("two words.bc", "out.bc");
}

#[test]
fn two_dashes_end_their_expansion() {
    let sandbox = Sandbox::with_fixture("tour-22");
    sandbox.write("@odd.bc", sandbox.read("in.bc"));
    sandbox.run("info -- @odd.bc").succeeds().shows(&["@odd.bc:"]);
}

#[test]
fn faulty_ones_are_named() {
    let sandbox = Sandbox::new();
    sandbox.write("open", "'in.bc");
    sandbox.write("endless", "@endless");
    sandbox.run("info @open").rejects_usage(&["open: ", "quotation"]);
    sandbox.run("info @endless").rejects_usage(&["endless: "]);
    sandbox.run("info @missing").fails(&["missing: "]);
}
