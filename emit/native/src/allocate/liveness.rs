//! Live ranges and dead code, in one backward pass.
//!
//! A range runs from the first definition to the last mention. If it reaches into a loop that
//! starts after the definition, it must last for the whole loop. Any backward jump counts as a
//! loop, so irreducible control flow needs no care of its own.

use crate::lir::{Code, Label, Op, Operand, Register, Virtual};

/// The positions over which a virtual register holds a value.
#[derive(Debug, Clone, Copy)]
pub struct LiveRange {
    pub register: Virtual,
    pub start: u32,
    pub end: u32,
    pub uses: u32,
    pub crosses_call: bool,
    pub hint: Hint,
}

/// A register that would save a move.
#[derive(Debug, Clone, Copy, Default)]
pub enum Hint {
    #[default]
    None,
    Fixed(Register),
    SameAs(Virtual),
}

#[derive(Clone, Copy, Default)]
struct Mentions {
    last: u32,
    uses: u32,
    hint: Hint,
}

#[derive(Default)]
pub struct Liveness {
    /// The ranges of the registers that are read, the one that starts last first.
    pub ranges: Vec<LiveRange>,
    mentions: Vec<Mentions>,
    /// By label: the position of the last jump to it that has been passed, or zero.
    last_jumps: Vec<u32>,
    /// The outermost loops that have been passed, as first and last positions, the latest first.
    loops: Vec<(u32, u32)>,
    next_call: u32,
}

impl Liveness {
    pub fn compute(&mut self, code: &mut Code) {
        self.ranges.clear();
        self.loops.clear();
        self.mentions.clear();
        self.mentions.resize(code.registers.len(), Mentions::default());
        self.last_jumps.clear();
        self.last_jumps.resize(code.label_count as usize, 0);
        self.next_call = u32::MAX;

        for (position, instruction) in code.instructions.iter_mut().enumerate().rev() {
            let position = position as u32;
            if let Some(result) = instruction.result {
                let mentions = &mut self.mentions[result.0 as usize];
                if mentions.uses == 0 && instruction.op.is_pure() {
                    instruction.op = Op::Nothing;
                    continue;
                }
                if let Op::Binary { left: Operand::Virtual(left), .. }
                | Op::Vector { left: Operand::Virtual(left), .. } = instruction.op
                {
                    mentions.hint = Hint::SameAs(left);
                }
                self.finish(result, position);
            }
            let moves = match instruction.op {
                Op::Moves(moves) | Op::Return(moves) => moves,
                Op::Call(call) => {
                    self.next_call = position;
                    code.calls[call as usize].arguments
                }
                ref op => {
                    op.for_each_input(|input| self.note_use(input, position));
                    self.note_control(op, position, &code.targets);
                    continue;
                }
            };
            for step in &code.moves[moves.range()] {
                self.note_use(step.from, position);
                match (step.to, step.from) {
                    (Operand::Virtual(variable), Operand::Fixed(register))
                    | (Operand::Fixed(register), Operand::Virtual(variable)) => {
                        self.mentions[variable.0 as usize].hint = Hint::Fixed(register);
                    }
                    _ => {}
                }
                if let Operand::Virtual(variable) = step.to {
                    // One past the move, so that no other destination of it shares the home.
                    let last = &mut self.mentions[variable.0 as usize].last;
                    *last = (*last).max(position + 1);
                    if code.registers[variable.0 as usize].defined_at == position {
                        self.finish(variable, position);
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn note_use(&mut self, operand: Operand, position: u32) {
        if let Operand::Virtual(register) = operand {
            let mentions = &mut self.mentions[register.0 as usize];
            mentions.last = mentions.last.max(position);
            mentions.uses += 1;
        }
    }

    #[inline(always)]
    fn note_control(&mut self, op: &Op, position: u32, pool: &[Label]) {
        let mut note_jump = |target: Label| {
            let last = &mut self.last_jumps[target.0 as usize];
            *last = (*last).max(position);
        };
        match *op {
            Op::Jump(target) | Op::Branch { target, .. } => note_jump(target),
            Op::JumpTable { targets, .. } | Op::JumpIndirect { targets, .. } => {
                pool[targets.range()].iter().copied().for_each(note_jump);
            }
            Op::Label(label) => {
                let mut end = self.last_jumps[label.0 as usize];
                if end > position {
                    while let Some(inner) = self.loops.pop_if(|inner| inner.0 <= end) {
                        end = end.max(inner.1);
                    }
                    self.loops.push((position, end));
                }
            }
            _ => {}
        }
    }

    /// Records the range of a register, on reaching its first definition.
    #[inline(always)]
    fn finish(&mut self, register: Virtual, start: u32) {
        let Mentions { last, uses, hint } = self.mentions[register.0 as usize];
        if uses == 0 {
            return;
        }
        let mut end = last;
        if self.loops.last().is_some_and(|nearest| nearest.0 <= last) {
            end = end.max(self.loops[self.loops.partition_point(|later| later.0 > last)].1);
        }
        let crosses_call = self.next_call < end;
        self.ranges.push(LiveRange { register, start, end, uses, crosses_call, hint });
    }
}
