//! Macros that derive decoding, encoding and visiting from one statement of a record's layout.
//!
//! A layout lists fields in the order of their operands. `field: C` chooses a
//! [`Coding`](super::coding::Coding); a bare `field` is [`Plain`](super::coding::Plain).

use super::coding::Coding;
use super::{Decoder, Encoder};
use crate::Result;

/// An enumeration with a kind of record for each variant.
pub(crate) trait Layout: Sized {
    /// Decodes the current record.
    #[inline(always)]
    fn decode(decoder: &mut Decoder<'_>) -> Result<Self> {
        Self::decode_then(decoder, |_, item| Ok(item))
    }

    /// Decodes the current record and hands it on. An inlined `then` is compiled once for each
    /// variant, so it builds the item in its final place and need not ask again which it is.
    fn decode_then<R>(
        decoder: &mut Decoder<'_>,
        then: impl FnOnce(&mut Decoder<'_>, Self) -> Result<R>,
    ) -> Result<R>;

    /// Sets the encoder's code and appends the operands.
    fn encode(&self, encoder: &mut Encoder<'_>) -> Result<()>;
}

/// One step of [`layouts`], for a variant with named fields or with one unnamed field.
macro_rules! variant {
    (coding) => { $crate::codec::coding::Plain };
    (coding $coding:ty) => { $coding };

    (decode $decoder:ident, $path:path, { $($field:ident $(: $coding:ty)?),* $(,)? }) => {{
        $(let $field = $decoder.read::<$crate::codec::layout::variant!(coding $($coding)?), _>()?;)*
        $path { $($field),* }
    }};
    (decode $decoder:ident, $path:path, ($field:ident $(: $coding:ty)?)) => {
        $path($decoder.read::<$crate::codec::layout::variant!(coding $($coding)?), _>()?)
    };

    (pattern $path:path, { $($field:ident $(: $coding:ty)?),* $(,)? }) => { $path { $($field),* } };
    (pattern $path:path, ($field:ident $(: $coding:ty)?)) => { $path { 0: $field } };

    ($step:ident $with:ident, ($($field:tt)*)) => {
        $crate::codec::layout::variant!($step $with, { $($field)* })
    };
    (encode $encoder:ident, { $($field:ident $(: $coding:ty)?),* $(,)? }) => {{
        $($encoder.write::<$crate::codec::layout::variant!(coding $($coding)?), _>($field)?;)*
    }};
    ($method:ident $visit:ident, { $($field:ident $(: $coding:ty)?),* $(,)? }) => {{
        $($crate::ir::Visit::$method($field, $visit);)*
    }};
}
pub(crate) use variant;

/// Implements [`Layout`] and `Visit` for an enumeration.
///
/// A row may accept several codes. It writes the first, unless a field's coding chooses another.
/// Records with any other code become the `else` variant, or are refused if there is none.
macro_rules! layouts {
    ($enum:ident in $block:ident with $codes:ident, $decoder:ident {
        $($code:ident $(| $other:ident)* $(if $guard:expr)? => $variant:ident $fields:tt,)*
    } $(else $unknown:ident)?) => {
        impl $crate::codec::layout::Layout for $enum {
            #[inline(always)]
            fn decode_then<R>(
                $decoder: &mut $crate::codec::Decoder<'_>,
                then: impl FnOnce(&mut $crate::codec::Decoder<'_>, Self) -> $crate::Result<R>,
            ) -> $crate::Result<R> {
                use $crate::codec::layout::variant;
                use $crate::codes::$codes;
                match $decoder.code() {
                    $($codes::$code $(| $codes::$other)* $(if $guard)? => {
                        let item = variant!(decode $decoder, $enum::$variant, $fields);
                        then($decoder, item)
                    })*
                    _ => layouts!(@otherwise $decoder, then, $enum $(, $unknown)?),
                }
            }

            #[inline(always)]
            fn encode(&self, encoder: &mut $crate::codec::Encoder<'_>) -> $crate::Result<()> {
                match self {
                    $($crate::codec::layout::variant!(pattern $enum::$variant, $fields) => {
                        encoder.code = $crate::codes::$codes::$code;
                        $crate::codec::layout::variant!(encode encoder, $fields);
                    })*
                    $($enum::$unknown(record) => {
                        encoder.unknown_record($crate::codes::block::$block, record)?
                    })?
                }
                Ok(())
            }
        }

        impl $crate::ir::Visit for $enum {
            #[inline]
            fn visit(&self, visit: &mut impl FnMut($crate::ir::Reference)) {
                match self {
                    $($crate::codec::layout::variant!(pattern $enum::$variant, $fields) =>
                        $crate::codec::layout::variant!(visit visit, $fields),)*
                    $($enum::$unknown(_) => {})?
                }
            }

            #[inline]
            fn visit_mut(&mut self, visit: &mut impl FnMut($crate::ir::ReferenceMut<'_>)) {
                match self {
                    $($crate::codec::layout::variant!(pattern $enum::$variant, $fields) =>
                        $crate::codec::layout::variant!(visit_mut visit, $fields),)*
                    $($enum::$unknown(_) => {})?
                }
            }
        }
    };
    (@otherwise $decoder:ident, $then:ident, $enum:ident, $unknown:ident) => {{
        let item = $enum::$unknown(Box::new($decoder.unknown_record()));
        $then($decoder, item)
    }};
    (@otherwise $decoder:ident, $then:ident, $enum:ident) => {
        Err($crate::codec::coding::unknown("kind of record", $decoder.code().into()))
    };
}
pub(crate) use layouts;

/// Gives a struct that is part of a record a `Plain` coding, and implements `Visit` for it.
macro_rules! struct_layout {
    ($name:ident { $($field:ident $(: $coding:ty)?),* $(,)? }) => {
        $crate::codec::coding::coding!($crate::codec::coding::Plain as $name {
            decode(decoder) {
                Ok($crate::codec::layout::variant!(
                    decode decoder, $name, { $($field $(: $coding)?),* }
                ))
            }
            encode($name { $($field),* }, encoder) {
                $crate::codec::layout::variant!(encode encoder, { $($field $(: $coding)?),* });
            }
        });
        $crate::ir::holds_ids!($name { $($field),* });
    };
}
pub(crate) use struct_layout;

/// A field that lives in a box.
pub(crate) struct Boxed;

super::coding::coding!([T] Boxed as Box<T> where [super::coding::Plain: Coding<T>] {
    decode(decoder) { super::coding::Plain::decode(decoder).map(Box::new) }
    encode(value, encoder) { super::coding::Plain::encode(&**value, encoder)?; }
});

/// Reads a record that has gained fields over the releases. Those that it lacks stay as they are.
pub(crate) struct Reading<'d, 'a> {
    pub decoder: &'d mut Decoder<'a>,
    /// How many fields the record has filled.
    pub present: u8,
}

impl Reading<'_, '_> {
    #[inline(always)]
    pub fn field<C: Coding<T>, T>(&mut self, place: &mut T) -> Result<()> {
        if !self.decoder.remaining().is_empty() {
            *place = C::decode(self.decoder)?;
            self.present += 1;
        }
        Ok(())
    }
}

/// Writes such a record as long as its producer did, or longer if a later field has been set.
pub(crate) struct Writing<'e, 'a> {
    pub encoder: &'e mut Encoder<'a>,
    /// How many more fields to write whatever they hold.
    present: u8,
    length: usize,
}

impl<'e, 'a> Writing<'e, 'a> {
    #[inline(always)]
    pub fn new(encoder: &'e mut Encoder<'a>, present: u8) -> Self {
        Self { length: encoder.operands.len(), encoder, present }
    }

    #[inline(always)]
    pub fn field<C: Coding<T>, T>(&mut self, value: &T) -> Result<()> {
        let start = self.encoder.operands.len();
        C::encode(value, self.encoder)?;
        let operands = &self.encoder.operands;
        if self.present > 0 || operands[start..].iter().any(|&operand| operand != 0) {
            self.length = operands.len();
        }
        self.present = self.present.saturating_sub(1);
        Ok(())
    }

    #[inline(always)]
    pub fn finish(self) {
        self.encoder.operands.truncate(self.length);
    }
}

/// Declares the structs of debug info together with their layouts.
///
/// `field: Type as C where condition` is absent from the record unless the condition holds. The
/// condition may look at the node's shape and earlier fields, through the name given first.
macro_rules! debug_nodes {
    ($node:ident; $($(#[$doc:meta])* $name:ident {
        $(
            $(#[$field_doc:meta])*
            $field:ident: $type:ty $(as $coding:ty)? $(where $condition:expr)?,
        )*
    })*) => {$(
        $(#[$doc])*
        #[derive(Debug, Clone, Default, PartialEq)]
        #[allow(missing_docs, reason = "fields are named as in LLVM's language reference")]
        pub struct $name {
            /// Its flags and the layout of its record.
            pub shape: Shape,
            $($(#[$field_doc])* pub $field: $type,)*
        }

        $crate::ir::holds_ids!($name { $($field),* });

        #[allow(unused_mut, reason = "a node may have no fields")]
        impl $crate::codec::coding::Coding<$name> for $crate::codec::coding::Plain {
            #[inline]
            fn decode(decoder: &mut $crate::codec::Decoder<'_>) -> $crate::Result<$name> {
                let mut $node = $name::default();
                $node.shape.length = decoder.remaining().len().try_into().unwrap_or(u8::MAX);
                $node.shape.flags = decoder.read::<Self, u8>()?;
                let mut record = $crate::codec::layout::Reading { decoder, present: 0 };
                $(if true $(&& ($condition))? {
                    record.field::<$crate::codec::layout::variant!(coding $($coding)?), _>(
                        &mut $node.$field,
                    )?;
                })*
                $node.shape.fields = record.present;
                Ok($node)
            }

            #[inline]
            fn encode(
                $node: &$name,
                encoder: &mut $crate::codec::Encoder<'_>,
            ) -> $crate::Result<()> {
                encoder.push($node.shape.flags);
                let mut record = $crate::codec::layout::Writing::new(encoder, $node.shape.fields);
                $(if true $(&& ($condition))? {
                    record.field::<$crate::codec::layout::variant!(coding $($coding)?), _>(
                        &$node.$field,
                    )?;
                })*
                record.finish();
                Ok(())
            }
        }
    )*};
}
pub(crate) use debug_nodes;
