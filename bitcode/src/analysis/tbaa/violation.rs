//! The ways in which a tag can be invalid.

use std::fmt;

/// The rule that a tag breaks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[expect(missing_docs, reason = "`Display` explains each")]
pub enum Violation {
    NotAnAccess,
    Empty,
    TagLength,
    TypeNotNode,
    NotConstant,
    ImmutabilityFlag,
    AccessTypeNotScalar,
    Cycle,
    TypeLength,
    TypeName,
    FieldNotNode,
    FieldOrder,
    OffsetWidth,
    OffsetInsideScalar,
    OffsetBeforeFields,
    AccessTypeOffPath,
    TooDeep,
}

impl fmt::Display for Violation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::NotAnAccess => {
                "only loads, stores, calls, va_arg and atomic updates may carry a tag"
            }
            Self::Empty => "the tag is empty, or no tuple",
            Self::TagLength => "the tag has the wrong number of operands for its format",
            Self::TypeNotNode => "the base type and the access type must be nodes",
            Self::NotConstant => "an offset or a size is no integer constant",
            Self::ImmutabilityFlag => "the immutability flag must be the constant 0 or 1",
            Self::AccessTypeNotScalar => "the access type is no valid scalar type",
            Self::Cycle => "the types form a cycle",
            Self::TypeLength => {
                "a type on the access path is neither a scalar nor a list of whole fields"
            }
            Self::TypeName => "a struct type's name is no string",
            Self::FieldNotNode => "a field's type is no node",
            Self::FieldOrder => "the offsets of a struct's fields decrease",
            Self::OffsetWidth => "the offsets differ in width",
            Self::OffsetInsideScalar => {
                "the offset is not zero where the path reaches a scalar or the access type"
            }
            Self::OffsetBeforeFields => "no field starts at or before the offset",
            Self::AccessTypeOffPath => "the path from the base type never meets the access type",
            Self::TooDeep => "the types are nested too deeply to check",
        })
    }
}
