//! What a release of LLVM knows. An edit must not use what came later.

use crate::Module;
use crate::ir::*;

/// A major version of LLVM. Each constant is the first that has something.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Release(pub u32);

impl Release {
    /// 3.8, the oldest whose bitcode can be edited.
    pub const OLDEST: Self = Self(3);
    /// `local_unnamed_addr`, which came midway through the 3 series.
    pub const LOCAL_UNNAMED_ADDRESS: Self = Self(4);
    /// `llvm.bitreverse`, which also came midway through the 3 series.
    pub const BIT_REVERSAL: Self = Self(4);
    const SEPARATE_MATH_FLAGS: Self = Self(6);
    /// `llvm.fshl` and `llvm.fshr`
    pub const FUNNEL_SHIFTS: Self = Self(7);
    /// `llvm.sadd.sat` and its like
    pub const SATURATING_ARITHMETIC: Self = Self(8);
    /// `llvm.minimum` and `llvm.maximum`
    pub const FLOAT_EXTREMES: Self = Self(8);
    /// `fneg`
    pub const FLOAT_NEGATION: Self = Self(8);
    /// `freeze`
    pub const FREEZE: Self = Self(10);
    /// `nofree` on a parameter
    pub const UNFREED_PARAMETERS: Self = Self(10);
    /// `llvm.smax` and its like
    pub const INTEGER_EXTREMES: Self = Self(12);
    /// `llvm.sshl.sat` and `llvm.ushl.sat`
    pub const SATURATING_SHIFTS: Self = Self(12);
    /// `poison`
    pub const POISON: Self = Self(12);
    const OPAQUE_POINTERS: Self = Self(14);
    pub(crate) const OPAQUE_POINTERS_BY_DEFAULT: Self = Self(15);
    /// In a GUID, a local's file and name are joined by `;` instead of `:`.
    pub(crate) const GUID_SEMICOLON: Self = Self(18);
    /// A PTX kernel's calling convention is not overridden by `"kernel", 0` in an annotation.
    pub const FINAL_KERNEL_CONVENTION: Self = Self(20);

    /// The release that wrote a module, if its producer says.
    pub fn stated_by(module: &Module) -> Option<Self> {
        module.source.llvm_major().map(Self)
    }

    /// The release that wrote a module.
    /// For a producer that states no release, this is the oldest that it can be.
    pub fn of(module: &Module) -> Self {
        Self::stated_by(module).unwrap_or_else(|| match module.types() {
            Ok(types) if !types.has_typed_pointers() => Self::OPAQUE_POINTERS,
            _ => Self::OLDEST,
        })
    }

    /// Whether it is certain to read a kind of attribute. New kinds are numbered after the rest.
    pub fn knows_attribute(self, kind: AttributeKind) -> bool {
        use AttributeKind as Kind;
        let newest = match self.0 {
            // 3.8 left a gap for these.
            ..=3 if matches!(kind, Kind::SWIFT_SELF | Kind::SWIFT_ERROR) => return false,
            ..=3 => Kind::INACCESSIBLE_OR_ARGUMENT_MEMORY_ONLY,
            4..=8 => Kind::WRITE_ONLY,
            9..=10 => Kind::SANITIZE_MEMTAG,
            11 => Kind::NO_UNDEF,
            12..=13 => Kind::HOT,
            14..=15 => Kind::DISABLE_SANITIZER_INSTRUMENTATION,
            16..=17 => Kind::MEMORY,
            18 => Kind::DEAD_ON_UNWIND,
            19 => Kind::INITIALIZES,
            20..=21 => Kind::CAPTURES,
            22.. => Kind::NO_CREATE_UNDEF_OR_POISON,
        };
        kind.0 <= newest.0
    }

    /// The flags that an operation can carry. `on_floats` tells `fadd` from `add`.
    pub fn flags_for(self, op: &Op, on_floats: bool) -> OpFlags {
        use BinaryOp::*;
        const NO_WRAP: OpFlags = OpFlags::NO_SIGNED_WRAP.union(OpFlags::NO_UNSIGNED_WRAP);
        let (flags, since) = match op {
            Op::Binary { .. } | Op::Compare { .. } | Op::Unary { .. } if on_floats => {
                return self.math_flags();
            }
            Op::Binary { op: Add | Subtract | Multiply | ShiftLeft, .. } => (NO_WRAP, 3),
            Op::Binary { op: UnsignedDivide | SignedDivide, .. }
            | Op::Binary { op: LogicalShiftRight | ArithmeticShiftRight, .. } => {
                (OpFlags::EXACT, 3)
            }
            Op::Binary { op: Or, .. } => (OpFlags::DISJOINT, 18),
            Op::Cast { op: CastOp::ZeroExtend, .. } => (OpFlags::NON_NEGATIVE, 18),
            Op::Cast { op: CastOp::UnsignedToFloat, .. } => (OpFlags::NON_NEGATIVE, 19),
            Op::Cast { op: CastOp::Truncate, .. } => (NO_WRAP, 19),
            Op::Compare { .. } => (OpFlags::SAME_SIGN, 20),
            _ => return OpFlags::empty(),
        };
        if self.0 >= since { flags } else { OpFlags::empty() }
    }

    fn math_flags(self) -> OpFlags {
        match self >= Self::SEPARATE_MATH_FLAGS {
            true => OpFlags::all() - OpFlags::UNSAFE_ALGEBRA,
            false => {
                OpFlags::NO_NANS
                    | OpFlags::NO_INFINITIES
                    | OpFlags::NO_SIGNED_ZEROS
                    | OpFlags::ALLOW_RECIPROCAL
            }
        }
    }

    /// The flags that a `getelementptr` can carry.
    pub fn address_flags(self) -> GepFlags {
        if self.0 >= 19 { GepFlags::all() } else { GepFlags::IN_BOUNDS }
    }
}
