//! The records of instructions, and of the debug info between them.

use crate::codec::coding::*;
use crate::codec::layout::{Boxed, layouts, struct_layout};
use crate::codec::{Decoder, Encoder};
use crate::codes::function as code;
use crate::ir::*;
use crate::{Error, Result};

layouts! {
    Op in FUNCTION with function, decoder {
        UNARY => Unary { operand: Typed, op, flags: OmitDefault },
        BINARY => Binary { left: Typed, right: Relative, op, flags: OmitDefault },
        CAST => Cast { operand: Typed, to, op, flags: OmitDefault },
        COMPARE => Compare { left: Typed, right: Relative, predicate, flags: OmitDefault },
        SELECT => Select {
            if_true: Typed, if_false: Relative, condition: Typed, flags: OmitDefault,
        },
        PHI => Phi { ty, incoming: Rest<Plain, 2>, flags: OmitDefault },
        FREEZE => Freeze { operand: Typed },

        EXTRACT_ELEMENT => ExtractElement { vector: Typed, index: Typed },
        INSERT_ELEMENT => InsertElement { vector: Typed, element: Relative, index: Typed },
        SHUFFLE_VECTOR => ShuffleVector { left: Typed, right: Relative, mask: Relative },
        EXTRACT_VALUE => ExtractValue { aggregate: Typed, indices: Rest },
        INSERT_VALUE => InsertValue { aggregate: Typed, element: Typed, indices: Rest },

        ALLOCA => Alloca { ty, count: TypeThen, options, address_space: StackAddressSpace },
        GEP => GetElementPtr { flags, source_type, base: Typed, indices: Rest<Typed> },
        LOAD | LOAD_ATOMIC => Load {
            pointer: Typed, ty, align, volatile, atomic: OnlyIn<{ code::LOAD_ATOMIC }>,
        },
        STORE | STORE_ATOMIC => Store {
            pointer: Typed, value: Typed, align, volatile, atomic: OnlyIn<{ code::STORE_ATOMIC }>,
        },
        FENCE => Fence { atomic },
        CMPXCHG => CompareExchange {
            pointer: Typed, expected: Typed, new: Relative, volatile, atomic, on_failure, weak,
            align: OmitDefault,
        },
        ATOMIC_RMW | ATOMIC_RMW_OLD => AtomicRmw {
            pointer: Typed, value: RmwOperand, op, volatile, atomic, align: OmitDefault,
        },
        VA_ARG => VaArg { list: TypeThen<Relative>, ty },

        CALL => Call(call: Boxed),
        INVOKE => Invoke(invoke: Boxed),
        CALL_BRANCH => CallBranch(branch: Boxed),

        RETURN => Return { value: Trailing<Typed> },
        BRANCH if decoder.remaining().len() == 1 => Branch { target },
        BRANCH => BranchIf { if_true, if_false, condition: Relative },
        SWITCH => Switch { condition: TypeThen<Relative>, default, cases: Rest<Plain, 2> },
        INDIRECT_BRANCH => IndirectBranch { address: TypeThen<Relative>, targets: Rest },
        UNREACHABLE => Unreachable {},

        LANDING_PAD => LandingPad { ty, cleanup, clauses: Counted },
        RESUME => Resume { exception: Typed },
        CATCH_SWITCH => CatchSwitch { parent: Relative, handlers: Counted, unwind: Trailing },
        CATCH_PAD => CatchPad { parent: Relative, arguments: Counted<Typed> },
        CLEANUP_PAD => CleanupPad { parent: Relative, arguments: Counted<Typed> },
        CATCH_RETURN => CatchReturn { pad: Relative, target },
        CLEANUP_RETURN => CleanupReturn { pad: Relative, unwind: Trailing },
    }
}

