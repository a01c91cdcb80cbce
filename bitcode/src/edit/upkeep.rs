//! Tidying a body after edits.

use super::FunctionEditor;
use crate::collections::{Arena, Id};
use crate::ir::*;

impl FunctionEditor<'_> {
    /// Debug info may outlive the value that it describes, or come to precede it.
    pub(super) fn mend_debug_values(&mut self) {
        if self.body.instructions.len() < self.body.instructions.slots() {
            let wraps_gone = |item: &Metadata| match *item {
                Metadata::Value(Value::Instruction(id)) => self.body.get(id).is_none(),
                _ => false,
            };
            for id in self.body.metadata.ids_where(wraps_gone) {
                self.body.metadata[id] = Metadata::Value(self.gone());
            }
        }
        if self.body.debug_records.is_empty() {
            return;
        }
        // The short form of a record can name only a value that is already defined.
        let mut is_defined = vec![false; self.body.instructions.slots()];
        let mut misplaced = Vec::new();
        for id in self.body.instructions() {
            is_defined[id.index()] = true;
            for (place, record) in self.body.debug_records.get(id).iter().enumerate() {
                if let DebugRecord::Value { value: Value::Instruction(used), .. } = *record
                    && is_defined.get(used.index()) != Some(&true)
                {
                    misplaced.push((id, place, used));
                }
            }
        }
        for (id, place, used) in misplaced {
            let used = if self.body.get(used).is_some() { used.into() } else { self.gone() };
            let wrapped = self.body.metadata.push(Metadata::Value(used));
            if let DebugRecord::Value { value, .. } =
                &mut self.body.debug_records.get_mut(id)[place]
            {
                *value = Value::Metadata(wrapped);
            }
        }
    }

    fn gone(&mut self) -> Value {
        self.constant(self.module.types.bool(), ConstantKind::Undef)
    }

    /// Removes the body's own constants and metadata that nothing uses any more.
    pub fn remove_unused(&mut self) {
        self.sweep(&mut |_| {});
    }

    /// Like [`Self::remove_unused`], and reports what the body uses of the module, with repeats.
    pub(crate) fn sweep(&mut self, outside: &mut impl FnMut(Reference)) {
        let body = &*self.body;
        let mut usage = Usage::new(&body.constants, &body.metadata);
        let mut mark = |reference| usage.mark(reference, outside);
        body.instructions.values().for_each(|instruction| instruction.op.visit(&mut mark));
        body.function_attachments.visit(&mut mark);
        body.attachments.values().for_each(|attachment| attachment.visit(&mut mark));
        body.locations.values().for_each(|location| location.visit(&mut mark));
        body.debug_records.values().for_each(|record| record.visit(&mut mark));
        let used = usage.finish(outside);
        if used.has_garbage {
            self.forget_constants();
            let body = self.body_mut();
            used.sweep_constants(&mut body.constants);
            used.sweep_metadata(&mut body.metadata);
        }
    }
}

/// Marks what is reachable among the constants and metadata of one scope: a body, or the module.
pub(crate) struct Usage<'a> {
    constants: &'a Arena<ConstantId, Constant>,
    metadata: &'a Arena<MetadataId, Metadata>,
    used: Used,
    pending: Vec<Reference>,
}

/// What is reachable, by slot.
pub(crate) struct Used {
    constants: Vec<bool>,
    metadata: Vec<bool>,
    pub has_garbage: bool,
}

impl<'a> Usage<'a> {
    pub fn new(
        constants: &'a Arena<ConstantId, Constant>,
        metadata: &'a Arena<MetadataId, Metadata>,
    ) -> Self {
        let used = Used {
            constants: vec![false; constants.slots()],
            metadata: vec![false; metadata.slots()],
            has_garbage: false,
        };
        Self { constants, metadata, used, pending: Vec::new() }
    }

    /// Globals, and constants and metadata of another scope, go to `outside`.
    #[inline]
    pub fn mark(&mut self, reference: Reference, outside: &mut impl FnMut(Reference)) {
        let flag = match reference {
            Reference::Value(Value::Constant(id)) => {
                self.used.constants.get_mut(self.constants.slot(id))
            }
            Reference::Metadata(id) | Reference::Value(Value::Metadata(id)) => {
                self.used.metadata.get_mut(self.metadata.slot(id))
            }
            Reference::Value(Value::Global(_)) => None,
            _ => return,
        };
        match flag {
            Some(true) => {}
            Some(is_used) => {
                *is_used = true;
                self.pending.push(reference);
            }
            None => outside(reference),
        }
    }

    /// Follows everything that has been marked.
    pub fn finish(mut self, outside: &mut impl FnMut(Reference)) -> Used {
        let (constants, metadata, mut reached) = (self.constants, self.metadata, 0);
        while let Some(reference) = self.pending.pop() {
            let mut mark = |inner| self.mark(inner, outside);
            let visited = match reference {
                Reference::Value(Value::Constant(id)) => {
                    constants.get(id).map(|constant| constant.kind.visit(&mut mark))
                }
                Reference::Metadata(id) | Reference::Value(Value::Metadata(id)) => {
                    metadata.get(id).map(|item| item.visit(&mut mark))
                }
                _ => None,
            };
            reached += usize::from(visited.is_some());
        }
        Used { has_garbage: reached < constants.len() + metadata.len(), ..self.used }
    }
}

impl Used {
    pub fn sweep_constants(&self, constants: &mut Arena<ConstantId, Constant>) {
        constants.retain_slots(&self.constants);
    }

    pub fn sweep_metadata(&self, metadata: &mut Arena<MetadataId, Metadata>) {
        metadata.retain_slots(&self.metadata);
    }
}
