//! The handle through which a pass edits one body.

use foldhash::HashMap;

use super::Builder;
use crate::ir::*;
use crate::{Error, Result};

/// One body, open for editing, in a module that stands still.
///
/// Its methods keep phis and debug info in step with each edit. Globals, attribute lists and
/// anything else of the module that the edit needs are added beforehand.
pub struct FunctionEditor<'a> {
    pub(super) module: View<'a>,
    id: GlobalId,
    pub(super) body: &'a mut Body,
    is_edited: bool,
    /// Those added through this editor, so that each is added once.
    constants: HashMap<Constant, ConstantId>,
    /// The calls that a [`Builder`] has made.
    pub(super) built_calls: Vec<InstructionId>,
}

impl<'a> FunctionEditor<'a> {
    pub(crate) fn new(module: View<'a>, id: GlobalId, body: &'a mut Body) -> Self {
        Self {
            module,
            id,
            body,
            is_edited: false,
            constants: HashMap::default(),
            built_calls: Vec::new(),
        }
    }

    /// Tidies up, and says whether the body was edited.
    pub(crate) fn finish(mut self) -> bool {
        if self.is_edited {
            self.place_calls_in_funclets();
            self.mend_debug_values();
        }
        self.is_edited
    }

    /// Whether anything has been changed through this editor.
    pub fn is_edited(&self) -> bool {
        self.is_edited
    }

    /// The function.
    pub fn id(&self) -> GlobalId {
        self.id
    }

    /// Looks up the ids of the module and of this body.
    #[inline]
    pub fn view(&self) -> FunctionView<'_> {
        self.module.within(self.id, self.body)
    }

    /// Looks up the ids of the module, for longer than one edit.
    pub fn module(&self) -> View<'a> {
        self.module
    }

    /// The body.
    #[inline]
    pub fn body(&self) -> &Body {
        self.body
    }

    /// The body, for edits that nothing checks. It counts as edited from now on.
    #[inline]
    pub fn body_mut(&mut self) -> &mut Body {
        self.is_edited = true;
        self.body
    }

    /// The type of a value.
    pub fn type_of(&self, value: Value) -> Result<TypeId> {
        self.view().type_of(value).ok_or_else(|| {
            Error::invalid_edit(format_args!("{value:?} is no value of this function"))
        })
    }

    /// A constant for use in this body.
    pub fn constant(&mut self, ty: TypeId, kind: ConstantKind) -> Value {
        self.is_edited = true;
        let entry = self.constants.entry(Constant { ty, kind });
        Value::Constant(
            *entry.or_insert_with_key(|constant| self.body.constants.push(constant.clone())),
        )
    }

    /// An integer constant of that width, cut or sign-extended to fit.
    pub fn integer(&mut self, bits: u32, value: i64) -> Value {
        self.constant(self.module.types.integer(bits), ConstantKind::integer(bits, value))
    }

    /// Starts inserting instructions at a position.
    pub fn at(&mut self, position: Position) -> Builder<'_, 'a> {
        Builder::new(self, position)
    }

    /// Changes what an instruction does. Its users stay, so the type of its result must too.
    ///
    /// The edges that a terminator loses leave the phis of their targets. Entries for the edges
    /// that it gains are the caller's to add.
    pub fn replace(&mut self, id: InstructionId, op: Op) -> Result<()> {
        let old = &self.body[id];
        if self.view().result_type(&op).map_err(Error::invalid_edit)? != old.ty {
            return Err(Error::invalid_edit("an instruction is replaced by one of another type"));
        }
        let role = |op: &Op| (op.is_terminator(), op.leads_its_block());
        if role(&op) != role(&old.op) {
            return Err(Error::invalid_edit(
                "an instruction is replaced by one that belongs elsewhere in a block",
            ));
        }
        let body = self.body_mut();
        let old = std::mem::replace(&mut body[id].op, op);
        // They describe the old operation.
        body.attachments.remove(id);
        body.instructions.unknown_operands.remove(id);
        self.forget_lost_edges(id, &old);
        Ok(())
    }

    /// Whether only a cast may lie between a `musttail` call and this instruction.
    pub(super) fn follows_required_tail_call(&self, id: InstructionId) -> bool {
        let earlier = std::iter::successors(self.body.previous(id), |&id| self.body.previous(id));
        earlier.take(2).any(
            |id| matches!(&self.body[id].op, Op::Call(call) if call.tail == Some(TailCall::Must)),
        )
    }

    /// Replaces every use in this body of each first value by the second, of the same type.
    /// The whole body is looked at, so make all replacements in one call.
    pub fn replace_all_uses(
        &mut self,
        pairs: impl IntoIterator<Item = (Value, Value)>,
    ) -> Result<()> {
        let replacements: HashMap<_, _> = pairs.into_iter().collect();
        for (&old, &new) in &replacements {
            if self.type_of(old)? != self.type_of(new)? {
                return Err(Error::invalid_edit("a value is used in place of one of another type"));
            }
        }
        let replace =
            |value: &mut Value| *value = replacements.get(value).copied().unwrap_or(*value);
        // A constant cannot use an argument or an instruction.
        let mut constants = std::mem::take(&mut self.body_mut().constants);
        self.body.for_each_value_mut(replace);
        for (_, constant) in constants.iter_mut() {
            constant.kind.for_each_value_mut(|value| {
                if let Some(new @ (Value::Global(_) | Value::Constant(_))) = replacements.get(value)
                {
                    *value = *new;
                }
            });
        }
        self.body.constants = constants;
        self.forget_constants();
        Ok(())
    }

    /// For when those that were added may have changed or gone.
    pub(super) fn forget_constants(&mut self) {
        self.constants.clear();
    }

    /// Removes instructions, given in their order. Only debug info may still use their results,
    /// and it will say that the value is gone.
    pub fn remove(&mut self, ids: &[InstructionId]) {
        self.leave_debug_records(ids);
        ids.iter().for_each(|&id| _ = self.body_mut().remove(id));
    }

    /// Moves instructions, given in their order, to a position.
    pub fn move_to(&mut self, ids: &[InstructionId], position: Position) {
        self.leave_debug_records(ids);
        let (block, mut before) = self.body.resolve(position);
        // One that is moved itself cannot mark the place.
        while let Some(moved) = before.filter(|next| ids.contains(next)) {
            before = self.body.next(moved);
        }
        let position = before.map_or(Position::End(block), Position::Before);
        ids.iter().for_each(|&id| self.body_mut().move_to(id, position));
    }

    /// Debug records describe a point in the program, so they stay when their instruction leaves.
    fn leave_debug_records(&mut self, leaving: &[InstructionId]) {
        let mut carried = Vec::new();
        for (index, &id) in leaving.iter().enumerate() {
            carried.extend_from_slice(self.body.debug_records.get(id));
            self.body.debug_records.remove(id);
            match self.body.next(id) {
                Some(next) if leaving.get(index + 1) == Some(&next) || carried.is_empty() => {}
                Some(next) => {
                    carried.extend_from_slice(self.body.debug_records.get(next));
                    self.body.debug_records.set(next, carried.drain(..));
                }
                None => carried.clear(),
            }
        }
    }
}
