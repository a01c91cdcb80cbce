//! `invoke`, `landingpad` and `resume`, for the Itanium model of unwinding.

use bitsmith_bitcode::ir::{
    self, BlockId, ClauseKind, ConstantKind, GlobalId, InstructionId, Invoke, Type, TypeId, Value,
};

use crate::Result;
use crate::error::{ensure, invalid, unsupported};
use crate::lir::{CallEnding, Class, Label, Op, Operand, SlotId, Width, Zone};
use crate::lower::Lowering;
use crate::lower::values::{Shape, Val};

impl Lowering<'_> {
    pub(in crate::lower) fn invoke(&mut self, id: InstructionId, invoke: &Invoke) -> Result<()> {
        let action = self.action_of(invoke.unwind)?;
        // The unwinder runs no moves, and liveness knows of no jumps but those in the code.
        let state = self.buffers.flow.state(invoke.unwind);
        let needs_detour = state.has_phis || state.is_lowered;
        let landing = match needs_detour {
            true => self.code.new_label(),
            false => *state.landing.get_or_insert_with(|| self.code.new_label()),
        };
        self.call(id, &invoke.call, Some(CallEnding::Handled { landing, action }))?;
        self.take_edge(id, invoke.normal)?;
        if needs_detour {
            self.land(landing);
            self.take_edge(id, invoke.unwind)?;
        }
        Ok(())
    }

    pub(super) fn land(&mut self, landing: Label) {
        let slot = self.exception_slot();
        self.code.bind(landing);
        self.code.perform(Op::Landing(slot));
    }

    fn exception_slot(&mut self) -> SlotId {
        *self.exception_slot.get_or_insert_with(|| self.code.new_slot(16, 8, Zone::Far))
    }

    pub(in crate::lower) fn landing_pad(&mut self, ty: TypeId) -> Result<Val> {
        let slot = Operand::Slot(self.exception_slot());
        let exception = Val::word(self.code.load(Class::Word, Width::W64, slot, 0));
        let selector =
            Val::new(Shape::integer(32), self.code.load(Class::Word, Width::W32, slot, 8));
        self.aggregate_of(self.shape(ty)?, &[exception, selector])
    }

    pub(in crate::lower) fn resume(&mut self, exception: Value) -> Result<()> {
        let exception = self.extract_member(exception, &[0])?;
        ensure!(exception.shape == Shape::WORD, "what is resumed is no exception");
        self.call_runtime("_Unwind_Resume", &[exception], None);
        self.trap();
        Ok(())
    }

    /// Enters the clauses of a landing pad into the exception table.
    fn action_of(&mut self, pad: BlockId) -> Result<u32> {
        if let Some(known) = self.buffers.flow.state(pad).action {
            return Ok(known);
        }
        let body = self.function.body;
        let first = body
            .instructions_of(pad)
            .map(|id| &body[id].op)
            .find(|op| !matches!(op, ir::Op::Phi { .. }));
        let (cleanup, clauses) = match first {
            Some(ir::Op::LandingPad { cleanup, clauses, .. }) => (*cleanup, clauses),
            Some(funclet @ (ir::Op::CatchSwitch { .. } | ir::Op::CleanupPad { .. })) => {
                unsupported!("the instruction {}", funclet.mnemonic());
            }
            _ => invalid!("an invoke unwinds to no landing pad"),
        };
        let mut selectors = Vec::with_capacity(clauses.len());
        for clause in clauses {
            selectors.push(match clause.kind {
                ClauseKind::Catch => self.catch_selector(clause.value)?,
                ClauseKind::Filter => {
                    let allowed = self.filter_types(clause.value)?;
                    self.buffers.actions.filter(&allowed)
                }
            });
        }
        let action = self.buffers.actions.chain(&selectors, cleanup);
        Ok(*self.buffers.flow.state(pad).action.insert(action))
    }

    /// The number by which the personality routine reports a type.
    pub(in crate::lower) fn catch_selector(&mut self, type_info: Value) -> Result<i32> {
        let type_info = self.type_info(type_info)?;
        Ok(self.buffers.actions.catch(type_info))
    }

    /// `None` stands for every type.
    fn type_info(&self, value: Value) -> Result<Option<GlobalId>> {
        let is_null = self
            .function
            .as_constant(value)
            .is_some_and(|constant| constant.kind == ConstantKind::Null);
        let global = self.function.base_global(value);
        ensure!(is_null || global.is_some(), "a clause names no type");
        Ok(global)
    }

    fn filter_types(&self, filter: Value) -> Result<Vec<Option<GlobalId>>> {
        let Some(filter) = self.function.as_constant(filter) else {
            invalid!("a filter is not constant")
        };
        match (&filter.kind, &self.function.types[filter.ty]) {
            (ConstantKind::Aggregate(types), _) => {
                types.iter().map(|&ty| self.type_info(ty)).collect()
            }
            (_, Type::Array { length: 0, .. }) => Ok(Vec::new()),
            (ConstantKind::Null, Type::Array { .. }) => Ok(vec![None]),
            _ => invalid!("a filter is no array of types"),
        }
    }
}
