//! Writing blocks of metadata.

use super::numbering::metadata_order;
use crate::Result;
use crate::bitstream::{BitWriter, BlockStyle, BlockWriter};
use crate::codec::Encoder;
use crate::codec::coding::{Plain, Rest, write_each};
use crate::codes::{block, metadata as code};
use crate::collections::Arena;
use crate::ir::*;

/// Writes the module's block into a writer of its own, for a parent whose ids are that wide.
pub(super) fn write_module_metadata(
    outer_width: u32,
    style: &BlockStyle,
    encoder: &mut Encoder<'_>,
    metadata: &ModuleMetadata,
    bits: &mut BitWriter,
) -> Result<()> {
    if metadata.items.is_empty() && metadata.named.is_empty() {
        return Ok(());
    }
    let mut block = bits.enter_within(outer_width, style);
    block.define_abbreviations();
    let items = &metadata.items;
    let packed = if metadata.form.packed_strings { write_strings(&mut block, items) } else { 0 };

    // A ThinLTO link loads nodes one by one, through an index that follows them.
    let first_node = metadata.form.indexed.then(|| {
        block.record(code::INDEX_OFFSET, &[0, 0]);
        block.bits().position()
    });
    let (mut distances, mut previous) = (Vec::new(), block.bits().position());
    for id in metadata_order(items).skip(packed) {
        if first_node.is_some() {
            let position = block.bits().position();
            distances.push((position - std::mem::replace(&mut previous, position)) as u64);
        }
        encoder.layout_record(
            &mut block,
            block::METADATA,
            &items[id],
            items.unknown_operands.get(id),
        )?;
    }
    let index_position = block.bits().position();
    if first_node.is_some() {
        block.record(code::INDEX, &distances);
    }

    for list in &metadata.named {
        block.text_record(code::NAME, &list.name);
        encoder.record(&mut block, code::NAMED_NODE, |encoder| {
            encoder.write::<Rest, _>(&list.nodes)
        })?;
    }
    for global in encoder.known_view().globals().ids() {
        if let attachments @ [_, ..] = metadata.attachments.get(global) {
            encoder.record(&mut block, code::GLOBAL_ATTACHMENT, |encoder| {
                encoder.write::<Plain, _>(&global)?;
                write_each::<Plain, _>(attachments, encoder)
            })?;
        }
    }
    block.finish();

    if let Some(first_node) = first_node {
        let distance = (index_position - first_node) as u64;
        bits.patch(first_node - 64, distance as u32);
        bits.patch(first_node - 32, (distance >> 32) as u32);
    }
    Ok(())
}

pub(super) fn write_local_metadata(
    parent: &mut BlockWriter<'_>,
    style: &BlockStyle,
    encoder: &mut Encoder<'_>,
    items: &Arena<MetadataId, Metadata>,
) -> Result<()> {
    if items.is_empty() {
        return Ok(());
    }
    let mut block = parent.enter(style);
    let packs_strings = encoder.known_view().metadata.form.packed_strings;
    let packed = if packs_strings { write_strings(&mut block, items) } else { 0 };
    for id in metadata_order(items).skip(packed) {
        encoder.layout_record(
            &mut block,
            block::METADATA,
            &items[id],
            items.unknown_operands.get(id),
        )?;
    }
    block.finish();
    Ok(())
}

/// Packs the leading strings into one record, and says how many they were.
fn write_strings(block: &mut BlockWriter<'_>, items: &Arena<MetadataId, Metadata>) -> usize {
    let strings = metadata_order(items).map_while(|id| items[id].as_string());
    let (count, text_length) =
        strings.clone().fold((0, 0), |(count, length), text| (count + 1, length + text.len()));
    if count > 0 {
        let mut blob = BitWriter::with_capacity(2 * count + text_length + 16);
        strings.clone().for_each(|text| blob.vbr(text.len() as u64, 6));
        let mut blob = blob.into_bytes();
        let text_offset = blob.len();
        strings.for_each(|text| blob.extend_from_slice(text));
        block.blob_record(code::STRINGS, &[count as u64, text_offset as u64], blob.into());
    }
    count
}
