//! The records of globals and comdats.
//!
//! Their fields are spread over [`Global`] and its kind, and some share an operand, so each layout
//! is a function that serves both directions.

use super::instructions::require_explicit_type;
use crate::codec::coding::{Coding, Counted, InStringTable, Plain, coding, unknown};
use crate::codec::layout::{Reading, Writing};
use crate::codec::{Decoder, Encoder};
use crate::codes::module as code;
use crate::collections::Id;
use crate::error::ensure;
use crate::ir::*;
use crate::{Name, Result};

/// Reads into a place, or writes what it holds.
trait Fields {
    fn coded<C: Coding<T>, T>(&mut self, place: &mut T) -> Result<()>;

    #[inline(always)]
    fn plain<T>(&mut self, place: &mut T) -> Result<()>
    where
        Plain: Coding<T>,
    {
        self.coded::<Plain, T>(place)
    }
}

impl Fields for Reading<'_, '_> {
    #[inline(always)]
    fn coded<C: Coding<T>, T>(&mut self, place: &mut T) -> Result<()> {
        self.field::<C, T>(place)
    }
}

impl Fields for Writing<'_, '_> {
    #[inline(always)]
    fn coded<C: Coding<T>, T>(&mut self, place: &mut T) -> Result<()> {
        self.field::<C, T>(place)
    }
}

/// The bits of a variable's second field.
const IS_CONSTANT: u32 = 1;
const EXPLICIT_TYPE: u32 = 1 << 1;
const ADDRESS_SPACE_SHIFT: u32 = 2;
/// Every release writes at least this many fields after the name.
const LEAST_FIELDS: u8 = 4;

/// Everything after the name. The linkage travels as its number in `origin`.
#[inline(always)]
fn layout(fields: &mut impl Fields, global: &mut Global, is_editable: bool) -> Result<()> {
    fields.plain(&mut global.value_type)?;
    match &mut global.kind {
        GlobalKind::Variable(variable) => {
            let mut packed = global.address_space << ADDRESS_SPACE_SHIFT
                | EXPLICIT_TYPE
                | u32::from(variable.constant);
            fields.plain(&mut packed)?;
            if is_editable {
                require_explicit_type((packed & EXPLICIT_TYPE).into())?;
            }
            (global.address_space, variable.constant) =
                (packed >> ADDRESS_SPACE_SHIFT, packed & IS_CONSTANT != 0);
            fields.plain(&mut variable.initializer)?;
            fields.plain(&mut global.origin.linkage_number)?;
            fields.plain(&mut global.align)?;
            fields.plain(&mut global.section)?;
            fields.plain(&mut global.visibility)?;
            fields.plain(&mut global.thread_local)?;
            fields.plain(&mut global.unnamed_address)?;
            fields.plain(&mut variable.externally_initialized)?;
            fields.plain(&mut global.dll_storage)?;
            fields.plain(&mut global.comdat)?;
            fields.plain(&mut global.attributes)?;
            fields.plain(&mut global.dso_local)?;
            fields.coded::<InStringTable, _>(&mut global.partition)?;
            fields.plain(&mut variable.sanitizers)?;
            fields.plain(&mut variable.code_model)
        }
        GlobalKind::Function(function) => {
            let mut is_declaration = !function.has_body;
            fields.plain(&mut function.convention)?;
            fields.plain(&mut is_declaration)?;
            function.has_body = !is_declaration;
            fields.plain(&mut global.origin.linkage_number)?;
            fields.plain(&mut global.attributes)?;
            fields.plain(&mut global.align)?;
            fields.plain(&mut global.section)?;
            fields.plain(&mut global.visibility)?;
            fields.plain(&mut function.collector)?;
            fields.plain(&mut global.unnamed_address)?;
            fields.plain(&mut function.prologue)?;
            fields.plain(&mut global.dll_storage)?;
            fields.plain(&mut global.comdat)?;
            fields.plain(&mut function.prefix)?;
            fields.plain(&mut function.personality)?;
            fields.plain(&mut global.dso_local)?;
            fields.plain(&mut global.address_space)?;
            fields.coded::<InStringTable, _>(&mut global.partition)?;
            fields.plain(&mut function.preferred_align)
        }
        GlobalKind::Alias(aliasee) => {
            fields.plain(&mut global.address_space)?;
            fields.plain(aliasee)?;
            fields.plain(&mut global.origin.linkage_number)?;
            fields.plain(&mut global.visibility)?;
            fields.plain(&mut global.dll_storage)?;
            fields.plain(&mut global.thread_local)?;
            fields.plain(&mut global.unnamed_address)?;
            fields.plain(&mut global.dso_local)?;
            fields.coded::<InStringTable, _>(&mut global.partition)
        }
        GlobalKind::Ifunc(resolver) => {
            fields.plain(&mut global.address_space)?;
            fields.plain(resolver)?;
            fields.plain(&mut global.origin.linkage_number)?;
            fields.plain(&mut global.visibility)?;
            fields.plain(&mut global.dso_local)?;
            fields.coded::<InStringTable, _>(&mut global.partition)
        }
    }
}

