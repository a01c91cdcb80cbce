//! Intrinsics. Those that compute are written once for scalars of any width, and mapped over lanes.

mod extremes;
mod float;
mod frames;
mod integer;
mod masked;
mod native;
mod table;
mod vectors;

use bitsmith_bitcode::ir::{self, BinaryOp, GlobalId, InstructionId};
use smallvec::SmallVec;

use self::extremes::Combine;
pub use self::extremes::Extreme;
use self::float::FloatIntrinsic;
use self::frames::FrameIntrinsic;
use self::integer::IntegerIntrinsic;
use self::masked::Spread;
pub use self::native::NativeIntrinsic;
use self::vectors::VectorIntrinsic;
use super::Lowering;
use super::arithmetic::{RuntimeNames, math};
use super::control::is_plain_constant;
use super::memory::INLINE_BYTES;
use super::values::{Scalar, Shape, Val};
use crate::error::{ensure, invalid, unsupported};
use crate::lir::{Class, IntegerOp, Op, Operand, Width};
use crate::module::Role;
use crate::{Result, limits};

/// What an intrinsic does.
#[derive(Debug, Clone, Copy)]
pub enum Intrinsic {
    /// A hint, which leaves no code.
    Nothing,
    FirstArgument,
    Constant(i8),
    /// Gives nothing, which will do as long as only `llvm.assume` uses it.
    TypeTest,
    IsConstant,
    ObjectSize,
    /// One operation without operands.
    Target(Op),
    Native(NativeIntrinsic),

    /// By this function, unless it is short.
    Copy(&'static str),
    CopyInline,
    Fill,
    FillInline,
    LoadRelative,
    MaskedLoad(Spread),
    MaskedStore(Spread),

    StartList,
    CopyList,
    Frame(FrameIntrinsic),
    CatchSelector,

    Integer(IntegerIntrinsic),
    Float(FloatIntrinsic),
    Vector(VectorIntrinsic),
    /// Between a `half` that is held as an integer, and other floating point.
    ConvertHalf,
    Combine(Combine),
    Reduce(Combine),
    WithOverflow {
        op: BinaryOp,
        signed: bool,
    },
    /// A function that returns one result and stores another.
    SplitFloat(RuntimeNames),
    SineAndCosine,
}

impl Lowering<'_> {
    pub(super) fn is_type_test(&self, callee: GlobalId) -> bool {
        matches!(self.context.role(callee), Role::Reserved(Some(Intrinsic::TypeTest)))
    }

    #[inline]
    pub(super) fn intrinsic(
        &mut self,
        id: InstructionId,
        callee: GlobalId,
        intrinsic: Option<Intrinsic>,
        call: &ir::Call,
    ) -> Result<()> {
        let intrinsic = match intrinsic {
            Some(Intrinsic::Nothing | Intrinsic::TypeTest) => return Ok(()),
            Some(intrinsic) => intrinsic,
            None => match self.function.globals().get(callee) {
                Some(global) => unsupported!("the intrinsic `{}`", global.name()),
                None => invalid!("a function is called after its removal"),
            },
        };
        let Some(ty) = self.function.body[id].ty else {
            return self.intrinsic_effect(intrinsic, call);
        };
        let shape = self.shape(ty)?;
        let result = self.intrinsic_value(intrinsic, call, shape)?;
        ensure!(result.shape == shape, "an intrinsic has the wrong result type");
        self.buffers.results.insert(id, result);
        Ok(())
    }

    /// The first arguments, as words.
    fn word_arguments<const COUNT: usize>(&mut self, call: &ir::Call) -> Result<[Operand; COUNT]> {
        ensure!(call.arguments.len() >= COUNT, "an intrinsic lacks arguments");
        let mut words = [Operand::ZERO; COUNT];
        for (word, &argument) in words.iter_mut().zip(&call.arguments) {
            let value = self.value(argument)?;
            ensure!(
                matches!(value.shape, Shape::Scalar(Scalar::Integer(_))),
                "an intrinsic needs an integer or a pointer"
            );
            *word = self.resize(value, 64, false).first;
        }
        Ok(words)
    }

