//! Editing one body, and reading the result as text.

use bitsmith_bitcode::ir::*;
use bitsmith_bitcode::print::Printer;
use bitsmith_bitcode::{Bitcode, ErrorKind, FunctionEditor, Module, Result};

use super::{edited, find, first};

/// The file that results from an edit, which must leave the verifier nothing new to say.
#[track_caller]
pub fn validly_edited(file: &Bitcode, edit: impl FnOnce(&mut Module) -> Result<()>) -> Bitcode {
    let findings = |file| {
        let findings = first(file).verify().unwrap().into_iter();
        findings.map(|finding| finding.message).collect::<Vec<_>>()
    };
    let changed = edited(file, |module| edit(module).unwrap());
    assert_eq!(findings(&changed), findings(file));
    changed
}

/// Like [`validly_edited`], for an edit of one body.
#[track_caller]
pub fn with_edited_body(
    file: &Bitcode,
    function: &str,
    edit: impl FnOnce(&mut FunctionEditor<'_>) -> Result<()>,
) -> Bitcode {
    validly_edited(file, |module| {
        module.edit_body(find(module, function), edit).map(Option::unwrap)
    })
}

/// The text of each instruction of a function.
pub fn listing(file: &Bitcode, function: &str) -> Vec<String> {
    let function = first(file).body(find(first(file), function)).unwrap().unwrap();
    let printer = Printer::new(*function);
    function.body.instructions().map(|id| printer.display(id).to_string()).collect()
}

/// Asserts that an instruction of a function reads like this.
#[track_caller]
pub fn assert_lists(file: &Bitcode, function: &str, phrase: &str) {
    let listing = listing(file, function);
    assert!(listing.iter().any(|line| line.contains(phrase)), "no `{phrase}` in {listing:#?}");
}

/// The first instruction whose text holds a phrase.
#[track_caller]
pub fn instruction(editor: &FunctionEditor<'_>, phrase: &str) -> InstructionId {
    let reads_so = |&id: &InstructionId| editor.view().display(id).to_string().contains(phrase);
    editor.body().instructions().find(reads_so).expect(phrase)
}

/// The block of this name.
#[track_caller]
pub fn block(editor: &FunctionEditor<'_>, name: &str) -> BlockId {
    let body = editor.body();
    body.blocks().find(|&block| body.names.blocks.get(block) == name.as_bytes()).expect(name)
}

#[track_caller]
pub fn assert_refused<T: std::fmt::Debug>(outcome: Result<T>, phrase: &str) {
    let error = outcome.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidEdit);
    assert!(error.to_string().contains(phrase), "{error}");
}
