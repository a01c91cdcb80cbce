//! What the tests share: the fixtures, small edits, and ways to compare files.

mod bodies;
mod outline;

use std::fs;
use std::path::Path;

use bitsmith_bitcode::ir::*;
use bitsmith_bitcode::{Bitcode, Error, Module};

pub use bitsmith_properties::compare::*;
pub use bitsmith_properties::tree::{Block, Item, Record, Tree};

pub use self::bodies::*;
pub use self::outline::outline;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");

/// The tour with a ThinLTO summary and debug info, from each release that compiled it.
pub const TOURS: [&str; 5] = ["tour-9", "tour-14", "tour-19", "tour-22", "tour-23"];

pub fn read(fixture: &str) -> Vec<u8> {
    fs::read(Path::new(FIXTURES).join(fixture).with_extension("bc")).unwrap()
}

pub fn open(fixture: &str) -> Bitcode {
    // The test runner shows this only on failure, where it says which fixture was at fault.
    println!("opening {fixture}");
    parse(read(fixture))
}

/// The names of all fixtures.
pub fn fixtures() -> Vec<String> {
    let files = fs::read_dir(FIXTURES).unwrap().map(|entry| entry.unwrap().file_name());
    let mut names: Vec<_> =
        files.filter_map(|file| Some(file.to_str()?.strip_suffix(".bc")?.to_owned())).collect();
    assert!(names.len() > TOURS.len());
    names.sort();
    names
}

#[track_caller]
pub fn parse(bytes: Vec<u8>) -> Bitcode {
    Bitcode::parse(bytes).unwrap()
}

/// Writes a file, which must give nothing up.
#[track_caller]
pub fn write(file: &mut Bitcode) -> Vec<u8> {
    let written = file.write().unwrap();
    assert_eq!(written.warnings, [""; 0]);
    written.bytes.to_vec()
}

/// The file that results from editing the first module.
#[track_caller]
pub fn edited(file: &Bitcode, edit: impl FnOnce(&mut Module)) -> Bitcode {
    let mut file = file.clone();
    edit(&mut file.modules_mut()[0]);
    parse(write(&mut file))
}

/// The file that results from decoding every module and encoding it afresh.
#[track_caller]
pub fn reencoded(file: &Bitcode) -> Bitcode {
    let mut file = file.clone();
    file.modules_mut().iter_mut().for_each(|module| module.reencode().unwrap());
    parse(write(&mut file))
}

pub fn first(file: &Bitcode) -> &Module {
    &file.modules()[0]
}

#[track_caller]
pub fn find(module: &Module, name: &str) -> GlobalId {
    module.find_global(name).unwrap_or_else(|| panic!("there is no `{name}`"))
}

#[track_caller]
pub fn rename(module: &mut Module, old: &str, new: &str) {
    let id = find(module, old);
    module.global_mut(id).set_name(new);
}

/// Defines a 32-bit variable, which renumbers every constant and local value.
pub fn add_variable(module: &mut Module, name: &str) -> GlobalId {
    let ty = module.types().unwrap().integer(32);
    let initializer = Some(module.add_constant(ty, ConstantKind::Integer(42)).unwrap());
    let kind = GlobalKind::Variable(Variable { initializer, ..Variable::default() });
    module.add_global(Global::new(name, ty, kind))
}

/// Declares a function that returns nothing.
pub fn declare(module: &mut Module, name: &str, parameters: &[TypeId]) -> GlobalId {
    let types = module.types().unwrap();
    let signature = types.function(types.void(), parameters);
    module.add_global(Global::new(name, signature, GlobalKind::Function(Function::default())))
}

/// Inserts an instruction without a result at the start of a function.
pub fn prepend(module: &mut Module, function: GlobalId, op: Op) {
    let inserted = module.edit_body(function, |editor| {
        let entry = editor.body().entry().unwrap();
        editor.body_mut().insert(Position::Start(entry), Instruction { op, ty: None });
        Ok::<_, Error>(())
    });
    inserted.unwrap().expect("the function has a body");
}

/// A call of a function without parameters.
pub fn call(module: &Module, callee: GlobalId) -> Op {
    Op::Call(Box::new(Call {
        signature: module.globals()[callee].value_type,
        callee: callee.into(),
        arguments: Default::default(),
        convention: Default::default(),
        attributes: None,
        tail: None,
        flags: Default::default(),
        bundles: Vec::new(),
    }))
}
