//! A stale summary miscompiles, so each edit must show in it.

use bitsmith_bitcode::codes::{self, block};
use bitsmith_bitcode::ir::*;
use bitsmith_bitcode::{Bitcode, Module};

use crate::support::*;

fn entry(file: &Bitcode, name: &str) -> Option<SummaryEntry> {
    let module = first(file);
    let entries = module.summary().unwrap().expect("the summary is kept").entries;
    entries.into_iter().find(|entry| module.globals()[entry.global].name() == name)
}

fn name(module: &Module, target: SummaryTarget) -> String {
    let SummaryTarget::Global(id) = target else { panic!("{target:?} is not of the module") };
    module.globals()[id].name().to_string()
}

fn callees(file: &Bitcode, caller: &str) -> Vec<String> {
    let EntryKind::Function(function) = entry(file, caller).unwrap().kind else {
        panic!("`{caller}` is no function")
    };
    function.calls.iter().map(|call| name(first(file), call.callee)).collect()
}

fn access(file: &Bitcode, user: &str, used: &str) -> Option<Access> {
    let mut references = entry(file, user).unwrap().references.into_iter();
    Some(references.find(|reference| name(first(file), reference.target) == used)?.access)
}

#[test]
fn each_kind_is_recognised() {
    let kind = |fixture| first(&open(fixture)).summary_kind();
    assert_eq!(kind("tour-22"), Some(SummaryKind::Thin));
    assert_eq!(kind("full-lto-22"), Some(SummaryKind::Full));
    assert_eq!(kind("instructions-22"), None);
}

#[test]
fn a_new_call_adds_an_edge() {
    for fixture in TOURS.into_iter().chain(["full-lto-22", "split-22"]) {
        let file = open(fixture);
        let changed = edited(&file, |module| {
            let hook = declare(module, "hook", &[]);
            prepend(module, find(module, "main"), call(module, hook));
        });
        let mut expected = callees(&file, "main");
        expected.push("hook".to_owned());
        assert_eq!(callees(&changed, "main"), expected);
        assert_eq!(first(&changed).summary_kind(), first(&file).summary_kind());
    }
}

#[test]
fn a_new_store_ends_read_only_access() {
    for fixture in TOURS {
        let file = open(fixture);
        assert_eq!(access(&file, "main", "counter"), Some(Access::ReadOnly));
        let changed = edited(&file, |module| {
            let counter = find(module, "counter");
            let value = module.globals()[counter].as_variable().unwrap().initializer.unwrap();
            let pointer = counter.into();
            let store = Op::Store { value, pointer, align: None, volatile: false, atomic: None };
            prepend(module, find(module, "main"), store);
        });
        assert_eq!(access(&changed, "main", "counter"), Some(Access::Any));
    }
}

#[test]
fn a_new_definition_gets_an_entry_with_its_references() {
    for fixture in TOURS {
        let changed = edited(&open(fixture), |module| {
            let counter = find(module, "counter").into();
            let ty = module.view().unwrap().type_of(counter).unwrap();
            let initializer = Some(counter);
            let kind = GlobalKind::Variable(Variable { initializer, ..Variable::default() });
            module.add_global(Global::new("pointer", ty, kind));
        });
        assert_eq!(access(&changed, "pointer", "counter"), Some(Access::Any));
    }
}

#[test]
fn removed_definitions_lose_their_entries_and_the_rest_keep_their_edges() {
    for fixture in TOURS {
        let file = open(fixture);
        let changed = edited(&file, |module| {
            module.remove_global(find(module, "spare_variable")).unwrap();
            module.set_body(find(module, "spare_function"), None);
        });
        let count = |file| first(file).summary().unwrap().unwrap().entries.len();
        assert_eq!(count(&changed), count(&file) - 2);
        assert_eq!(entry(&changed, "spare_function"), None);
        assert_eq!(callees(&changed, "main"), callees(&file, "main"));
    }
}

#[test]
fn linkage_and_visibility_are_copied() {
    // LLVM 9's summary has no visibility.
    for fixture in &TOURS[1..] {
        let changed = edited(&open(fixture), |module| {
            module.global_mut(find(module, "spare_function")).linkage = Linkage::Internal;
            module.global_mut(find(module, "spare_variable")).visibility = Visibility::Hidden;
        });
        assert_eq!(entry(&changed, "spare_function").unwrap().linkage, Linkage::Internal);
        assert_eq!(entry(&changed, "spare_variable").unwrap().visibility, Visibility::Hidden);
    }
}

#[test]
fn a_local_that_assembly_defines_keeps_its_entry() {
    let file = open("assembly-22");
    let changed = edited(&file, |module| _ = add_variable(module, "added"));
    assert_eq!(entry(&file, "in_assembly").unwrap().linkage, Linkage::Internal);
    assert_eq!(entry(&changed, "in_assembly"), entry(&file, "in_assembly"));
}

#[test]
fn a_summary_of_an_unknown_version_is_dropped_with_a_warning() {
    let mut tree = Tree::of(&open("tour-22"));
    let summary = tree.at(&[block::MODULE, block::THIN_LTO_SUMMARY]);
    summary.record(codes::summary::VERSION).unwrap().operands = vec![999];
    let mut file = tree.to_file();
    assert_eq!(first(&reencoded(&file)).summary_kind(), Some(SummaryKind::Thin));

    add_variable(&mut file.modules_mut()[0], "added");
    let written = file.write().unwrap();
    assert!(matches!(&written.warnings[..], [only] if only.contains("summary was dropped")));
    assert_eq!(first(&parse(written.bytes.to_vec())).summary_kind(), None);
}

#[test]
fn an_edited_body_withdraws_what_was_known_of_its_parameters() {
    let knows_parameters = |file: &Bitcode| {
        let EntryKind::Function(function) = entry(file, "fill").unwrap().kind else {
            panic!("`fill` is no function")
        };
        function.details.iter().any(|detail| matches!(detail, SummaryDetail::ParameterAccess(_)))
    };
    let file = open("stack-safety-22");
    let changed = edited(&file, |module| {
        let hook = declare(module, "hook", &[]);
        prepend(module, find(module, "fill"), call(module, hook));
    });
    assert!(knows_parameters(&file));
    assert!(!knows_parameters(&changed));
}

#[test]
fn a_new_call_adds_an_edge_even_if_only_a_body_is_edited() {
    for fixture in TOURS {
        let file = edited(&open(fixture), |module| _ = declare(module, "hook", &[]));
        let call_hook = |module: &mut Module| {
            prepend(module, find(module, "main"), call(module, find(module, "hook")));
        };
        let once = edited(&file, call_hook);
        assert_eq!(callees(&once, "main").last().unwrap(), "hook");
        let twice = edited(&once, call_hook);
        assert_eq!(first(&twice).summary().unwrap(), first(&once).summary().unwrap());
    }
}
