//! The type of an operation's result, which the file leaves to be inferred.

use super::*;

/// Why an operation has no result type.
pub type TypeError = &'static str;

impl View<'_> {
    /// The type of an operation's result, or `None` if it has none.
    ///
    /// This looks only at the operands that decide the type. The verifier checks the others.
    pub fn result_type(&self, op: &Op) -> Result<Option<TypeId>, TypeError> {
        self.infer(op, |value| self.type_of(value))
    }

    /// Like [`Self::result_type`], where the types of some operands are known only to the caller.
    #[inline(always)]
    pub(crate) fn infer(
        &self,
        op: &Op,
        type_of: impl Fn(Value) -> Option<TypeId>,
    ) -> Result<Option<TypeId>, TypeError> {
        let types = self.types;
        let typed = |ty: Option<TypeId>| ty.ok_or("an operand has no type");
        let is_vector = |ty: TypeId| matches!(types[ty], Type::Vector { .. });
        let result_of = |call: &Call| {
            let signature =
                types.signature(call.signature).ok_or("the callee's type is no function type")?;
            Ok((!matches!(types[signature.result], Type::Void)).then_some(signature.result))
        };
        Ok(Some(match op {
            Op::Load { ty, .. }
            | Op::Cast { to: ty, .. }
            | Op::Phi { ty, .. }
            | Op::VaArg { ty, .. }
            | Op::LandingPad { ty, .. } => *ty,

            Op::Unary { operand: same, .. }
            | Op::Binary { left: same, .. }
            | Op::Select { if_true: same, .. }
            | Op::Freeze { operand: same }
            | Op::InsertElement { vector: same, .. }
            | Op::InsertValue { aggregate: same, .. } => typed(type_of(*same))?,

            Op::Call(call) => return result_of(call),
            Op::Invoke(invoke) => return result_of(&invoke.call),
            Op::CallBranch(branch) => return result_of(&branch.call),

            Op::Alloca { ty, address_space, .. } => types.pointer_to(*ty, *address_space),
            Op::Compare { left, .. } => types.shaped_like(typed(type_of(*left))?, types.bool()),
            Op::GetElementPtr { source_type, base, indices, .. } => {
                let base = typed(type_of(*base))?;
                let mut vector = None;
                for &index in indices.iter().rev() {
                    vector = type_of(index).filter(|&ty| is_vector(ty)).or(vector);
                }
                self.address_type(*source_type, base, indices, vector)?
            }
            Op::ExtractElement { vector, .. } => types.scalar(typed(type_of(*vector))?),
            Op::ShuffleVector { left, mask, .. } => {
                types.shaped_like(typed(type_of(*mask))?, types.scalar(typed(type_of(*left))?))
            }
            Op::ExtractValue { aggregate, indices } => {
                self.member_type(typed(type_of(*aggregate))?, indices)?
            }
            Op::AtomicRmw { pointer, value, .. } => match types[typed(type_of(*pointer))?] {
                Type::TypedPointer { pointee, .. } => pointee,
                _ => typed(type_of(*value))?,
            },
            Op::CompareExchange { expected, .. } => types.intern(Type::Struct {
                packed: false,
                fields: vec![typed(type_of(*expected))?, types.bool()],
            }),
            Op::CatchSwitch { .. } | Op::CatchPad { .. } | Op::CleanupPad { .. } => {
                types.intern(Type::Token)
            }

            Op::Store { .. }
            | Op::Fence { .. }
            | Op::Return { .. }
            | Op::Branch { .. }
            | Op::BranchIf { .. }
            | Op::Switch { .. }
            | Op::IndirectBranch { .. }
            | Op::Unreachable
            | Op::Resume { .. }
            | Op::CatchReturn { .. }
            | Op::CleanupReturn { .. } => return Ok(None),
        }))
    }

    /// The type that `extractvalue` and `insertvalue` reach with these indices.
    pub fn member_type(&self, aggregate: TypeId, indices: &[u32]) -> Result<TypeId, TypeError> {
        let member =
            indices.iter().try_fold(aggregate, |ty, &index| self.types[ty].member(index.into()));
        member.ok_or("an index selects no member of the aggregate")
    }

    /// The type that `getelementptr` reaches with these indices.
    pub fn indexed_type(
        &self,
        source_type: TypeId,
        indices: &[Value],
    ) -> Result<TypeId, TypeError> {
        let step = |ty: TypeId, index: &Value| match &self.types[ty] {
            Type::Array { element, .. } | Type::Vector { element, .. } => Some(*element),
            other => other.member(self.field_number(*index)?),
        };
        indices
            .iter()
            .skip(1)
            .try_fold(source_type, step)
            .ok_or("an index selects no member of the type")
    }

    /// A constant index into a struct. A vector of indices must repeat one number.
    fn field_number(&self, index: Value) -> Option<u64> {
        let constant = self.as_constant(index)?;
        match &constant.kind {
            ConstantKind::Data(numbers) => numbers.first().copied(),
            ConstantKind::Aggregate(numbers) => Some(self.integer(*numbers.first()?)?.0),
            _ => constant.as_i64().map(|number| number as u64),
        }
    }

    /// The type of a `getelementptr`, given the type of a vector among its indices.
    #[inline(always)]
    pub(crate) fn address_type(
        &self,
        source_type: TypeId,
        base: TypeId,
        indices: &[Value],
        vector: Option<TypeId>,
    ) -> Result<TypeId, TypeError> {
        let types = self.types;
        let pointer = match types[types.scalar(base)] {
            Type::Pointer { .. } => types.scalar(base),
            Type::TypedPointer { address_space, .. } => {
                types.pointer_to(self.indexed_type(source_type, indices)?, address_space)
            }
            _ => return Err("the base of an address is no pointer"),
        };
        Ok(types.shaped_like(vector.unwrap_or(base), pointer))
    }
}