    fn intrinsic_effect(&mut self, intrinsic: Intrinsic, call: &ir::Call) -> Result<()> {
        match intrinsic {
            Intrinsic::Target(Op::Signal(_))
                if self.function.attributes.text(call.attributes, "trap-func-name").is_some() =>
            {
                unsupported!("a trap that calls a function");
            }
            Intrinsic::Target(op) => self.code.perform(op),
            Intrinsic::Copy(function) => {
                let [to, from, size] = self.word_arguments(call)?;
                self.copy_memory(function, to, from, size);
            }
            Intrinsic::Fill => {
                let [to, byte, size] = self.word_arguments(call)?;
                self.fill_memory(to, byte, size);
            }
            Intrinsic::CopyInline | Intrinsic::FillInline => {
                let [to, source, size] = self.word_arguments(call)?;
                let Some(size @ 0..limits::INLINE_COPY_BYTES) = self.code.as_constant(size) else {
                    unsupported!("an inline copy of this size");
                };
                for start in (0..size).step_by(INLINE_BYTES as usize) {
                    let to = self.code.offset(to, start);
                    let size = self.code.constant((size - start).min(INLINE_BYTES.into()));
                    if let Intrinsic::FillInline = intrinsic {
                        self.fill_memory(to, source, size);
                    } else {
                        let from = self.code.offset(source, start);
                        self.copy_memory("memcpy", to, from, size);
                    }
                }
            }
            Intrinsic::MaskedStore(spread) => self.masked_store(spread, &call.arguments)?,
            Intrinsic::Native(which) => self.native_effect(which, call)?,
            Intrinsic::StartList => {
                self.word_arguments(call).and_then(|[list]| self.start_list(list))?
            }
            Intrinsic::CopyList => {
                let [to, from] = self.word_arguments(call)?;
                self.copy_memory(
                    "memcpy",
                    to,
                    from,
                    Operand::Immediate(self.context.target.list_size() as i32),
                );
            }
            Intrinsic::Frame(which) => self.frame_effect(which, call)?,
            _ => invalid!("an intrinsic lacks its result"),
        }
        Ok(())
    }

    fn intrinsic_value(
        &mut self,
        intrinsic: Intrinsic,
        call: &ir::Call,
        shape: Shape,
    ) -> Result<Val> {
        let first = || {
            call.arguments
                .first()
                .copied()
                .ok_or_else(|| crate::Error::invalid("an intrinsic lacks arguments"))
        };
        let number = |this: &mut Self, number: i64| match shape {
            Shape::Scalar(Scalar::Integer(bits)) => Ok(this.integer(bits, number)),
            _ => invalid!("an intrinsic has the wrong result type"),
        };
        match intrinsic {
            Intrinsic::FirstArgument => self.value(first()?),
            Intrinsic::Constant(value) => number(self, value.into()),
            Intrinsic::Target(op @ Op::Read(_)) => {
                let Shape::Scalar(Scalar::Integer(bits)) = shape else {
                    invalid!("an intrinsic has the wrong result type")
                };
                let word = Val::word(self.code.compute(Class::Word, op));
                Ok(self.resize(word, bits, false))
            }
            Intrinsic::IsConstant => {
                number(self, is_plain_constant(self.function, first()?).into())
            }
            // Nothing is known, which is the least or the most that it could be.
            Intrinsic::ObjectSize => {
                let [_, wants_least] = self.word_arguments(call)?;
                number(self, if wants_least == Operand::ZERO { -1 } else { 0 })
            }
            Intrinsic::CatchSelector => {
                self.catch_selector(first()?).and_then(|selector| number(self, selector.into()))
            }
            Intrinsic::MaskedLoad(spread) => self.masked_load(spread, &call.arguments),
            Intrinsic::LoadRelative => {
                let [base, offset] = self.word_arguments(call)?;
                let entry = self.code.index(base, offset, 1);
                let distance = self.code.load(Class::Word, Width::W32, entry, 0);
                let distance = self.code.extend(distance, 32, true);
                Ok(Val::word(self.code.word(IntegerOp::Add, base, distance)))
            }
            Intrinsic::Frame(which) => self.frame_value(which, call),
            _ => {
                let arguments = call.arguments.iter().map(|&argument| self.value(argument));
                let arguments = arguments.collect::<Result<SmallVec<[Val; 3]>>>()?;
                self.compute_intrinsic(intrinsic, &arguments, shape)
            }
        }
    }

