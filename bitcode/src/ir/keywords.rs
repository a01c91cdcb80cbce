//! The small enumerations and flag sets of the IR.

use std::fmt;
use std::num::NonZeroU8;

/// An enumeration whose members have a number in the file and a keyword in LLVM's assembly.
pub(crate) trait Keyword: Sized + Copy {
    /// What the enumeration is called in an error.
    const WHAT: &str;
    fn from_number(number: u64) -> Option<Self>;
    fn number(self) -> u64;
}

/// Declares enumerations that the IR cannot be understood without. The first member is the default.
macro_rules! closed {
    ($($(#[$doc:meta])* $name:ident, $what:literal {
        $first:ident = $first_number:literal $first_keyword:literal,
        $($member:ident = $number:literal $keyword:literal,)*
    })*) => {$(
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
        pub enum $name {
            #[doc = concat!("`", $first_keyword, "`")]
            #[default]
            $first = $first_number,
            $(#[doc = concat!("`", $keyword, "`")] $member = $number,)*
        }

        impl Keyword for $name {
            const WHAT: &str = $what;

            #[inline]
            fn from_number(number: u64) -> Option<Self> {
                match number {
                    $first_number => Some(Self::$first),
                    $($number => Some(Self::$member),)*
                    _ => None,
                }
            }

            #[inline]
            fn number(self) -> u64 {
                self as u64
            }
        }

        impl $name {
            /// How LLVM's assembly spells it.
            pub fn keyword(self) -> &'static str {
                match self {
                    Self::$first => $first_keyword,
                    $(Self::$member => $keyword,)*
                }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                out.write_str(self.keyword())
            }
        }

        $crate::ir::visit::holds_no_ids!($name);
    )*};
}

/// Declares enumerations that each release extends. Members without a name are carried along.
macro_rules! open {
    ($($(#[$doc:meta])* $name:ident, $what:literal {
        $($member:ident = $number:literal $keyword:literal,)*
    })*) => {$(
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u16);

        impl $name {
            $(#[doc = concat!("`", $keyword, "`")] pub const $member: Self = Self($number);)*

            /// How LLVM's assembly spells it, if it has a name here.
            pub fn keyword(self) -> Option<&'static str> {
                match self.0 {
                    $($number => Some($keyword),)*
                    _ => None,
                }
            }
        }

        impl $crate::ir::Keyword for $name {
            const WHAT: &str = $what;

            #[inline]
            fn from_number(number: u64) -> Option<Self> {
                number.try_into().ok().map(Self)
            }

            #[inline]
            fn number(self) -> u64 {
                self.0.into()
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                match self.keyword() {
                    Some(keyword) => out.write_str(keyword),
                    None => write!(out, "<{} {}>", $what, self.0),
                }
            }
        }

        $crate::ir::visit::holds_no_ids!($name);
    )*};
}
pub(super) use open;

