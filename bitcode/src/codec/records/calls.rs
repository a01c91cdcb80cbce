//! The records of calls, whose arguments are coded by the callee's signature.

use smallvec::SmallVec;

use super::instructions::{flag, require_explicit_type};
use crate::codec::coding::*;
use crate::codec::layout::struct_layout;
use crate::codec::{Decoder, Encoder};
use crate::error::ensure;
use crate::ir::*;
use crate::{Error, Result};

holds_ids!(Call { signature, callee, arguments, bundles });
holds_ids!(Invoke { normal, unwind, call });
holds_ids!(CallBranch { default, targets, call });
struct_layout!(Bundle { tag, inputs: Rest<BundleInput> });

/// The bits around the calling convention of `call` and `callbr`.
mod marker {
    pub const TAIL: u64 = 1;
    pub const CONVENTION_SHIFT: u32 = 1;
    pub const MUST_TAIL: u64 = 1 << 14;
    pub const EXPLICIT_TYPE: u64 = 1 << 15;
    pub const NO_TAIL: u64 = 1 << 16;
    pub const HAS_FLAGS: u64 = 1 << 17;
    /// `invoke` has only this one, and does not shift its convention.
    pub const INVOKE_EXPLICIT_TYPE: u64 = 1 << 13;
}

const CONVENTION_MASK: u64 = 0x3ff;

/// What precedes the blocks, if any, in a call's record.
#[derive(Default)]
struct Head {
    attributes: Option<AttributesId>,
    convention: CallingConvention,
    tail: Option<TailCall>,
    flags: OpFlags,
}

impl Head {
    #[inline(always)]
    fn decode(decoder: &mut Decoder<'_>) -> Result<Self> {
        let attributes = decoder.read::<Plain, _>()?;
        let markers = decoder.operand()?;
        require_explicit_type(markers & marker::EXPLICIT_TYPE)?;
        let tails = [
            (marker::NO_TAIL, TailCall::Never),
            (marker::MUST_TAIL, TailCall::Must),
            (marker::TAIL, TailCall::May),
        ];
        Ok(Self {
            attributes,
            convention: CallingConvention(
                (markers >> marker::CONVENTION_SHIFT & CONVENTION_MASK) as u16,
            ),
            tail: tails.into_iter().find(|(bit, _)| markers & bit != 0).map(|(_, tail)| tail),
            flags: if markers & marker::HAS_FLAGS == 0 {
                OpFlags::empty()
            } else {
                decoder.read::<Plain, _>()?
            },
        })
    }

    #[inline(always)]
    fn encode(call: &Call, encoder: &mut Encoder<'_>) -> Result<()> {
        encoder.write::<Plain, _>(&call.attributes)?;
        let tail = match call.tail {
            None => 0,
            Some(TailCall::May) => marker::TAIL,
            Some(TailCall::Must) => marker::TAIL | marker::MUST_TAIL,
            Some(TailCall::Never) => marker::NO_TAIL,
        };
        let convention = u64::from(call.convention.0) << marker::CONVENTION_SHIFT;
        encoder.push(
            convention
                | tail
                | marker::EXPLICIT_TYPE
                | flag(!call.flags.is_empty(), marker::HAS_FLAGS),
        );
        if !call.flags.is_empty() {
            encoder.write::<Plain, _>(&call.flags)?;
        }
        Ok(())
    }
}

coding!(Plain as Call {
    decode(decoder) { decode_callee(Head::decode(decoder)?, decoder) }
    encode(call, encoder) {
        Head::encode(call, encoder)?;
        encode_callee(call, encoder)?;
    }
});

coding!(Plain as CallBranch {
    decode(decoder) {
        let head = Head::decode(decoder)?;
        let (default, targets) = (decoder.read::<Plain, _>()?, decoder.read::<Counted, _>()?);
        Ok(CallBranch { default, targets, call: decode_callee(head, decoder)? })
    }
    encode(branch, encoder) {
        Head::encode(&branch.call, encoder)?;
        encoder.write::<Plain, _>(&branch.default)?;
        encoder.write::<Counted, _>(&branch.targets)?;
        encode_callee(&branch.call, encoder)?;
    }
});

