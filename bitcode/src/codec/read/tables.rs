//! Reading types, attributes and constants.

use foldhash::{HashMap, HashMapExt};

use super::Source;
use crate::bitstream::{Record, Span};
use crate::codec::Decoder;
use crate::codec::coding::{Plain, unknown};
use crate::codec::decoder::Counts;
use crate::codec::layout::Layout;
use crate::collections::{Arena, Id, ListTable};
use crate::error::ensure;
use crate::ir::*;
use crate::{Error, Release, Result, codes, limits};

const MAX_INTEGER_BITS: u32 = 1 << 24;
/// For sizing tables ahead, which saves a small module several moves of each.
const TYPICAL_RECORD_BYTES: usize = 4;
const MOST_EXPECTED: usize = 128;

pub(crate) fn read_types(source: &Source, globals: &Arena<GlobalId, Global>) -> Result<Types> {
    let mut decoder = Decoder::new(source, Counts { types: 0, ..Counts::default() }, None);
    let (mut read, mut unknown_operands) = (Vec::new(), ListTable::default());
    if let Some(span) = &source.blocks.types {
        decoder.for_each_record(span, |decoder| {
            match decoder.code() {
                codes::types::COUNT if decoder.counts.types == 0 => {
                    decoder.counts.types = decoder.read::<Plain, u32>()? as usize;
                    read.reserve(decoder.counts.types.min(span.contents.len()));
                }
                codes::types::STRUCT_NAME => decoder.type_name = decoder.read::<Plain, _>()?,
                _ => {
                    read.push(Type::decode(decoder)?);
                    if !decoder.remaining().is_empty() {
                        unknown_operands.extend(
                            TypeId::from_index(read.len() - 1),
                            decoder.remaining().iter().copied(),
                        );
                    }
                }
            }
            Ok(())
        })?;
        ensure!(read.len() == decoder.counts.types, "the type table is not as long as it says");
        check_types(&read).map_err(|error| error.at_bit(span.header))?;
    }
    for global in globals.values() {
        let ty = read.get(global.value_type.index());
        let is_fitting = ty.is_some_and(|ty| {
            global.as_function().is_none() || matches!(ty, Type::Function { .. })
        });
        ensure!(is_fitting, "`{}` has no valid type", global.name);
    }
    let is_old = match source.llvm_major() {
        Some(major) => Release(major) < Release::OPAQUE_POINTERS_BY_DEFAULT,
        None => !source.has_string_table(),
    };
    let mut types = Types::new(read, is_old);
    types.unknown_operands = unknown_operands;
    Ok(types)
}

/// Establishes what later code relies on: sizes in range, and cycles only through named structs.
fn check_types(types: &[Type]) -> Result<()> {
    let mut depths = Vec::with_capacity(types.len());
    for (index, ty) in types.iter().enumerate() {
        let (mut depth, mut is_ordered) = (0, true);
        ty.for_each_type(|part| match depths.get(part.index()) {
            _ if types[part.index()].has_identity() => {}
            Some(&inner) => depth = depth.max(inner + 1),
            None => is_ordered = false,
        });
        ensure!(is_ordered, "type {index} is made of a later one");
        limits::TYPE_DEPTH.check(depth)?;
        depths.push(depth);
        match ty {
            Type::Integer { bits } | Type::Byte { bits } => {
                ensure!((1..=MAX_INTEGER_BITS).contains(bits), "type {index} has {bits} bits");
            }
            Type::Vector { length, .. } => ensure!(*length > 0, "type {index} is an empty vector"),
            Type::Function { parameters, .. } => limits::PARAMETERS.check(parameters.len())?,
            _ => {}
        }
    }
    Ok(())
}

/// The table starts with its length, which is all that attributes need of it.
fn read_type_count(source: &Source) -> Result<usize> {
    let Some(span) = &source.blocks.types else { return Ok(0) };
    let mut record = Record::default();
    let has_record = source.info.reader(&source.bytes, span).next_record(&mut record)?;
    let count =
        record.operands.first().filter(|_| has_record && record.code == codes::types::COUNT);
    Ok(count.map_or(0, |&count| count as u32 as usize))
}

