//! After an edit that renumbers, everything still refers to what it did.

use bitsmith_bitcode::codes::block;
use bitsmith_bitcode::ir::*;
use bitsmith_bitcode::{Bitcode, Error, ErrorKind, FunctionEditor, Module};

use crate::support::*;

/// Checks on every fixture that an edit adds and removes these parts, and changes no other.
#[track_caller]
fn assert_changes(added: &[&str], removed: &[&str], edit: impl Fn(&mut Module)) {
    for fixture in fixtures() {
        let file = open(&fixture);
        let (mut before, mut after) =
            (outline(first(&file)), outline(first(&edited(&file, &edit))));
        removed.iter().for_each(|name| assert!(before.remove(*name).is_some(), "{name}"));
        added.iter().for_each(|name| assert!(after.remove(*name).is_some(), "{name}"));
        assert_same_items(before, after);
    }
}

fn write_error(fixture: &str, edit: impl FnOnce(&mut Module)) -> Error {
    let mut file = open(fixture);
    edit(&mut file.modules_mut()[0]);
    file.write().unwrap_err()
}

#[test]
fn adding_a_variable() {
    assert_changes(&["added"], &[], |module| _ = add_variable(module, "added"));
}

#[test]
fn adding_a_function_of_a_new_type() {
    assert_changes(&["added"], &[], |module| {
        let unusual = module.types().unwrap().integer(77);
        declare(module, "added", &[unusual]);
    });
}

#[test]
fn adding_a_constant() {
    assert_changes(&[], &[], |module| {
        module.add_constant(module.types().unwrap().bool(), ConstantKind::Undef).unwrap();
    });
}

#[test]
fn adding_metadata() {
    assert_changes(&["!added"], &[], |module| {
        let metadata = module.metadata_mut().unwrap();
        let text = metadata.items.push(Metadata::String("text".into()));
        let node = metadata.items.push(Metadata::tuple([text]));
        metadata.set_named("added", vec![node]);
    });
}

#[test]
fn removing_globals() {
    let spares = ["spare_variable", "spare_function"];
    assert_changes(&[], &spares, |module| {
        for name in spares {
            module.remove_global(find(module, name)).unwrap().unwrap();
        }
    });
}

#[test]
fn renaming_a_global() {
    let edit = |module: &mut Module| rename(module, "spare_function", "renamed");
    assert_changes(&["renamed"], &["spare_function"], edit);
}

#[test]
fn removing_a_constant_and_metadata() {
    let file = open("instructions-22");
    let changed = edited(&file, |module| {
        let ty = module.types().unwrap().integer(32);
        // Every other constant is used, so the test brings its own to remove.
        let unused = module.add_constant(ty, ConstantKind::Poison).unwrap();
        module.add_constant(ty, ConstantKind::Integer(77)).unwrap();
        let Value::Constant(unused) = unused else { panic!("{unused:?} is no constant") };
        module.constants_mut().unwrap().remove(unused);

        let metadata = module.metadata_mut().unwrap();
        let [gone, kept] =
            ["gone", "kept"].map(|text| metadata.items.push(Metadata::String(text.into())));
        let node = metadata.items.push(Metadata::tuple([kept]));
        metadata.set_named("added", vec![node]);
        metadata.items.remove(gone);
    });
    let view = first(&changed).view().unwrap();
    assert_eq!(view.constants.len(), first(&file).constants().unwrap().len() + 1);
    assert_eq!(view.constants.values().last().unwrap().as_i64(), Some(77));
    let node = view.metadata.named("added").next().unwrap();
    assert_eq!(view.string(view.tuple(node).unwrap()[0].unwrap()).unwrap(), "kept");
    assert!(
        view.metadata.items.values().filter_map(Metadata::as_string).all(|text| text != "gone")
    );
}