layouts! {
    DebugRecord in FUNCTION with function, decoder {
        DEBUG_VALUE_SIMPLE | DEBUG_VALUE => Value {
            location, variable, expression, value: DebugOperand,
        },
        DEBUG_DECLARE => Declare { location, variable, expression, address },
        DEBUG_DECLARE_VALUE => DeclareValue { location, variable, expression, value },
        DEBUG_ASSIGN => Assign {
            location, variable, expression, value, assignment, address_expression, address,
        },
        DEBUG_LABEL => Label { location, label },
    }
}

struct_layout!(Incoming { value: SignedRelative, block });
struct_layout!(Case { value, target });
struct_layout!(Clause { kind, value: Typed });
struct_layout!(Atomic { ordering, scope });
struct_layout!(Attachment { kind, node });
holds_ids!(AllocaOptions {});
holds_ids!(Location { scope, inlined_at });

/// What a record of a function block is, as far as its code tells.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::codec) enum RecordClass {
    /// An instruction for which [`Op::is_memory_access`] holds.
    MemoryAccess,
    OtherInstruction,
    NoInstruction,
    Unknown,
}

impl RecordClass {
    #[inline(always)]
    pub fn of(code: u32) -> Self {
        use code::*;
        match code {
            LOAD | LOAD_ATOMIC | STORE | STORE_ATOMIC | CALL | VA_ARG | CMPXCHG | ATOMIC_RMW
            | ATOMIC_RMW_OLD => Self::MemoryAccess,
            DECLARE_BLOCKS | DEBUG_LOC | DEBUG_LOC_AGAIN | OPERAND_BUNDLE | BLOCK_ADDRESS_USERS => {
                Self::NoInstruction
            }
            DEBUG_VALUE..=DEBUG_DECLARE_VALUE => Self::NoInstruction,
            ..=ATOMIC_RMW => Self::OtherInstruction,
            _ => Self::Unknown,
        }
    }
}

/// A phi's operands often come later, so their distance has a sign.
struct SignedRelative;

coding!(SignedRelative as Value {
    decode(decoder) {
        let distance = decoder.read::<Signed, _>()? as u32;
        decoder.value(decoder.next_value().wrapping_sub(distance))
    }
    encode(value, encoder) {
        let distance = i64::from(encoder.next_value) - i64::from(encoder.value(*value)?);
        encoder.write::<Signed, _>(&distance)?;
    }
});

/// The older record takes the operand's type from the typed pointer, and every release reads it.
struct RmwOperand;

coding!(RmwOperand as Value {
    decode(decoder) {
        match decoder.code() {
            code::ATOMIC_RMW => decoder.read::<Typed, _>(),
            _ => decoder.read::<Relative, _>(),
        }
    }
    encode(value, encoder) {
        if encoder.known_view().types.has_typed_pointers() {
            encoder.code = code::ATOMIC_RMW_OLD;
            encoder.write::<Relative, _>(value)?;
        } else {
            encoder.write::<Typed, _>(value)?;
        }
    }
});

/// Left out when it is the one that the data layout gives to the stack.
struct StackAddressSpace;

coding!(StackAddressSpace as u32 {
    decode(decoder) {
        Ok(decoder.read::<Trailing, _>()?.unwrap_or(decoder.source.stack_address_space))
    }
    encode(address_space, encoder) {
        if *address_space != encoder.numbering.stack_address_space || encoder.keeps_defaults {
            encoder.push(*address_space);
        }
    }
});

/// The bits of an alloca's options. The alignment outgrew its five and continues above the flags.
mod alloca {
    pub const LOW_ALIGN_BITS: u32 = 5;
    pub const LOW_ALIGN: u64 = (1 << LOW_ALIGN_BITS) - 1;
    pub const IN_ALLOCA: u64 = 1 << 5;
    pub const EXPLICIT_TYPE: u64 = 1 << 6;
    pub const SWIFT_ERROR: u64 = 1 << 7;
    pub const HIGH_ALIGN_SHIFT: u32 = 8;
}

