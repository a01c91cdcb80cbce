//! The records of the type table.

use crate::Name;
use crate::codec::coding::{Counted, OmitDefault, Rest, coding};
use crate::codec::layout::layouts;
use crate::ir::Type;

layouts! {
    Type in TYPES with types, decoder {
        VOID => Void {},
        HALF => Half {},
        BFLOAT => BFloat {},
        FLOAT => Float {},
        DOUBLE => Double {},
        X86_FP80 => X86Fp80 {},
        FP128 => Fp128 {},
        PPC_FP128 => PpcFp128 {},
        LABEL => Label {},
        METADATA => Metadata {},
        X86_MMX => X86Mmx {},
        X86_AMX => X86Amx {},
        TOKEN => Token {},
        INTEGER => Integer { bits },
        BYTE => Byte { bits },
        POINTER => Pointer { address_space },
        TYPED_POINTER => TypedPointer { pointee, address_space: ZeroIfAbsent },
        ARRAY => Array { length, element },
        VECTOR => Vector { length, element, scalable: OmitDefault },
        FUNCTION => Function { variadic, result, parameters: Rest },
        STRUCT => Struct { packed, fields: Rest },
        NAMED_STRUCT => NamedStruct { name: NamedBefore, packed, fields: Rest },
        OPAQUE_STRUCT => OpaqueStruct { name: NamedBeforeThenZero },
        TARGET => Target { name: NamedBefore, types: Counted, integers: Rest },
    } else Unknown
}

/// Readers accept a record without it, but abbreviations expect it.
struct ZeroIfAbsent;

coding!(ZeroIfAbsent as u32 {
    decode(decoder) { decoder.read::<OmitDefault, _>() }
    encode(number, encoder) { encoder.push(*number); }
});

/// A name that stands in a record of its own, just before this one.
struct NamedBefore;

coding!(NamedBefore as Name {
    decode(decoder) { Ok(std::mem::take(&mut decoder.type_name)) }
    encode(name, encoder) { encoder.type_name = name.clone(); }
});

/// An opaque struct keeps the operand that says whether a struct is packed.
struct NamedBeforeThenZero;

coding!(NamedBeforeThenZero as Name {
    decode(decoder) {
        decoder.operand()?;
        decoder.read::<NamedBefore, _>()
    }
    encode(name, encoder) {
        encoder.push(false);
        encoder.write::<NamedBefore, _>(name)?;
    }
});
