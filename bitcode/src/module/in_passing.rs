//! Editing bodies on their way out, so that only one for each thread is ever in memory.

use foldhash::HashSet;

use super::Module;
use crate::ir::*;
use crate::{FunctionEditor, Result};

/// An edit of any one body of a module. See [`Bitcode::write_with`](crate::Bitcode::write_with).
pub type BodyEdit = dyn Fn(&mut FunctionEditor<'_>) -> Result<()> + Send + Sync;

/// For each module of a file, the edit of its bodies, if there is one.
pub type BodyEdits = Vec<Option<Box<BodyEdit>>>;

impl Module {
    /// Edits the bodies that are in memory anyway, and those whose blocks the module's constants
    /// name, since such a block's new number is needed before its body is written.
    pub(crate) fn edit_ahead(&mut self, edit: &BodyEdit) -> Result<()> {
        let view = self.view()?;
        let addressed = view.constants.values().filter_map(|constant| match &constant.kind {
            ConstantKind::BlockAddress(address) => view.base_global(address.function),
            _ => None,
        });
        let mut chosen: HashSet<_> = addressed.collect();
        for &function in &chosen {
            self.body(function)?;
        }
        chosen.extend(self.body_slots().filter(|slot| slot.is_kept()).map(|slot| slot.function));
        self.edit_bodies(|function| chosen.contains(&function), edit).map(drop)
    }

    /// Edits the bodies that [`Self::edit_ahead`] left to the writer.
    pub(crate) fn edit_the_rest(&mut self, edit: &BodyEdit) -> Result<()> {
        let rest = self.body_slots().filter(|slot| !slot.is_kept());
        let rest: HashSet<_> = rest.map(|slot| slot.function).collect();
        self.edit_bodies(|function| rest.contains(&function), edit).map(drop)
    }

    /// Whether a function has a body that is not in memory.
    pub(crate) fn has_unread_body(&self, function: GlobalId) -> bool {
        self.bodies.get(function).is_some_and(|slot| !slot.is_kept())
    }
}
