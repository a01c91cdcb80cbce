//! The System V calling convention, as LLVM applies it to values that a front end has classified.

use bitsmith_bitcode::ir::CallingConvention;

use super::encoding::{Gpr, Xmm};
use crate::allocate::{RegisterFile, RegisterPool};
use crate::lir::{Register, StackArea, Width};
use crate::target::{ArgumentUse, Piece, PieceKind, Placement};

macro_rules! gprs {
    ($($name:ident),*) => { [$(Gpr::$name.register()),*] };
}

macro_rules! xmms {
    ($($number:literal),*) => { [$(Xmm($number).register()),*] };
}

/// RAX, RCX, RDX, R11, XMM14 and XMM15 are the code generator's scratch.
pub const REGISTERS: RegisterFile = RegisterFile {
    words: RegisterPool {
        volatile: &gprs![RSI, RDI, R8, R9, R10],
        preserved: &gprs![RBX, R12, R13, R14, R15],
    },
    vectors: RegisterPool {
        volatile: &xmms![0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13],
        preserved: &[],
    },
};

pub const WORD_ARGUMENTS: [Register; 6] = gprs![RDI, RSI, RDX, RCX, R8, R9];
pub const VECTOR_ARGUMENTS: [Register; 8] = xmms![0, 1, 2, 3, 4, 5, 6, 7];

/// C needs two of each. LLVM uses more for the larger aggregates of internal functions.
const WORD_RESULTS: [Register; 3] = gprs![RAX, RDX, RCX];
const VECTOR_RESULTS: [Register; 4] = xmms![0, 1, 2, 3];
const EXTENDED_RESULTS: usize = 2;

/// The room that a piece takes on the stack.
pub fn stack_area(kind: PieceKind) -> StackArea {
    let (size, align) = match kind {
        PieceKind::WordPair
        | PieceKind::Extended
        | PieceKind::Float(Width::W128)
        | PieceKind::Vector => (16, 16),
        PieceKind::Word | PieceKind::Float(_) => (8, 8),
        PieceKind::Memory { size, align } => (size.max(1).next_multiple_of(8), align.max(8)),
    };
    StackArea { size: size.into(), align: align.into() }
}

pub fn place_arguments(pieces: &mut [Piece]) -> ArgumentUse {
    let mut used = ArgumentUse::default();
    for piece in pieces {
        let words = &WORD_ARGUMENTS[used.words.into()..];
        let vectors = &VECTOR_ARGUMENTS[used.vectors.into()..];
        piece.place = match (piece.kind, words, vectors) {
            (PieceKind::Word, &[register, ..], _) => {
                used.words += 1;
                Placement::Register(register)
            }
            (PieceKind::WordPair, &[low, high, ..], _) => {
                used.words += 2;
                Placement::RegisterPair(low, high)
            }
            (PieceKind::Float(_) | PieceKind::Vector, _, &[register, ..]) => {
                used.vectors += 1;
                Placement::Register(register)
            }
            (kind, ..) => {
                let StackArea { size, align } = stack_area(kind);
                let offset = used.stack.size.next_multiple_of(align);
                used.stack = StackArea { size: offset + size, align: used.stack.align.max(align) };
                Placement::Stack(offset as i32)
            }
        };
    }
    used
}

pub fn place_results(pieces: &mut [Piece], convention: CallingConvention) -> Option<()> {
    let is_fast = convention == CallingConvention::FAST;
    let mut words = WORD_RESULTS.into_iter();
    let mut vectors = VECTOR_RESULTS.into_iter().enumerate().peekable();
    let mut extended = 0..EXTENDED_RESULTS;
    for piece in pieces {
        piece.place = match piece.kind {
            PieceKind::Word => Placement::Register(words.next()?),
            PieceKind::WordPair => Placement::RegisterPair(words.next()?, words.next()?),
            PieceKind::Vector => Placement::Register(vectors.next()?.1),
            // For a third number, LLVM falls back on its rules for 32-bit x86.
            PieceKind::Float(width) => {
                let (registers, may_use_x87) = match width {
                    Width::W32 | Width::W64 => (2 + usize::from(is_fast), true),
                    Width::W16 => (3, false),
                    _ => (2, false),
                };
                match vectors.next_if(|&(index, _)| index < registers) {
                    Some((_, register)) => Placement::Register(register),
                    None => {
                        extended.next().filter(|_| may_use_x87).map(|_| Placement::ExtendedStack)?
                    }
                }
            }
            PieceKind::Extended => extended.next().map(|_| Placement::ExtendedStack)?,
            PieceKind::Memory { .. } => return None,
        };
    }
    Some(())
}
