//! Aliases of aliases.

use bitsmith::bitcode::ir::GlobalKind;

use crate::support::*;

#[test]
fn an_alias_keeps_its_address_when_the_alias_that_it_names_becomes_weak() {
    let sandbox = Sandbox::with_text(
        "@object = global [4 x i8] zeroinitializer
         @first = alias i8, ptr @object
         @second = alias i8, ptr @first
         @inside = alias i8, getelementptr (i8, ptr @second, i64 1)
         @user = global ptr getelementptr (i8, ptr @second, i64 1)",
    );
    sandbox.run("rewrite in.bc -p weaken-symbols --verify-each -o out.bc").succeeds();
    let module = sandbox.module("out.bc");
    let view = module.view().unwrap();
    let text_of = |name| match view[module.find_global(name).unwrap()].kind {
        GlobalKind::Alias(target) => view.display(target).to_string(),
        GlobalKind::Variable(ref own) => view.display(own.initializer.unwrap()).to_string(),
        _ => unreachable!(),
    };
    assert_eq!(text_of("second"), "ptr @object");
    assert!(text_of("inside").contains("ptr @object, i64 1"));
    assert!(text_of("user").contains("ptr @second, i64 1"));
}
