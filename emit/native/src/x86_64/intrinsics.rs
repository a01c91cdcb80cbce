//! The intrinsics of x86 itself. Most stand for one SSE instruction. Those of AVX that treat each
//! 128 bits of a register alike are that instruction several times.

use bitsmith_bitcode::ir::{BinaryOp, Ordering, Predicate};

use self::Form::*;
use super::encoding::opcodes::sse2;
use super::encoding::{Extended, Map, Opcode};
use crate::lir::Width::{self, *};
use crate::lir::{MachineValue, Op, Precision, Signal};
use crate::lower::{Intrinsic, NativeIntrinsic};

/// What an instruction works on.
#[derive(Debug, Clone, Copy)]
pub enum Form {
    /// One vector or two, and perhaps a constant that is at most this.
    Vectors(Opcode, Option<u8>),
    VectorToWord(Opcode, Width),
    Words(Opcode, Width),
    Memory(Extended),
    /// `xgetbv`, which gives the control register with this number.
    ControlRegister,
}

// The four prefixes of SSE, named after the numbers that they usually select.
const fn single(byte: u8) -> Opcode {
    Opcode::escaped(byte).scalar(Precision::Single)
}

const fn double(byte: u8) -> Opcode {
    Opcode::escaped(byte).scalar(Precision::Double)
}

const fn singles(byte: u8) -> Opcode {
    Opcode::escaped(byte).packed(Precision::Single)
}

const fn doubles(byte: u8) -> Opcode {
    Opcode::escaped(byte).packed(Precision::Double)
}

const fn long(byte: u8) -> Opcode {
    sse2(byte).in_map(Map::WithoutImmediate)
}

const fn with_byte(byte: u8) -> Form {
    Vectors(sse2(byte).in_map(Map::WithImmediate), Some(u8::MAX))
}

const fn crc32(width: Width) -> Form {
    Words(double(0xf1).in_map(Map::WithoutImmediate).sized(width), width)
}

