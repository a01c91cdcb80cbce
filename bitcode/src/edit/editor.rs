//! The handle through which a pass edits one body.

use crate::ir::*;

/// One body, open for editing, in a module that stands still.
pub struct FunctionEditor<'a> {
    module: View<'a>,
    id: GlobalId,
    body: &'a mut Body,
    is_edited: bool,
}

impl<'a> FunctionEditor<'a> {
    pub(crate) fn new(module: View<'a>, id: GlobalId, body: &'a mut Body) -> Self {
        Self { module, id, body, is_edited: false }
    }

    /// The function.
    pub fn id(&self) -> GlobalId {
        self.id
    }

    /// Looks up the ids of the module and of this body.
    pub fn view(&self) -> FunctionView<'_> {
        self.module.within(self.id, self.body)
    }

    /// The body.
    pub fn body(&self) -> &Body {
        self.body
    }

    /// The body, for edits that nothing checks. It counts as edited from now on.
    pub fn body_mut(&mut self) -> &mut Body {
        self.is_edited = true;
        self.body
    }

    /// Says whether the body was edited.
    pub(crate) fn finish(self) -> bool {
        self.is_edited
    }
}
