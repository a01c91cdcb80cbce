//! x86-64 with the System V ABI. The code needs nothing newer than SSE2.

mod abi;
mod encoding;
mod generate;
mod intrinsics;
mod variadic;

use bitsmith_bitcode::ir::CallingConvention;
use gimli::write::{CallFrameInstruction, CommonInformationEntry};
use object::elf;

use self::encoding::{Gpr, Xmm};
use crate::Result;
use crate::allocate::{Allocation, RegisterFile};
use crate::error::unsupported;
use crate::image::RelocationKind;
use crate::lir::{Class, Code, Move, Operand, Register};
use crate::lower::Intrinsic;
use crate::tables::FRAME_ENCODING;
use crate::target::{ArgumentUse, Features, MachineCode, Piece, PieceKind, Target};

/// The one instance of this target.
pub struct SystemV;

/// Features that change the calling convention or ask for hardening.
const REFUSED_FEATURES: [&str; 9] = [
    "-sse",
    "-sse2",
    "-x87",
    "+soft-float",
    "+retpoline",
    "+lvi-",
    "+seses",
    "+harden-sls",
    "+reserve-",
];

/// Processors that are known to lack AVX.
const NARROW_CPUS: [&str; 7] = ["", "generic", "x86-64", "x86-64-v2", "core2", "penryn", "nehalem"];

impl Target for SystemV {
    fn data_layout(&self) -> &'static str {
        "e-m:e-i64:64-i128:128-f80:128-n8:16:32:64-S128"
    }

    fn registers(&self) -> &'static RegisterFile {
        &abi::REGISTERS
    }

    fn check_features(&self, cpu: &[u8], features: &[u8]) -> Result<Features> {
        let mut has_wide_vectors = !NARROW_CPUS.iter().any(|narrow| narrow.as_bytes() == cpu);
        for feature in String::from_utf8_lossy(features).split(',') {
            let is_refused = |refused: &&str| match refused.starts_with('+') {
                true => feature.starts_with(refused),
                false => feature == *refused,
            };
            if REFUSED_FEATURES.iter().any(is_refused) {
                unsupported!("the target feature {}", feature.escape_debug());
            }
            has_wide_vectors |= ["+avx", "+fma", "+f16c", "+xop", "+vaes", "+vpclmulqdq"]
                .iter()
                .any(|implies_avx| feature.starts_with(implies_avx));
        }
        Ok(Features { has_wide_vectors })
    }

    fn intrinsic(&self, name: &[u8]) -> Option<Intrinsic> {
        intrinsics::named(str::from_utf8(name).ok()?.strip_prefix("x86.")?)
    }

    fn place_arguments(&self, pieces: &mut [Piece]) -> ArgumentUse {
        abi::place_arguments(pieces)
    }

    fn place_results(&self, pieces: &mut [Piece], convention: CallingConvention) -> bool {
        abi::place_results(pieces, convention).is_some()
    }

    fn result_address_register(&self) -> Option<Register> {
        Some(Gpr::RAX.register())
    }

    fn callee_register(&self) -> Register {
        Gpr::R10.register()
    }

    fn variadic_marker(&self, used: &ArgumentUse) -> Option<Move> {
        let count = Operand::Immediate(used.vectors.into());
        Some(Move { to: Operand::Fixed(Gpr::RAX.register()), from: count })
    }

    fn variadic_registers(&self, named: &ArgumentUse) -> Vec<(Register, Class)> {
        variadic::registers(named)
    }

    fn save_variadic_registers(&self, code: &mut Code, received: &[Move]) -> Operand {
        variadic::save_registers(code, received)
    }

    fn start_list(&self, code: &mut Code, list: Operand, named: &ArgumentUse, saved: Operand) {
        variadic::start_list(code, list, named, saved);
    }

    fn next_argument(&self, code: &mut Code, list: Operand, kind: PieceKind) -> Operand {
        variadic::next_argument(code, list, kind)
    }

    fn list_size(&self) -> u32 {
        variadic::LIST_SIZE
    }

    fn generate(&self, code: &Code, allocation: &Allocation, out: &mut MachineCode) {
        generate::function(code, allocation, out);
    }

    fn entry_frame(&self) -> CommonInformationEntry {
        let mut entry = CommonInformationEntry::new(FRAME_ENCODING, 1, -8, gimli::X86_64::RA);
        entry.add_instruction(CallFrameInstruction::Cfa(gimli::X86_64::RSP, 8));
        entry.add_instruction(CallFrameInstruction::Offset(gimli::X86_64::RA, -8));
        entry
    }

    fn elf_machine(&self) -> elf::Machine {
        elf::EM_X86_64
    }

    fn elf_relocation(&self, kind: RelocationKind) -> elf::RelocationType {
        match kind {
            RelocationKind::Absolute64 => elf::R_X86_64_64,
            RelocationKind::Absolute32 => elf::R_X86_64_32,
            RelocationKind::Relative64 => elf::R_X86_64_PC64,
            RelocationKind::Relative32 => elf::R_X86_64_PC32,
            RelocationKind::Call => elf::R_X86_64_PLT32,
            RelocationKind::TableEntry => elf::R_X86_64_GOTPCREL,
            RelocationKind::TableLoad => elf::R_X86_64_REX_GOTPCRELX,
            RelocationKind::ThreadOffset => elf::R_X86_64_TPOFF32,
            RelocationKind::ThreadOffsetLoad => elf::R_X86_64_GOTTPOFF,
            RelocationKind::ThreadLookup => elf::R_X86_64_TLSGD,
        }
    }
}

/// The vector registers follow the general ones in the allocator's numbering.
const FIRST_XMM: u8 = 16;

impl Gpr {
    const fn register(self) -> Register {
        Register(self.0)
    }
}

impl Xmm {
    const fn register(self) -> Register {
        Register(FIRST_XMM + self.0)
    }
}
