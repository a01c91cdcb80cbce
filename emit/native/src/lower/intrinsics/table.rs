//! Which intrinsic a name means.

use bitsmith_bitcode::ir::{BinaryOp, Predicate::*};

use super::{
    Combine, Extreme, FloatIntrinsic as Float, FrameIntrinsic as Frame,
    IntegerIntrinsic as Integer, Intrinsic, Spread, VectorIntrinsic as Vector,
};
use crate::lir::{MachineValue, Op, Signal};
use crate::lower::arithmetic::{RuntimeNames, math};

/// The name without the types that an overloaded intrinsic carries, as in `memcpy.p0.p0.i64`.
fn stem(name: &[u8]) -> &[u8] {
    let starts_type = |rest: &[u8]| {
        let letters = rest.iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
        matches!(
            rest.split_at(letters),
            (b"i" | b"f" | b"bf" | b"ppcf" | b"p" | b"v" | b"nxv" | b"a", [b'0'..=b'9', ..])
                | (b"s" | b"sl", [b'_', ..])
        )
    };
    let end = (0..name.len()).find(|&index| name[index] == b'.' && starts_type(&name[index + 1..]));
    &name[..end.unwrap_or(name.len())]
}

impl Intrinsic {
    /// The name comes without `llvm.`.
    pub fn named(name: &[u8]) -> Option<Self> {
        use BinaryOp::{Add, And, Multiply, Or, ShiftLeft, Subtract, Xor};
        let library = |names| Self::Float(Float::Library(names));
        let saturating = |op, signed| Self::Integer(Integer::Saturating { op, signed });
        let reduce = |extreme| Self::Reduce(Combine::Extreme(extreme));
        let read = |value| Self::Target(Op::Read(value));
        let masked = |op| Self::Vector(Vector::MaskedDivision(op));
        let stem = str::from_utf8(stem(name)).ok()?;
        let stem = stem.strip_prefix("experimental.").unwrap_or(stem);
        Some(match stem {
            "lifetime.start"
            | "lifetime.end"
            | "assume"
            | "noalias.scope.decl"
            | "donothing"
            | "sideeffect"
            | "dbg.value"
            | "dbg.declare"
            | "dbg.label"
            | "dbg.assign"
            | "dbg.addr"
            | "fake.use"
            | "prefetch"
            | "var.annotation"
            | "codeview.annotation"
            | "invariant.end"
            | "va_end"
            | "clear_cache" => Self::Nothing,
            "expect"
            | "expect.with.probability"
            | "ssa.copy"
            | "annotation"
            | "ptr.annotation"
            | "arithmetic.fence"
            | "launder.invariant.group"
            | "strip.invariant.group"
            | "invariant.group.barrier"
            | "threadlocal.address" => Self::FirstArgument,
            "invariant.start" | "readsteadycounter" => Self::Constant(0),
            "allow.runtime.check" | "allow.ubsan.check" | "widenable.condition" => {
                Self::Constant(1)
            }
            "type.test" | "public.type.test" => Self::TypeTest,
            "is.constant" => Self::IsConstant,
            "objectsize" => Self::ObjectSize,

            "memcpy" => Self::Copy("memcpy"),
            "memmove" => Self::Copy("memmove"),
            "memcpy.inline" => Self::CopyInline,
            "memset" => Self::Fill,
            "memset.inline" => Self::FillInline,
            "load.relative" => Self::LoadRelative,
            "masked.load" | "masked.gather" => Self::MaskedLoad(Spread::Fixed),
            "masked.store" | "masked.scatter" => Self::MaskedStore(Spread::Fixed),
            "masked.expandload" => Self::MaskedLoad(Spread::Compressed),
            "masked.compressstore" => Self::MaskedStore(Spread::Compressed),
            "ptrmask" => Self::Combine(Combine::Binary(And)),

            "va_start" => Self::StartList,
            "va_copy" => Self::CopyList,
            "stacksave" => read(MachineValue::StackPointer),
            "get.dynamic.area.offset" => read(MachineValue::OutgoingSize),
            "stackrestore" => Self::Frame(Frame::RestoreStack),
            "frameaddress" => Self::Frame(Frame::FrameAddress),
            "returnaddress" => Self::Frame(Frame::ReturnAddress),
            "addressofreturnaddress" => Self::Frame(Frame::AddressOfReturnAddress),
            "eh.dwarf.cfa" => Self::Frame(Frame::CanonicalFrameAddress),
            "eh.unwind.init" => Self::Frame(Frame::SaveRegisters),
            "eh.sjlj.setjmp" => Self::Frame(Frame::SetJump),
            "eh.sjlj.longjmp" => Self::Frame(Frame::LongJump),
            "eh.typeid.for" => Self::CatchSelector,
            "readcyclecounter" => read(MachineValue::CycleCounter),
            "thread.pointer" => read(MachineValue::ThreadPointer),
            "get.rounding" | "flt.rounds" => read(MachineValue::RoundingMode),
            "trap" | "ubsantrap" => Self::Target(Op::Signal(Signal::Trap)),
            "debugtrap" => Self::Target(Op::Signal(Signal::Breakpoint)),

            "abs" => Self::Integer(Integer::Absolute),
            "ctlz" => Self::Integer(Integer::LeadingZeros),
            "cttz" => Self::Integer(Integer::TrailingZeros),
            "ctpop" => Self::Integer(Integer::Population),
            "bswap" => Self::Integer(Integer::SwapBytes),
            "bitreverse" => Self::Integer(Integer::ReverseBits),
            "clmul" => Self::Integer(Integer::CarrylessMultiply),
            "pdep" => Self::Integer(Integer::DepositBits),
            "pext" => Self::Integer(Integer::ExtractBits),
            "fshl" => Self::Integer(Integer::FunnelShift { left: true }),
            "fshr" => Self::Integer(Integer::FunnelShift { left: false }),
            "scmp" => Self::Integer(Integer::ThreeWay { signed: true }),
            "ucmp" => Self::Integer(Integer::ThreeWay { signed: false }),
            "sadd.sat" => saturating(Add, true),
            "uadd.sat" => saturating(Add, false),
            "ssub.sat" => saturating(Subtract, true),
            "usub.sat" => saturating(Subtract, false),
            "sshl.sat" => saturating(ShiftLeft, true),
            "ushl.sat" => saturating(ShiftLeft, false),
            "sadd.with.overflow" => Self::WithOverflow { op: Add, signed: true },
            "uadd.with.overflow" => Self::WithOverflow { op: Add, signed: false },
            "ssub.with.overflow" => Self::WithOverflow { op: Subtract, signed: true },
            "usub.with.overflow" => Self::WithOverflow { op: Subtract, signed: false },
            "smul.with.overflow" => Self::WithOverflow { op: Multiply, signed: true },
            "umul.with.overflow" => Self::WithOverflow { op: Multiply, signed: false },

            "vector.reverse" => Self::Vector(Vector::Reverse),
            "vector.extract" => Self::Vector(Vector::Extract),
            "vector.insert" => Self::Vector(Vector::Insert),
            "stepvector" => Self::Vector(Vector::Steps),
            "get.active.lane.mask" => Self::Vector(Vector::ActiveLanes),
            "cttz.elts" => Self::Vector(Vector::FirstActive),
            "vector.extract.last.active" => Self::Vector(Vector::LastActive),
            "masked.sdiv" => masked(BinaryOp::SignedDivide),
            "masked.udiv" => masked(BinaryOp::UnsignedDivide),
            "masked.srem" => masked(BinaryOp::SignedRemainder),
            "masked.urem" => masked(BinaryOp::UnsignedRemainder),
            "vector.reduce.add" | "vector.reduce.fadd" | "vector.reduce.v2.fadd" => {
                Self::Reduce(Combine::Binary(Add))
            }
            "vector.reduce.mul" | "vector.reduce.fmul" | "vector.reduce.v2.fmul" => {
                Self::Reduce(Combine::Binary(Multiply))
            }
            "vector.reduce.and" => Self::Reduce(Combine::Binary(And)),
            "vector.reduce.or" => Self::Reduce(Combine::Binary(Or)),
            "vector.reduce.xor" => Self::Reduce(Combine::Binary(Xor)),
            "vector.reduce.fmax" => reduce(Extreme::Number(OrderedGreater)),
            "vector.reduce.fmin" => reduce(Extreme::Number(OrderedLess)),
            "vector.reduce.fmaximum" => reduce(Extreme::OrNan(OrderedGreater)),
            "vector.reduce.fminimum" => reduce(Extreme::OrNan(OrderedLess)),

            "fabs" => Self::Float(Float::Absolute),
            "copysign" => Self::Float(Float::CopySign),
            "sqrt" => Self::Float(Float::SquareRoot),
            "fmuladd" => Self::Float(Float::MultiplyAdd),
            "canonicalize" => Self::Float(Float::Canonicalize),
            "convert.to.fp16" | "convert.from.fp16" => Self::ConvertHalf,
            "is.fpclass" => Self::Float(Float::IsOfClass),
            "fptosi.sat" => Self::Float(Float::ToIntegerSaturating { signed: true }),
            "fptoui.sat" => Self::Float(Float::ToIntegerSaturating { signed: false }),
            "lround" | "llround" => Self::Float(Float::RoundToInteger(math!("llround"))),
            "lrint" | "llrint" => Self::Float(Float::RoundToInteger(math!("llrint"))),
            "powi" => library(RuntimeNames(&["__powisf2", "__powidf2", "__powixf2", "__powitf2"])),
            "frexp" => Self::SplitFloat(math!("frexp")),
            "modf" => Self::SplitFloat(math!("modf")),
            "sincos" => Self::SineAndCosine,
            _ => match stem.strip_prefix("vector.reduce.") {
                Some(operation) => reduce(extreme(operation)?),
                None if let Some(extreme) = extreme(stem) => {
                    Self::Combine(Combine::Extreme(extreme))
                }
                None => library(library_function(stem)?),
            },
        })
    }
}

fn extreme(name: &str) -> Option<Extreme> {
    Some(match name {
        "smax" => Extreme::Integer(SignedGreater),
        "smin" => Extreme::Integer(SignedLess),
        "umax" => Extreme::Integer(UnsignedGreater),
        "umin" => Extreme::Integer(UnsignedLess),
        "maxnum" | "maximumnum" => Extreme::Number(OrderedGreater),
        "minnum" | "minimumnum" => Extreme::Number(OrderedLess),
        "maximum" => Extreme::OrNan(OrderedGreater),
        "minimum" => Extreme::OrNan(OrderedLess),
        _ => return None,
    })
}

/// The intrinsics that are named after a function of the C maths library, and call it.
fn library_function(name: &str) -> Option<RuntimeNames> {
    macro_rules! functions {
        ($($name:literal)*) => {
            match name {
                $($name => Some(math!($name)),)*
                _ => None,
            }
        };
    }
    functions! {
        "floor" "ceil" "trunc" "rint" "nearbyint" "round" "roundeven" "fma" "ldexp" "pow"
        "exp" "exp2" "exp10" "log" "log2" "log10"
        "sin" "cos" "tan" "asin" "acos" "atan" "atan2" "sinh" "cosh" "tanh"
    }
}
