//! The records of constants. Their operands are absolute numbers.

use crate::codec::coding::*;
use crate::codec::decoder::Counts;
use crate::codec::encoder::dangling;
use crate::codec::layout::{Boxed, layouts, struct_layout};
use crate::codes::constant as code;
use crate::collections::Id;
use crate::error::ensure;
use crate::ir::*;
use crate::{Error, Result};

layouts! {
    ConstantKind in CONSTANTS with constant, decoder {
        NULL => Null {},
        UNDEF => Undef {},
        POISON => Poison {},
        INTEGER => Integer(value: Signed),
        WIDE_INTEGER => WideInteger(words: Rest<Signed>),
        BYTE => Byte(value: Signed),
        WIDE_BYTE => WideByte(words: Rest<Signed>),
        FLOAT => Float(bits),
        AGGREGATE => Aggregate(members: Rest),
        STRING => String(bytes),
        C_STRING => CString(bytes),
        DATA => Data(elements: Rest),
        UNARY => Unary { op, operand, flags: OmitDefault },
        BINARY => Binary { op, left, right, flags: OmitDefault },
        CAST => Cast { op, operand: TypeThen },
        GEP | GEP_OLD | INBOUNDS_GEP_OLD | GEP_WITH_INRANGE | GEP_WITH_INRANGE_INDEX =>
            GetElementPtr(gep: Boxed),
        SELECT => Select { condition, if_true, if_false },
        COMPARE => Compare { left: TypeThen, right, predicate },
        EXTRACT_ELEMENT => ExtractElement { vector: TypeThen, index: TypeThen },
        INSERT_ELEMENT => InsertElement { vector, element, index: TypeThen },
        SHUFFLE_VECTOR | SHUFFLE_VECTOR_RESIZED => ShuffleVector {
            left: TypeIfResized, right, mask,
        },
        INLINE_ASM | INLINE_ASM_OLD3 | INLINE_ASM_OLD2 => InlineAsm(asm: Boxed),
        BLOCK_ADDRESS => BlockAddress(address),
        DSO_LOCAL_EQUIVALENT => DsoLocalEquivalent(global: TypeThen),
        NO_CFI => NoCfi(global: TypeThen),
        PTRAUTH | PTRAUTH2 => PointerAuth(signed: Boxed),
    } else Unknown
}

struct_layout!(PointerAuth {
    pointer,
    key,
    discriminator,
    address_discriminator,
    deactivation_symbol: OnlyIn<{ code::PTRAUTH2 }>,
});

holds_ids!(FloatBits {});
holds_ids!(ConstantGep { source_type, base, indices });
holds_ids!(InlineAsm { signature });
// Its block belongs to another body, so it is not offered as one of this body's.
holds_ids!(BlockAddress { function });

fn own_type<T>(current: Option<T>) -> T {
    current.expect("constants are coded only within a block of constants")
}

// The x87's sign and exponent share the first operand with most of the significand.
coding!(Plain as FloatBits {
    decode(decoder) {
        let (types, (ty, _)) = (decoder.known_types(), own_type(decoder.next_constant));
        let first = decoder.operand()?;
        Ok(match types[types.scalar(ty)] {
            Type::X86Fp80 => {
                FloatBits { low: first << 16 | decoder.operand()? & 0xffff, high: first >> 48 }
            }
            Type::Fp128 | Type::PpcFp128 => FloatBits { low: first, high: decoder.operand()? },
            _ => FloatBits { low: first, high: 0 },
        })
    }
    encode(&FloatBits { low, high }, encoder) {
        let types = encoder.known_view().types;
        match types[types.scalar(own_type(encoder.constant_type))] {
            Type::X86Fp80 => encoder.operands.extend([high << 48 | low >> 16, low & 0xffff]),
            Type::Fp128 | Type::PpcFp128 => encoder.operands.extend([low, high]),
            _ => encoder.push(low),
        }
    }
});

/// A shuffled vector states its type only if the result has another.
struct TypeIfResized;

coding!(TypeIfResized as Value {
    decode(decoder) {
        match decoder.code() {
            code::SHUFFLE_VECTOR_RESIZED => decoder.read::<TypeThen, _>(),
            _ => decoder.read::<Plain, _>(),
        }
    }
    encode(value, encoder) {
        if Some(encoder.type_of(*value)?) != encoder.constant_type {
            encoder.code = code::SHUFFLE_VECTOR_RESIZED;
            write_type_of(*value, encoder)?;
        }
        encoder.write::<Plain, _>(value)?;
    }
});

