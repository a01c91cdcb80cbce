//! Which exception handler a block lies in, where handlers are funclets as on Windows.
//!
//! A call inside one must name it in a bundle, or code generation deletes the call.

use super::FunctionEditor;
use crate::collections::SideTable;
use crate::ir::*;

/// The pad of the funclet that each block lies in, or `None` for the function's own code.
#[derive(Default)]
pub(super) struct Funclets(SideTable<BlockId, Option<InstructionId>>);

impl FunctionEditor<'_> {
    /// The bundle that a call in this block needs.
    pub(super) fn funclet_bundle(&mut self, block: BlockId) -> Option<Bundle> {
        self.view().global().as_function()?.personality?;
        if self.body.entry() == Some(block) {
            return None;
        }
        if self.funclets.0.get(block).is_none() {
            self.funclets = Funclets::of(self.body);
        }
        let pad = (*self.funclets.0.get(block)?)?;
        Some(Bundle {
            tag: self.module.header().bundle_tags.find("funclet")?,
            inputs: vec![pad.into()],
        })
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
        body.blocks().for_each(|block| _ = pads.entry(block).get_or_insert(None));
        Self(pads)
    }
}
