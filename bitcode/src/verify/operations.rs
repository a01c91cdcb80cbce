//! The types that computations demand of their operands, as instructions or as constants.

use super::checker::{Checker, Verdict, fail, require};
use super::types::{INTEGER, VECTOR, is_integer, is_pointer, is_storable};
use crate::ir::*;

impl Checker<'_> {
    /// Checks an operation that only computes. Any other passes.
    #[inline]
    pub(super) fn check_computation(&self, op: &Op) -> Verdict {
        match *op {
            Op::Unary { operand, .. } => {
                let is_float = self.scalar(self.ty(operand)).is_float();
                require!(is_float, "`fneg` needs floating point, not `{}`", self.show(operand));
                Ok(())
            }
            Op::Binary { op, left, right, .. } => self.check_binary(op, left, right),
            Op::Cast { op, operand, to, .. } => self.check_cast(op, self.ty(operand), to),
            Op::Compare { predicate, left, right, .. } => {
                self.check_compare(predicate, left, right)
            }
            Op::Select { condition, if_true, if_false, .. } => {
                self.check_select(condition, if_true, if_false)
            }
            Op::Freeze { operand } => self.expect("the operand", operand, ("data", is_storable)),
            Op::ExtractElement { vector, index } => {
                self.expect("the first operand", vector, VECTOR)?;
                self.expect("the index", index, INTEGER)
            }
            Op::InsertElement { vector, element, index } => {
                self.expect("the first operand", vector, VECTOR)?;
                self.expect_type("the element", element, self.types.scalar(self.ty(vector)))?;
                self.expect("the index", index, INTEGER)
            }
            Op::ShuffleVector { left, right, mask } => self.check_shuffle(left, right, mask),
            Op::ExtractValue { aggregate, ref indices } => {
                self.member(aggregate, indices).map(drop)
            }
            Op::InsertValue { aggregate, element, ref indices } => {
                self.expect_type("the member", element, self.member(aggregate, indices)?)
            }
            Op::GetElementPtr { source_type, base, ref indices, .. } => {
                self.check_address(source_type, base, indices)
            }
            _ => Ok(()),
        }
    }

    /// Requires that an operation gives the type that is recorded for it.
    pub(super) fn check_result_type(&self, op: &Op, recorded: Option<TypeId>) -> Verdict {
        let show = |ty: Option<TypeId>| self.show(ty.unwrap_or_else(|| self.types.void()));
        match (self.result_type(op), recorded) {
            (Err(reason), _) => fail!("{reason}"),
            (Ok(None), None) => Ok(()),
            (Ok(Some(actual)), Some(recorded)) if self.is_same_type(actual, recorded) => Ok(()),
            (Ok(actual), _) => {
                fail!(
                    "the result has type `{}`, but is recorded as `{}`",
                    show(actual),
                    show(recorded)
                )
            }
        }
    }

    fn check_binary(&self, op: BinaryOp, left: Value, right: Value) -> Verdict {
        use BinaryOp::*;
        let ty = self.ty(left);
        let takes_floats = matches!(op, Add | Subtract | Multiply | SignedDivide | SignedRemainder);
        let scalar = self.scalar(ty);
        require!(
            is_integer(scalar) || (takes_floats && scalar.is_float()),
            "`{op}` does not work on `{}`",
            self.show(ty)
        );
        self.expect_type("the second operand", right, ty)
    }

    fn check_compare(&self, predicate: Predicate, left: Value, right: Value) -> Verdict {
        let ty = self.ty(left);
        let scalar = self.scalar(ty);
        let fits = match predicate.is_float() {
            true => scalar.is_float(),
            false => is_integer(scalar) || is_pointer(scalar),
        };
        require!(fits, "this predicate does not compare `{}`", self.show(ty));
        self.expect_type("the second operand", right, ty)
    }

    fn check_cast(&self, op: CastOp, from: TypeId, to: TypeId) -> Verdict {
        use CastOp::*;
        let (source, target) = (self.scalar(from), self.scalar(to));
        let are = |first: fn(&Type) -> bool, second: fn(&Type) -> bool| {
            first(source) && second(target) && self.shape(from) == self.shape(to)
        };
        let widths = || source.primitive_bits().cmp(&target.primitive_bits());
        let is_valid = match op {
            Truncate => are(is_integer, is_integer) && widths().is_gt(),
            ZeroExtend | SignExtend => are(is_integer, is_integer) && widths().is_lt(),
            FloatTruncate => are(Type::is_float, Type::is_float) && widths().is_gt(),
            FloatExtend => are(Type::is_float, Type::is_float) && widths().is_lt(),
            FloatToUnsigned | FloatToSigned => are(Type::is_float, is_integer),
            UnsignedToFloat | SignedToFloat => are(is_integer, Type::is_float),
            PointerToInteger | PointerToAddress => are(is_pointer, is_integer),
            IntegerToPointer => are(is_integer, is_pointer),
            AddressSpace => {
                are(is_pointer, is_pointer) && source.address_space() != target.address_space()
            }
            Bitcast => self.can_bitcast(from, to),
        };
        require!(is_valid, "`{op}` cannot turn `{}` into `{}`", self.show(from), self.show(to));
        Ok(())
    }

    fn check_select(&self, condition: Value, if_true: Value, if_false: Value) -> Verdict {
        let (test, ty) = (self.ty(condition), self.ty(if_true));
        require!(
            matches!(self.scalar(test), Type::Integer { bits: 1 })
                && self.shape(test).is_none_or(|shape| self.shape(ty) == Some(shape)),
            "the condition is `{}`, but must be an `i1`, or one for each element",
            self.show(condition)
        );
        require!(!matches!(self[ty], Type::Token), "tokens cannot be selected");
        self.expect_type("the second choice", if_false, ty)
    }

    fn check_shuffle(&self, left: Value, right: Value, mask: Value) -> Verdict {
        let Some((length, scalable)) = self.shape(self.ty(left)) else {
            return self.expect("the first operand", left, VECTOR);
        };
        self.expect_type("the second operand", right, self.ty(left))?;
        require!(
            matches!(self.scalar(self.ty(mask)), Type::Integer { bits: 32 })
                && self.shape(self.ty(mask)).is_some_and(|(_, own)| own == scalable),
            "the mask must be a vector of `i32`, scalable exactly if the operands are"
        );
        let lanes = if scalable { 1 } else { 2 * u64::from(length) };
        require!(
            self.last_lane(mask).is_some_and(|last| last < lanes),
            "the mask must be a constant that selects elements of the operands"
        );
        Ok(())
    }

    /// The last element that a mask selects, if it is a constant of numbers.
    fn last_lane(&self, mask: Value) -> Option<u64> {
        let lane = |value: Value| match self.as_constant(value)?.kind {
            ConstantKind::Null | ConstantKind::Undef | ConstantKind::Poison => Some(0),
            ConstantKind::Integer(lane) => Some(lane as u64),
            _ => None,
        };
        let Value::Constant(id) = mask else { return None };
        let known = &self.memory.last_lanes;
        match &self[id].kind {
            ConstantKind::Data(lanes) => known.ask(id, lanes.len(), || lanes.iter().copied().max()),
            ConstantKind::Aggregate(lanes) => known.ask(id, lanes.len(), || {
                lanes.iter().try_fold(0, |last: u64, &value| Some(last.max(lane(value)?)))
            }),
            _ => lane(mask),
        }
    }

    fn member(&self, aggregate: Value, indices: &[u32]) -> Verdict<TypeId> {
        match self.member_type(self.ty(aggregate), indices) {
            Ok(member) if !indices.is_empty() => Ok(member),
            _ => fail!("the indices select no member of `{}`", self.show(self.ty(aggregate))),
        }
    }

    fn check_address(&self, source_type: TypeId, base: Value, indices: &[Value]) -> Verdict {
        let base_type = self.ty(base);
        let fits = match *self.scalar(base_type) {
            Type::TypedPointer { pointee, .. } => pointee == source_type,
            ref other => is_pointer(other),
        };
        require!(
            fits,
            "the base is `{}`, but must point to `{}`",
            self.show(base),
            self.show(source_type)
        );

        let (mut shape, mut reached) = (self.shape(base_type), None);
        for &index in indices {
            let ty = self.ty(index);
            require!(is_integer(self.scalar(ty)), "the index `{}` is no integer", self.show(index));
            if let Some(own) = self.shape(ty) {
                require!(*shape.get_or_insert(own) == own, "the vectors differ in length");
            }
            let Some(outer) = reached.replace(source_type) else { continue };
            reached = match self[outer] {
                Type::Array { element, .. } | Type::Vector { element, .. } => Some(element),
                ref other => self.field_index(index).and_then(|field| other.member(field)),
            };
            require!(
                reached.is_some(),
                "the index `{}` selects no member of `{}`",
                self.show(index),
                self.show(outer)
            );
        }
        Ok(())
    }

    /// The value of a constant `i32`, or of a vector that repeats one.
    fn field_index(&self, index: Value) -> Option<u64> {
        let Value::Constant(id) = index else { return None };
        let (constant, known) = (&self[id], &self.memory.repeated_lanes);
        if !matches!(self.scalar(constant.ty), Type::Integer { bits: 32 }) {
            return None;
        }
        match &constant.kind {
            ConstantKind::Data(lanes) => {
                known.ask(id, lanes.len(), || repeated(lanes.iter().copied()))
            }
            ConstantKind::Aggregate(lanes) => known.ask(id, lanes.len(), || {
                repeated(lanes.iter().map(|&lane| self.integer(lane)))?.map(|(number, _)| number)
            }),
            _ => constant.as_i64().map(|number| number as u64),
        }
    }
}

fn repeated<T: PartialEq>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|first| items.all(|item| item == *first))
}
