//! Constants, constant expressions and inline assembly.

use smallvec::SmallVec;

use super::{BinaryOp, BlockId, CastOp, GepFlags, OpFlags, Predicate, TypeId, UnaryOp, Value};
use crate::Name;

/// A constant and its type. Many users may share one, so add a new one instead of changing it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Constant {
    /// Its type.
    pub ty: TypeId,
    /// Its contents.
    pub kind: ConstantKind,
}

/// The contents of a [`Constant`]. Its operands are globals and other constants.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "fields are named as in the instruction of the same name")]
pub enum ConstantKind {
    /// Zero of any type: `0`, `null`, `none` or `zeroinitializer`.
    Null,
    /// `undef`.
    Undef,
    /// `poison`, from LLVM 12.
    Poison,
    /// An integer of up to 64 bits, sign-extended. With a vector type, a splat.
    Integer(i64),
    /// A wider integer.
    WideInteger(Words),
    /// A value of a byte type, like [`Self::Integer`].
    Byte(i64),
    /// A value of a byte type, like [`Self::WideInteger`].
    WideByte(Words),
    /// A floating-point number. With a vector type, a splat.
    Float(FloatBits),
    /// A struct, an array or a vector of other constants.
    Aggregate(Vec<Value>),
    /// An array of bytes.
    String(Name),
    /// An array of these bytes and a final zero.
    CString(Name),
    /// An array or a vector of integers, or of the bits of floating-point numbers.
    Data(Vec<u64>),
    /// A unary expression.
    Unary { op: UnaryOp, operand: Value, flags: OpFlags },
    /// A binary expression.
    Binary { op: BinaryOp, left: Value, right: Value, flags: OpFlags },
    /// A conversion to the constant's type.
    Cast { op: CastOp, operand: Value },
    /// An address computation.
    GetElementPtr(Box<ConstantGep>),
    /// `select`, up to LLVM 16.
    Select { condition: Value, if_true: Value, if_false: Value },
    /// `icmp` or `fcmp`, up to LLVM 18.
    Compare { left: Value, right: Value, predicate: Predicate },
    /// `extractelement`.
    ExtractElement { vector: Value, index: Value },
    /// `insertelement`.
    InsertElement { vector: Value, element: Value, index: Value },
    /// `shufflevector`.
    ShuffleVector { left: Value, right: Value, mask: Value },
    /// Assembly, as the callee of a call.
    InlineAsm(Box<InlineAsm>),
    /// The address of a block.
    BlockAddress(BlockAddress),
    /// `dso_local_equivalent`.
    DsoLocalEquivalent(Value),
    /// `no_cfi`.
    NoCfi(Value),
    /// A signed pointer.
    PointerAuth(Box<PointerAuth>),
    /// A constant from a newer producer.
    Unknown(Box<UnknownRecord>),
}

impl ConstantKind {
    /// An integer of that width, cut or sign-extended to fit.
    pub fn integer(bits: u32, value: i64) -> Self {
        match bits {
            _ if value == 0 => Self::Null,
            1..=64 => Self::Integer(value << (64 - bits) >> (64 - bits)),
            _ => {
                let high_words =
                    if value < 0 { (bits as usize).div_ceil(64).saturating_sub(1) } else { 0 };
                Self::WideInteger(
                    [value].into_iter().chain(std::iter::repeat_n(-1, high_words)).collect(),
                )
            }
        }
    }
}

impl Constant {
    /// The value of an integer constant, sign-extended, unless it is wider than 64 bits.
    /// The caller checks that the type is an integer type.
    pub fn as_i64(&self) -> Option<i64> {
        match self.kind {
            ConstantKind::Null => Some(0),
            ConstantKind::Integer(value) => Some(value),
            _ => None,
        }
    }
}

/// The 64-bit words of an integer, the lowest first. Words that are left out are zero.
pub type Words = SmallVec<[i64; 2]>;

/// The bit pattern of a floating-point number.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct FloatBits {
    /// The low 64 bits.
    pub low: u64,
    /// The rest, for types wider than a double.
    pub high: u64,
}

/// The integers from `lower` up to but without `upper`, wrapping around.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct IntegerRange {
    /// The width of the integers.
    pub bits: u32,
    /// The first one.
    pub lower: Words,
    /// The one after the last.
    pub upper: Words,
}

/// A constant `getelementptr`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct ConstantGep {
    /// The type that the indices step through.
    pub source_type: TypeId,
    /// Its promises.
    pub flags: GepFlags,
    /// The part of the object that the result may reach.
    pub in_range: Option<InRange>,
    /// The pointer to start from.
    pub base: Value,
    /// The steps.
    pub indices: SmallVec<[Value; 2]>,
}

/// The two forms of `inrange`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum InRange {
    /// The element that this index selects, up to LLVM 18.
    Index(u32),
    /// These offsets from the result.
    Offsets(IntegerRange),
}

/// Inline assembly.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct InlineAsm {
    /// The function type by which it is called.
    pub signature: TypeId,
    /// The assembly.
    pub text: Name,
    /// The constraints on its operands.
    pub constraints: Name,
    /// Its keywords.
    pub flags: AsmFlags,
}

bitflags::bitflags! {
    /// The keywords of [`InlineAsm`].
    #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
    pub struct AsmFlags: u16 {
        /// `sideeffect`
        const SIDE_EFFECTS = 1;
        /// `alignstack`
        const ALIGN_STACK = 1 << 1;
        /// `inteldialect`
        const INTEL_DIALECT = 1 << 2;
        /// `unwind`, from LLVM 13.
        const CAN_UNWIND = 1 << 3;
    }
}

/// The address of a block, in any function.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct BlockAddress {
    /// The function.
    pub function: Value,
    /// A block of that function's body.
    pub block: BlockId,
}

/// A pointer with an authentication code.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct PointerAuth {
    /// What is signed.
    pub pointer: Value,
    /// Which key signs it.
    pub key: Value,
    /// An integer mixed into the signature.
    pub discriminator: Value,
    /// An address mixed into the signature.
    pub address_discriminator: Value,
    /// A symbol that lets the linker leave the pointer unsigned, from LLVM 22.
    pub deactivation_symbol: Option<Value>,
}

/// A record that this version of the crate cannot interpret.
///
/// It is written back as it was. It may hold ids, so an edit that renumbers them is refused.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct UnknownRecord {
    /// The record's code.
    pub code: u32,
    /// Its operands.
    pub operands: Vec<u64>,
}
