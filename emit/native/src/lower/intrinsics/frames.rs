//! Intrinsics that look at stack frames, or jump between them.

use bitsmith_bitcode::ir;

use crate::Result;
use crate::error::{invalid, unsupported};
use crate::lir::{Class, IntegerOp, MachineValue, Op, Operand, Width};
use crate::lower::Lowering;
use crate::lower::values::{Shape, Val};

/// From a frame's address to the return address.
const RETURN_ADDRESS: i32 = 8;

// The words in the buffer of `__builtin_setjmp`.
const SAVED_FRAME: i32 = 0;
const SAVED_ADDRESS: i32 = 8;
const SAVED_STACK: i32 = 16;

#[derive(Debug, Clone, Copy)]
pub enum FrameIntrinsic {
    FrameAddress,
    ReturnAddress,
    AddressOfReturnAddress,
    /// The caller's stack pointer, plus an offset.
    CanonicalFrameAddress,
    RestoreStack,
    /// Puts the caller's registers where a scan of the stack finds them.
    SaveRegisters,
    SetJump,
    LongJump,
}

impl Lowering<'_> {
    pub(super) fn frame_effect(&mut self, which: FrameIntrinsic, call: &ir::Call) -> Result<()> {
        match which {
            FrameIntrinsic::RestoreStack => {
                let [pointer] = self.word_arguments(call)?;
                self.code.perform(Op::SetStackPointer(pointer));
            }
            FrameIntrinsic::SaveRegisters => self.code.saves_all_registers = true,
            FrameIntrinsic::LongJump => {
                let [buffer] = self.word_arguments(call)?;
                let [address, frame, stack] = [SAVED_ADDRESS, SAVED_FRAME, SAVED_STACK]
                    .map(|offset| self.code.load(Class::Word, Width::W64, buffer, offset));
                self.code.perform(Op::JumpToFrame { address, frame, stack });
            }
            _ => invalid!("an intrinsic lacks its result"),
        }
        Ok(())
    }

    pub(super) fn frame_value(&mut self, which: FrameIntrinsic, call: &ir::Call) -> Result<Val> {
        Ok(Val::word(match which {
            FrameIntrinsic::FrameAddress => {
                let [depth] = self.word_arguments(call)?;
                self.frame_address(depth)?
            }
            FrameIntrinsic::ReturnAddress => {
                let [depth] = self.word_arguments(call)?;
                let frame = self.frame_address(depth)?;
                self.code.load(Class::Word, Width::W64, frame, RETURN_ADDRESS)
            }
            FrameIntrinsic::AddressOfReturnAddress => {
                let frame = self.frame_address(Operand::ZERO)?;
                self.code.offset(frame, RETURN_ADDRESS.into())
            }
            FrameIntrinsic::CanonicalFrameAddress => {
                let [offset] = self.word_arguments(call)?;
                let offset = self.code.extend(offset, 32, true);
                self.code.word(IntegerOp::Add, Operand::Incoming, offset)
            }
            FrameIntrinsic::SetJump => {
                return self.word_arguments(call).map(|[buffer]| self.set_jump(buffer));
            }
            _ => invalid!("an intrinsic has a result that it should not"),
        }))
    }

    fn frame_address(&mut self, depth: Operand) -> Result<Operand> {
        let Operand::Immediate(depth @ 0..0x100) = depth else {
            unsupported!("a frame this far up")
        };
        let own = self.code.compute(Class::Word, Op::Read(MachineValue::FrameAddress));
        Ok((0..depth).fold(own, |frame, _| self.code.load(Class::Word, Width::W64, frame, 0)))
    }

    /// Gives 0, and 1 when a jump arrives. Such a jump restores only the frame and the stack.
    fn set_jump(&mut self, buffer: Operand) -> Val {
        let code = &mut *self.code;
        (code.returns_twice, code.saves_all_registers, code.spills_everything) = (true, true, true);
        let (arrival, done) = (code.new_label(), code.new_label());
        for (offset, op) in [
            (SAVED_FRAME, Op::Read(MachineValue::FrameAddress)),
            (SAVED_ADDRESS, Op::LabelAddress(arrival)),
            (SAVED_STACK, Op::Read(MachineValue::StackPointer)),
        ] {
            let word = code.compute(Class::Word, op);
            code.store(Width::W64, buffer, offset, word);
        }
        let has_jumped = code.new_variable(Class::Word);
        code.assign(&[has_jumped], &[Operand::ZERO]);
        code.perform(Op::Jump(done));
        code.bind(arrival);
        code.assign(&[has_jumped], &[Operand::Immediate(1)]);
        code.bind(done);
        Val::new(Shape::integer(32), has_jumped)
    }
}
