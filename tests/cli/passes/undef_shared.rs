//! `undef-shared`

use bitsmith::bitcode::ir::{ConstantKind, Linkage};

use crate::support::*;

/// The initializer of a variable in `out.bc`.
fn initializer(sandbox: &Sandbox, name: &str) -> ConstantKind {
    let module = sandbox.module("out.bc");
    let view = module.view().unwrap();
    let value = view[module.find_global(name).unwrap()].as_variable().unwrap().initializer;
    view.as_constant(value.unwrap()).unwrap().kind.clone()
}

#[test]
fn zero_becomes_undef_and_the_module_compiles() {
    let sandbox = Sandbox::with_case("shared/amdgcn-zero.ll");
    let changes = sandbox.rewrite("undef-shared");
    for (name, change) in ["count", "tile"].into_iter().zip(changes) {
        assert_eq!((&change["global"], &change["action"]), (&name.into(), &"dropped-zero".into()));
        assert_eq!(initializer(&sandbox, name), ConstantKind::Undef);
    }
    sandbox.run("emit in.bc --cpu gfx900 -o out.o").fails(&["unsupported initializer"]);
    sandbox.run("emit out.bc --cpu gfx900 -o out.o").succeeds();
}

#[test]
fn common_linkage_becomes_weak() {
    let sandbox = Sandbox::with_case("shared/amdgcn-common.ll");
    sandbox.rewrite("undef-shared");
    let module = sandbox.module("out.bc");
    assert_eq!(module.globals()[module.find_global("tentative").unwrap()].linkage, Linkage::Weak);
}

#[test]
fn data_is_dropped_only_on_request() {
    for (case, name) in [("nvptx-nonzero-scalar", "seven"), ("nvptx-nonzero-array", "table")] {
        let sandbox = Sandbox::with_case(&format!("shared/{case}.ll"));
        sandbox.run("rewrite in.bc -p undef-shared -o out.bc").fails(&[name, "nonzero=drop"]);
        assert_eq!(sandbox.rewrite("undef-shared<nonzero=drop>")[0]["action"], "dropped-data");
        assert_eq!(initializer(&sandbox, name), ConstantKind::Undef);
    }
}

#[test]
fn processors_and_sound_modules_are_left_alone() {
    for case in ["shared/cpu-x86_64.ll", "shared/amdgcn-already-fine.ll"] {
        let sandbox = Sandbox::with_case(case);
        assert!(sandbox.rewrite("undef-shared").is_empty());
        sandbox.assert_same("in.bc", "out.bc");
    }
}

#[test]
fn other_users_of_the_zero_keep_it() {
    let sandbox = Sandbox::with_case("repair/typed-pointers.ll");
    sandbox.rewrite("repair");
    assert_eq!(initializer(&sandbox, "count"), ConstantKind::Undef);
    assert_eq!(initializer(&sandbox, "total"), ConstantKind::Null);
}
