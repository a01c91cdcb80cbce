//! Who uses what, spelled without the ids that renumbering changes.

use std::collections::BTreeMap;
use std::mem::discriminant;

use bitsmith_bitcode::Module;
use bitsmith_bitcode::ir::*;

/// How many references are followed. Metadata has cycles, and a wrong id shows well before this.
const DEPTH: usize = 3;

/// For each global and each list of metadata, lines that describe what it refers to.
pub fn outline(module: &Module) -> BTreeMap<String, Vec<String>> {
    let view = module.view().unwrap();
    let mut outline = BTreeMap::<_, Vec<_>>::new();
    for (id, global) in module.globals().iter() {
        let lines = outline.entry(global.name().to_string()).or_default();
        lines.push(references(view, global, DEPTH));
        lines.extend(attachments(view, view.metadata.attachments.get(id)));
        lines.extend(module.body(id).unwrap().into_iter().flat_map(body));
    }
    for list in &view.metadata.named {
        let nodes = list.nodes.iter().map(|&node| describe(view, Reference::Metadata(node), DEPTH));
        outline.insert(format!("!{}", list.name), nodes.collect());
    }
    outline
}

fn body(function: FunctionView<'_>) -> Vec<String> {
    let (view, body) = (*function, function.body);
    let mut lines: Vec<_> = attachments(view, &body.function_attachments).collect();
    for id in body.instructions() {
        lines.push(format!("{} {}", body[id].op.mnemonic(), references(view, &body[id].op, DEPTH)));
        lines.extend(attachments(view, body.attachments.get(id)));
        lines.extend(body.debug_records.get(id).iter().map(|debug| references(view, debug, DEPTH)));
        if let Some(location) = body.locations.get(id) {
            let scope = describe(view, Reference::Metadata(location.scope), DEPTH);
            lines.push(format!("{}:{} in {scope}", location.line, location.column));
        }
    }
    lines
}

fn attachments(view: View<'_>, attachments: &[Attachment]) -> impl Iterator<Item = String> {
    attachments.iter().map(move |attachment| {
        let node = describe(view, Reference::Metadata(attachment.node), DEPTH);
        format!("!{} {node}", view.header().kinds.get(attachment.kind).unwrap())
    })
}

fn references(view: View<'_>, user: &impl Visit, depth: usize) -> String {
    let mut parts = Vec::new();
    if depth > 0 {
        user.visit(&mut |reference| parts.push(describe(view, reference, depth - 1)));
    }
    format!("({})", parts.join(", "))
}

fn describe(view: View<'_>, reference: Reference, depth: usize) -> String {
    match reference {
        Reference::Value(Value::Global(id)) => format!("@{}", view[id].name()),
        Reference::Value(Value::Constant(id)) => {
            let Constant { ty, kind } = &view[id];
            let mut is_leaf = true;
            kind.for_each_value(|_| is_leaf = false);
            let contents =
                if is_leaf { format!("{kind:?}") } else { references(view, kind, depth) };
            format!("{ty:?} {contents}")
        }
        Reference::Metadata(id) | Reference::Value(Value::Metadata(id)) => match &view[id] {
            Metadata::String(text) => format!("!{text:?}"),
            item => format!("{:?}{}", discriminant(item), references(view, item, depth)),
        },
        // Types, blocks, arguments and instructions keep their ids when the module grows.
        other => format!("{other:?}"),
    }
}