// Written in the oldest form that can hold it, which the producer is sure to read.
coding!(Plain as ConstantGep {
    decode(decoder) {
        if matches!(decoder.code(), code::GEP_OLD | code::INBOUNDS_GEP_OLD) {
            ensure!(decoder.remaining().len() % 2 == 1, "an address without its source type");
        }
        let source_type = decoder.read::<Plain, _>()?;
        let (flags, in_range) = match decoder.code() {
            code::GEP_OLD => (GepFlags::empty(), None),
            code::INBOUNDS_GEP_OLD => (GepFlags::IN_BOUNDS, None),
            code::GEP => (decoder.read::<Plain, _>()?, None),
            code::GEP_WITH_INRANGE => {
                (decoder.read::<Plain, _>()?, Some(InRange::Offsets(decoder.read::<Plain, _>()?)))
            }
            _ => {
                let packed = decoder.read::<Plain, u32>()?;
                (GepFlags::from_bits_retain(packed as u16 & 1), Some(InRange::Index(packed >> 1)))
            }
        };
        let base = decoder.read::<TypeThen, _>()?;
        let indices = decoder.read::<Rest<TypeThen, 2>, _>()?;
        ensure!(decoder.remaining().is_empty(), "the type of an index without its value");
        Ok(ConstantGep { source_type, flags, in_range, base, indices })
    }
    encode(gep, encoder) {
        encoder.write::<Plain, _>(&gep.source_type)?;
        match &gep.in_range {
            None if gep.flags.is_empty() => encoder.code = code::GEP_OLD,
            None if gep.flags == GepFlags::IN_BOUNDS => encoder.code = code::INBOUNDS_GEP_OLD,
            None => encoder.write::<Plain, _>(&gep.flags)?,
            Some(InRange::Offsets(range)) => {
                encoder.code = code::GEP_WITH_INRANGE;
                encoder.write::<Plain, _>(&gep.flags)?;
                encoder.write::<Plain, _>(range)?;
            }
            Some(InRange::Index(index)) => {
                encoder.code = code::GEP_WITH_INRANGE_INDEX;
                encoder.push(index << 1 | u32::from(gep.flags.contains(GepFlags::IN_BOUNDS)));
            }
        }
        encoder.write::<TypeThen, _>(&gep.base)?;
        encoder.write::<Rest<TypeThen, 2>, _>(&gep.indices)?;
    }
});

// With typed pointers, the signature is what the constant's type points to.
coding!(Plain as InlineAsm {
    decode(decoder) {
        let own = &decoder.known_types()[own_type(decoder.next_constant).0];
        let signature = match (decoder.code(), own) {
            (code::INLINE_ASM, _) => decoder.read::<Plain, _>()?,
            (_, Type::TypedPointer { pointee, .. }) => *pointee,
            _ => return Err(Error::malformed("inline assembly without a signature")),
        };
        let (flags, text) = decode_asm_text(decoder)?;
        Ok(InlineAsm { signature, flags, text, constraints: decoder.read::<Counted, _>()? })
    }
    encode(asm, encoder) {
        let has_typed_pointers = encoder.known_view().types.has_typed_pointers();
        match (has_typed_pointers, asm.flags.contains(AsmFlags::CAN_UNWIND)) {
            (false, _) => encoder.write::<Plain, _>(&asm.signature)?,
            (true, true) => encoder.code = code::INLINE_ASM_OLD3,
            (true, false) => encoder.code = code::INLINE_ASM_OLD2,
        }
        encoder.write::<Plain, _>(&asm.flags)?;
        encoder.write::<Counted, _>(&asm.text)?;
        encoder.write::<Counted, _>(&asm.constraints)?;
    }
});

/// What follows the signature, if the record has one.
pub(in crate::codec) fn decode_asm_text(
    decoder: &mut crate::codec::Decoder<'_>,
) -> Result<(AsmFlags, crate::Name)> {
    Ok((decoder.read::<Plain, _>()?, decoder.read::<Counted, _>()?))
}

coding!(Plain as BlockAddress {
    decode(decoder) {
        let function = decoder.read::<TypeThen, _>()?;
        let block = id_below(Counts::UNKNOWN, decoder.operand()?, "block")?;
        Ok(BlockAddress { function, block })
    }
    encode(address, encoder) {
        encoder.write::<TypeThen, _>(&address.function)?;
        encoder.push(block_number(address, encoder)?);
    }
});

fn block_number(address: &BlockAddress, encoder: &crate::codec::Encoder<'_>) -> Result<u32> {
    let view = encoder.known_view();
    let function = view.base_global(address.function);
    let may_yet_move = |function| view.module.has_unread_body(function);
    if encoder.numbering.edits_in_passing && function.is_some_and(may_yet_move) {
        return Err(crate::Error::invalid_edit("a block is addressed before it has its number"));
    }
    match function.and_then(|function| encoder.numbering.moved_blocks(view.module, function)) {
        Some(blocks) => blocks.get(address.block.index()).ok_or_else(|| dangling(address)),
        None => Ok(address.block.index() as u32),
    }
}
