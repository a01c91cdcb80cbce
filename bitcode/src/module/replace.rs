//! Replacing every use of a global or a constant.

use foldhash::HashMap;

use super::Module;
use crate::ir::*;
use crate::{Error, Result};

impl Module {
    /// Replaces every use of each first value by the second, in globals, constants, metadata and
    /// bodies. Both are globals or constants of the module. Pointers are cast as needed.
    ///
    /// Every body is looked at, so make all replacements in one call.
    pub fn replace_all_uses(
        &mut self,
        pairs: impl IntoIterator<Item = (Value, Value)>,
    ) -> Result<()> {
        let mut pairs = pairs.into_iter().peekable();
        if pairs.peek().is_none() {
            return Ok(());
        }
        let first_cast = self.constants()?.next_id();
        let mut replacements = HashMap::default();
        for (old, new) in pairs {
            let ty = self.view()?.type_of(old).ok_or_else(|| not_of_the_module(old))?;
            replacements.insert(old, self.pointer_cast(new, ty)?);
        }
        let replacement = Replacement(replacements);

        for id in self.globals.ids_where(|global| replacement.affects(global)) {
            replacement.apply(self.global_mut(id));
        }
        if self.constants()?.values().any(|constant| replacement.affects(&constant.kind)) {
            let earlier = self.constants_mut()?.iter_mut().filter(|(id, _)| *id < first_cast);
            earlier.for_each(|(_, constant)| replacement.apply(&mut constant.kind));
        }
        if self.metadata()?.items.values().any(|item| replacement.affects(item)) {
            self.metadata_mut()?.items.iter_mut().for_each(|(_, item)| replacement.apply(item));
        }
        self.edit_bodies(
            |_| true,
            |function| {
                if replacement.affects(function.body()) {
                    replacement.apply(function.body_mut());
                }
                Ok::<_, Error>(())
            },
        )?;
        Ok(())
    }

    /// A global or a constant of the module as another pointer type, or itself if it has that type.
    pub fn pointer_cast(&mut self, value: Value, to: TypeId) -> Result<Value> {
        let view = self.view()?;
        match view.pointer_cast(view.type_of(value).ok_or_else(|| not_of_the_module(value))?, to)? {
            Some(op) => self.add_constant(to, ConstantKind::Cast { op, operand: value }),
            None => Ok(value),
        }
    }
}

impl View<'_> {
    /// The cast between two pointer types, or `None` if the types are the same.
    pub(crate) fn pointer_cast(&self, from: TypeId, to: TypeId) -> Result<Option<CastOp>> {
        match (self[from].address_space(), self[to].address_space()) {
            _ if from == to => Ok(None),
            (Some(from), Some(to)) => {
                Ok(Some(if from == to { CastOp::Bitcast } else { CastOp::AddressSpace }))
            }
            _ => Err(Error::invalid_edit("a value is used in place of one of another type")),
        }
    }
}

fn not_of_the_module(value: Value) -> Error {
    Error::invalid_edit(format_args!("{value:?} is no global or constant of the module"))
}

struct Replacement(HashMap<Value, Value>);

impl Replacement {
    fn affects(&self, user: &impl Visit) -> bool {
        let mut is_affected = false;
        user.for_each_value(|value| {
            is_affected |= matches!(value, Value::Global(_) | Value::Constant(_))
                && self.0.contains_key(&value);
        });
        is_affected
    }

    fn apply(&self, user: &mut impl Visit) {
        user.for_each_value_mut(|value| *value = self.0.get(value).copied().unwrap_or(*value));
    }
}
