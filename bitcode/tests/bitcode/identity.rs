//! The numbers by which ThinLTO knows globals and modules.

use std::collections::HashSet;

use bitsmith_bitcode::Bitcode;
use bitsmith_bitcode::codes::{self, block};
use bitsmith_bitcode::ir::*;

use crate::support::*;

// As llvm-dis prints them.
const MAIN: u64 = 15822663052811949562;
const LOCAL_SUM_WITH_COLON: u64 = 7282379662927918278;
const LOCAL_SUM_WITH_SEMICOLON: u64 = 12571781163109147235;

const LOCAL_SUM: &str = "_ZL3sumiz";

fn guid(file: &Bitcode, name: &str) -> u64 {
    first(file).guid(find(first(file), name))
}

fn hash(file: &Bitcode) -> Option<Vec<u64>> {
    Some(Tree::of(file).at(&[block::MODULE]).record(codes::module::HASH)?.operands.clone())
}

#[test]
fn guids_are_those_of_the_producer() {
    for fixture in TOURS {
        let file = open(fixture);
        let is_old = ["tour-9", "tour-14"].contains(&fixture);
        let local = if is_old { LOCAL_SUM_WITH_COLON } else { LOCAL_SUM_WITH_SEMICOLON };
        assert_eq!((guid(&file, "main"), guid(&file, LOCAL_SUM)), (MAIN, local));
    }
}

#[test]
fn a_guid_ignores_the_escape() {
    let file = edited(&open("tour-22"), |module| rename(module, "main", "\x01main"));
    assert_eq!(guid(&file, "\x01main"), MAIN);
}

#[test]
fn stored_guids_follow_name_and_linkage() {
    let file = edited(&open("tour-23"), |module| {
        rename(module, "main", "old_main");
        rename(module, "spare_function", "main");
        rename(module, LOCAL_SUM, "old_sum");
        rename(module, "spare_variable", LOCAL_SUM);
        module.global_mut(find(module, LOCAL_SUM)).linkage = Linkage::Internal;
    });
    let module = first(&file);
    let kind = module.header().kinds.find("guid").unwrap();
    let attached = |view: View<'_>, attachments: &[Attachment]| {
        let node = attachments.iter().find(|attachment| attachment.kind == kind)?.node;
        Some(view.integer(view.wrapped(view.tuple(node)?[0]?)?)?.0)
    };
    let main = module.body(find(module, "main")).unwrap().unwrap();
    assert_eq!(guid(&file, "main"), MAIN);
    assert_eq!(attached(*main, &main.body.function_attachments), Some(MAIN));

    let on_variable = main.metadata.attachments.get(find(module, LOCAL_SUM));
    assert_eq!(guid(&file, LOCAL_SUM), LOCAL_SUM_WITH_SEMICOLON);
    assert_eq!(attached(*main, on_variable), Some(LOCAL_SUM_WITH_SEMICOLON));
}

#[test]
fn each_edit_gives_a_hash_of_its_own() {
    for fixture in TOURS {
        let file = open(fixture);
        // Names of one length differ only in the string table, which is outside the module.
        let variants = [
            edited(&file, |module| rename(module, "spare_function", "left")),
            edited(&file, |module| rename(module, "spare_function", "LEFT")),
            edited(&file, |module| _ = add_variable(module, "added")),
            file,
        ];
        let hashes: HashSet<_> = variants.iter().map(|file| hash(file).unwrap()).collect();
        assert_eq!(hashes.len(), variants.len());
    }
}

#[test]
fn a_module_without_a_hash_gains_none() {
    let file = edited(&open("instructions-22"), |module| _ = add_variable(module, "added"));
    assert_eq!(hash(&file), None);
}
