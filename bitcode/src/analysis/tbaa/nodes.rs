//! Reading the nodes that tags and their types are made of.

use super::{Verdict, Violation};
use crate::ir::*;

pub type Operands<'a> = &'a [Option<MetadataId>];

/// An integer constant and its width.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Offset {
    pub value: u128,
    pub bits: u32,
}

/// A struct type's fields: a type and an offset each, and in the new format a size.
#[derive(Clone, Copy)]
pub struct Fields<'a> {
    operands: Operands<'a>,
    width: usize,
}

impl<'a> Fields<'a> {
    pub fn of(ty: Operands<'a>, is_new: bool) -> Self {
        let (head, width) = if is_new { (3, 3) } else { (1, 2) };
        Self { operands: ty.get(head..).unwrap_or_default(), width }
    }

    pub fn len(self) -> usize {
        self.operands.len() / self.width
    }

    pub fn get(self, index: usize) -> (Option<MetadataId>, Option<MetadataId>) {
        (self.operands[index * self.width], self.operands[index * self.width + 1])
    }

    pub fn iter(self) -> impl Iterator<Item = Operands<'a>> {
        self.operands.chunks_exact(self.width)
    }
}

pub fn node(view: View<'_>, id: Option<MetadataId>) -> Option<(MetadataId, Operands<'_>)> {
    Some((id?, view.tuple(id?)?))
}

pub fn is_root(operands: Operands<'_>) -> bool {
    operands.len() < 2
}

/// The parent of `{name, parent}` or `{name, parent, 0}`.
pub fn scalar_parent(view: View<'_>, operands: Operands<'_>) -> Option<MetadataId> {
    let (name, parent) = match *operands {
        [name, parent] => (name, parent),
        [name, parent, zero] if offset(view, zero).is_ok_and(|zero| zero.value == 0) => {
            (name, parent)
        }
        _ => return None,
    };
    view.string(name?).and(parent)
}

pub fn offset(view: View<'_>, id: Option<MetadataId>) -> Verdict<Offset> {
    let read = || {
        let constant = view.as_constant(view.wrapped(id?)?)?;
        let Type::Integer { bits } = view[constant.ty] else { return None };
        let value = match &constant.kind {
            ConstantKind::WideInteger(words) if words.len() <= 2 => {
                words.iter().rev().fold(0, |high, &word| high << 64 | u128::from(word as u64))
            }
            _ => constant.as_i64()? as u128 & u128::MAX >> 128u32.saturating_sub(bits),
        };
        Some(Offset { value, bits })
    };
    read().ok_or(Violation::NotConstant)
}
