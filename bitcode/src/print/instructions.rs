//! The text of instructions, each on one line.

use std::fmt::{self, Display, Formatter};

use super::types::in_space;
use super::{DANGLING, Print, Printer, separated, word};
use crate::collections::Id;
use crate::ir::*;

type Keywords = &'static [(OpFlags, &'static str)];

const WRAPPING: Keywords =
    &[(OpFlags::NO_UNSIGNED_WRAP, " nuw"), (OpFlags::NO_SIGNED_WRAP, " nsw")];
const FAST_MATH: Keywords = &[
    (OpFlags::ALLOW_REASSOCIATION, " reassoc"),
    (OpFlags::NO_NANS, " nnan"),
    (OpFlags::NO_INFINITIES, " ninf"),
    (OpFlags::NO_SIGNED_ZEROS, " nsz"),
    (OpFlags::ALLOW_RECIPROCAL, " arcp"),
    (OpFlags::ALLOW_CONTRACTION, " contract"),
    (OpFlags::APPROXIMATE_FUNCTIONS, " afn"),
];

impl Print for InstructionId {
    fn print(self, printer: &Printer<'_>, out: &mut Formatter<'_>) -> fmt::Result {
        let Some(instruction) = printer.view.locals.and_then(|body| body.get(self)) else {
            return out.write_str(DANGLING);
        };
        if instruction.ty.is_some() {
            write!(out, "{} = ", printer.bare(self.into()))?;
        }
        printer.write_op(&instruction.op, out)
    }
}