/// By the name of the intrinsic, without its instruction set and the width of its vectors.
pub const INSTRUCTIONS: &[(&str, Form)] = &[
    ("rcp.ss", Vectors(single(0x53), None)),
    ("rcp.ps", Vectors(singles(0x53), None)),
    ("rsqrt.ss", Vectors(single(0x52), None)),
    ("rsqrt.ps", Vectors(singles(0x52), None)),
    ("min.ss", Vectors(single(0x5d), None)),
    ("min.ps", Vectors(singles(0x5d), None)),
    ("min.sd", Vectors(double(0x5d), None)),
    ("min.pd", Vectors(doubles(0x5d), None)),
    ("max.ss", Vectors(single(0x5f), None)),
    ("max.ps", Vectors(singles(0x5f), None)),
    ("max.sd", Vectors(double(0x5f), None)),
    ("max.pd", Vectors(doubles(0x5f), None)),
    ("cmp.ss", Vectors(single(0xc2), Some(7))),
    ("cmp.ps", Vectors(singles(0xc2), Some(7))),
    ("cmp.sd", Vectors(double(0xc2), Some(7))),
    ("cmp.pd", Vectors(doubles(0xc2), Some(7))),
    ("cvtpd2dq", Vectors(double(0xe6), None)),
    ("cvttpd2dq", Vectors(doubles(0xe6), None)),
    ("cvtpd2ps", Vectors(doubles(0x5a), None)),
    ("cvtps2dq", Vectors(doubles(0x5b), None)),
    ("cvttps2dq", Vectors(single(0x5b), None)),
    ("cvtsd2ss", Vectors(double(0x5a), None)),
    ("addsub.ps", Vectors(double(0xd0), None)),
    ("addsub.pd", Vectors(doubles(0xd0), None)),
    ("hadd.ps", Vectors(double(0x7c), None)),
    ("hadd.pd", Vectors(doubles(0x7c), None)),
    ("hsub.ps", Vectors(double(0x7d), None)),
    ("hsub.pd", Vectors(doubles(0x7d), None)),
    ("pmulhu.w", Vectors(sse2(0xe4), None)),
    ("pmulh.w", Vectors(sse2(0xe5), None)),
    ("pmadd.wd", Vectors(sse2(0xf5), None)),
    ("pavg.b", Vectors(sse2(0xe0), None)),
    ("pavg.w", Vectors(sse2(0xe3), None)),
    ("psad.bw", Vectors(sse2(0xf6), None)),
    ("psll.w", Vectors(sse2(0xf1), None)),
    ("psll.d", Vectors(sse2(0xf2), None)),
    ("psll.q", Vectors(sse2(0xf3), None)),
    ("psrl.w", Vectors(sse2(0xd1), None)),
    ("psrl.d", Vectors(sse2(0xd2), None)),
    ("psrl.q", Vectors(sse2(0xd3), None)),
    ("psra.w", Vectors(sse2(0xe1), None)),
    ("psra.d", Vectors(sse2(0xe2), None)),
    ("packsswb", Vectors(sse2(0x63), None)),
    ("packssdw", Vectors(sse2(0x6b), None)),
    ("packuswb", Vectors(sse2(0x67), None)),
    ("pshuf.b", Vectors(long(0x00), None)),
    ("phadd.w", Vectors(long(0x01), None)),
    ("phadd.d", Vectors(long(0x02), None)),
    ("phadd.sw", Vectors(long(0x03), None)),
    ("pmadd.ub.sw", Vectors(long(0x04), None)),
    ("phsub.w", Vectors(long(0x05), None)),
    ("phsub.d", Vectors(long(0x06), None)),
    ("phsub.sw", Vectors(long(0x07), None)),
    ("psign.b", Vectors(long(0x08), None)),
    ("psign.w", Vectors(long(0x09), None)),
    ("psign.d", Vectors(long(0x0a), None)),
    ("pmul.hr.sw", Vectors(long(0x0b), None)),
    ("packusdw", Vectors(long(0x2b), None)),
    ("phminposuw", Vectors(long(0x41), None)),
    ("aesimc", Vectors(long(0xdb), None)),
    ("aesenc", Vectors(long(0xdc), None)),
    ("aesenclast", Vectors(long(0xdd), None)),
    ("aesdec", Vectors(long(0xde), None)),
    ("aesdeclast", Vectors(long(0xdf), None)),
    ("round.ps", with_byte(0x08)),
    ("round.pd", with_byte(0x09)),
    ("round.ss", with_byte(0x0a)),
    ("round.sd", with_byte(0x0b)),
    ("insertps", with_byte(0x21)),
    ("dpps", with_byte(0x40)),
    ("dppd", with_byte(0x41)),
    ("pclmulqdq", with_byte(0x44)),
    ("aeskeygenassist", with_byte(0xdf)),
    ("cvtss2si", VectorToWord(single(0x2d), W32)),
    ("cvtss2si64", VectorToWord(single(0x2d), W64)),
    ("cvtsd2si", VectorToWord(double(0x2d), W32)),
    ("cvtsd2si64", VectorToWord(double(0x2d), W64)),
    ("cvttss2si", VectorToWord(single(0x2c), W32)),
    ("cvttss2si64", VectorToWord(single(0x2c), W64)),
    ("cvttsd2si", VectorToWord(double(0x2c), W32)),
    ("cvttsd2si64", VectorToWord(double(0x2c), W64)),
    ("movmsk.ps", VectorToWord(singles(0x50), W32)),
    ("movmsk.pd", VectorToWord(doubles(0x50), W32)),
    ("pmovmskb", VectorToWord(sse2(0xd7), W32)),
    ("crc32.32.8", crc32(W8)),
    ("crc32.32.16", crc32(W16)),
    ("crc32.32.32", crc32(W32)),
    ("crc32.64.64", crc32(W64)),
    ("xgetbv", ControlRegister),
    ("ldmxcsr", Memory(Extended(Opcode::escaped(0xae), 2))),
    ("stmxcsr", Memory(Extended(Opcode::escaped(0xae), 3))),
    ("clflush", Memory(Extended(Opcode::escaped(0xae), 7))),
];