coding!(Plain as Invoke {
    decode(decoder) {
        let (attributes, markers) = (decoder.read::<Plain, _>()?, decoder.operand()?);
        require_explicit_type(markers & marker::INVOKE_EXPLICIT_TYPE)?;
        let convention = CallingConvention((markers & CONVENTION_MASK) as u16);
        let (normal, unwind) = (decoder.read::<Plain, _>()?, decoder.read::<Plain, _>()?);
        let call = decode_callee(Head { attributes, convention, ..Head::default() }, decoder)?;
        Ok(Invoke { normal, unwind, call })
    }
    encode(invoke, encoder) {
        encoder.write::<Plain, _>(&invoke.call.attributes)?;
        encoder.push(u64::from(invoke.call.convention.0) | marker::INVOKE_EXPLICIT_TYPE);
        encoder.write::<Plain, _>(&invoke.normal)?;
        encoder.write::<Plain, _>(&invoke.unwind)?;
        encode_callee(&invoke.call, encoder)?;
    }
});

/// Reads the signature, the callee and the arguments.
#[inline(always)]
fn decode_callee(head: Head, decoder: &mut Decoder<'_>) -> Result<Call> {
    let types = decoder.known_types();
    let signature = decoder.read::<Plain, _>()?;
    let callee = decoder.read::<Typed, _>()?;
    let Some(Signature { parameters, variadic, .. }) = types.signature(signature) else {
        return Err(Error::malformed("the callee's type is no function type"));
    };
    let mut arguments = SmallVec::with_capacity(decoder.remaining().len());
    for &parameter in parameters {
        arguments.push(match types[parameter] {
            Type::Label => Value::Block(decoder.read::<Plain, _>()?),
            Type::Metadata => Value::Metadata(decoder.read::<Relative, _>()?),
            _ => decoder.read::<Relative, _>()?,
        });
    }
    while !decoder.remaining().is_empty() {
        ensure!(variadic, "more arguments than the callee takes");
        arguments.push(decoder.read::<Typed, _>()?);
    }
    let Head { attributes, convention, tail, flags } = head;
    Ok(Call {
        signature,
        callee,
        arguments,
        convention,
        attributes,
        tail,
        flags,
        bundles: Vec::new(),
    })
}

#[inline(always)]
fn encode_callee(call: &Call, encoder: &mut Encoder<'_>) -> Result<()> {
    let signature = encoder.known_view().types.signature(call.signature);
    let arguments = signature.and_then(|signature| {
        let (fixed, extra) = call.arguments.split_at_checked(signature.parameters.len())?;
        (signature.variadic || extra.is_empty()).then_some((fixed, extra))
    });
    let (fixed, extra) = arguments
        .ok_or_else(|| Error::invalid_edit("a call's arguments do not fit its signature"))?;
    encoder.write::<Plain, _>(&call.signature)?;
    encoder.write::<Typed, _>(&call.callee)?;
    for argument in fixed {
        match argument {
            Value::Block(block) => encoder.write::<Plain, _>(block)?,
            Value::Metadata(id) => encoder.write::<Relative, _>(id)?,
            value => encoder.write::<Relative, _>(value)?,
        }
    }
    write_each::<Typed, _>(extra, encoder)
}

// The number of the metadata is subtracted from that of the next value, though they are unrelated.
coding!(Relative as MetadataId {
    decode(decoder) {
        let distance = decoder.operand()? as u32;
        Ok(decoder.metadata(decoder.next_value().wrapping_sub(distance).into()))
    }
    encode(id, encoder) { encoder.push(encoder.next_value.wrapping_sub(encoder.metadata(*id)?)); }
});

/// A value, or a marker and metadata.
struct BundleInput;

const METADATA_MARKER: u64 = 0x8000_0000;

coding!(BundleInput as Value {
    decode(decoder) {
        if decoder.remaining().first() != Some(&METADATA_MARKER) {
            return decoder.read::<Typed, _>();
        }
        decoder.operand()?;
        decoder.read::<Relative, _>().map(Value::Metadata)
    }
    encode(value, encoder) {
        if let Value::Metadata(id) = value {
            encoder.push(METADATA_MARKER);
            encoder.write::<Relative, _>(id)?;
        } else {
            encoder.write::<Typed, _>(value)?;
        }
    }
});
