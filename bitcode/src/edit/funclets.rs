//! Which exception handler a block lies in, where handlers are funclets as on Windows.
//!
//! A call inside one must name it in a bundle, or code generation deletes the call.

use super::FunctionEditor;
use crate::collections::SideTable;
use crate::ir::*;

/// The pad of the funclet that each reachable block lies in, or `None` for the function's own code.
struct Funclets(SideTable<BlockId, Option<InstructionId>>);

impl FunctionEditor<'_> {
    /// Gives the builder's calls their bundles. A block's funclet is known only once something
    /// branches to it, so this waits for the end of the edit.
    pub(super) fn place_calls_in_funclets(&mut self) {
        let has_handlers =
            self.view().global().as_function().is_some_and(|this| this.personality.is_some());
        let body = &mut *self.body;
        self.built_calls
            .retain(|&call| body.get(call).is_some() && Some(body.block_of(call)) != body.entry());
        if !has_handlers || self.built_calls.is_empty() {
            return;
        }
        let Some(tag) = self.module.header().bundle_tags.find("funclet") else { return };
        let Funclets(pads) = Funclets::of(body);
        for &id in &self.built_calls {
            if let Some(&Some(pad)) = pads.get(body.block_of(id))
                && let Some(call) = body[id].op.as_call_mut()
                && call.bundles.iter().all(|bundle| bundle.tag != tag)
            {
                call.bundles.push(Bundle { tag, inputs: vec![pad.into()] });
            }
        }
    }
}

impl Funclets {
    fn of(body: &Body) -> Self {
        let as_pad = |value| {
            if let Value::Instruction(id) = value {
                body.get(id).map(|pad| (id, &pad.op))
            } else {
                None
            }
        };
        let parent_of = |pad| match as_pad(pad)? {
            (_, Op::CatchPad { parent, .. } | Op::CatchSwitch { parent, .. }) => Some(*parent),
            _ => None,
        };
        let mut pads = SideTable::default();
        let mut pending: Vec<_> = body.entry().map(|entry| (entry, None)).into_iter().collect();
        while let Some((block, inherited)) = pending.pop() {
            if pads.get(block).is_some() || !body.has_block(block) {
                continue;
            }
            let opens = |&id: &InstructionId| {
                matches!(body[id].op, Op::CatchPad { .. } | Op::CleanupPad { .. })
            };
            let pad = body
                .instructions_of(block)
                .find(|&id| !matches!(body[id].op, Op::Phi { .. }))
                .filter(opens)
                .or(inherited);
            pads.insert(block, pad);
            let Some(exit) = body.terminator(block).map(|exit| &body[exit].op) else { continue };
            // Leaving a catch handler goes back to where its `catchswitch` stands.
            let onward = match exit {
                Op::CatchReturn { pad, .. } => {
                    parent_of(*pad).and_then(parent_of).and_then(as_pad).map(|(id, _)| id)
                }
                _ => pad,
            };
            exit.for_each_successor(|successor| pending.push((successor, onward)));
        }
        Self(pads)
    }
}