#[test]
fn replacing_a_global_reaches_every_use() {
    for fixture in TOURS {
        let file = open(fixture);
        let replaced = edited(&file, |module| {
            let (old, new) = (find(module, "counter"), add_variable(module, "successor"));
            module.replace_all_uses([(old.into(), new.into())]).unwrap();
            module.remove_global(old).unwrap();
        });
        let renamed = edited(&file, |module| rename(module, "counter", "successor"));
        let [replaced, renamed] = [replaced, renamed]
            .map(|file| outline(first(&file)).into_iter().filter(|(name, _)| name != "successor"));
        assert_same_items(replaced, renamed);
    }
}

#[test]
fn attachments_follow_their_instructions() {
    for fixture in TOURS {
        let file = open(fixture);
        let changed = edited(&file, |module| {
            let hook = declare(module, "hook", &[]);
            prepend(module, find(module, "main"), call(module, hook));
        });
        let [before, after] = [&file, &changed].map(|file| {
            let module = first(file);
            let body = module.body(find(module, "main")).unwrap().unwrap().body;
            let describe = |id| {
                let line = body.locations.get(id).map(|location| location.line);
                (body[id].op.mnemonic(), body.attachments.get(id).len(), line)
            };
            body.instructions().map(describe).collect::<Vec<_>>()
        });
        assert_eq!(after[0], ("call", 0, None));
        assert_eq!(after[1..], before);
    }
}

#[test]
fn block_addresses_follow_their_blocks() {
    let changed = edited(&open("constants-22"), |module| {
        let added = module.edit_body(find(module, "decorated"), |editor| {
            let body = editor.body_mut();
            let target = body.entry().unwrap();
            let entry = body.insert_block(Some(target));
            body.insert(Position::End(entry), Instruction { op: Op::Branch { target }, ty: None });
            Ok::<_, Error>(())
        });
        added.unwrap();
    });
    let module = first(&changed);
    let function = module.body(find(module, "decorated")).unwrap().unwrap();
    let label = function[find(module, "label")].as_variable().unwrap().initializer.unwrap();
    let ConstantKind::BlockAddress(address) = function.as_constant(label).unwrap().kind else {
        panic!("the label is no block address")
    };
    assert_eq!(function.body.blocks().position(|block| block == address.block), Some(2));
}

#[test]
fn a_rename_drops_the_linkers_cached_symbols() {
    let has_symbols =
        |file: &Bitcode| file.stream().blocks.iter().any(|span| span.id == block::SYMTAB);
    let file = open("tour-22");
    assert!(has_symbols(&reencoded(&file)));
    assert!(!has_symbols(&edited(&file, |module| rename(module, "main", "start"))));
}

#[test]
fn two_globals_of_one_name_are_refused() {
    let error = write_error("tour-22", |module| rename(module, "spare_function", "main"));
    assert_eq!(error.kind(), ErrorKind::InvalidEdit);
    assert!(error.to_string().contains("`main`"), "{error}");
}

#[test]
fn removing_a_used_global_is_refused() {
    for used in ["counter", "printf"] {
        let remove = |module: &mut Module| _ = module.remove_global(find(module, used)).unwrap();
        assert_eq!(write_error("tour-22", remove).kind(), ErrorKind::InvalidEdit);
    }
}

#[test]
fn a_function_without_its_body_is_a_valid_declaration() {
    let declared = edited(&open("tour-22"), |module| {
        let functions = module.defined_functions();
        let inline = functions.filter(|&id| module.globals()[id].comdat.is_some());
        let inline: Vec<_> = inline.collect();
        assert!(!inline.is_empty());
        inline.into_iter().for_each(|function| module.set_body(function, None));
    });
    let findings = first(&declared).verify().unwrap();
    assert!(findings.is_empty(), "{findings:?}");
}

#[test]
fn what_is_copied_around_an_edited_body_is_what_would_be_encoded() {
    for fixture in fixtures() {
        let file = open(&fixture);
        let touch_bodies = |module: &mut Module| {
            let touch = |editor: &mut FunctionEditor<'_>| {
                editor.body_mut();
                Ok::<_, Error>(())
            };
            module.edit_bodies(|_| true, touch).unwrap();
        };
        let encoded = edited(&file, |module| {
            touch_bodies(module);
            module.reencode().unwrap();
        });
        assert_same_ir(&edited(&file, touch_bodies), &encoded);
    }
}
