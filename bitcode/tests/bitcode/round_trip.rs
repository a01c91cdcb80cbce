//! Reading and writing without changing anything.

use std::collections::HashSet;
use std::mem::discriminant;

use bitsmith_bitcode::Error;
use bitsmith_bitcode::ir::*;

use crate::support::*;

#[test]
fn looking_at_everything_changes_no_byte() {
    for fixture in fixtures() {
        let mut file = open(&fixture);
        for module in file.modules_mut() {
            outline(module);
            module.types().unwrap().integer(999);
            module.edit_bodies(|_| true, |_| Ok::<_, Error>(())).unwrap();
        }
        assert!(write(&mut file) == read(&fixture));
    }
}

#[test]
fn reencoding_keeps_every_field() {
    for fixture in fixtures() {
        let file = open(&fixture);
        assert_same_ir(&file, &reencoded(&file));
    }
}

#[test]
fn reencoding_twice_changes_no_byte() {
    for fixture in fixtures() {
        let once = reencoded(&open(&fixture));
        assert!(reencoded(&once).original() == once.original());
    }
}

#[test]
fn reencoding_costs_little_space() {
    for fixture in fixtures() {
        let file = open(&fixture);
        let (before, after) = (file.original().len(), reencoded(&file).original().len());
        assert!(after <= before + before / 20, "{before} bytes became {after}");
    }
}

#[test]
fn copying_blocks_agrees_with_reencoding_them() {
    for fixture in fixtures() {
        let file = open(&fixture);
        let copied = edited(&file, |module| rename(module, "spare_function", "other"));
        let afresh = edited(&file, |module| {
            rename(module, "spare_function", "other");
            module.reencode().unwrap();
        });
        assert_same_ir(&copied, &afresh);
    }
}

#[test]
fn the_producers_abbreviations_do_not_matter() {
    for fixture in fixtures() {
        let file = open(&fixture);
        let plain = Tree::of(&file).to_file();
        assert_eq!(outline(first(&plain)), outline(first(&file)));
        assert_same_ir(&plain, &reencoded(&plain));
    }
}

#[test]
fn the_darwin_wrapper_states_the_new_size() {
    let file = open("darwin-22");
    let grown = edited(&file, |module| _ = add_variable(module, "added"));
    let (old, new) = (file.stream(), grown.stream());
    let mut expected = old.wrapper.to_vec();
    expected[12..16].copy_from_slice(&(new.bytes.len() as u32).to_le_bytes());
    assert_ne!(new.bytes.len(), old.bytes.len());
    assert_eq!(new.wrapper, expected);
    assert_eq!(grown.original().len() % 16, 0);
}

#[test]
fn editing_one_module_of_a_split_unit_keeps_the_other() {
    let file = open("split-22");
    let changed = edited(&file, |module| rename(module, "spare_variable", "a_much_longer_name"));
    let [before, after] = [&file, &changed].map(|file| &file.modules()[1]);
    assert_eq!(outline(before), outline(after));
    assert_eq!(before.summary().unwrap(), after.summary().unwrap());
}

/// The other tests prove only as much as the fixtures hold.
#[test]
fn the_fixtures_hold_every_kind_of_record() {
    let (mut ops, mut constants, mut nodes) = (HashSet::new(), HashSet::new(), HashSet::new());
    for fixture in fixtures() {
        let file = open(&fixture);
        let module = first(&file);
        let view = module.view().unwrap();
        let bodies: Vec<_> =
            module.defined_functions().map(|id| module.body(id).unwrap().unwrap().body).collect();
        for body in &bodies {
            ops.extend(body.instructions().map(|id| discriminant(&body[id].op)));
        }
        let all_constants = bodies.iter().map(|body| &body.constants).chain([view.constants]);
        for constant in all_constants.flat_map(|arena| arena.values()) {
            assert!(!matches!(constant.kind, ConstantKind::Unknown(_)), "{constant:?}");
            constants.insert(discriminant(&constant.kind));
        }
        let all_nodes = bodies.iter().map(|body| &body.metadata).chain([&view.metadata.items]);
        for node in all_nodes.flat_map(|arena| arena.values()) {
            assert!(!matches!(node, Metadata::Unknown(_)), "{node:?}");
            nodes.insert(discriminant(node));
        }
    }
    // All but the constants of byte types, and a constant `fneg`, which neither 5 nor 22 can write.
    assert_eq!((ops.len(), constants.len(), nodes.len()), (36, 23, 36));
}
