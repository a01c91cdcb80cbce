//! Calls. Values are cut into pieces here, and the target says where each piece goes.

mod assembly;
mod callee;
mod pieces;
mod vectors;

use bitsmith_bitcode::ir::{
    self, AttributeKind, CallingConvention, ConstantKind, InstructionId, Linkage, Slot, TailCall,
    Type, TypeId, Value,
};
pub use callee::OwnCall;

use self::pieces::{Cargo, Peer, Pieces, push_piece, push_scalar};
use super::Lowering;
use super::values::{Scalar, Shape, Val};
use crate::error::{ensure, invalid, unsupported};
use crate::lir::{Access, Call, CallEnding, Callee, Move, Operand, Span, StackArea};
use crate::module::{CallAttributes, Role};
use crate::target::{ArgumentUse, PieceKind};
use crate::{Result, limits};

/// How the result of a function comes back.
#[derive(Default)]
struct Results {
    shape: Option<Shape>,
    pieces: Pieces,
    /// Whether it is too large for registers, and goes where a hidden first argument points.
    are_in_memory: bool,
}

/// Accepts the conventions that pass arguments as C does, and save at least the registers that it
/// saves.
fn check_convention(convention: CallingConvention) -> Result<()> {
    use CallingConvention as Convention;
    match convention {
        Convention::C
        | Convention::FAST
        | Convention::X86_64_SYSV
        | Convention::COLD
        | Convention::PRESERVE_MOST
        | Convention::PRESERVE_ALL => Ok(()),
        _ => unsupported!("the calling convention {convention}"),
    }
}

