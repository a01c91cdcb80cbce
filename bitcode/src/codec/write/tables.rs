//! Writing types, attributes, constants and lists of names.

use super::styles;
use crate::Result;
use crate::bitstream::{BlockStyle, BlockWriter};
use crate::codec::Encoder;
use crate::codec::coding::{Plain, Rest};
use crate::codec::layout::Layout;
use crate::codec::read::Source;
use crate::codes::{self, block};
use crate::collections::{Arena, Id};
use crate::ir::*;

pub(super) fn write_types(
    parent: &mut BlockWriter<'_>,
    source: &Source,
    encoder: &mut Encoder<'_>,
    types: &Types,
) -> Result<()> {
    let numbering = encoder.numbering;
    let count = types.read.len() + numbering.added_type_order.len();
    let style = source.style(block::TYPES, styles::types(count));
    let mut block = parent.enter(&style);
    block.record(codes::types::COUNT, &[count as u64]);
    // The file's types keep their numbers, so even unknown ones can be carried along.
    let renumbered = std::mem::take(&mut encoder.renumbered);
    let read = (0..types.read.len()).map(TypeId::from_index);
    for id in read.chain(numbering.added_type_order.iter().copied()) {
        encoder.operands.clear();
        encoder.followed_by(block::TYPES, types.unknown_operands.get(id), |encoder| {
            types[id].encode(encoder)
        })?;
        let name = std::mem::take(&mut encoder.type_name);
        if !name.is_empty() {
            block.text_record(codes::types::STRUCT_NAME, &name);
        }
        block.record(encoder.code, &encoder.operands);
    }
    encoder.renumbered = renumbered;
    block.finish();
    Ok(())
}

pub(super) fn write_attributes(
    parent: &mut BlockWriter<'_>,
    source: &Source,
    encoder: &mut Encoder<'_>,
    attributes: &Attributes,
) -> Result<()> {
    if attributes.lists.is_empty() {
        return Ok(());
    }
    let number = |group: AttributeGroupId| group.index() as u64 + 1;
    let style = source.style(block::ATTRIBUTE_GROUPS, []);
    let mut block = parent.enter(&style);
    for (id, group) in attributes.groups.iter() {
        encoder.record(&mut block, codes::attribute_group::GROUP, |encoder| {
            encoder.push(number(id));
            encoder.write::<Plain, _>(&group.slot)?;
            encoder.write::<Rest, _>(&group.attributes)
        })?;
    }
    block.finish();

    let style = source.style(block::ATTRIBUTE_LISTS, []);
    let mut block = parent.enter(&style);
    for list in attributes.lists.values() {
        encoder.record(&mut block, codes::attribute_list::LIST, |encoder| {
            encoder.operands.extend(list.iter().copied().map(number));
            Ok(())
        })?;
    }
    block.finish();
    Ok(())
}

/// Writes the constants of the module or of a body.
pub(super) fn write_constants(
    parent: &mut BlockWriter<'_>,
    style: &BlockStyle,
    encoder: &mut Encoder<'_>,
    constants: &Arena<ConstantId, Constant>,
) -> Result<()> {
    if constants.is_empty() {
        return Ok(());
    }
    let mut block = parent.enter(style);
    encoder.constant_type = None;
    for (id, constant) in constants.iter() {
        if encoder.constant_type.replace(constant.ty) != Some(constant.ty) {
            encoder.record(&mut block, codes::constant::SET_TYPE, |encoder| {
                encoder.write::<Plain, _>(&constant.ty)
            })?;
        }
        match &constant.kind {
            // An embedded file is one of these, and would grow eightfold as operands.
            ConstantKind::String(text) => block.text_record(codes::constant::STRING, text),
            ConstantKind::CString(text) => block.text_record(codes::constant::C_STRING, text),
            kind => {
                let unknown = constants.unknown_operands.get(id);
                encoder.layout_record(&mut block, block::CONSTANTS, kind, unknown)?;
            }
        }
    }
    block.finish();
    Ok(())
}

/// Writes a block that names each id in turn. Only metadata kinds state their numbers.
pub(super) fn write_names<I: Id>(
    parent: &mut BlockWriter<'_>,
    source: &Source,
    id: u32,
    names: &Names<I>,
) {
    let style = source.style(id, []);
    let mut block = parent.enter(&style);
    let are_kinds = matches!(id, block::METADATA_KINDS | block::METADATA);
    let code = if are_kinds { codes::metadata::KIND } else { codes::name_list::NAME };
    let mut operands = Vec::new();
    for (named, name) in names.iter() {
        operands.clear();
        operands.extend(are_kinds.then_some(named.index() as u64));
        operands.extend(name.iter().copied().map(u64::from));
        block.record(code, &operands);
    }
    block.finish();
}
