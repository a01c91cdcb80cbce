//! Allocations, loads, stores and atomic operations.

use super::checker::{Checker, Verdict, require};
use super::types::{INTEGER, is_integer, is_pointer};
use crate::ir::Ordering::*;
use crate::ir::*;
use crate::target::Triple;

/// AMDGPU's private memory.
const AMDGPU_STACK_SPACE: u32 = 5;

impl Checker<'_> {
    /// Checks an operation on memory. Any other passes.
    #[inline]
    pub(super) fn check_memory_access(&self, op: &Op) -> Verdict {
        match *op {
            Op::Alloca { ty, count, options, address_space } => {
                self.check_alloca(ty, count, options, address_space)
            }
            Op::Load { ty, pointer, align, atomic, .. } => {
                self.check_access(pointer, ty)?;
                atomic
                    .map_or(Ok(()), |atomic| self.check_atomic_transfer(ty, atomic, align, Release))
            }
            Op::Store { value, pointer, align, atomic, .. } => {
                let ty = self.ty(value);
                self.check_access(pointer, ty)?;
                atomic
                    .map_or(Ok(()), |atomic| self.check_atomic_transfer(ty, atomic, align, Acquire))
            }
            Op::Fence { atomic: Atomic { ordering, .. } } => {
                require!(
                    !matches!(ordering, Unordered | Monotonic),
                    "a fence cannot be `{ordering}`"
                );
                Ok(())
            }
            Op::CompareExchange { pointer, expected, new, atomic, on_failure, .. } => {
                let ty = self.ty(expected);
                self.check_access(pointer, ty)?;
                self.expect_type("the new value", new, ty)?;
                self.check_exchange_orderings(atomic.ordering, on_failure)?;
                self.check_atomic_type(ty, is_integer(&self[ty]) || is_pointer(&self[ty]))
            }
            Op::AtomicRmw { op, pointer, value, atomic, .. } => {
                self.check_access(pointer, self.ty(value))?;
                require!(atomic.ordering != Unordered, "`atomicrmw` cannot be `unordered`");
                self.check_update(op, self.ty(value))
            }
            Op::GetElementPtr { source_type, .. } => {
                require!(
                    self[source_type].fields().is_none() || !self.is_scalable(source_type),
                    "a struct that holds a scalable vector cannot be indexed"
                );
                self.expect_sized("the indexed type", source_type)
            }
            _ => Ok(()),
        }
    }

    #[inline]
    fn check_access(&self, pointer: Value, ty: TypeId) -> Verdict {
        self.expect_pointer_to("the address", pointer, ty)?;
        self.expect_sized("the accessed type", ty)
    }

    fn check_alloca(
        &self,
        ty: TypeId,
        count: Value,
        options: AllocaOptions,
        space: u32,
    ) -> Verdict {
        self.expect_sized("the allocated type", ty)?;
        self.expect("the number of elements", count, INTEGER)?;
        require!(
            !options.swift_error
                || (is_pointer(&self[ty]) && matches!(self.integer(count), Some((1, _)))),
            "a `swifterror` allocation must be one pointer"
        );
        require!(
            space == AMDGPU_STACK_SPACE || !self.release.is_from(21) || !self.is_amdgpu(),
            "on AMDGPU, the stack is address space {AMDGPU_STACK_SPACE}"
        );
        Ok(())
    }

    fn is_amdgpu(&self) -> bool {
        *self.memory.is_amdgpu.get_or_init(|| Triple(&self.header().triple).is_amdgpu())
    }

    /// Checks an atomic load or store. `opposite` is the ordering that only the other can have.
    fn check_atomic_transfer(
        &self,
        ty: TypeId,
        Atomic { ordering, .. }: Atomic,
        align: Option<Align>,
        opposite: Ordering,
    ) -> Verdict {
        require!(
            ordering != opposite && ordering != AcquireRelease,
            "this access cannot be `{ordering}`"
        );
        require!(align.is_some(), "an atomic access must state its alignment");
        let scalar = if self.release.is_before(22) { &self[ty] } else { self.scalar(ty) };
        self.check_atomic_type(ty, scalar.primitive_bits().is_some() || is_pointer(scalar))
    }

    fn check_exchange_orderings(&self, on_success: Ordering, on_failure: Ordering) -> Verdict {
        require!(on_success != Unordered, "`cmpxchg` cannot be `unordered`");
        require!(
            matches!(on_failure, Monotonic | Acquire | SequentiallyConsistent),
            "a failed `cmpxchg` cannot be `{on_failure}`"
        );
        require!(
            !self.release.is_before(13) || on_failure as u8 <= on_success as u8,
            "before LLVM 13, a failed `cmpxchg` cannot be ordered more strongly \
             than a successful one"
        );
        Ok(())
    }

    fn check_update(&self, op: RmwOp, ty: TypeId) -> Verdict {
        let Some(keyword) = op.keyword() else { return Ok(()) };
        let fits = match op {
            RmwOp::EXCHANGE => self[ty].primitive_bits().is_some() || is_pointer(&self[ty]),
            _ if keyword.starts_with('f') => self.scalar(ty).is_float(),
            _ => is_integer(&self[ty]),
        };
        // LLVM 23 began to admit vectors to more of the operations.
        self.check_atomic_type(
            ty,
            fits || (!self.release.is_before(23) && self.shape(ty).is_some()),
        )
    }

    fn check_atomic_type(&self, ty: TypeId, fits_operation: bool) -> Verdict {
        require!(fits_operation, "this atomic operation does not work on `{}`", self.show(ty));
        require!(
            self.primitive_size(ty)
                .is_none_or(|(bits, scalable)| bits >= 8 && bits.is_power_of_two() && !scalable),
            "an atomic access must span a power of two of bytes, which `{}` does not",
            self.show(ty)
        );
        Ok(())
    }
}
