//! Instructions by their mnemonics. Those that write their register-or-memory operand end in `_TO`.

use super::{Extended, Opcode};

/// A two-byte opcode with the prefix that SSE2 gives its operations on integers.
pub const fn sse2(byte: u8) -> Opcode {
    Opcode::escaped(byte).with_prefix(0x66)
}

const fn extended(byte: u8, extension: u8) -> Extended {
    Extended(Opcode::plain(byte), extension)
}

pub const MOV: Opcode = Opcode::plain(0x8b);
pub const MOV_TO: Opcode = Opcode::plain(0x89);
pub const MOV_IMMEDIATE: Extended = extended(0xc7, 0);
pub const MOVZX: Opcode = Opcode::escaped(0xb7);
pub const MOVSX: Opcode = Opcode::escaped(0xbf);
pub const MOVSXD: Opcode = Opcode::plain(0x63);
pub const LEA: Opcode = Opcode::plain(0x8d);
pub const CMOV: Opcode = Opcode::escaped(0x40);
pub const SET: Opcode = Opcode::escaped(0x90);
pub const TEST: Opcode = Opcode::plain(0x85);
pub const TEST_IMMEDIATE: Extended = extended(0xf7, 0);
pub const IMUL: Opcode = Opcode::escaped(0xaf);
pub const IMUL_IMMEDIATE: Opcode = Opcode::plain(0x69);
pub const MUL: Extended = extended(0xf7, 4);
pub const DIV: Extended = extended(0xf7, 6);
pub const IDIV: Extended = extended(0xf7, 7);
pub const BSF: Opcode = Opcode::escaped(0xbc);
pub const BSR: Opcode = Opcode::escaped(0xbd);
pub const XCHG: Opcode = Opcode::plain(0x87);
pub const LOCK_XADD: Opcode = Opcode::escaped(0xc1).with_prefix(0xf0);
pub const LOCK_CMPXCHG: Opcode = Opcode::escaped(0xb1).with_prefix(0xf0);
pub const LOCK_CMPXCHG16B: Extended = Extended(Opcode::escaped(0xc7).with_prefix(0xf0), 1);
pub const CALL_INDIRECT: Extended = extended(0xff, 2);
pub const JMP_INDIRECT: Extended = extended(0xff, 4);

pub const MOVAPS: Opcode = Opcode::escaped(0x28);
pub const MOVUPS: Opcode = Opcode::escaped(0x10);
pub const MOVUPS_TO: Opcode = Opcode::escaped(0x11);
/// `movd`, or at 64 bits `movq`.
pub const MOVD: Opcode = sse2(0x6e);
pub const MOVD_TO: Opcode = sse2(0x7e);
pub const PSHUFD: Opcode = sse2(0x70);
pub const PUNPCKLQDQ: Opcode = sse2(0x6c);
/// By the width of a lane.
pub const PADD: [Opcode; 4] = [sse2(0xfc), sse2(0xfd), sse2(0xfe), sse2(0xd4)];
pub const PSUB: [Opcode; 4] = [sse2(0xf8), sse2(0xf9), sse2(0xfa), sse2(0xfb)];
pub const ANDPS: Opcode = Opcode::escaped(0x54);
pub const ORPS: Opcode = Opcode::escaped(0x56);
pub const XORPS: Opcode = Opcode::escaped(0x57);
pub const FLOAT_SQRT: Opcode = Opcode::escaped(0x51);
pub const FLOAT_ADD: Opcode = Opcode::escaped(0x58);
pub const FLOAT_MUL: Opcode = Opcode::escaped(0x59);
pub const FLOAT_SUB: Opcode = Opcode::escaped(0x5c);
pub const FLOAT_DIV: Opcode = Opcode::escaped(0x5e);
pub const FLOAT_CMP: Opcode = Opcode::escaped(0xc2);
pub const FLOAT_RESIZE: Opcode = Opcode::escaped(0x5a);
pub const UCOMIS: Opcode = Opcode::escaped(0x2e);
pub const CVTSI2S: Opcode = Opcode::escaped(0x2a);
pub const CVTTS2SI: Opcode = Opcode::escaped(0x2c);

pub const FLD_SINGLE: Extended = extended(0xd9, 0);
pub const FLD_DOUBLE: Extended = extended(0xdd, 0);
pub const FLD_EXTENDED: Extended = extended(0xdb, 5);
pub const FILD: Extended = extended(0xdf, 5);
pub const FSTP_SINGLE: Extended = extended(0xd9, 3);
pub const FSTP_DOUBLE: Extended = extended(0xdd, 3);
pub const FSTP_EXTENDED: Extended = extended(0xdb, 7);
pub const FISTP: Extended = extended(0xdf, 7);
pub const FLDCW: Extended = extended(0xd9, 5);
pub const FNSTCW: Extended = extended(0xd9, 7);

// Whole instructions. Those of the x87 work on the top two of its stack.
pub const FADDP: &[u8] = &[0xde, 0xc1];
pub const FSUBP: &[u8] = &[0xde, 0xe9];
pub const FMULP: &[u8] = &[0xde, 0xc9];
pub const FDIVP: &[u8] = &[0xde, 0xf9];
pub const FSQRT: &[u8] = &[0xd9, 0xfa];
pub const FXCH: &[u8] = &[0xd9, 0xc9];
pub const FUCOMIP: &[u8] = &[0xdf, 0xe9];
pub const FSTP_TOP: &[u8] = &[0xdd, 0xd8];
pub const CDQ: &[u8] = &[0x99];
pub const CQO: &[u8] = &[0x48, 0x99];
pub const LEAVE: &[u8] = &[0xc9];
pub const RET: &[u8] = &[0xc3];
pub const UD2: &[u8] = &[0x0f, 0x0b];
pub const INT3: &[u8] = &[0xcc];
pub const PAUSE: &[u8] = &[0xf3, 0x90];
pub const MFENCE: &[u8] = &[0x0f, 0xae, 0xf0];
pub const LFENCE: &[u8] = &[0x0f, 0xae, 0xe8];
pub const XGETBV: &[u8] = &[0x0f, 0x01, 0xd0];
pub const RDTSC: &[u8] = &[0x0f, 0x31];

// Each of these is followed by a 32-bit distance.
pub const CALL: &[u8] = &[0xe8];
pub const JMP: &[u8] = &[0xe9];
/// The linker recognises these two by their padding, and may replace them.
pub const PADDED_LEA_RDI: &[u8] = &[0x66, 0x48, 0x8d, 0x3d];
pub const PADDED_CALL: &[u8] = &[0x66, 0x66, 0x48, 0xe8];