closed! {
    /// How a global is joined with those of other modules.
    Linkage, "linkage" {
        External = 0 "external",
        Appending = 2 "appending",
        Internal = 3 "internal",
        ExternalWeak = 7 "extern_weak",
        Common = 8 "common",
        Private = 9 "private",
        AvailableExternally = 12 "available_externally",
        Weak = 16 "weak",
        WeakOdr = 17 "weak_odr",
        LinkOnce = 18 "linkonce",
        LinkOnceOdr = 19 "linkonce_odr",
    }

    /// Whether a symbol is seen outside its shared object.
    Visibility, "visibility" {
        Default = 0 "default",
        Hidden = 1 "hidden",
        Protected = 2 "protected",
    }

    /// Whether a symbol crosses the boundary of a DLL.
    DllStorage, "DLL storage class" {
        Default = 0 "default",
        Import = 1 "dllimport",
        Export = 2 "dllexport",
    }

    /// Whether a global is thread-local, and by which access model.
    ThreadLocal, "thread-local model" {
        No = 0 "notthreadlocal",
        GeneralDynamic = 1 "generaldynamic",
        LocalDynamic = 2 "localdynamic",
        InitialExec = 3 "initialexec",
        LocalExec = 4 "localexec",
    }

    /// Where the address of a global does not matter.
    UnnamedAddress, "kind of unnamed address" {
        Nowhere = 0 "significant",
        Everywhere = 1 "unnamed_addr",
        InThisModule = 2 "local_unnamed_addr",
    }

    /// How the linker chooses among comdats of one name.
    ComdatSelection, "comdat selection" {
        Any = 1 "any",
        ExactMatch = 2 "exactmatch",
        Largest = 3 "largest",
        NoDeduplicate = 4 "nodeduplicate",
        SameSize = 5 "samesize",
    }

    /// An operation on one operand.
    UnaryOp, "unary operation" {
        Negate = 0 "fneg",
    }

    /// An operation on two operands. On floating point, `SignedDivide` and `SignedRemainder` are
    /// `fdiv` and `frem`.
    BinaryOp, "binary operation" {
        Add = 0 "add",
        Subtract = 1 "sub",
        Multiply = 2 "mul",
        UnsignedDivide = 3 "udiv",
        SignedDivide = 4 "sdiv",
        UnsignedRemainder = 5 "urem",
        SignedRemainder = 6 "srem",
        ShiftLeft = 7 "shl",
        LogicalShiftRight = 8 "lshr",
        ArithmeticShiftRight = 9 "ashr",
        And = 10 "and",
        Or = 11 "or",
        Xor = 12 "xor",
    }

    /// A conversion.
    CastOp, "cast" {
        Truncate = 0 "trunc",
        ZeroExtend = 1 "zext",
        SignExtend = 2 "sext",
        FloatToUnsigned = 3 "fptoui",
        FloatToSigned = 4 "fptosi",
        UnsignedToFloat = 5 "uitofp",
        SignedToFloat = 6 "sitofp",
        FloatTruncate = 7 "fptrunc",
        FloatExtend = 8 "fpext",
        PointerToInteger = 9 "ptrtoint",
        IntegerToPointer = 10 "inttoptr",
        Bitcast = 11 "bitcast",
        AddressSpace = 12 "addrspacecast",
        PointerToAddress = 13 "ptrtoaddr",
    }

    /// A comparison. Those up to `FloatTrue` compare floating point.
    Predicate, "predicate" {
        FloatFalse = 0 "false",
        OrderedEqual = 1 "oeq",
        OrderedGreater = 2 "ogt",
        OrderedGreaterOrEqual = 3 "oge",
        OrderedLess = 4 "olt",
        OrderedLessOrEqual = 5 "ole",
        OrderedNotEqual = 6 "one",
        Ordered = 7 "ord",
        Unordered = 8 "uno",
        UnorderedEqual = 9 "ueq",
        UnorderedGreater = 10 "ugt",
        UnorderedGreaterOrEqual = 11 "uge",
        UnorderedLess = 12 "ult",
        UnorderedLessOrEqual = 13 "ule",
        UnorderedNotEqual = 14 "une",
        FloatTrue = 15 "true",
        Equal = 32 "eq",
        NotEqual = 33 "ne",
        UnsignedGreater = 34 "ugt",
        UnsignedGreaterOrEqual = 35 "uge",
        UnsignedLess = 36 "ult",
        UnsignedLessOrEqual = 37 "ule",
        SignedGreater = 38 "sgt",
        SignedGreaterOrEqual = 39 "sge",
        SignedLess = 40 "slt",
        SignedLessOrEqual = 41 "sle",
    }

    /// The memory ordering of an atomic operation.
    Ordering, "atomic ordering" {
        Unordered = 1 "unordered",
        Monotonic = 2 "monotonic",
        Acquire = 3 "acquire",
        Release = 4 "release",
        AcquireRelease = 5 "acq_rel",
        SequentiallyConsistent = 6 "seq_cst",
    }

    /// What a clause of a landing pad does.
    ClauseKind, "landing pad clause" {
        Catch = 0 "catch",
        Filter = 1 "filter",
    }
}

