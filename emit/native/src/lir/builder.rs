//! Appending to [`Code`], with the folding that a look at an operand's definition allows.
//!
//! Folding never removes anything. A load that absorbs an address, or a branch that absorbs a
//! comparison, merely stops using it, and liveness analysis drops what has no use left.

use bitsmith_bitcode::ir::Predicate;

use super::*;

const UNDEFINED: u32 = u32::MAX;

impl Code {
    /// Starts another function, whose first labels are taken.
    pub fn reset(&mut self, label_count: u32) {
        self.instructions.clear();
        self.registers.clear();
        self.slots.clear();
        self.moves.clear();
        self.calls.clear();
        self.targets.clear();
        self.label_count = label_count;
        self.outgoing = StackArea::default();
        (self.returns_twice, self.probes_stack) = (false, false);
        (self.saves_all_registers, self.spills_everything) = (false, false);
    }

    pub fn new_label(&mut self) -> Label {
        self.label_count += 1;
        Label(self.label_count - 1)
    }

    pub fn new_slot(&mut self, size: u32, align: u32, zone: Zone) -> SlotId {
        self.slots.push(Slot { size, align, zone });
        SlotId(self.slots.len() as u32 - 1)
    }

    /// A register for moves to assign.
    pub fn new_variable(&mut self, class: Class) -> Operand {
        self.registers.push(VirtualRegister { class, defined_at: UNDEFINED });
        Operand::Virtual(Virtual(self.registers.len() as u32 - 1))
    }

    /// Appends an operation without a result.
    #[inline(always)]
    pub fn perform(&mut self, op: Op) {
        self.instructions.push(Instruction { op, result: None });
    }

    /// Appends an operation with a result.
    #[inline(always)]
    pub fn compute(&mut self, class: Class, op: Op) -> Operand {
        let result = Virtual(self.registers.len() as u32);
        self.registers.push(VirtualRegister { class, defined_at: self.instructions.len() as u32 });
        self.instructions.push(Instruction { op, result: Some(result) });
        Operand::Virtual(result)
    }

    /// Places a label, and drops a jump that falling through to it can replace.
    pub fn bind(&mut self, label: Label) {
        use Op::{Branch, Jump};
        match &mut self.instructions[..] {
            [.., Instruction { op: Jump(target), .. }] if *target == label => {
                _ = self.instructions.pop()
            }
            [
                ..,
                Instruction { op: Branch { condition, target }, .. },
                Instruction { op: Jump(otherwise), .. },
            ] if *target == label => {
                (*condition, *target) = (condition.negated(), *otherwise);
                self.instructions.pop();
            }
            _ => {}
        }
        self.perform(Op::Label(label));
    }

    /// Appends the moves from this index of the pool onwards as one instruction.
    pub fn perform_moves(&mut self, first: usize) {
        for step in &self.moves[first..] {
            if let Operand::Virtual(variable) = step.to {
                let defined_at = &mut self.registers[variable.0 as usize].defined_at;
                *defined_at = (*defined_at).min(self.instructions.len() as u32);
            }
        }
        if first < self.moves.len() {
            self.perform(Op::Moves(Span::since(first, &self.moves)));
        }
    }

    /// Assigns variables, all at once.
    pub fn assign(&mut self, variables: &[Operand], values: &[Operand]) {
        let first = self.moves.len();
        self.moves.extend(variables.iter().zip(values).map(|(&to, &from)| Move { to, from }));
        self.perform_moves(first);
    }

    #[inline]
    fn definition(&self, operand: Operand) -> Option<&Op> {
        let Operand::Virtual(register) = operand else { return None };
        let position = self.registers[register.0 as usize].defined_at;
        Some(&self.instructions.get(position as usize)?.op)
    }

    #[inline]
    pub fn constant(&mut self, value: i64) -> Operand {
        match i32::try_from(value) {
            Ok(small) => Operand::Immediate(small),
            Err(_) => self.compute(Class::Word, Op::Constant(value)),
        }
    }

    #[inline]
    pub fn as_constant(&self, operand: Operand) -> Option<i64> {
        match (operand, self.definition(operand)) {
            (Operand::Immediate(value), _) => Some(value.into()),
            (_, Some(&Op::Constant(value))) => Some(value),
            _ => None,
        }
    }

