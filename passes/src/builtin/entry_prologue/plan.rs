//! The edit of each body.

use bitsmith_bitcode::collections::SideTable;
use bitsmith_bitcode::ir::*;
use bitsmith_bitcode::{FunctionEditor, Result};

use super::Prologue;
use super::survey::stays_in_entry;
use crate::side_effects::Corrections;

/// What is to be done to the bodies of a module that is otherwise ready.
pub(super) struct Plan {
    pub hook: GlobalId,
    /// For each function that gets a prologue, what it passes to the hook.
    pub arguments: SideTable<GlobalId, Vec<Argument>>,
    pub corrections: Corrections,
}

pub(super) enum Argument {
    Address(GlobalId),
    Id(u64),
}

impl Plan {
    pub fn affects(&self, function: GlobalId) -> bool {
        self.corrections.affects(function)
    }

    /// Gives the function's new prologue, if it gets one.
    pub fn apply(&self, function: &mut FunctionEditor<'_>) -> Result<Option<Prologue>> {
        if self.affects(function.id()) {
            self.corrections.correct_calls(function);
        }
        let arguments = self.arguments.get(function.id());
        arguments.map(|arguments| self.add_prologue(function, arguments)).transpose()
    }

    fn add_prologue(
        &self,
        function: &mut FunctionEditor<'_>,
        arguments: &[Argument],
    ) -> Result<Prologue> {
        let view = function.view();
        let start = view.body.entry().expect("a decoded body has a block");
        let moved: Vec<_> =
            view.body.instructions_of(start).filter(|&id| stays_in_entry(view, id)).collect();
        let location = view
            .subprogram()
            .map(|(scope, subprogram)| Location::new(scope, subprogram.scope_line, 0));

        let entry = function.add_block(Some(start));
        function.move_to(&moved, Position::End(entry));
        let mut builder = function.at(Position::End(entry)).located(location);
        let arguments = arguments.iter().map(|argument| match *argument {
            Argument::Address(global) => global.into(),
            Argument::Id(id) => builder.integer(64, id as i64),
        });
        let arguments: Vec<_> = arguments.collect();
        let call = builder.call(self.hook, &arguments)?;
        builder.branch(start)?;
        let result = function.body()[call].ty.map(|_| call.into());
        Ok(Prologue { function: function.id(), call, result, start })
    }
}
