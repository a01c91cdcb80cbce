//! The names of globals, arguments, blocks and results, and the numbers of those without one.

use std::fmt::{self, Formatter};

use super::{DANGLING, Printer, visible_part};
use crate::Name;
use crate::collections::SideTable;
use crate::ir::*;

pub(super) type Numbers<I> = SideTable<I, usize>;

/// The numbers that LLVM gives to the unnamed things of one body.
#[derive(Default)]
pub(super) struct LocalNumbers {
    arguments: Vec<usize>,
    blocks: Numbers<BlockId>,
    instructions: Numbers<InstructionId>,
}

impl LocalNumbers {
    fn new(body: &Body, arguments: usize) -> Self {
        let (mut numbers, mut count) = (Self::default(), 0);
        let mut number = |name: &[u8]| {
            let number = count;
            count += usize::from(name.is_empty());
            number
        };
        numbers.arguments =
            (0..arguments as u32).map(|at| number(argument_name(body, at))).collect();
        for block in body.blocks().filter(|&block| body.has_block(block)) {
            numbers.blocks.insert(block, number(body.names.blocks.get(block)));
            let has_result = |id: &_| body.get(*id).is_some_and(|found| found.ty.is_some());
            for id in body.instructions_of(block).filter(has_result) {
                numbers.instructions.insert(id, number(body.names.instructions.get(id)));
            }
        }
        numbers
    }

    fn get(&self, value: Value) -> Option<usize> {
        match value {
            Value::Argument(index) => self.arguments.get(index as usize).copied(),
            Value::Block(block) => self.blocks.get(block).copied(),
            Value::Instruction(id) => self.instructions.get(id).copied(),
            _ => None,
        }
    }
}

impl Printer<'_> {
    pub(super) fn write_global_name(&self, id: GlobalId, out: &mut Formatter<'_>) -> fmt::Result {
        let Some(global) = self.view.globals().get(id) else { return out.write_str(DANGLING) };
        let numbers = self.shared_globals.unwrap_or(&self.globals);
        let number = || numbers.get_or_init(|| number_globals(self.view)).get(id).copied();
        write_name('@', global.name(), number, out)
    }

    pub(super) fn write_local_name(&self, value: Value, out: &mut Formatter<'_>) -> fmt::Result {
        let Some(body) = self.view.locals else { return out.write_str(DANGLING) };
        let name = match value {
            Value::Argument(index) => argument_name(body, index),
            Value::Block(block) => body.names.blocks.get(block),
            Value::Instruction(id) => body.names.instructions.get(id),
            _ => &[],
        };
        let numbers = || LocalNumbers::new(body, self.parameters().len());
        write_name('%', name, || self.locals.get_or_init(numbers).get(value), out)
    }

    /// Like [`View::type_of`], but safe on a body whose signature dangles.
    pub(super) fn type_of(&self, value: Value) -> Option<TypeId> {
        match value {
            Value::Argument(index) => self.parameters().get(index as usize).copied(),
            _ => self.view.type_of(value),
        }
    }

    fn parameters(&self) -> &[TypeId] {
        match self.view.locals.and_then(|body| self.view.types.get(body.signature())) {
            Some(Type::Function { parameters, .. }) => parameters,
            _ => &[],
        }
    }
}

fn argument_name(body: &Body, index: u32) -> &[u8] {
    body.names.arguments.get(&index).map_or(&[], |name| name)
}

fn number_globals(view: View<'_>) -> Numbers<GlobalId> {
    let mut unnamed: Vec<_> =
        view.globals().iter().filter(|(_, global)| global.name().is_empty()).collect();
    unnamed.sort_by_key(|(_, global)| match global.kind {
        GlobalKind::Variable(_) => 0,
        GlobalKind::Alias(_) => 1,
        GlobalKind::Ifunc(_) => 2,
        GlobalKind::Function(_) => 3,
    });
    let mut numbers = Numbers::default();
    unnamed.iter().enumerate().for_each(|(number, &(id, _))| numbers.insert(id, number));
    numbers
}

/// Writes a name, in quotes if it needs them, or for an empty one the number.
pub(super) fn write_name(
    sigil: char,
    name: &[u8],
    number: impl FnOnce() -> Option<usize>,
    out: &mut Formatter<'_>,
) -> fmt::Result {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"-._".contains(byte);
    let name = visible_part(name);
    match name {
        [] => match number() {
            Some(number) => write!(out, "{sigil}{number}"),
            None => out.write_str(DANGLING),
        },
        [first, ..] if !first.is_ascii_digit() && name.iter().all(is_plain) => {
            write!(out, "{sigil}{}", Name::escape(name))
        }
        _ => write!(out, "{sigil}\"{}\"", Name::escape(name)),
    }
}