    /// Moves a word to a vector register, whose upper half becomes zero, or the low half back.
    pub fn copy(&mut self, class: Class, operand: Operand) -> Operand {
        let source = match self.definition(operand) {
            Some(
                &(Op::Copy(source) | Op::Vector { op: VectorOp::JoinHalves, left: source, .. }),
            ) if class == Class::Word => source,
            _ => operand,
        };
        match source {
            Operand::Virtual(register) if self.registers[register.0 as usize].class == class => {
                source
            }
            Operand::Immediate(_) => source,
            _ => self.compute(class, Op::Copy(source)),
        }
    }

    /// The upper half of a vector, as a word.
    pub fn high_half(&mut self, vector: Operand) -> Operand {
        match (vector, self.definition(vector)) {
            (Operand::Immediate(_), _) | (_, Some(Op::Copy(_))) => Operand::ZERO,
            (_, Some(&Op::Vector { op: VectorOp::JoinHalves, right, .. })) => {
                self.copy(Class::Word, right)
            }
            _ => self.convert(Conversion::HighHalf, vector),
        }
    }

    pub fn binary(
        &mut self,
        op: IntegerOp,
        width: Width,
        left: Operand,
        right: Operand,
    ) -> Operand {
        use IntegerOp::*;
        let (left, right) = match left {
            Operand::Immediate(_) if op.is_commutative() => (right, left),
            _ => (left, right),
        };
        if let Some(known) = self.as_constant(right) {
            match (op, known) {
                (Add | Subtract | Or | Xor | ShiftLeft | ShiftRight { .. }, 0)
                | (Multiply, 1)
                | (And, -1) => return left,
                (Multiply | MultiplyHigh | And, 0) => return Operand::ZERO,
                _ => {}
            }
            if let Some(folded) =
                self.as_constant(left).and_then(|left| fold(op, width, left, known))
            {
                return self.constant(folded);
            }
        }
        self.compute(Class::Word, Op::Binary { op, width, left, right })
    }

    /// Arithmetic on whole words.
    pub fn word(&mut self, op: IntegerOp, left: Operand, right: Operand) -> Operand {
        self.binary(op, Width::W64, left, right)
    }

    /// Arithmetic on a whole word and a constant.
    pub fn word_with(&mut self, op: IntegerOp, left: Operand, right: i64) -> Operand {
        let right = self.constant(right);
        self.word(op, left, right)
    }

    /// Fills the word above its low `bits` with zeros, or with copies of the sign.
    pub fn extend(&mut self, operand: Operand, bits: u32, signed: bool) -> Operand {
        if bits >= 64 || self.significant_bits(operand) + u32::from(signed) <= bits {
            return operand;
        }
        match Width::exactly(bits) {
            Some(from) if self.as_constant(operand).is_none() => {
                self.compute(Class::Word, Op::Extend { from, signed, operand })
            }
            _ if !signed => {
                self.word_with(IntegerOp::And, operand, (u64::MAX >> (64 - bits)) as i64)
            }
            _ => {
                let spare = i64::from(64 - bits);
                let raised = self.word_with(IntegerOp::ShiftLeft, operand, spare);
                self.word_with(IntegerOp::ShiftRight { signed }, raised, spare)
            }
        }
    }

    /// How many of the low bits may be set.
    fn significant_bits(&self, operand: Operand) -> u32 {
        match self.definition(operand) {
            Some(Op::Set(_)) => 1,
            Some(
                Op::Load { width, .. }
                | Op::Binary { width, .. }
                | Op::Extend { from: width, signed: false, .. },
            ) => width.bits(),
            _ => 64,
        }
    }

    /// The condition that the lowest bit of an operand is set.
    #[inline]
    pub fn condition(&self, operand: Operand) -> Condition {
        match self.definition(operand) {
            Some(&Op::Set(condition)) => condition,
            Some(&Op::Binary {
                op: IntegerOp::Xor, left, right: Operand::Immediate(-1), ..
            }) => match self.definition(left) {
                Some(&Op::Set(condition)) => condition.negated(),
                _ => Condition { test: Test::LowBit(false), left, right: Operand::ZERO },
            },
            _ => Condition { test: Test::LowBit(true), left: operand, right: Operand::ZERO },
        }
    }

    #[inline]
    pub fn set(&mut self, condition: Condition) -> Operand {
        self.compute(Class::Word, Op::Set(condition))
    }

    /// 1 or 0, from a comparison of whole words.
    pub fn compare(&mut self, predicate: Predicate, left: Operand, right: Operand) -> Operand {
        self.set(Condition::words(predicate, left, right))
    }

