//! Atomic operations. What the machine cannot do at once is a loop around compare-and-exchange.

use bitsmith_bitcode::ir::{Align, Atomic, BinaryOp, Ordering, Predicate, RmwOp, Value};

use super::Lowering;
use super::intrinsics::Extreme;
use super::values::{Parts, Scalar, Shape, Val};
use crate::Result;
use crate::error::unsupported;
use crate::lir::{Access, Class, Op, Operand, Width, Zone};

fn atomic_width(shape: Shape, align: Option<Align>) -> Result<Width> {
    match Width::exactly(shape.bits()) {
        Some(width) if align.is_none_or(|align| align.bytes() >= width.bytes().into()) => Ok(width),
        _ => unsupported!("an atomic access that is misaligned or of an odd size"),
    }
}

impl Lowering<'_> {
    pub(super) fn atomic_load(
        &mut self,
        shape: Shape,
        pointer: Operand,
        align: Option<Align>,
        ordering: Ordering,
    ) -> Result<Val> {
        let bits = match atomic_width(shape, align)? {
            Width::W128 => {
                let zero = self.integer(128, 0);
                self.exchange_if_equal(Width::W128, pointer, zero, zero)
            }
            width => {
                self.load(Shape::integer(width.bits()), pointer, 0, Access::Atomic(ordering))?
            }
        };
        Ok(self.reinterpret(bits, shape))
    }

    pub(super) fn atomic_store(
        &mut self,
        value: Val,
        pointer: Operand,
        align: Option<Align>,
        ordering: Ordering,
    ) -> Result<()> {
        let (width, bits) = (atomic_width(value.shape, align)?, self.as_integer(value));
        match width {
            Width::W128 => self.update_in_loop(RmwOp::EXCHANGE, width, pointer, bits).map(drop),
            _ => self.store(bits, pointer, 0, Access::Atomic(ordering)),
        }
    }

    /// A fence within one thread only restrains the compiler, and this one reorders nothing.
    pub(super) fn fence(&mut self, atomic: Atomic) {
        let scope = self.function.header().sync_scopes.get(atomic.scope);
        if scope.is_none_or(|scope| scope != "singlethread") {
            self.code.perform(Op::Fence(atomic.ordering));
        }
    }

    pub(super) fn compare_exchange(
        &mut self,
        pair: Shape,
        pointer: Value,
        expected: Value,
        new: Value,
        align: Option<Align>,
    ) -> Result<Val> {
        let (pointer, expected) = (self.pointer(pointer)?, self.value(expected)?);
        let (shape, new) = (expected.shape, self.value_of(expected.shape, new)?);
        let width = atomic_width(shape, align)?;
        let (expected, new) = (self.as_integer(expected), self.as_integer(new));
        let old = self.exchange_if_equal(width, pointer, expected, new);
        let members =
            [self.reinterpret(old, shape), self.compare_integers(Predicate::Equal, old, expected)];
        self.aggregate_of(pair, &members)
    }

    /// Works on integers, and gives the old one.
    fn exchange_if_equal(
        &mut self,
        width: Width,
        pointer: Operand,
        expected: Val,
        new: Val,
    ) -> Val {
        if width < Width::W128 {
            let op =
                Op::CompareExchange { width, pointer, expected: expected.first, new: new.first };
            return Val::new(expected.shape, self.code.compute(Class::Word, op));
        }
        let values = self.code.new_slot(32, 16, Zone::Far);
        for (index, word) in (0..).zip(self.parts(expected).into_iter().chain(self.parts(new))) {
            self.code.store(Width::W64, Operand::Slot(values), 8 * index, word);
        }
        self.code.perform(Op::CompareExchangeWide { pointer, values });
        let old = [0, 8]
            .map(|offset| self.code.load(Class::Word, Width::W64, Operand::Slot(values), offset));
        self.assemble(expected.shape, &old)
    }

    pub(super) fn atomic_update(
        &mut self,
        op: RmwOp,
        pointer: Value,
        value: Value,
        align: Option<Align>,
    ) -> Result<Val> {
        let (pointer, value) = (self.pointer(pointer)?, self.value(value)?);
        let (width, bits) = (atomic_width(value.shape, align)?, self.as_integer(value));
        let direct = match op {
            _ if width == Width::W128 => return self.update_in_loop(op, width, pointer, value),
            RmwOp::EXCHANGE => Op::AtomicExchange { width, pointer, value: bits.first },
            RmwOp::ADD => Op::AtomicAdd { width, pointer, value: bits.first },
            RmwOp::SUBTRACT => {
                let zero = self.integer(width.bits(), 0);
                Op::AtomicAdd {
                    width,
                    pointer,
                    value: self.arithmetic(BinaryOp::Subtract, zero, bits).first,
                }
            }
            _ => return self.update_in_loop(op, width, pointer, value),
        };
        let old = Val::new(bits.shape, self.code.compute(Class::Word, direct));
        Ok(self.reinterpret(old, value.shape))
    }

    fn update_in_loop(
        &mut self,
        op: RmwOp,
        width: Width,
        pointer: Operand,
        value: Val,
    ) -> Result<Val> {
        // A torn first guess does no harm: the exchange fails and supplies a whole one.
        let guess = self.load(Shape::integer(width.bits()), pointer, 0, Access::Volatile)?;
        let variables: Parts =
            (0..guess.shape.part_count()).map(|_| self.code.new_variable(Class::Word)).collect();
        let (again, done) = (self.code.new_label(), self.code.new_label());
        self.code.assign(&variables, &self.parts(guess));
        self.code.bind(again);
        let expected = self.assemble(guess.shape, &variables);
        let old = self.reinterpret(expected, value.shape);
        let new =
            self.map_lanes(&[old, value], &mut |this, lanes| this.updated(op, lanes[0], lanes[1]))?;
        let new = self.as_integer(new);
        let found = self.exchange_if_equal(width, pointer, expected, new);
        let succeeded = self.compare_integers(Predicate::Equal, found, expected);
        let condition = self.code.condition(succeeded.first);
        self.code.perform(Op::Branch { condition, target: done });
        self.code.assign(&variables, &self.parts(found));
        self.code.perform(Op::Jump(again));
        self.code.bind(done);
        Ok(old)
    }

    fn updated(&mut self, op: RmwOp, old: Val, value: Val) -> Result<Val> {
        use Predicate::*;
        match op {
            RmwOp::EXCHANGE => Ok(value),
            RmwOp::ADD | RmwOp::FLOAT_ADD => self.binary(BinaryOp::Add, old, value),
            RmwOp::SUBTRACT | RmwOp::FLOAT_SUBTRACT => self.binary(BinaryOp::Subtract, old, value),
            RmwOp::AND => self.binary(BinaryOp::And, old, value),
            RmwOp::NAND => self.binary(BinaryOp::And, old, value).map(|both| self.complement(both)),
            RmwOp::OR => self.binary(BinaryOp::Or, old, value),
            RmwOp::XOR => self.binary(BinaryOp::Xor, old, value),
            RmwOp::SIGNED_MAX => self.extreme(Extreme::Integer(SignedGreater), old, value),
            RmwOp::SIGNED_MIN => self.extreme(Extreme::Integer(SignedLess), old, value),
            RmwOp::UNSIGNED_MAX => self.extreme(Extreme::Integer(UnsignedGreater), old, value),
            RmwOp::UNSIGNED_MIN => self.extreme(Extreme::Integer(UnsignedLess), old, value),
            RmwOp::FLOAT_MAX => self.extreme(Extreme::Number(OrderedGreater), old, value),
            RmwOp::FLOAT_MIN => self.extreme(Extreme::Number(OrderedLess), old, value),
            RmwOp::FLOAT_MAXIMUM => self.extreme(Extreme::OrNan(OrderedGreater), old, value),
            RmwOp::FLOAT_MINIMUM => self.extreme(Extreme::OrNan(OrderedLess), old, value),
            _ if matches!(old.shape, Shape::Scalar(Scalar::Integer(_))) => {
                self.counted(op, old, value)
            }
            _ => unsupported!("atomicrmw {op}"),
        }
    }

    /// The updates that wrap or stop at a bound.
    fn counted(&mut self, op: RmwOp, old: Val, bound: Val) -> Result<Val> {
        let zero = self.integer(old.bits(), 0);
        let is_below = self.compare_integers(Predicate::UnsignedLess, old, bound);
        let difference = self.arithmetic(BinaryOp::Subtract, old, bound);
        let (flag, if_set, otherwise) = match op {
            RmwOp::INCREMENT_WRAPPING => {
                (is_below, self.arithmetic_with(BinaryOp::Add, old, 1), zero)
            }
            RmwOp::DECREMENT_WRAPPING => {
                // Zero wraps to the largest number, so one comparison finds both ends.
                let lower = self.arithmetic_with(BinaryOp::Subtract, old, 1);
                (self.compare_integers(Predicate::UnsignedLess, lower, bound), lower, bound)
            }
            RmwOp::SUBTRACT_CONDITIONALLY => (is_below, old, difference),
            RmwOp::SUBTRACT_SATURATING => (is_below, zero, difference),
            _ => unsupported!("atomicrmw {op}"),
        };
        Ok(self.choose_by(flag, if_set, otherwise))
    }
}
