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
