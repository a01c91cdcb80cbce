//! Inserting instructions.

use super::FunctionEditor;
use crate::ir::*;
use crate::{Error, Result};

/// Inserts instructions, one after another, at a position in a body.
///
/// It writes what the module's own release expects, so a pass is written once for all of them.
/// Where pointers are typed, it casts them as needed. Instructions get the location of their
/// neighbour, and calls their callee's convention and the funclet that they lie in.
pub struct Builder<'e, 'a> {
    editor: &'e mut FunctionEditor<'a>,
    block: BlockId,
    position: Position,
    location: Option<Location>,
}

impl<'e, 'a> Builder<'e, 'a> {
    pub(super) fn new(editor: &'e mut FunctionEditor<'a>, position: Position) -> Self {
        let body = editor.body();
        let (block, before) = body.resolve(position);
        let neighbour =
            before.or_else(|| body.last_instruction(block)).and_then(|id| body.locations.get(id));
        let location = match neighbour {
            Some(neighbour) => Some(Location { atom_group: 0, atom_rank: 0, ..*neighbour }),
            None => editor.view().subprogram().map(|(scope, _)| Location::new(scope, 0, 0)),
        };
        Self {
            position: before.map_or(Position::End(block), Position::Before),
            block,
            location,
            editor,
        }
    }

    /// Sets the location of the instructions to come.
    pub fn located(self, location: Option<Location>) -> Self {
        Self { location, ..self }
    }

    /// An integer constant of that width.
    pub fn integer(&mut self, bits: u32, value: i64) -> Value {
        self.editor.integer(bits, value)
    }

