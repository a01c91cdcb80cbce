//! The text of types.

use std::fmt::{self, Display, Formatter};

use super::names::write_name;
use super::{DANGLING, Print, Printer, word};
use crate::collections::Id;
use crate::ir::{Type, TypeId};

impl Print for TypeId {
    fn print(self, printer: &Printer<'_>, out: &mut Formatter<'_>) -> fmt::Result {
        let Some(ty) = printer.view.types.get(self) else { return out.write_str(DANGLING) };
        match ty {
            Type::Void => out.write_str("void"),
            Type::Half => out.write_str("half"),
            Type::BFloat => out.write_str("bfloat"),
            Type::Float => out.write_str("float"),
            Type::Double => out.write_str("double"),
            Type::X86Fp80 => out.write_str("x86_fp80"),
            Type::Fp128 => out.write_str("fp128"),
            Type::PpcFp128 => out.write_str("ppc_fp128"),
            Type::Label => out.write_str("label"),
            Type::Metadata => out.write_str("metadata"),
            Type::X86Mmx => out.write_str("x86_mmx"),
            Type::X86Amx => out.write_str("x86_amx"),
            Type::Token => out.write_str("token"),
            Type::Integer { bits } => write!(out, "i{bits}"),
            Type::Byte { bits } => write!(out, "b{bits}"),
            Type::Pointer { address_space } => write!(out, "ptr{}", in_space(" ", *address_space)),
            Type::TypedPointer { pointee, address_space } => {
                write!(out, "{}{}*", printer.nested(*pointee), in_space(" ", *address_space))
            }
            Type::Array { length, element } => {
                write!(out, "[{length} x {}]", printer.nested(*element))
            }
            Type::Vector { length, element, scalable } => {
                let scale = word(*scalable, "vscale x ");
                write!(out, "<{scale}{length} x {}>", printer.nested(*element))
            }
            Type::Function { variadic, result, parameters } => {
                let rest = word(*variadic, if parameters.is_empty() { "..." } else { ", ..." });
                write!(out, "{} ({}{rest})", printer.nested(*result), printer.list(parameters))
            }
            Type::Struct { packed, fields } => printer.write_struct(*packed, fields, out),
            Type::NamedStruct { name, .. } | Type::OpaqueStruct { name } => {
                write_name('%', name, || Some(self.index()), out)
            }
            Type::Target { name, types, integers } => {
                write!(out, "target(\"{name}\"")?;
                types.iter().try_for_each(|&ty| write!(out, ", {}", printer.nested(ty)))?;
                integers.iter().try_for_each(|integer| write!(out, ", {integer}"))?;
                out.write_str(")")
            }
            Type::Unknown(record) => write!(out, "<type record {}>", record.code),
        }
    }
}

impl Printer<'_> {
    /// Writes the fields of a struct type or a struct constant.
    pub(super) fn write_struct(
        &self,
        packed: bool,
        fields: &[impl Print],
        out: &mut Formatter<'_>,
    ) -> fmt::Result {
        let (open, close) = (word(packed, "<"), word(packed, ">"));
        let gap = word(!fields.is_empty(), " ");
        write!(out, "{open}{{{gap}{}{gap}}}{close}", self.list(fields))
    }
}

/// An address space behind a separator, unless it is the default one.
pub(super) fn in_space(separator: &str, address_space: u32) -> impl Display {
    fmt::from_fn(move |out| match address_space {
        0 => Ok(()),
        _ => write!(out, "{separator}addrspace({address_space})"),
    })
}
