//! The `va_list` of System V, and the area in which a variadic function saves its registers.

use bitsmith_bitcode::ir::Predicate;

use super::abi::{VECTOR_ARGUMENTS, WORD_ARGUMENTS, stack_area};
use super::encoding::Gpr;
use crate::lir::{Class, Code, Condition, IntegerOp, Move, Operand, Register, Width, Zone};
use crate::target::{ArgumentUse, PieceKind};

// The fields of a list. The first two are offsets into the save area.
const NEXT_WORD: i32 = 0;
const NEXT_VECTOR: i32 = 4;
const NEXT_ON_STACK: i32 = 8;
const SAVE_AREA: i32 = 16;
pub const LIST_SIZE: u32 = 24;

const WORDS_END: i32 = 8 * WORD_ARGUMENTS.len() as i32;
const VECTORS_END: i32 = WORDS_END + 16 * VECTOR_ARGUMENTS.len() as i32;

pub fn registers(named: &ArgumentUse) -> Vec<(Register, Class)> {
    let words = WORD_ARGUMENTS[named.words.into()..].iter().copied().chain([Gpr::RAX.register()]);
    let vectors = VECTOR_ARGUMENTS[named.vectors.into()..].iter();
    let words = words.map(|register| (register, Class::Word));
    words.chain(vectors.map(|&register| (register, Class::Vector))).collect()
}

pub fn save_registers(code: &mut Code, received: &[Move]) -> Operand {
    let area = Operand::Slot(code.new_slot(VECTORS_END as u32, 16, Zone::Far));
    for step in received {
        let position_in = |registers: &[Register]| {
            registers.iter().position(|&register| step.from == Operand::Fixed(register))
        };
        if let Some(index) = position_in(&WORD_ARGUMENTS) {
            code.store(Width::W64, area, 8 * index as i32, step.to);
        } else if let Some(index) = position_in(&VECTOR_ARGUMENTS) {
            code.store(Width::W128, area, WORDS_END + 16 * index as i32, step.to);
        }
    }
    area
}

pub fn start_list(code: &mut Code, list: Operand, named: &ArgumentUse, saved: Operand) {
    let next_vector = WORDS_END + 16 * i32::from(named.vectors);
    code.store(Width::W32, list, NEXT_WORD, Operand::Immediate(8 * i32::from(named.words)));
    code.store(Width::W32, list, NEXT_VECTOR, Operand::Immediate(next_vector));
    let next_on_stack = code.offset(Operand::Incoming, named.stack.size as i64);
    code.store(Width::W64, list, NEXT_ON_STACK, next_on_stack);
    code.store(Width::W64, list, SAVE_AREA, saved);
}

pub fn next_argument(code: &mut Code, list: Operand, kind: PieceKind) -> Operand {
    let area = stack_area(kind);
    let old_on_stack = code.load(Class::Word, Width::W64, list, NEXT_ON_STACK);
    let on_stack = code.align_up(old_on_stack, area.align);
    let behind = code.offset(on_stack, area.size as i64);
    let (field, size, end) = match kind {
        PieceKind::Word => (NEXT_WORD, 8, WORDS_END),
        PieceKind::WordPair => (NEXT_WORD, 16, WORDS_END),
        PieceKind::Float(_) | PieceKind::Vector => (NEXT_VECTOR, 16, VECTORS_END),
        PieceKind::Extended | PieceKind::Memory { .. } => {
            code.store(Width::W64, list, NEXT_ON_STACK, behind);
            return on_stack;
        }
    };
    let offset = code.load(Class::Word, Width::W32, list, field);
    let advanced = code.offset(offset, size);
    let fits = Condition::words(Predicate::UnsignedLessOrEqual, advanced, Operand::Immediate(end));
    let new_offset = code.select(Class::Word, fits, advanced, offset);
    code.store(Width::W32, list, field, new_offset);
    let new_on_stack = code.select(Class::Word, fits, old_on_stack, behind);
    code.store(Width::W64, list, NEXT_ON_STACK, new_on_stack);
    let saved = code.load(Class::Word, Width::W64, list, SAVE_AREA);
    let in_save_area = code.word(IntegerOp::Add, saved, offset);
    code.select(Class::Word, fits, in_save_area, on_stack)
}