coding!(Plain as AllocaOptions {
    decode(decoder) {
        let packed = decoder.operand()?;
        require_explicit_type(packed & alloca::EXPLICIT_TYPE)?;
        let align = packed & alloca::LOW_ALIGN
            | packed >> alloca::HIGH_ALIGN_SHIFT << alloca::LOW_ALIGN_BITS;
        Ok(AllocaOptions {
            align: align.checked_sub(1).map(|log2| Align::from_number(log2, decoder)).transpose()?,
            in_alloca: packed & alloca::IN_ALLOCA != 0,
            swift_error: packed & alloca::SWIFT_ERROR != 0,
        })
    }
    encode(options, encoder) {
        let align = options.align.map_or(0, |align| u64::from(align.log2()) + 1);
        let align = align & alloca::LOW_ALIGN
            | align >> alloca::LOW_ALIGN_BITS << alloca::HIGH_ALIGN_SHIFT;
        let flags = flag(options.in_alloca, alloca::IN_ALLOCA)
            | flag(options.swift_error, alloca::SWIFT_ERROR);
        encoder.push(align | flags | alloca::EXPLICIT_TYPE);
    }
});

#[inline(always)]
pub(super) fn flag(is_set: bool, bit: u64) -> u64 {
    if is_set { bit } else { 0 }
}

/// Before LLVM 3.7, many records left their type to be worked out from a pointer.
#[inline(always)]
pub(super) fn require_explicit_type(bit: u64) -> Result<()> {
    if bit == 0 {
        Err(Error::unsupported("a record in the form used before LLVM 3.7"))
    } else {
        Ok(())
    }
}

/// A value itself in the short record, or metadata in the long one.
struct DebugOperand;

coding!(DebugOperand as Value {
    decode(decoder) {
        match decoder.code() {
            code::DEBUG_VALUE => decoder.read::<Plain, _>().map(Value::Metadata),
            _ => decoder.read::<Typed, _>(),
        }
    }
    encode(value, encoder) {
        if let Value::Metadata(id) = value {
            encoder.code = code::DEBUG_VALUE;
            encoder.write::<Plain, _>(id)?;
        } else {
            encoder.write::<Typed, _>(value)?;
        }
    }
});

/// The lengths of a location's record: at first, from LLVM 8, and from LLVM 21.
const LOCATION_LENGTHS: [usize; 3] = [4, 5, 7];

#[inline(always)]
pub(in crate::codec) fn decode_location(decoder: &mut Decoder<'_>) -> Result<Location> {
    let (line, column) = (decoder.operand()? as u32, decoder.operand()? as u32);
    let scope = decoder.read::<Plain, Option<MetadataId>>()?;
    let location = Location {
        line,
        column,
        scope: scope.ok_or_else(|| Error::malformed("a location without a scope"))?,
        inlined_at: decoder.read::<Plain, _>()?,
        implicit: decoder.read::<OmitDefault, _>()?,
        atom_group: decoder.read::<OmitDefault, _>()?,
        atom_rank: decoder.read::<OmitDefault, _>()?,
    };
    decoder.finish()?;
    Ok(location)
}

/// Writes as many operands as the producer's abbreviation expects, or more if they are needed.
#[inline(always)]
pub(in crate::codec) fn encode_location(
    location: &Location,
    length: u8,
    encoder: &mut Encoder<'_>,
) -> Result<()> {
    encoder.operands.extend([u64::from(location.line), u64::from(location.column)]);
    encoder.write::<Plain, _>(&Some(location.scope))?;
    encoder.write::<Plain, _>(&location.inlined_at)?;
    encoder.operands.extend([
        location.implicit.into(),
        location.atom_group,
        location.atom_rank.into(),
    ]);
    let needed = match location {
        Location { atom_group: 1.., .. } | Location { atom_rank: 1.., .. } => LOCATION_LENGTHS[2],
        Location { implicit: true, .. } => LOCATION_LENGTHS[1],
        _ => LOCATION_LENGTHS[0],
    };
    encoder.operands.truncate(needed.max(length.into()));
    Ok(())
}