open! {
    /// How a function takes arguments and gives results.
    CallingConvention, "calling convention" {
        C = 0 "ccc",
        FAST = 8 "fastcc",
        COLD = 9 "coldcc",
        PRESERVE_MOST = 14 "preserve_mostcc",
        PRESERVE_ALL = 15 "preserve_allcc",
        SWIFT = 16 "swiftcc",
        TAIL = 18 "tailcc",
        SWIFT_TAIL = 20 "swifttailcc",
        X86_STDCALL = 64 "x86_stdcallcc",
        X86_FASTCALL = 65 "x86_fastcallcc",
        X86_THISCALL = 70 "x86_thiscallcc",
        PTX_KERNEL = 71 "ptx_kernel",
        PTX_DEVICE = 72 "ptx_device",
        SPIR_FUNCTION = 75 "spir_func",
        SPIR_KERNEL = 76 "spir_kernel",
        X86_64_SYSV = 78 "x86_64_sysvcc",
        WIN64 = 79 "win64cc",
        X86_VECTORCALL = 80 "x86_vectorcallcc",
        AMDGPU_KERNEL = 91 "amdgpu_kernel",
    }

    /// How far apart code and data may lie.
    CodeModel, "code model" {
        TINY = 0 "tiny",
        SMALL = 1 "small",
        KERNEL = 2 "kernel",
        MEDIUM = 3 "medium",
        LARGE = 4 "large",
    }

    /// What `atomicrmw` does to memory. LLVM 23 adds 32 for the element-wise form.
    RmwOp, "atomic operation" {
        EXCHANGE = 0 "xchg",
        ADD = 1 "add",
        SUBTRACT = 2 "sub",
        AND = 3 "and",
        NAND = 4 "nand",
        OR = 5 "or",
        XOR = 6 "xor",
        SIGNED_MAX = 7 "max",
        SIGNED_MIN = 8 "min",
        UNSIGNED_MAX = 9 "umax",
        UNSIGNED_MIN = 10 "umin",
        FLOAT_ADD = 11 "fadd",
        FLOAT_SUBTRACT = 12 "fsub",
        FLOAT_MAX = 13 "fmax",
        FLOAT_MIN = 14 "fmin",
        INCREMENT_WRAPPING = 15 "uinc_wrap",
        DECREMENT_WRAPPING = 16 "udec_wrap",
        SUBTRACT_CONDITIONALLY = 17 "usub_cond",
        SUBTRACT_SATURATING = 18 "usub_sat",
        FLOAT_MAXIMUM = 19 "fmaximum",
        FLOAT_MINIMUM = 20 "fminimum",
    }
}

impl Linkage {
    /// Whether the symbol is unseen outside its module.
    pub fn is_local(self) -> bool {
        matches!(self, Self::Internal | Self::Private)
    }

    /// Whether the linker may choose another module's definition, or none.
    pub fn is_weak(self) -> bool {
        use Linkage::*;
        matches!(self, Weak | WeakOdr | LinkOnce | LinkOnceOdr | Common | ExternalWeak)
    }
}

impl Predicate {
    /// Whether this is a predicate of `fcmp`.
    pub fn is_float(self) -> bool {
        self.number() <= Self::FloatTrue.number()
    }

    /// Whether it orders integers as signed ones.
    #[inline]
    pub fn is_signed(self) -> bool {
        self.unsigned() != self
    }

    /// The same order for unsigned integers, if it is a signed one, or else itself.
    #[inline]
    pub fn unsigned(self) -> Self {
        match self {
            Self::SignedGreater => Self::UnsignedGreater,
            Self::SignedGreaterOrEqual => Self::UnsignedGreaterOrEqual,
            Self::SignedLess => Self::UnsignedLess,
            Self::SignedLessOrEqual => Self::UnsignedLessOrEqual,
            other => other,
        }
    }

