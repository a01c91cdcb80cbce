//! The function's own side of its calls: parameters, further arguments and the result.

use bitsmith_bitcode::ir::{CallingConvention, TypeId, Value};

use super::pieces::{Cargo, Peer, Pieces, push_piece};
use super::{Results, check_convention};
use crate::error::{ensure, invalid, unsupported};
use crate::lir::{Access, Move, Op, Operand, Span};
use crate::lower::Lowering;
use crate::lower::values::{Shape, Val};
use crate::module::Extension;
use crate::target::{ArgumentUse, PieceKind};
use crate::{Result, limits};

/// What the function was called with, and how it returns.
#[derive(Default)]
pub struct OwnCall {
    pub(super) results: Results,
    result_extension: Option<Extension>,
    /// Where the caller wants the result.
    pub(super) result_address: Option<Operand>,
    pub(super) named: ArgumentUse,
    /// The registers that may hold further arguments, as they were received.
    pub(super) further: Vec<Move>,
    saved_registers: Option<Operand>,
}

impl Lowering<'_> {
    pub(in crate::lower) fn receive_parameters(&mut self) -> Result<()> {
        let (global, target) = (self.function.global(), self.context.target);
        let convention =
            global.as_function().map_or(CallingConvention::C, |function| function.convention);
        check_convention(convention)?;
        // Callers that LLVM compiled would expect more registers to survive. The optimiser makes a
        // function cold only if it sees every caller.
        let saves_more = match convention {
            CallingConvention::COLD => !global.linkage.is_local(),
            other => {
                matches!(other, CallingConvention::PRESERVE_MOST | CallingConvention::PRESERVE_ALL)
            }
        };
        if saves_more {
            unsupported!("defining a function with the convention {convention}");
        }
        let Some(signature) = self.function.types.signature(self.function.body.signature()) else {
            invalid!("a function has no function type");
        };
        let attributes = self.context.call_attributes(global.attributes)?;
        let peer = Peer::of(Some(global), convention);
        let results = self.plan_results(signature.result, convention, peer)?;

        let mut pieces = Pieces::new();
        if results.are_in_memory {
            push_piece(&mut pieces, PieceKind::Word);
        }
        for (index, &ty) in signature.parameters.iter().enumerate() {
            match attributes.parameter(index) {
                Some(passing) if passing.by_value.is_some() => {
                    push_piece(&mut pieces, self.copied_piece(passing, Some(ty))?)
                }
                _ => self.push_shape(&mut pieces, self.shape(ty)?, peer)?,
            }
        }
        let named = target.place_arguments(&mut pieces);
        if named.stack.size > limits::FRAME_BYTES {
            unsupported!("parameters of {} bytes", named.stack.size);
        }
        let first_move = self.code.moves.len();
        let mut further = Vec::new();
        if signature.variadic {
            let receive = |(register, class)| Move {
                to: self.code.new_variable(class),
                from: Operand::Fixed(register),
            };
            further.extend(target.variadic_registers(&named).into_iter().map(receive));
            self.code.moves.extend(&further);
        }
        let cargo = self.receive(&pieces, first_move);
        let saved_registers =
            signature.variadic.then(|| target.save_variadic_registers(self.code, &further));

        let (hidden, mut rest) = cargo.split_at(results.are_in_memory.into());
        let mut result_address = hidden.first().copied();
        for (index, &ty) in signature.parameters.iter().enumerate() {
            let argument = self.unpack(self.shape(ty)?, &mut rest)?;
            if attributes.parameter(index).is_some_and(|passing| passing.is_result_address) {
                result_address.get_or_insert(argument.first);
            }
            self.buffers.arguments.push(argument);
        }
        let result_extension = attributes.result.extension;
        self.own_call =
            OwnCall { results, result_extension, result_address, named, further, saved_registers };
        Ok(())
    }

    pub(in crate::lower) fn return_value(&mut self, value: Option<Value>) -> Result<()> {
        let mut cargo = Cargo::new();
        match (value, self.own_call.results.shape) {
            (None, None) => {}
            (Some(value), Some(shape)) => {
                let value = self.value_of(shape, value)?;
                let value = self.extend_for_call(value, self.own_call.result_extension);
                match self.own_call.result_address.filter(|_| self.own_call.results.are_in_memory) {
                    Some(address) => self.store(value, address, 0, Access::Plain)?,
                    None => self.pack(value, &mut cargo)?,
                }
            }
            _ => invalid!("a return does not fit its function"),
        }
        self.check_stack();
        let pieces = std::mem::take(&mut self.own_call.results.pieces);
        let first = self.send(&pieces, &cargo, Operand::Incoming);
        if pieces.is_empty()
            && let Some(from) = self.own_call.result_address
            && let Some(register) = self.context.target.result_address_register()
        {
            self.code.moves.push(Move { to: Operand::Fixed(register), from });
        }
        self.own_call.results.pieces = pieces;
        self.code.perform(Op::Return(Span::since(first, &self.code.moves)));
        Ok(())
    }

    /// `va_start`.
    pub(in crate::lower) fn start_list(&mut self, list: Operand) -> Result<()> {
        let Some(saved) = self.own_call.saved_registers else {
            invalid!("va_start in a function that is not variadic")
        };
        self.context.target.start_list(self.code, list, &self.own_call.named, saved);
        Ok(())
    }

    /// `va_arg`.
    pub(in crate::lower) fn next_argument(&mut self, list: Value, ty: TypeId) -> Result<Val> {
        let (list, shape, mut pieces) = (self.pointer(list)?, self.shape(ty)?, Pieces::new());
        ensure!(!matches!(shape, Shape::Aggregate(_)), "va_arg of an aggregate");
        self.push_shape(&mut pieces, shape, Peer::Unknown)?;
        let [piece] = pieces[..] else { unsupported!("va_arg of {} bits", shape.bits()) };
        let address = self.context.target.next_argument(self.code, list, piece.kind);
        self.load(shape, address, 0, Access::Plain)
    }
}
