//! The ways in which a field becomes operands.

use std::marker::PhantomData;

use smallvec::SmallVec;

use super::encoder::dangling;
use super::{Decoder, Encoder};
use crate::collections::Id;
use crate::error::ensure;
use crate::ir::debug::Quantity;
use crate::ir::*;
use crate::{Error, Name, Result};

/// One way to read and write a `T`.
pub(crate) trait Coding<T> {
    fn decode(decoder: &mut Decoder<'_>) -> Result<T>;
    fn encode(value: &T, encoder: &mut Encoder<'_>) -> Result<()>;
}

/// Implements [`Coding`] from two blocks, so that both directions stand side by side.
macro_rules! coding {
    ([$($generics:tt)*] $coding:ty as $type:ty $(where [$($bounds:tt)*])? {
        decode($decoder:pat_param) $decode:block
        encode($value:pat_param, $encoder:pat_param) $encode:block
    }) => {
        impl<$($generics)*> $crate::codec::coding::Coding<$type> for $coding where $($($bounds)*)? {
            #[inline(always)]
            fn decode($decoder: &mut $crate::codec::Decoder<'_>) -> $crate::Result<$type> $decode

            #[inline(always)]
            fn encode(
                $value: &$type,
                $encoder: &mut $crate::codec::Encoder<'_>,
            ) -> $crate::Result<()> {
                $encode
                Ok(())
            }
        }
    };
    ($($without_generics:tt)*) => { $crate::codec::coding::coding!([] $($without_generics)*); };
}
pub(crate) use coding;

/// Something that is written as one number.
pub(crate) trait Numbered: Sized {
    fn from_number(number: u64, decoder: &mut Decoder<'_>) -> Result<Self>;
    fn to_number(&self, encoder: &Encoder<'_>) -> Result<u64>;
}

macro_rules! numbered {
    ($(
        $($type:ty),+ => |$number:ident, $decoder:pat_param| $from:expr,
            |$value:ident, $encoder:pat_param| $to:expr;
    )*) => {$($(
        impl Numbered for $type {
            #[inline(always)]
            fn from_number($number: u64, $decoder: &mut Decoder<'_>) -> Result<Self> {
                Ok($from)
            }

            #[inline(always)]
            fn to_number(&self, $encoder: &Encoder<'_>) -> Result<u64> {
                let $value = *self;
                Ok($to)
            }
        }
    )+)*};
}

numbered! {
    u64 => |number, _| number, |value, _| value;
    i64 => |number, _| number as i64, |value, _| value as u64;
    bool => |number, _| number != 0, |value, _| value.into();
    u8, u32 => |number, _| narrow(number)?, |value, _| value.into();
    OpFlags, GepFlags, AsmFlags, SanitizerFlags, FunctionFlags, VariableFlags =>
        |number, _| Self::from_bits_retain(narrow(number)?), |flags, _| flags.bits().into();
    Align => |number, _| Self::from_log2(number).ok_or_else(|| invalid("alignment", number))?,
        |align, _| align.log2().into();

    Value => |number, decoder| decoder.value(narrow(number)?)?,
        |value, encoder| encoder.value(value)?.into();
    MetadataId => |number, decoder| decoder.metadata(number),
        |id, encoder| encoder.metadata(id)?.into();
    TypeId => |number, decoder| id_below(decoder.counts.types, number, "type")?,
        |id, encoder| encoder.numbering.ty(id)?.into();
    BlockId => |number, decoder| id_below(decoder.counts.blocks, number, "block")?,
        |id, encoder| encoder.locals.blocks.get(id.index()).ok_or_else(|| dangling(id))?.into();
    GlobalId => |number, decoder| id_below(decoder.counts.globals, number, "global")?,
        |id, encoder| encoder.value(id.into())?.into();
    ComdatId => |number, _| id_below(UNKNOWN, number, "comdat")?,
        |id, encoder| encoder.numbering.comdats.get(id.index()).ok_or_else(|| dangling(id))?.into();
    AttributesId =>
        |number, decoder| id_below(decoder.counts.attribute_lists, number, "attribute list")?,
        |id, _| id.index() as u64;
    KindId => |number, decoder| id_below(decoder.counts.kinds, number, "metadata kind")?,
        |id, _| id.index() as u64;
    SectionId, CollectorId, BundleTagId, SyncScopeId =>
        |number, _| id_below(UNKNOWN, number, "name")?, |id, _| id.index() as u64;
}

const UNKNOWN: usize = super::decoder::Counts::UNKNOWN;

impl<T: Keyword> Numbered for T {
    #[inline(always)]
    fn from_number(number: u64, _: &mut Decoder<'_>) -> Result<Self> {
        <T as Keyword>::from_number(number).ok_or_else(|| unknown(T::WHAT, number))
    }

    #[inline(always)]
    fn to_number(&self, _: &Encoder<'_>) -> Result<u64> {
        Ok(self.number())
    }
}

#[inline(always)]
pub(super) fn narrow<T: TryFrom<u64>>(number: u64) -> Result<T> {
    number.try_into().map_err(|_| invalid("field value", number))
}

#[inline(always)]
pub(super) fn id_below<I: Id>(count: usize, number: u64, what: &str) -> Result<I> {
    if number < count as u64 {
        Ok(I::from_index(number as usize))
    } else {
        Err(invalid(what, number))
    }
}

#[cold]
fn invalid(what: &str, number: u64) -> Error {
    Error::malformed(format_args!("there is no {what} {number}"))
}

#[cold]
pub(super) fn unknown(what: &str, number: u64) -> Error {
    Error::unsupported(format_args!("unknown {what} {number}: the file is damaged, or too new"))
}

/// A type's usual coding. A value is its absolute number. An option is zero, or one more than its
/// contents. A name is the rest of the record.
pub(crate) struct Plain;

coding!([T: Numbered] Plain as T {
    decode(decoder) { T::from_number(decoder.operand()?, decoder) }
    encode(value, encoder) { encoder.push(value.to_number(encoder)?); }
});

coding!([T: Numbered] Plain as Option<T> {
    decode(decoder) {
        decoder.operand()?.checked_sub(1).map(|number| T::from_number(number, decoder)).transpose()
    }
    encode(value, encoder) {
        encoder.push(match value {
            Some(value) => value.to_number(encoder)? + 1,
            None => 0,
        });
    }
});

coding!(Plain as Name {
    decode(decoder) {
        match decoder.remaining().len() {
            0 => Ok(std::mem::take(&mut decoder.record.text).into()),
            length => decoder.name(length as u64),
        }
    }
    encode(name, encoder) { encoder.push_bytes(name); }
});

/// A name's offset and length in the string table.
pub(crate) struct InStringTable;

coding!(InStringTable as Name {
    decode(decoder) {
        let (offset, length) = (decoder.operand()?, decoder.operand()?);
        let table = &decoder.source.strings;
        let end = offset.saturating_add(length);
        ensure!(length == 0 || end <= table.len() as u64, "a name lies outside the string table");
        Ok(match length {
            0 => Name::default(),
            _ => table.slice(offset as usize..end as usize).into(),
        })
    }
    encode(name, encoder) {
        let offset = encoder.strings.place(name);
        encoder.operands.extend([offset as u64, name.len() as u64]);
    }
});

/// An integer with its sign in the lowest bit, so that small negative ones stay short.
pub(crate) struct Signed;

coding!(Signed as i64 {
    decode(decoder) {
        let operand = decoder.operand()?;
        let magnitude = (operand >> 1) as i64;
        Ok(match operand {
            1 => i64::MIN,
            _ if operand & 1 == 1 => -magnitude,
            _ => magnitude,
        })
    }
    encode(value, encoder) { encoder.push(value.unsigned_abs() << 1 | u64::from(*value < 0)); }
});

/// A value's distance back from the next definition. It wraps for a later value.
pub(crate) struct Relative;

coding!(Relative as Value {
    decode(decoder) {
        let distance = decoder.operand()? as u32;
        decoder.value(decoder.next_value().wrapping_sub(distance))
    }
    encode(value, encoder) {
        encoder.push(encoder.next_value.wrapping_sub(encoder.value(*value)?));
    }
});

/// Like [`Relative`], and a later value is followed by its type.
pub(crate) struct Typed;

coding!(Typed as Value {
    decode(decoder) {
        let distance = decoder.operand()? as u32;
        let number = decoder.next_value().wrapping_sub(distance);
        let value = decoder.value(number)?;
        if number >= decoder.next_value() {
            declare_type(decoder, value)?;
        }
        Ok(value)
    }
    encode(value, encoder) {
        let number = encoder.value(*value)?;
        encoder.push(encoder.next_value.wrapping_sub(number));
        if number >= encoder.next_value {
            write_type_of(*value, encoder)?;
        }
    }
});

#[inline(never)]
fn declare_type(decoder: &mut Decoder<'_>, value: Value) -> Result<()> {
    let ty = decoder.read::<Plain, _>()?;
    decoder.forward_types.insert(value, ty);
    Ok(())
}

#[inline(never)]
pub(super) fn write_type_of(value: Value, encoder: &mut Encoder<'_>) -> Result<()> {
    encoder.write::<Plain, _>(&encoder.type_of(value)?)
}

/// A value's type, which the IR does not repeat, and then the value.
pub(crate) struct TypeThen<C = Plain>(PhantomData<C>);

coding!([C: Coding<Value>] TypeThen<C> as Value {
    decode(decoder) {
        decoder.read::<Plain, TypeId>()?;
        C::decode(decoder)
    }
    encode(value, encoder) {
        write_type_of(*value, encoder)?;
        C::encode(value, encoder)?;
    }
});

/// A last field that is left out when it has its default value.
pub(crate) struct OmitDefault;

coding!([T: Default + PartialEq] OmitDefault as T where [Plain: Coding<T>] {
    decode(decoder) {
        if decoder.remaining().is_empty() { Ok(T::default()) } else { Plain::decode(decoder) }
    }
    encode(value, encoder) {
        if *value != T::default() || encoder.keeps_defaults {
            Plain::encode(value, encoder)?;
        }
    }
});

/// A last field that is left out when it is `None`.
pub(crate) struct Trailing<C = Plain>(PhantomData<C>);

coding!([T, C: Coding<T>] Trailing<C> as Option<T> {
    decode(decoder) { (!decoder.remaining().is_empty()).then(|| C::decode(decoder)).transpose() }
    encode(value, encoder) {
        if let Some(value) = value {
            C::encode(value, encoder)?;
        }
    }
});

/// An optional field that the file must have.
pub(crate) struct Present;

coding!([T: Numbered] Present as Option<T> {
    decode(decoder) { decoder.read::<Plain, T>().map(Some) }
    encode(value, encoder) {
        let missing = || Error::invalid_edit("a required field is missing");
        encoder.write::<Plain, T>(value.as_ref().ok_or_else(missing)?)?;
    }
});

/// A field that exists exactly in the records with one code.
pub(crate) struct OnlyIn<const CODE: u32>;

coding!([T, const CODE: u32] OnlyIn<CODE> as Option<T> where [Plain: Coding<T>] {
    decode(decoder) { (decoder.code() == CODE).then(|| Plain::decode(decoder)).transpose() }
    encode(value, encoder) {
        if let Some(value) = value {
            encoder.code = CODE;
            Plain::encode(value, encoder)?;
        }
    }
});

coding!([const CODE: u32] OnlyIn<CODE> as bool {
    decode(decoder) { Ok(decoder.code() == CODE) }
    encode(value, encoder) {
        if *value {
            encoder.code = CODE;
        }
    }
});

/// A container that the list codings can fill.
pub(crate) trait List: Default + std::ops::Deref<Target = [Self::Item]> {
    type Item;
    fn with_room(items: usize) -> Self;
    fn add(&mut self, item: Self::Item);
}

macro_rules! lists {
    ($([$($generics:tt)*] $list:ty),*) => {$(
        impl<T, $($generics)*> List for $list {
            type Item = T;

            #[inline(always)]
            fn with_room(items: usize) -> Self {
                Self::with_capacity(items)
            }

            #[inline(always)]
            fn add(&mut self, item: T) {
                self.push(item);
            }
        }
    )*};
}

lists!([] Vec<T>, [const N: usize] SmallVec<[T; N]>);

/// Items of at least `WIDTH` operands each, for as long as the record has room for one.
pub(crate) struct Rest<C = Plain, const WIDTH: usize = 1>(PhantomData<C>);

coding!([L: List, C: Coding<L::Item>, const WIDTH: usize] Rest<C, WIDTH> as L {
    decode(decoder) {
        let mut list = L::with_room(decoder.remaining().len() / WIDTH);
        while decoder.remaining().len() >= WIDTH {
            list.add(C::decode(decoder)?);
        }
        Ok(list)
    }
    encode(list, encoder) { write_each::<C, _>(list, encoder)?; }
});

/// A count, then that many items.
pub(crate) struct Counted<C = Plain>(PhantomData<C>);

coding!([L: List, C: Coding<L::Item>] Counted<C> as L {
    decode(decoder) { read_each::<C, L>(decoder.operand()?, decoder) }
    encode(list, encoder) {
        encoder.push(list.len() as u64);
        write_each::<C, _>(list, encoder)?;
    }
});

coding!(Counted as Name {
    decode(decoder) {
        let length = decoder.operand()?;
        decoder.name(length)
    }
    encode(name, encoder) {
        encoder.push(name.len() as u64);
        encoder.push_bytes(name);
    }
});

#[inline(always)]
pub(super) fn read_each<C: Coding<L::Item>, L: List>(
    count: u64,
    decoder: &mut Decoder<'_>,
) -> Result<L> {
    let mut list = L::default();
    for _ in 0..count {
        list.add(C::decode(decoder)?);
    }
    Ok(list)
}

#[inline(always)]
pub(super) fn write_each<C: Coding<T>, T>(items: &[T], encoder: &mut Encoder<'_>) -> Result<()> {
    for item in items {
        C::encode(item, encoder)?;
    }
    Ok(())
}

/// A reference to metadata if the record's first operand has one of these flags, or else a number.
pub(crate) struct NodeIf<const FLAGS: u8, C = Plain>(PhantomData<C>);
pub(crate) type SignedOrNodeIf<const FLAGS: u8> = NodeIf<FLAGS, Signed>;

coding!([const FLAGS: u8, C: Coding<i64>] NodeIf<FLAGS, C> as Quantity {
    decode(decoder) {
        match decoder.record.operands[0] as u8 & FLAGS {
            0 => C::decode(decoder).map(Quantity::Literal),
            _ => decoder.read::<Plain, _>().map(Quantity::Node),
        }
    }
    encode(quantity, encoder) {
        match (encoder.operands[0] as u8 & FLAGS, quantity) {
            (0, Quantity::Literal(number)) => C::encode(number, encoder)?,
            (1.., Quantity::Node(node)) => encoder.write::<Plain, _>(node)?,
            _ => {
                let cause = "a size or bound is not in the form that its node uses";
                return Err(Error::invalid_edit(cause));
            }
        }
    }
});

// The width of the integers is stated apart from the range, since a list of ranges shares one.
coding!(Plain as IntegerRange {
    decode(decoder) { read_range(decoder.read::<Plain, _>()?, decoder) }
    encode(range, encoder) {
        encoder.push(range.bits);
        write_range(range, encoder)?;
    }
});

pub(super) fn read_range(bits: u32, decoder: &mut Decoder<'_>) -> Result<IntegerRange> {
    let (lower_words, upper_words) = if bits > 64 { halves(decoder.operand()?) } else { (1, 1) };
    let lower = read_each::<Signed, _>(lower_words, decoder)?;
    Ok(IntegerRange { bits, lower, upper: read_each::<Signed, _>(upper_words, decoder)? })
}

pub(super) fn write_range(range: &IntegerRange, encoder: &mut Encoder<'_>) -> Result<()> {
    if range.bits > 64 {
        encoder.push(range.lower.len() as u64 | (range.upper.len() as u64) << 32);
    }
    write_each::<Signed, _>(&range.lower, encoder)?;
    write_each::<Signed, _>(&range.upper, encoder)
}

coding!(Plain as debug::WideInteger {
    decode(decoder) {
        let (bits, words) = halves(decoder.operand()?);
        Ok(debug::WideInteger { bits: bits as u32, words: read_each::<Signed, _>(words, decoder)? })
    }
    encode(integer, encoder) {
        encoder.push(u64::from(integer.bits) | (integer.words.len() as u64) << 32);
        write_each::<Signed, _>(&integer.words, encoder)?;
    }
});

/// The low and the high 32 bits.
pub(super) fn halves(number: u64) -> (u64, u64) {
    (number & u64::from(u32::MAX), number >> 32)
}

/// A 64-bit number as its high and then its low half.
pub(crate) struct Halves;

coding!(Halves as u64 {
    decode(decoder) { Ok(decoder.operand()? << 32 | decoder.operand()?) }
    encode(number, encoder) {
        let (low, high) = halves(*number);
        encoder.operands.extend([high, low]);
    }
});
