//! New globals and attributes come in the form that the module's release expects.

use bitsmith_bitcode::ir::*;
use bitsmith_bitcode::{Bitcode, Module, Promise, Result};

use crate::support::*;

fn add_empty_function(module: &mut Module) -> Result<GlobalId> {
    let types = module.types()?;
    module.add_internal_function("added", types.function(types.void(), &[]), |editor, entry| {
        editor.at(Position::End(entry)).return_value(None).map(drop)
    })
}

fn initializer(file: &Bitcode, name: &str) -> String {
    let view = first(file).view().unwrap();
    let variable = view[find(first(file), name)].as_variable().unwrap();
    view.display(variable.initializer.unwrap()).to_string()
}

#[test]
fn constructors_join_the_list_or_start_it() {
    for fixture in TOURS.into_iter().chain(["instructions-22", "typed-5"]) {
        let changed = validly_edited(&open(fixture), |module| {
            let function = add_empty_function(module)?;
            module.add_constructor(function, 7)
        });
        let list = initializer(&changed, "llvm.global_ctors");
        assert!(list.contains("i32 7") && list.contains("@added.0"), "{list}");
        assert_eq!(list.contains("start"), TOURS.contains(&fixture), "{list}");
    }
}

#[test]
fn strings_get_fresh_names_and_can_be_kept_alive() {
    for fixture in TOURS {
        let changed = validly_edited(&open(fixture), |module| {
            let strings = [module.add_c_string("text", b"one")?, module.add_c_string("text", b"")?];
            module.keep_alive(&strings)
        });
        assert_eq!(initializer(&changed, "text.0"), r#"[4 x i8] c"one\00""#);
        assert!(initializer(&changed, "llvm.compiler.used").contains("@text.1"));
    }
}

#[test]
fn a_promise_is_spelled_as_the_release_spells_it() {
    let spelling = |fixture, promise| first(&open(fixture)).attribute_for(promise)?.kind();
    assert_eq!(spelling("tour-14", Promise::TouchesNoMemory), Some(AttributeKind::READ_NONE));
    assert_eq!(spelling("tour-19", Promise::TouchesNoMemory), Some(AttributeKind::MEMORY));
    assert_eq!(spelling("tour-19", Promise::NotCaptured), Some(AttributeKind::NO_CAPTURE));
    assert_eq!(spelling("tour-22", Promise::NotCaptured), Some(AttributeKind::CAPTURES));
    assert_eq!(spelling("tour-9", Promise::NotUndefined), None);
}

#[test]
fn a_name_is_declared_once_and_with_one_type() {
    let mut file = open("tour-22");
    let module = &mut file.modules_mut()[0];
    let (twice, counter) = (find(module, "twice"), find(module, "counter"));
    let signature = module.globals()[twice].value_type;
    assert_eq!(module.declare_function("twice", signature).unwrap(), twice);
    assert_refused(module.declare_function("main", signature), "another type");
    assert_refused(module.define_function(counter, |_, _| Ok(())), "no function");
}

#[test]
fn a_declaration_with_debug_info_can_be_defined() {
    let file = open("tour-22");
    let attachments = |file: &Bitcode| {
        let module = first(file);
        module.metadata().unwrap().attachments.get(find(module, "printf")).len()
    };
    let changed = validly_edited(&file, |module| {
        module.define_function(find(module, "printf"), |editor, entry| {
            let zero = editor.integer(32, 0);
            editor.at(Position::End(entry)).return_value(Some(zero)).map(drop)
        })
    });
    assert_eq!(listing(&changed, "printf"), ["ret i32 0"]);
    assert_eq!((attachments(&file), attachments(&changed)), (1, 0));
}