impl Printer<'_> {
    fn write_op(&self, op: &Op, out: &mut Formatter<'_>) -> fmt::Result {
        let name = op.mnemonic();
        let typed = |value: &Value| self.nested(*value);
        let bare = |value: &Value| self.bare(*value);
        let ty = |ty: &TypeId| self.nested(*ty);
        let label = |block: &BlockId| self.nested(Value::Block(*block));
        let mut plain = |operands: &[Value]| write!(out, "{name} {}", self.list(operands));
        match op {
            Op::Freeze { operand }
            | Op::Resume { exception: operand }
            | Op::Return { value: Some(operand) } => plain(&[*operand]),
            Op::ExtractElement { vector, index } => plain(&[*vector, *index]),
            Op::InsertElement { vector, element, index } => plain(&[*vector, *element, *index]),
            Op::ShuffleVector { left, right, mask } => plain(&[*left, *right, *mask]),
            Op::Branch { target } => plain(&[Value::Block(*target)]),
            Op::BranchIf { condition, if_true, if_false } => {
                plain(&[*condition, Value::Block(*if_true), Value::Block(*if_false)])
            }
            Op::ExtractValue { aggregate, indices } => {
                write!(out, "{name} {}, {}", typed(aggregate), separated(indices.iter()))
            }
            Op::InsertValue { aggregate, element, indices } => {
                let indices = separated(indices.iter());
                write!(out, "{name} {}, {}, {indices}", typed(aggregate), typed(element))
            }

            Op::Unary { operand, flags, .. } => {
                write!(out, "{name}{} {}", fast_math(*flags), typed(operand))
            }
            Op::Binary { op, left, right, flags } => {
                let keywords = self.binary_keywords(*op, *left, *flags);
                write!(out, "{keywords} {}, {}", typed(left), bare(right))
            }
            Op::Cast { op, operand, to, flags } => {
                write!(out, "{name}{} {} to {}", cast_flags(*op, *flags), typed(operand), ty(to))
            }
            Op::Compare { predicate, left, right, flags } => {
                match predicate.is_float() {
                    true => write!(out, "{name}{}", fast_math(*flags))?,
                    false => {
                        write!(out, "{name}{}", set(*flags, &[(OpFlags::SAME_SIGN, " samesign")]))?
                    }
                }
                write!(out, " {predicate} {}, {}", typed(left), bare(right))
            }
            Op::Select { condition, if_true, if_false, flags } => {
                let operands = [*condition, *if_true, *if_false];
                write!(out, "{name}{} {}", fast_math(*flags), self.list(&operands))
            }
            Op::Phi { ty: result, incoming, flags } => {
                let incoming = incoming.iter().map(|Incoming { value, block }| {
                    fmt::from_fn(move |out| {
                        write!(out, "[ {}, {} ]", bare(value), self.nested(*block))
                    })
                });
                write!(out, "{name}{} {} {}", fast_math(*flags), ty(result), separated(incoming))
            }

            Op::Alloca { ty: allocated, count, options, address_space } => {
                let in_alloca = word(options.in_alloca, " inalloca");
                let swift_error = word(options.swift_error, " swifterror");
                write!(out, "{name}{in_alloca}{swift_error} {}", ty(allocated))?;
                if !self.is_default_count(*count) {
                    write!(out, ", {}", typed(count))?;
                }
                write!(out, "{}{}", aligned(options.align), in_space(", ", *address_space))
            }
            Op::GetElementPtr { source_type, base, indices, flags } => {
                write!(out, "{name}{} {}, {}", gep_keywords(*flags), ty(source_type), typed(base))?;
                indices.iter().try_for_each(|index| write!(out, ", {}", typed(index)))
            }
            Op::Load { ty: loaded, pointer, align, volatile, atomic } => {
                write!(out, "{name}{} {}", transfer_keywords(*atomic, *volatile), ty(loaded))?;
                write!(out, ", {}{}{}", typed(pointer), self.ordered(*atomic), aligned(*align))
            }
            Op::Store { value, pointer, align, volatile, atomic } => {
                write!(out, "{name}{} {}", transfer_keywords(*atomic, *volatile), typed(value))?;
                write!(out, ", {}{}{}", typed(pointer), self.ordered(*atomic), aligned(*align))
            }
            Op::Fence { atomic } => write!(out, "{name}{}", self.ordered(Some(*atomic))),
            Op::CompareExchange {
                pointer,
                expected,
                new,
                atomic,
                on_failure,
                volatile,
                weak,
                align,
            } => {
                write!(out, "{name}{}{}", word(*weak, " weak"), word(*volatile, " volatile"))?;
                write!(out, " {}", self.list(&[*pointer, *expected, *new]))?;
                write!(out, "{} {on_failure}{}", self.ordered(Some(*atomic)), aligned(*align))
            }
            Op::AtomicRmw { op, pointer, value, atomic, volatile, align } => {
                write!(
                    out,
                    "{name}{} {op} {}",
                    word(*volatile, " volatile"),
                    self.list(&[*pointer, *value])
                )?;
                write!(out, "{}{}", self.ordered(Some(*atomic)), aligned(*align))
            }
            Op::VaArg { list, ty: result } => write!(out, "{name} {}, {}", typed(list), ty(result)),

            Op::Call(call) => self.write_call(name, call, out),
            Op::Invoke(invoke) => {
                self.write_call(name, &invoke.call, out)?;
                write!(out, " to {} unwind {}", label(&invoke.normal), label(&invoke.unwind))
            }
            Op::CallBranch(branch) => {
                self.write_call(name, &branch.call, out)?;
                write!(out, " to {} {}", label(&branch.default), self.labels(&branch.targets))
            }

            Op::Return { value: None } => write!(out, "{name} void"),
            Op::Unreachable => out.write_str(name),
            Op::Switch { condition, default, cases } => {
                write!(out, "{name} {}, {} [", typed(condition), label(default))?;
                for Case { value, target } in cases {
                    write!(out, " {}, {}", typed(value), label(target))?;
                }
                out.write_str(" ]")
            }
            Op::IndirectBranch { address, targets } => {
                write!(out, "{name} {}, {}", typed(address), self.labels(targets))
            }

            Op::LandingPad { ty: result, cleanup, clauses } => {
                write!(out, "{name} {}{}", ty(result), word(*cleanup, " cleanup"))?;
                clauses
                    .iter()
                    .try_for_each(|Clause { kind, value }| write!(out, " {kind} {}", typed(value)))
            }
            Op::CatchSwitch { parent, handlers, unwind } => {
                write!(
                    out,
                    "{name} within {} {}{}",
                    bare(parent),
                    self.labels(handlers),
                    self.unwinding(*unwind)
                )
            }
            Op::CatchPad { parent, arguments } | Op::CleanupPad { parent, arguments } => {
                write!(out, "{name} within {} [{}]", bare(parent), self.list(arguments))
            }
            Op::CatchReturn { pad, target } => {
                write!(out, "{name} from {} to {}", bare(pad), label(target))
            }
            Op::CleanupReturn { pad, unwind } => {
                write!(out, "{name} from {}{}", bare(pad), self.unwinding(*unwind))
            }
        }
    }

    fn write_call(&self, name: &str, call: &Call, out: &mut Formatter<'_>) -> fmt::Result {
        let tail = call.tail.map_or("", |tail| match tail {
            TailCall::May => "tail ",
            TailCall::Must => "musttail ",
            TailCall::Never => "notail ",
        });
        write!(out, "{tail}{name}{}", fast_math(call.flags))?;
        match (call.convention, call.convention.keyword()) {
            (CallingConvention::C, _) => {}
            (_, Some(keyword)) => write!(out, " {keyword}")?,
            (CallingConvention(number), None) => write!(out, " cc{number}")?,
        }
        // The arguments tell the rest of the signature, unless it is variadic.
        let stated = match self.view.types.get(call.signature) {
            Some(&Type::Function { variadic: false, result, .. }) => result,
            _ => call.signature,
        };
        let (callee, arguments) = (self.bare(call.callee), self.list(&call.arguments));
        write!(out, " {} {callee}({arguments})", self.nested(stated))?;
        if call.bundles.is_empty() {
            return Ok(());
        }
        let bundles = call.bundles.iter().map(|Bundle { tag, inputs }| {
            fmt::from_fn(move |out| match self.view.header().bundle_tags.get(*tag) {
                Some(tag) => write!(out, "\"{tag}\"({})", self.list(inputs)),
                None => out.write_str(DANGLING),
            })
        });
        write!(out, " [ {} ]", separated(bundles))
    }

    /// The name and the flags of a binary operation, which both depend on its operands' type.
    pub(super) fn binary_keywords(
        &self,
        op: BinaryOp,
        left: Value,
        flags: OpFlags,
    ) -> impl Display {
        use BinaryOp::*;
        let types = self.view.types;
        let scalar = self.type_of(left).and_then(|ty| types.get(ty).and(Some(ty)));
        let is_float =
            scalar.and_then(|ty| types.get(types.scalar(ty))).is_some_and(Type::is_float);
        fmt::from_fn(move |out| match op {
            SignedDivide if is_float => write!(out, "fdiv{}", fast_math(flags)),
            SignedRemainder if is_float => write!(out, "frem{}", fast_math(flags)),
            Add | Subtract | Multiply if is_float => write!(out, "f{op}{}", fast_math(flags)),
            Add | Subtract | Multiply | ShiftLeft => write!(out, "{op}{}", set(flags, WRAPPING)),
            UnsignedDivide | SignedDivide | LogicalShiftRight | ArithmeticShiftRight => {
                write!(out, "{op}{}", set(flags, &[(OpFlags::EXACT, " exact")]))
            }
            Or => write!(out, "{op}{}", set(flags, &[(OpFlags::DISJOINT, " disjoint")])),
            _ => op.fmt(out),
        })
    }

    fn is_default_count(&self, count: Value) -> bool {
        self.view.as_constant(count).is_some_and(|constant| {
            constant.as_i64() == Some(1)
                && self.view.types.get(constant.ty) == Some(&Type::Integer { bits: 32 })
        })
    }

    fn ordered(&self, atomic: Option<Atomic>) -> impl Display {
        fmt::from_fn(move |out| {
            let Some(Atomic { ordering, scope }) = atomic else { return Ok(()) };
            match self.view.header().sync_scopes.get(scope) {
                Some(name) if !name.is_empty() => write!(out, " syncscope(\"{name}\")")?,
                None if scope.index() == 0 => out.write_str(" singlethread")?,
                _ => {}
            }
            write!(out, " {ordering}")
        })
    }

    fn labels(&self, blocks: &[BlockId]) -> impl Display {
        let labels = separated(blocks.iter().map(|&block| self.nested(Value::Block(block))));
        fmt::from_fn(move |out| write!(out, "[{labels}]"))
    }

    fn unwinding(&self, target: Option<BlockId>) -> impl Display {
        fmt::from_fn(move |out| match target {
            Some(block) => write!(out, " unwind {}", self.nested(Value::Block(block))),
            None => out.write_str(" unwind to caller"),
        })
    }
}