    pub fn select(
        &mut self,
        class: Class,
        condition: Condition,
        if_true: Operand,
        if_false: Operand,
    ) -> Operand {
        if if_true == if_false {
            return if_true;
        }
        self.compute(class, Op::Select { condition, if_true, if_false })
    }

    pub fn vector(&mut self, op: VectorOp, left: Operand, right: Operand) -> Operand {
        self.compute(Class::Vector, Op::Vector { op, left, right })
    }

    pub fn convert(&mut self, op: Conversion, operand: Operand) -> Operand {
        let class = match op {
            Conversion::FloatToInteger(_) | Conversion::HighHalf => Class::Word,
            Conversion::IntegerToFloat(_) | Conversion::Resize(_) => Class::Vector,
        };
        self.compute(class, Op::Convert { op, operand })
    }

    /// The address that lies some bytes behind a pointer.
    #[inline]
    pub fn address(&self, pointer: Operand, offset: i32) -> Address {
        match self.definition(pointer) {
            Some(Op::Address(known)) if let Some(offset) = known.offset.checked_add(offset) => {
                Address { offset, ..*known }
            }
            _ => Address::new(pointer, offset),
        }
    }

    /// `pointer + offset`, in a form that loads and stores can absorb.
    pub fn offset(&mut self, pointer: Operand, offset: i64) -> Operand {
        match i32::try_from(offset) {
            Ok(0) => pointer,
            Ok(offset) => self.compute(Class::Word, Op::Address(self.address(pointer, offset))),
            Err(_) => self.word_with(IntegerOp::Add, pointer, offset),
        }
    }

    /// `pointer + index * stride`, in a form that loads and stores can absorb.
    pub fn index(&mut self, pointer: Operand, index: Operand, stride: u64) -> Operand {
        let (index, scale) = match stride {
            1 | 2 | 4 | 8 => (index, stride as u8),
            _ if stride.is_power_of_two() => {
                (self.word_with(IntegerOp::ShiftLeft, index, stride.ilog2().into()), 1)
            }
            _ => (self.word_with(IntegerOp::Multiply, index, stride as i64), 1),
        };
        let Operand::Virtual(index) = index else {
            let scaled = self.word_with(IntegerOp::Multiply, index, scale.into());
            return self.word(IntegerOp::Add, pointer, scaled);
        };
        let start = Some(self.address(pointer, 0)).filter(|known| known.index().is_none());
        let address = Address { index, scale, ..start.unwrap_or(Address::new(pointer, 0)) };
        self.compute(Class::Word, Op::Address(address))
    }

    /// A plain load.
    pub fn load(&mut self, class: Class, width: Width, pointer: Operand, offset: i32) -> Operand {
        let address = self.address(pointer, offset);
        self.compute(class, Op::Load { width, address, access: Access::Plain })
    }

    /// A plain store.
    pub fn store(&mut self, width: Width, pointer: Operand, offset: i32, value: Operand) {
        let address = self.address(pointer, offset);
        self.perform(Op::Store { width, address, value, access: Access::Plain });
    }

    /// Rounds an address up to a multiple of a power of two.
    pub fn align_up(&mut self, pointer: Operand, align: u64) -> Operand {
        let raised = self.offset(pointer, align as i64 - 1);
        self.word_with(IntegerOp::And, raised, -(align as i64))
    }

    pub fn call(&mut self, call: Call) {
        self.perform(Op::Call(self.calls.len() as u32));
        self.calls.push(call);
    }
}

fn fold(op: IntegerOp, width: Width, left: i64, right: i64) -> Option<i64> {
    let is_word = width == Width::W64;
    let folded = match op {
        IntegerOp::Add => left.wrapping_add(right),
        IntegerOp::Subtract => left.wrapping_sub(right),
        IntegerOp::Multiply => left.wrapping_mul(right),
        IntegerOp::And => left & right,
        IntegerOp::Or => left | right,
        IntegerOp::Xor => left ^ right,
        IntegerOp::ShiftLeft if is_word => left.wrapping_shl(right as u32),
        IntegerOp::ShiftRight { signed: true } if is_word => left.wrapping_shr(right as u32),
        IntegerOp::ShiftRight { .. } if is_word => (left as u64).wrapping_shr(right as u32) as i64,
        _ => return None,
    };
    Some(if is_word { folded } else { (folded as i32).into() })
}
