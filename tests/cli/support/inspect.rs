//! Looking into an output.

use bitsmith::bitcode::Module;

/// The names of a module's globals in the IR, in its order.
pub fn global_names(module: &Module) -> Vec<String> {
    let names = module.globals().values().map(|global| String::from_utf8_lossy(global.name()));
    names.map(String::from).collect()
}

/// How many instructions have an attachment of a kind.
pub fn count_attachments(module: &Module, kind: &str) -> usize {
    let kind = module.header().kinds.find(kind).unwrap();
    let bodies = module.defined_functions().map(|id| module.body(id).unwrap().unwrap().body);
    let attachments = bodies.flat_map(|body| body.attachments.values());
    attachments.filter(|attachment| attachment.kind == kind).count()
}

/// The text of a function's instructions, block by block.
#[track_caller]
pub fn blocks_of(module: &Module, function: &str) -> Vec<Vec<String>> {
    let function = module.body(module.find_global(function).unwrap()).unwrap().unwrap();
    let text = |block| {
        let instructions = function.body.instructions_of(block);
        instructions.map(|id| function.display(id).to_string()).collect()
    };
    function.body.blocks().map(text).collect()
}

/// The text of a variable's initializer, with its type.
#[track_caller]
pub fn initializer_text(module: &Module, variable: &str) -> String {
    let view = module.view().unwrap();
    let variable = view[module.find_global(variable).unwrap()].as_variable().unwrap();
    view.display(variable.initializer.unwrap()).to_string()
}