/// The keywords of the flags that are set.
fn set(flags: OpFlags, keywords: Keywords) -> impl Display {
    fmt::from_fn(move |out| {
        keywords
            .iter()
            .try_for_each(|&(flag, text)| out.write_str(word(flags.contains(flag), text)))
    })
}

fn fast_math(flags: OpFlags) -> impl Display {
    let has_all = FAST_MATH.iter().all(|&(flag, _)| flags.contains(flag));
    match has_all || flags.contains(OpFlags::UNSAFE_ALGEBRA) {
        true => set(OpFlags::all(), &[(OpFlags::UNSAFE_ALGEBRA, " fast")]),
        false => set(flags, FAST_MATH),
    }
}

fn cast_flags(op: CastOp, flags: OpFlags) -> impl Display {
    fmt::from_fn(move |out| match op {
        CastOp::Truncate => set(flags, WRAPPING).fmt(out),
        CastOp::ZeroExtend | CastOp::UnsignedToFloat => {
            set(flags, &[(OpFlags::NON_NEGATIVE, " nneg")]).fmt(out)
        }
        _ => fast_math(flags).fmt(out),
    })
}

pub(super) fn gep_keywords(flags: GepFlags) -> impl Display {
    let signed = match flags.contains(GepFlags::IN_BOUNDS) {
        true => " inbounds",
        false => word(flags.contains(GepFlags::NO_UNSIGNED_SIGNED_WRAP), " nusw"),
    };
    let unsigned = word(flags.contains(GepFlags::NO_UNSIGNED_WRAP), " nuw");
    fmt::from_fn(move |out| write!(out, "{signed}{unsigned}"))
}

fn transfer_keywords(atomic: Option<Atomic>, volatile: bool) -> impl Display {
    let (atomic, volatile) = (word(atomic.is_some(), " atomic"), word(volatile, " volatile"));
    fmt::from_fn(move |out| write!(out, "{atomic}{volatile}"))
}

fn aligned(align: Option<Align>) -> impl Display {
    fmt::from_fn(move |out| align.map_or(Ok(()), |align| write!(out, ", align {}", align.bytes())))
}