coding!(InStringTable as Option<Box<Name>> {
    decode(decoder) {
        let name = decoder.read::<InStringTable, Name>()?;
        Ok((!name.is_empty()).then(|| Box::new(name)))
    }
    encode(name, encoder) {
        match name {
            Some(name) => encoder.write::<InStringTable, Name>(name)?,
            None => encoder.operands.extend([0, 0]),
        }
    }
});

/// The meaning of every number that some release has written for a linkage.
fn linkage_of(number: u8) -> Option<Linkage> {
    Some(match number {
        1 => Linkage::Weak,
        4 => Linkage::LinkOnce,
        5 | 6 => Linkage::External,
        10 => Linkage::WeakOdr,
        11 | 15 => Linkage::LinkOnceOdr,
        13 | 14 => Linkage::Private,
        _ => Linkage::from_number(number.into())?,
    })
}

/// Until all globals are counted, its operands are all taken for globals.
pub(in crate::codec) fn decode_global(decoder: &mut Decoder<'_>) -> Result<Global> {
    let unread = Value::Global(GlobalId::from_index(0));
    let mut global = Global::blank(match decoder.code() {
        code::VARIABLE => GlobalKind::Variable(Variable::default()),
        code::FUNCTION => GlobalKind::Function(Function::default()),
        code::IFUNC => GlobalKind::Ifunc(unread),
        _ => GlobalKind::Alias(unread),
    });
    if decoder.code() == code::ALIAS_OLD {
        // It lacks the address space. Modules that old are only counted and copied.
        decoder.record.operands.insert(1.min(decoder.remaining().len()), 0);
    }
    if decoder.source.has_string_table() {
        global.name = decoder.read::<InStringTable, _>()?;
    }
    let is_editable = decoder.source.is_editable();
    let mut fields = Reading { decoder, present: 0 };
    layout(&mut fields, &mut global, is_editable)?;
    ensure!(fields.present >= LEAST_FIELDS, "too few operands");

    let linkage_number = global.origin.linkage_number;
    global.linkage =
        linkage_of(linkage_number).ok_or_else(|| unknown("linkage", linkage_number.into()))?;
    global.origin = Origin {
        fields: fields.present,
        was_local: global.linkage.is_local(),
        visibility: global.visibility,
        dso_local: global.dso_local,
        attributes: global.attributes,
        ..global.origin
    };
    Ok(global)
}

/// Everything after the name.
pub(in crate::codec) fn encode_global(global: &Global, encoder: &mut Encoder<'_>) -> Result<()> {
    encoder.code = match global.kind {
        GlobalKind::Variable(_) => code::VARIABLE,
        GlobalKind::Function(_) => code::FUNCTION,
        GlobalKind::Alias(_) => code::ALIAS,
        GlobalKind::Ifunc(_) => code::IFUNC,
    };
    let mut global = Global {
        name: Name::default(),
        partition: global.partition.clone(),
        kind: global.kind.clone(),
        ..*global
    };
    if linkage_of(global.origin.linkage_number) != Some(global.linkage) {
        global.origin.linkage_number = global.linkage.number() as u8;
    }
    // Readers ignore fields that they do not know, so a new global can have them all.
    let present = if global.origin.fields == 0 { u8::MAX } else { global.origin.fields };
    let mut fields = Writing::new(encoder, present);
    layout(&mut fields, &mut global, true)?;
    fields.finish();
    Ok(())
}

pub(in crate::codec) fn decode_comdat(decoder: &mut Decoder<'_>) -> Result<Comdat> {
    Ok(match decoder.source.has_string_table() {
        true => Comdat {
            name: decoder.read::<InStringTable, _>()?,
            selection: decoder.read::<Plain, _>()?,
        },
        false => {
            Comdat { selection: decoder.read::<Plain, _>()?, name: decoder.read::<Counted, _>()? }
        }
    })
}

pub(in crate::codec) fn encode_comdat(
    comdat: &Comdat,
    has_string_table: bool,
    encoder: &mut Encoder<'_>,
) -> Result<()> {
    if has_string_table {
        encoder.write::<InStringTable, _>(&comdat.name)?;
        encoder.write::<Plain, _>(&comdat.selection)
    } else {
        encoder.write::<Plain, _>(&comdat.selection)?;
        encoder.write::<Counted, _>(&comdat.name)
    }
}