pub(crate) fn read_attributes(
    source: &Source,
    globals: &Arena<GlobalId, Global>,
) -> Result<Attributes> {
    let mut decoder =
        Decoder::new(source, Counts { types: read_type_count(source)?, ..Counts::default() }, None);
    let mut attributes = Attributes::default();
    let spans = [&source.blocks.attribute_groups, &source.blocks.attribute_lists];
    let list_bytes = source.blocks.attribute_lists.as_ref().map_or(0, |span| span.contents.len());
    let expected = MOST_EXPECTED.min(list_bytes / TYPICAL_RECORD_BYTES);
    attributes.groups.reserve(expected);
    attributes.lists.reserve(expected);
    let (mut groups, mut members) = (HashMap::with_capacity(expected), Vec::new());
    for span in spans.into_iter().flatten() {
        decoder.for_each_record(span, |decoder| {
            match (span.id, decoder.code()) {
                (codes::block::ATTRIBUTE_GROUPS, codes::attribute_group::GROUP) => {
                    let (number, slot) = (decoder.operand()?, decoder.read::<Plain, _>()?);
                    while !decoder.remaining().is_empty() {
                        members.push(decoder.read::<Plain, _>()?);
                    }
                    let group = AttributeGroup { slot, attributes: members.split_off(0) };
                    groups.insert(number, attributes.groups.push(group));
                }
                (codes::block::ATTRIBUTE_LISTS, codes::attribute_list::LIST) => {
                    let undefined = || Error::malformed("an undefined attribute group");
                    let mut list = smallvec::SmallVec::new();
                    for number in decoder.remaining() {
                        list.push(*groups.get(number).ok_or_else(undefined)?);
                    }
                    attributes.push_list(list)?;
                }
                (_, code) => return Err(unknown("kind of record", code.into())),
            }
            Ok(())
        })?;
    }
    for global in globals.values() {
        let is_defined = global.attributes.is_none_or(|list| attributes.lists.get(list).is_some());
        ensure!(is_defined, "`{}` has an undefined attribute list", global.name);
    }
    Ok(attributes)
}

pub(crate) fn read_module_constants(
    source: &Source,
    types: &Types,
    globals: &Arena<GlobalId, Global>,
) -> Result<Arena<ConstantId, Constant>> {
    let counts =
        Counts { types: types.read.len(), globals: source.global_count, ..Counts::default() };
    let mut decoder = Decoder::new(source, counts, Some(types));
    let mut constants = Arena::default();
    for span in &source.blocks.constants {
        constants.reserve(MOST_EXPECTED.min(span.contents.len() / TYPICAL_RECORD_BYTES));
        read_constants(&mut decoder, span, &mut constants)?;
    }
    for global in globals.values() {
        let mut is_defined = true;
        global.for_each_value(|value| {
            is_defined &= !matches!(value, Value::Constant(id) if constants.get(id).is_none())
        });
        ensure!(is_defined, "`{}` refers to an undefined constant", global.name);
    }
    Ok(constants)
}

/// Reads one block of constants, of the module or of a body.
pub(super) fn read_constants(
    decoder: &mut Decoder<'_>,
    span: &Span,
    constants: &mut Arena<ConstantId, Constant>,
) -> Result<()> {
    // The first constants may rely on the type being `i32`.
    let mut current_type = None;
    let needed_by_instructions = std::mem::take(&mut decoder.values_needed);
    let outcome = decoder.for_each_record(span, |decoder| {
        if decoder.code() == codes::constant::SET_TYPE {
            current_type = Some(decoder.read::<Plain, _>()?);
            return Ok(());
        }
        let ty = *current_type.get_or_insert_with(|| decoder.known_types().integer(32));
        decoder.next_constant = Some((ty, constants.next_id()));
        let id = constants.push(Constant { ty, kind: ConstantKind::decode(decoder)? });
        decoder.defined.push(id.into());
        if !decoder.remaining().is_empty() {
            constants.unknown_operands.extend(id, decoder.remaining().iter().copied());
        }
        Ok(())
    });
    decoder.next_constant = None;
    outcome?;
    decoder.check_values().map_err(|error| error.at_bit(span.header))?;
    decoder.values_needed = needed_by_instructions;
    constants.mark_as_read();
    limits::IDS.check(decoder.next_value() as usize)
}