/// The name comes without `llvm.x86.`.
pub fn named(name: &str) -> Option<Intrinsic> {
    let native = Intrinsic::Native;
    Some(match operation(name)? {
        "pause" => Intrinsic::Target(Op::Signal(Signal::Pause)),
        "lfence" => Intrinsic::Target(Op::Signal(Signal::LoadFence)),
        "mfence" | "sfence" => Intrinsic::Target(Op::Fence(Ordering::SequentiallyConsistent)),
        "rdtsc" => Intrinsic::Target(Op::Read(MachineValue::CycleCounter)),
        // It only saves time, and nothing here puts anything into the upper halves.
        "vzeroupper" => Intrinsic::Nothing,
        "addcarry.32" | "addcarry.64" => native(NativeIntrinsic::WithCarry(BinaryOp::Add)),
        "subborrow.32" | "subborrow.64" => native(NativeIntrinsic::WithCarry(BinaryOp::Subtract)),
        "pdep.32" | "pdep.64" => Intrinsic::named(b"pdep")?,
        "pext.32" | "pext.64" => Intrinsic::named(b"pext")?,
        "pblendvb" | "blendvps" | "blendvpd" | "blendv.ps" | "blendv.pd" => {
            native(NativeIntrinsic::SelectBySign)
        }
        "ptestz" => native(NativeIntrinsic::AreDisjoint { inverts_left: false }),
        "ptestc" => native(NativeIntrinsic::AreDisjoint { inverts_left: true }),
        other if let Some(predicate) = comparison(other) => {
            native(NativeIntrinsic::CompareLowest(predicate))
        }
        other => native(instruction(other)?),
    })
}

/// The name without its instruction set and the width of its vectors.
fn operation(name: &str) -> Option<&str> {
    let operation = match name.split_once('.') {
        Some((
            "sse" | "sse2" | "sse3" | "sse41" | "sse42" | "avx" | "avx2" | "aesni" | "bmi",
            rest,
        )) => rest,
        // Without the width, it works on the registers of MMX.
        Some(("ssse3", rest)) => rest.strip_suffix(".128")?,
        Some(("pclmulqdq" | "addcarry" | "subborrow", _)) | None => name,
        Some(_) => return None,
    };
    Some(
        [".128", ".256", ".512"]
            .iter()
            .find_map(|width| operation.strip_suffix(width))
            .unwrap_or(operation),
    )
}

/// `comieq.ss` and its like.
fn comparison(operation: &str) -> Option<Predicate> {
    let rest = operation.strip_prefix("comi").or(operation.strip_prefix("ucomi"))?;
    Some(match rest.split_once('.')?.0 {
        "eq" => Predicate::OrderedEqual,
        "neq" => Predicate::UnorderedNotEqual,
        "lt" => Predicate::OrderedLess,
        "le" => Predicate::OrderedLessOrEqual,
        "gt" => Predicate::OrderedGreater,
        "ge" => Predicate::OrderedGreaterOrEqual,
        _ => return None,
    })
}

fn instruction(operation: &str) -> Option<NativeIntrinsic> {
    // The same instruction under other names. A count that is an integer will go into a vector.
    let operation = match operation.split_once('.') {
        Some((shift @ ("pslli" | "psrli" | "psrai"), lane)) => &format!("{}.{lane}", &shift[..4]),
        Some(("cvt", "ps2dq")) => "cvtps2dq",
        Some(("cvtt", "ps2dq")) => "cvttps2dq",
        Some(("dp", "ps")) => "dpps",
        _ => operation,
    };
    let (instruction, (_, form)) =
        (0..).zip(INSTRUCTIONS).find(|(_, (name, _))| *name == operation)?;
    Some(match *form {
        Vectors(_, highest_constant) => NativeIntrinsic::Vectors { instruction, highest_constant },
        VectorToWord(..) => NativeIntrinsic::VectorToWord { instruction },
        Words(..) | Memory(_) | ControlRegister => NativeIntrinsic::Words { instruction },
    })
}