    /// The predicate that holds exactly when this one does not.
    #[inline]
    pub fn inverse(self) -> Self {
        macro_rules! pairs {
            ($($one:ident $other:ident,)*) => {
                match self {
                    $(Self::$one => Self::$other, Self::$other => Self::$one,)*
                }
            };
        }
        pairs! {
            FloatFalse FloatTrue,
            Ordered Unordered,
            OrderedEqual UnorderedNotEqual,
            OrderedNotEqual UnorderedEqual,
            OrderedGreater UnorderedLessOrEqual,
            OrderedGreaterOrEqual UnorderedLess,
            OrderedLess UnorderedGreaterOrEqual,
            OrderedLessOrEqual UnorderedGreater,
            Equal NotEqual,
            UnsignedGreater UnsignedLessOrEqual,
            UnsignedLess UnsignedGreaterOrEqual,
            SignedGreater SignedLessOrEqual,
            SignedLess SignedGreaterOrEqual,
        }
    }
}

bitflags::bitflags! {
    /// The promises that an arithmetic operation makes. A bit's meaning depends on the operation.
    #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
    pub struct OpFlags: u16 {
        /// `nuw`, on `add`, `sub`, `mul`, `shl` and `trunc`.
        const NO_UNSIGNED_WRAP = 1;
        /// `nsw`, on the same.
        const NO_SIGNED_WRAP = 1 << 1;
        /// `exact`, on divisions and right shifts.
        const EXACT = 1;
        /// `disjoint`, on `or`.
        const DISJOINT = 1;
        /// `nneg`, on `zext` and `uitofp`.
        const NON_NEGATIVE = 1;
        /// `samesign`, on `icmp`.
        const SAME_SIGN = 1;
        /// `fast`, as releases up to 5 write it.
        const UNSAFE_ALGEBRA = 1;
        /// `nnan`
        const NO_NANS = 1 << 1;
        /// `ninf`
        const NO_INFINITIES = 1 << 2;
        /// `nsz`
        const NO_SIGNED_ZEROS = 1 << 3;
        /// `arcp`
        const ALLOW_RECIPROCAL = 1 << 4;
        /// `contract`
        const ALLOW_CONTRACTION = 1 << 5;
        /// `afn`
        const APPROXIMATE_FUNCTIONS = 1 << 6;
        /// `reassoc`
        const ALLOW_REASSOCIATION = 1 << 7;
    }

    /// The promises that a `getelementptr` makes.
    #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
    pub struct GepFlags: u16 {
        /// `inbounds`
        const IN_BOUNDS = 1;
        /// `nusw`, from LLVM 19.
        const NO_UNSIGNED_SIGNED_WRAP = 1 << 1;
        /// `nuw`, from LLVM 19.
        const NO_UNSIGNED_WRAP = 1 << 2;
    }
}

/// An alignment: a power of two, in bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Align(NonZeroU8);

impl Align {
    /// The largest exponent that LLVM accepts.
    const MAX_LOG2: u64 = 32;

    /// The alignment of that many bytes, if it is a power of two up to 4 GiB.
    pub fn from_bytes(bytes: u64) -> Option<Self> {
        Self::from_log2(bytes.is_power_of_two().then(|| bytes.ilog2())?.into())
    }

    #[inline]
    pub(crate) fn from_log2(log2: u64) -> Option<Self> {
        (log2 <= Self::MAX_LOG2).then(|| Self(NonZeroU8::MIN.saturating_add(log2 as u8)))
    }

    /// The exponent.
    #[inline]
    pub fn log2(self) -> u8 {
        self.0.get() - 1
    }

    /// The number of bytes.
    pub fn bytes(self) -> u64 {
        1 << self.log2()
    }
}
