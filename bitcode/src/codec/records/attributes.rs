//! The records of attribute groups.

use crate::codec::coding::{Plain, coding, read_range, unknown, write_range};
use crate::ir::{Attribute, IntegerRange, Slot};
use crate::{Error, Name, Result};

/// What an attribute's first operand says of the others.
mod form {
    pub const FLAG: u64 = 0;
    pub const INTEGER: u64 = 1;
    pub const KEY: u64 = 3;
    pub const KEY_AND_VALUE: u64 = 4;
    pub const ABSENT_TYPE: u64 = 5;
    pub const TYPE: u64 = 6;
    pub const RANGE: u64 = 7;
    pub const RANGES: u64 = 8;
}

coding!(Plain as Slot {
    decode(decoder) {
        Ok(match decoder.operand()? as u32 {
            u32::MAX => Slot::Function,
            0 => Slot::Result,
            number => Slot::Parameter(number - 1),
        })
    }
    encode(slot, encoder) {
        encoder.push(match *slot {
            Slot::Function => u32::MAX,
            Slot::Result => 0,
            Slot::Parameter(index) => index + 1,
        });
    }
});

coding!(Plain as Attribute {
    decode(decoder) {
        let form = decoder.operand()?;
        if let form::KEY | form::KEY_AND_VALUE = form {
            let key = decoder.read::<Terminated, _>()?;
            let value =
                if form == form::KEY { Name::default() } else { decoder.read::<Terminated, _>()? };
            return Ok(Attribute::Text { key, value });
        }
        let kind = decoder.read::<Plain, _>()?;
        Ok(match form {
            form::FLAG => Attribute::Flag(kind),
            form::INTEGER => Attribute::Integer(kind, decoder.operand()?),
            form::ABSENT_TYPE => Attribute::Type(kind, None),
            form::TYPE => Attribute::Type(kind, Some(decoder.read::<Plain, _>()?)),
            form::RANGE => Attribute::Range(kind, decoder.read::<Plain, _>()?),
            form::RANGES => Attribute::Ranges(kind, decoder.read::<Plain, _>()?),
            _ => return Err(unknown("form of attribute", form)),
        })
    }
    encode(attribute, encoder) {
        encoder.push(match attribute {
            Attribute::Flag(_) => form::FLAG,
            Attribute::Integer(..) => form::INTEGER,
            Attribute::Type(_, None) => form::ABSENT_TYPE,
            Attribute::Type(_, Some(_)) => form::TYPE,
            Attribute::Range(..) => form::RANGE,
            Attribute::Ranges(..) => form::RANGES,
            Attribute::Text { value, .. } if value.is_empty() => form::KEY,
            Attribute::Text { .. } => form::KEY_AND_VALUE,
        });
        if let Some(kind) = attribute.kind() {
            encoder.write::<Plain, _>(&kind)?;
        }
        match attribute {
            Attribute::Flag(_) | Attribute::Type(_, None) => {}
            Attribute::Integer(_, number) => encoder.push(*number),
            Attribute::Type(_, Some(ty)) => encoder.write::<Plain, _>(ty)?,
            Attribute::Range(_, range) => encoder.write::<Plain, _>(range)?,
            Attribute::Ranges(_, ranges) => encoder.write::<Plain, _>(ranges)?,
            Attribute::Text { key, value } => {
                encoder.write::<Terminated, _>(key)?;
                if !value.is_empty() {
                    encoder.write::<Terminated, _>(value)?;
                }
            }
        }
    }
});

coding!(Plain as Vec<IntegerRange> {
    decode(decoder) {
        let (count, bits) = (decoder.operand()?, decoder.read::<Plain, _>()?);
        (0..count).map(|_| read_range(bits, decoder)).collect::<Result<_>>()
    }
    encode(ranges, encoder) {
        encoder.push(ranges.len() as u64);
        encoder.push(ranges.first().map_or(64, |range| range.bits));
        ranges.iter().try_for_each(|range| write_range(range, encoder))?;
    }
});

/// Text that ends at a zero.
struct Terminated;

coding!(Terminated as Name {
    decode(decoder) {
        let length = decoder.remaining().iter().take_while(|&&byte| byte != 0).count();
        let text = decoder.name(length as u64)?;
        decoder.operand()?;
        Ok(text)
    }
    encode(text, encoder) {
        if text.contains(&0) {
            let cause = format!("the attribute text \"{text}\" holds a zero byte");
            return Err(Error::invalid_edit(cause));
        }
        encoder.push_bytes(text);
        encoder.push(0u8);
    }
});