impl Lowering<'_> {
    /// `call`, or with an ending `invoke`.
    pub(super) fn call(
        &mut self,
        id: InstructionId,
        call: &ir::Call,
        handled: Option<CallEnding>,
    ) -> Result<()> {
        let mut declared = None;
        let mut callee = Callee::Register(self.context.target.callee_register());
        let mut address = None;
        match call.callee {
            Value::Global(global) => match self.context.role(global) {
                Role::Reserved(intrinsic) => return self.intrinsic(id, global, intrinsic, call),
                Role::Near | Role::Far => {
                    let known = self.function.globals().get(global);
                    declared = known.filter(|known| known.value_type == call.signature);
                    callee = Callee::Global(global);
                }
                _ => address = Some(self.pointer(call.callee)?),
            },
            other
                if let Some(ConstantKind::InlineAsm(assembly)) =
                    self.function.as_constant(other).map(|constant| &constant.kind) =>
            {
                return self.empty_assembly(id, call, assembly);
            }
            other => address = Some(self.pointer(other)?),
        }
        self.check_call(call, declared)?;
        let Some(signature) = self.function.types.signature(call.signature) else {
            invalid!("a call has no function type")
        };
        let attributes = [
            self.context.call_attributes(call.attributes)?,
            self.context.call_attributes(declared.and_then(|global| global.attributes))?,
        ];
        self.code.returns_twice |= attributes.iter().any(|attributes| attributes.returns_twice);
        let is_tail = call.tail == Some(TailCall::Must);
        let peer = Peer::of(declared, call.convention);
        let results = self.plan_results(signature.result, call.convention, peer)?;

        let (mut pieces, mut cargo) = (Pieces::new(), Cargo::new());
        if results.are_in_memory {
            let layout = self.context.layout(signature.result)?;
            cargo.push(match self.own_call.result_address {
                Some(own) if is_tail => own,
                _ => self.reserve(layout.size, layout.align, false)?,
            });
            push_piece(&mut pieces, PieceKind::Word);
        }
        self.gather_arguments(call, attributes, peer, &mut pieces, &mut cargo)?;
        let used = self.context.target.place_arguments(&mut pieces);
        let first_move = match is_tail {
            true => self.send_in_place(&pieces, &mut cargo, &used, signature.variadic)?,
            false => self.send_below(&pieces, &cargo, &used, signature.variadic),
        };
        if used.stack.size > limits::FRAME_BYTES {
            unsupported!("arguments of {} bytes", used.stack.size);
        }
        if let (Callee::Register(register), Some(from)) = (callee, address) {
            self.code.moves.push(Move { to: Operand::Fixed(register), from });
        }
        let ending =
            if is_tail { CallEnding::Tail } else { handled.unwrap_or(CallEnding::Ordinary) };
        let arguments = Span::since(first_move, &self.code.moves);
        self.code.call(Call { callee, arguments, ending });

        let Some(shape) = results.shape else { return Ok(()) };
        let result = if is_tail {
            self.zero(shape)?
        } else if results.are_in_memory {
            self.load(shape, cargo[0], 0, Access::Plain)?
        } else {
            let parts = self.receive(&results.pieces, self.code.moves.len());
            self.unpack(shape, &mut &parts[..])?
        };
        self.buffers.results.insert(id, result);
        Ok(())
    }

    /// `declared` is the callee, if it is known and has the call's type.
    #[inline]
    fn check_call(&self, call: &ir::Call, declared: Option<&ir::Global>) -> Result<()> {
        let view = &self.function;
        if let Some(bundle) = call.bundles.first() {
            let tag = view.header().bundle_tags.get(bundle.tag).cloned().unwrap_or_default();
            unsupported!("the operand bundle \"{tag}\"");
        }
        check_convention(call.convention)?;
        // Such a function need not exist anywhere, since it counts on being inlined.
        if let Some(callee) = declared
            && callee.linkage == Linkage::AvailableExternally
            && view.attributes.has(callee.attributes, Slot::Function, AttributeKind::ALWAYS_INLINE)
        {
            unsupported!("a call that must be inlined, of `{}`", callee.name());
        }
        Ok(())
    }

    #[inline]
    fn plan_results(
        &mut self,
        ty: TypeId,
        convention: CallingConvention,
        peer: Peer,
    ) -> Result<Results> {
        let mut results = Results::default();
        if !matches!(self.function.types[ty], Type::Void) {
            let shape = *results.shape.insert(self.shape(ty)?);
            self.push_shape(&mut results.pieces, shape, peer)?;
            if !self.context.target.place_results(&mut results.pieces, convention) {
                results.are_in_memory = true;
                results.pieces.clear();
            }
        }
        Ok(results)
    }

    /// The attributes are those of the call, and those of the callee that it may leave out.
    #[inline]
    fn gather_arguments(
        &mut self,
        call: &ir::Call,
        attributes: [&CallAttributes; 2],
        peer: Peer,
        pieces: &mut Pieces,
        cargo: &mut Cargo,
    ) -> Result<()> {
        for (index, &argument) in call.arguments.iter().enumerate() {
            let value = self.value(argument)?;
            match attributes.iter().find_map(|attributes| attributes.parameter(index)) {
                Some(passing) if passing.by_value.is_some() => {
                    ensure!(value.shape == Shape::WORD, "a byval argument is no pointer");
                    push_piece(
                        pieces,
                        self.copied_piece(passing, self.function.type_of(argument))?,
                    );
                    cargo.push(value.first);
                }
                passing => {
                    let value =
                        self.extend_for_call(value, passing.and_then(|passing| passing.extension));
                    self.push_shape(pieces, value.shape, peer)?;
                    self.pack(value, cargo)?;
                }
            }
        }
        Ok(())
    }

    /// Sends arguments to a callee whose frame will lie below this one.
    #[inline]
    fn send_below(
        &mut self,
        pieces: &Pieces,
        cargo: &Cargo,
        used: &ArgumentUse,
        is_variadic: bool,
    ) -> usize {
        let StackArea { size, align } = self.code.outgoing;
        self.code.outgoing =
            StackArea { size: size.max(used.stack.size), align: align.max(used.stack.align) };
        let first_move = self.send(pieces, cargo, Operand::Outgoing);
        if is_variadic {
            self.code.moves.extend(self.context.target.variadic_marker(used));
        }
        first_move
    }

    /// Sends arguments to a callee whose frame will replace this one.
    fn send_in_place(
        &mut self,
        pieces: &Pieces,
        cargo: &mut Cargo,
        used: &ArgumentUse,
        is_variadic: bool,
    ) -> Result<usize> {
        ensure!(
            used.stack.size <= self.own_call.named.stack.size,
            "a musttail call does not fit its function"
        );
        // What is to be copied may lie among the arguments that are about to be overwritten.
        let mut position = 0;
        for piece in pieces {
            if let PieceKind::Memory { size, .. } = piece.kind {
                let aside = self.reserve(size.into(), 1, false)?;
                self.copy_memory("memcpy", aside, cargo[position], Operand::Immediate(size as i32));
                cargo[position] = aside;
            }
            position += piece.kind.parts().len();
        }
        self.check_stack();
        let first_move = self.send(pieces, cargo, Operand::Incoming);
        if is_variadic {
            let forwarded =
                self.own_call.further.iter().map(|step| Move { to: step.from, from: step.to });
            self.code.moves.extend(forwarded);
        }
        Ok(first_move)
    }

    /// Calls a function of the runtime with scalars. Without a result, what it gives means nothing.
    pub(super) fn call_runtime(
        &mut self,
        name: &'static str,
        arguments: &[Val],
        result: Option<Scalar>,
    ) -> Val {
        self.call_plainly(Callee::Runtime(name), arguments, result)
    }

    pub(super) fn call_plainly(
        &mut self,
        callee: Callee,
        arguments: &[Val],
        result: Option<Scalar>,
    ) -> Val {
        let (target, mut pieces, mut cargo) = (self.context.target, Pieces::new(), Cargo::new());
        for &argument in arguments {
            argument.shape.lane().inspect(|&scalar| push_scalar(&mut pieces, scalar, true));
            self.append_parts(argument, &mut cargo);
        }
        let used = target.place_arguments(&mut pieces);
        let first_move = self.send_below(&pieces, &cargo, &used, false);
        let arguments = Span::since(first_move, &self.code.moves);
        self.code.call(Call { callee, arguments, ending: CallEnding::Ordinary });

        let Some(result) = result else { return Val::word(Operand::ZERO) };
        pieces.clear();
        push_scalar(&mut pieces, result, true);
        target.place_results(&mut pieces, CallingConvention::C);
        let parts = self.receive(&pieces, self.code.moves.len());
        self.assemble(result, &parts)
    }
}
