//! Removing the constants and metadata that nothing uses.

use foldhash::HashSet;

use super::Module;
use crate::edit::Usage;
use crate::ir::*;
use crate::{Error, Result};

impl Module {
    /// Removes every constant and item of metadata that nothing uses, in the module and in each
    /// body, so that none of it reaches the file. Gives the globals that something still uses.
    pub fn remove_unused(&mut self) -> Result<HashSet<GlobalId>> {
        let used_by_bodies = self.edit_bodies(
            |_| true,
            |function| {
                let mut outside = Vec::new();
                function.sweep(&mut |reference| {
                    if outside.last() != Some(&reference) {
                        outside.push(reference);
                    }
                });
                Ok::<_, Error>(outside)
            },
        )?;

        let view = self.view()?;
        let mut globals = HashSet::default();
        let note_global = &mut |reference| {
            if let Reference::Value(Value::Global(id)) = reference {
                globals.insert(id);
            }
        };
        let mut usage = Usage::new(view.constants, &view.metadata.items);
        let mut mark = |reference| usage.mark(reference, note_global);
        used_by_bodies.into_iter().flatten().for_each(&mut mark);
        view.metadata.named.iter().for_each(|list| list.nodes.visit(&mut mark));
        for (id, global) in self.globals.iter() {
            global.visit(&mut mark);
            view.metadata
                .attachments
                .get(id)
                .iter()
                .for_each(|attachment| attachment.visit(&mut mark));
        }
        let used = usage.finish(note_global);
        if used.has_garbage {
            used.sweep_constants(self.constants.edit());
            used.sweep_metadata(&mut self.metadata.edit().items);
        }
        Ok(globals)
    }
}