    fn compute_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        arguments: &[Val],
        shape: Shape,
    ) -> Result<Val> {
        match (intrinsic, arguments, shape.lane()) {
            (Intrinsic::Integer(which), _, Some(Scalar::Integer(bits))) => self
                .map_lanes(arguments, &mut |this, lanes| {
                    this.integer_intrinsic(which, lanes, bits)
                }),
            (Intrinsic::Float(which), _, Some(result)) => self
                .map_lanes(arguments, &mut |this, lanes| {
                    this.float_intrinsic(which, lanes, result)
                }),
            (Intrinsic::Native(which), ..) => self.native_value(which, arguments, shape),
            (Intrinsic::Vector(which), ..) => self.vector_intrinsic(which, arguments, shape),
            (Intrinsic::ConvertHalf, &[value], _) => self.convert_half(value, shape),
            (Intrinsic::Combine(how), [_, _], _) => {
                self.map_lanes(arguments, &mut |this, lanes| this.combine(how, lanes[0], lanes[1]))
            }
            // A sum or a product of floating point has a number to start from.
            (Intrinsic::Reduce(how), [_] | [_, _], _) => {
                let lanes: Vec<_> =
                    arguments.iter().flat_map(|&argument| self.lanes(argument)).collect();
                lanes[1..]
                    .iter()
                    .try_fold(lanes[0], |so_far, &lane| self.combine(how, so_far, lane))
            }
            (Intrinsic::WithOverflow { op, signed }, [left, right], _)
                if left.shape == right.shape =>
            {
                ensure!(
                    matches!(left.shape.lane(), Some(Scalar::Integer(_))),
                    "an intrinsic needs integers"
                );
                self.map_to_pairs(arguments, shape, |this, lanes| {
                    Ok(this.with_overflow(op, signed, lanes[0], lanes[1]))
                })
            }
            (Intrinsic::SplitFloat(names), [_], _) => {
                let Shape::Aggregate(pair) = shape else {
                    invalid!("an intrinsic has the wrong result type")
                };
                let second =
                    self.function.types[pair].member(1).map(|ty| self.shape(ty)).transpose()?;
                let Some(second) = second.and_then(Shape::lane) else {
                    invalid!("an intrinsic has the wrong result type")
                };
                self.map_to_pairs(arguments, shape, |this, lanes| {
                    this.split_float(names, lanes[0], second)
                })
            }
            (Intrinsic::SineAndCosine, [argument], _)
                if let Some(result) = argument.shape.lane() =>
            {
                self.map_to_pairs(arguments, shape, |this, lanes| {
                    let mut call =
                        |names| this.float_intrinsic(FloatIntrinsic::Library(names), lanes, result);
                    Ok((call(math!("sin"))?, call(math!("cos"))?))
                })
            }
            _ => invalid!("an intrinsic has the wrong type"),
        }
    }

    /// For an operation with two results, which make a struct of two scalars or of two vectors.
    fn map_to_pairs(
        &mut self,
        arguments: &[Val],
        pair: Shape,
        mut operation: impl FnMut(&mut Self, &[Val]) -> Result<(Val, Val)>,
    ) -> Result<Val> {
        let mut seconds = SmallVec::<[Val; 1]>::new();
        let first = self.map_lanes(arguments, &mut |this, lanes| {
            let (first, second) = operation(this, lanes)?;
            seconds.push(second);
            Ok(first)
        })?;
        let second = if let Shape::Vector { .. } = first.shape {
            self.vector_of(&seconds)?
        } else {
            seconds[0]
        };
        self.aggregate_of(pair, &[first, second])
    }
}