    /// The editor, for constants and look-ups between two instructions.
    pub fn editor(&mut self) -> &mut FunctionEditor<'a> {
        self.editor
    }

    /// Inserts any operation, exactly as given.
    pub fn insert(&mut self, op: Op) -> Result<InstructionId> {
        let ty = self.editor.view().result_type(&op).map_err(Error::invalid_edit)?;
        if let Some(fault) = self.misplacement(&op) {
            return Err(Error::invalid_edit(fault));
        }
        let body = self.editor.body_mut();
        let id = body.insert(self.position, Instruction { op, ty });
        *body.locations.entry(id) = self.location;
        Ok(id)
    }

    /// Why an operation cannot stand at this position.
    fn misplacement(&self, op: &Op) -> Option<&'static str> {
        let body = self.editor.body();
        let (_, next) = body.resolve(self.position);
        let previous = next.map_or(body.last_instruction(self.block), |next| body.previous(next));
        let [previous_op, next_op] = [previous, next].map(|id| id.map(|id| &body[id].op));
        let is_phi = |op: &Op| matches!(op, Op::Phi { .. });
        Some(if previous_op.is_some_and(Op::is_terminator) {
            "an instruction is added behind its block's terminator"
        } else if op.is_terminator() && next.is_some() {
            "a terminator is added in the middle of a block"
        } else if op.leads_its_block() && !previous_op.is_none_or(is_phi) {
            "a phi or an exception pad is added behind another kind of instruction"
        } else if !is_phi(op) && next_op.is_some_and(Op::leads_its_block) {
            "an instruction is added in front of a phi or an exception pad"
        } else if next.is_some_and(|next| self.editor.follows_required_tail_call(next)) {
            "an instruction is added between a `musttail` call and its return"
        } else {
            return None;
        })
    }

    fn value(&mut self, op: Op) -> Result<Value> {
        self.insert(op).map(Value::Instruction)
    }

    fn types(&self) -> &'a Types {
        self.editor.module.types
    }

    /// A value as the given type: itself, or a pointer cast to another kind of pointer.
    pub fn coerce(&mut self, value: Value, to: TypeId) -> Result<Value> {
        match (self.editor.module.pointer_cast(self.editor.type_of(value)?, to)?, value) {
            (None, _) => Ok(value),
            (Some(op), Value::Global(_) | Value::Constant(_)) => {
                Ok(self.editor.constant(to, ConstantKind::Cast { op, operand: value }))
            }
            (Some(op), _) => self.cast(op, value, to),
        }
    }

    /// A pointer as one to `pointee`, in its own address space.
    fn pointing_to(&mut self, pointee: TypeId, pointer: Value) -> Result<Value> {
        let address_space = self.types()[self.editor.type_of(pointer)?].address_space();
        let address_space =
            address_space.ok_or_else(|| Error::invalid_edit("an address is no pointer"))?;
        self.coerce(pointer, self.types().pointer_to(pointee, address_space))
    }

    fn matching(&mut self, model: Value, value: Value) -> Result<Value> {
        self.coerce(value, self.editor.type_of(model)?)
    }

    /// `add`, `fmul`, `shl` and their like.
    pub fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Result<Value> {
        let right = self.matching(left, right)?;
        self.value(Op::Binary { op, left, right, flags: OpFlags::empty() })
    }

    /// `icmp` or `fcmp`.
    pub fn compare(&mut self, predicate: Predicate, left: Value, right: Value) -> Result<Value> {
        let right = self.matching(left, right)?;
        self.value(Op::Compare { predicate, left, right, flags: OpFlags::empty() })
    }

    /// `select`.
    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Result<Value> {
        let if_false = self.matching(if_true, if_false)?;
        self.value(Op::Select { condition, if_true, if_false, flags: OpFlags::empty() })
    }

    /// `trunc`, `ptrtoint` and their like.
    pub fn cast(&mut self, op: CastOp, operand: Value, to: TypeId) -> Result<Value> {
        self.value(Op::Cast { op, operand, to, flags: OpFlags::empty() })
    }

    /// `phi`. It needs one entry for each edge into its block.
    pub fn phi(&mut self, ty: TypeId, incoming: &[Incoming]) -> Result<Value> {
        if incoming.iter().any(|edge| self.editor.view().type_of(edge.value) != Some(ty)) {
            return Err(Error::invalid_edit("a phi is given a value of another type"));
        }
        self.value(Op::Phi { ty, incoming: incoming.into(), flags: OpFlags::empty() })
    }

    /// Room for one value on the stack. It is promoted to a register only in the entry block.
    pub fn alloca(&mut self, ty: TypeId, align: Align) -> Result<Value> {
        let address_space = self.editor.module.module.data_layout().stack_address_space;
        let (count, options) =
            (self.integer(32, 1), AllocaOptions { align: Some(align), ..AllocaOptions::default() });
        self.value(Op::Alloca { ty, count, options, address_space })
    }

    /// `getelementptr inbounds`.
    pub fn element(
        &mut self,
        source_type: TypeId,
        base: Value,
        indices: &[Value],
    ) -> Result<Value> {
        self.editor.view().indexed_type(source_type, indices).map_err(Error::invalid_edit)?;
        let base = self.pointing_to(source_type, base)?;
        self.value(Op::GetElementPtr {
            source_type,
            base,
            indices: indices.into(),
            flags: GepFlags::IN_BOUNDS,
        })
    }

    /// `load`, at the type's own alignment.
    pub fn load(&mut self, ty: TypeId, pointer: Value) -> Result<Value> {
        let pointer = self.pointing_to(ty, pointer)?;
        self.value(Op::Load { ty, pointer, align: None, volatile: false, atomic: None })
    }

    /// `store`, at the type's own alignment.
    pub fn store(&mut self, value: Value, pointer: Value) -> Result<InstructionId> {
        let pointer = self.pointing_to(self.editor.type_of(value)?, pointer)?;
        self.insert(Op::Store { value, pointer, align: None, volatile: false, atomic: None })
    }

    /// Calls a function, or an alias or ifunc, by its own signature. If it returns a value, the
    /// instruction is that value.
    pub fn call(&mut self, callee: GlobalId, arguments: &[Value]) -> Result<InstructionId> {
        let module = self.editor.module;
        let global = &module[callee];
        let signature = self.types().signature(global.value_type).filter(|signature| {
            let count = signature.parameters.len();
            arguments.len() == count || (signature.variadic && arguments.len() > count)
        });
        let misfit = || {
            Error::invalid_edit(format_args!(
                "`{}` cannot be called with {} arguments",
                global.name(),
                arguments.len()
            ))
        };
        let parameters = signature.ok_or_else(misfit)?.parameters;
        let mut arguments = smallvec::SmallVec::from_slice(arguments);
        for (argument, &parameter) in arguments.iter_mut().zip(parameters) {
            *argument = self.coerce(*argument, parameter)?;
        }
        let object = module.aliasee_object(callee).map(|object| &module[object]);
        let function = object.and_then(Global::as_function);
        // Code generation finds attributes such as `byval` at the callee, but not through an alias.
        let behind_alias = object.filter(|object| {
            matches!(global.kind, GlobalKind::Alias(_)) && object.value_type == global.value_type
        });
        let call = Call {
            signature: global.value_type,
            callee: callee.into(),
            arguments,
            convention: function.map(|function| function.convention).unwrap_or_default(),
            attributes: behind_alias.and_then(|object| object.attributes),
            tail: None,
            flags: OpFlags::empty(),
            bundles: Vec::new(),
        };
        let call = self.insert(Op::Call(Box::new(call)))?;
        self.editor.built_calls.push(call);
        Ok(call)
    }

    /// `br`.
    pub fn branch(&mut self, target: BlockId) -> Result<InstructionId> {
        self.insert(Op::Branch { target })
    }

    /// `br` on a condition.
    pub fn branch_if(
        &mut self,
        condition: Value,
        if_true: BlockId,
        if_false: BlockId,
    ) -> Result<InstructionId> {
        let condition = self.coerce(condition, self.types().bool())?;
        self.insert(Op::BranchIf { condition, if_true, if_false })
    }

    /// `ret`.
    pub fn return_value(&mut self, value: Option<Value>) -> Result<InstructionId> {
        let result = self
            .types()
            .signature(self.editor.body().signature())
            .map(|signature| signature.result);
        let value = match (value, result.filter(|&result| self.types()[result] != Type::Void)) {
            (Some(value), Some(result)) => Some(self.coerce(value, result)?),
            (None, None) => None,
            _ => return Err(Error::invalid_edit("a return does not fit the function's type")),
        };
        self.insert(Op::Return { value })
    }
}
