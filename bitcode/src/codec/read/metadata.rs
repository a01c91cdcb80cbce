//! Reading blocks of metadata.

use super::Source;
use crate::bitstream::{BitReader, Entry, Reader, Record, Span};
use crate::codec::Decoder;
use crate::codec::coding::{Plain, Rest};
use crate::codec::decoder::Counts;
use crate::codec::layout::Layout;
use crate::codes::metadata as code;
use crate::collections::Arena;
use crate::error::ensure;
use crate::ir::*;
use crate::{Error, Name, Result, limits};

pub(crate) fn read_module_metadata(source: &Source, counts: Counts) -> Result<ModuleMetadata> {
    let mut decoder = Decoder::new(source, counts, None);
    let mut metadata = ModuleMetadata::default();
    let (mut name, mut attachments) = (None, Vec::new());
    for span in &source.blocks.metadata {
        metadata.items.reserve(span.contents.len() / TYPICAL_ITEM_BYTES);
        decoder.for_each_record(span, |decoder| {
            match decoder.code() {
                code::NAME => name = Some(decoder.read::<Plain, _>()?),
                code::NAMED_NODE => {
                    let name = name
                        .take()
                        .ok_or_else(|| Error::malformed("a list of nodes without its name"))?;
                    metadata.named.push(NamedMetadata { name, nodes: decoder.read::<Rest, _>()? });
                }
                code::GLOBAL_ATTACHMENT => {
                    let global: GlobalId = decoder.read::<Plain, _>()?;
                    attachments.push((global, decoder.read::<Rest, Vec<Attachment>>()?));
                }
                code::INDEX_OFFSET | code::INDEX => metadata.form.indexed = true,
                code => {
                    metadata.form.packed_strings |= code == code::STRINGS;
                    read_item(decoder, &mut metadata.items)?;
                }
            }
            Ok(())
        })?;
    }
    // In order, so that each list grows only while it is the last in its pool.
    attachments.sort_by_key(|(global, _)| *global);
    attachments.into_iter().for_each(|(global, list)| metadata.attachments.extend(global, list));
    // Only leading strings are packed again, so a record of others says nothing of the form.
    let first = metadata.items.values().next();
    metadata.form.packed_strings &= matches!(first, Some(Metadata::String(_)));
    metadata.form.packed_strings |= source.has_string_table();
    metadata.items.mark_as_read();
    limits::IDS.check(metadata.items.len())?;
    decoder.check_values()?;
    decoder.check_metadata(metadata.items.len())?;
    Ok(metadata)
}

/// The names of the module's lists of nodes, found without decoding any node.
pub(crate) fn read_list_names(source: &Source) -> Result<Vec<Name>> {
    let (mut record, mut names) = (Record::default(), Vec::new());
    for span in &source.blocks.metadata {
        let mut reader = source.info.reader(&source.bytes, span);
        let is_wanted = |code| matches!(code, code::NAME | code::INDEX_OFFSET);
        while reader.next_entry_if(&mut record, is_wanted)? != Entry::End {
            match record.code {
                code::NAME => names.push(Name::from_operands(&record.operands)),
                code::INDEX_OFFSET => reader = past_index(&reader, &mut record).unwrap_or(reader),
                _ => {}
            }
        }
    }
    Ok(names)
}

/// Jumps from the offset of the index, in `record`, to the index. `None` if the offset is stale.
fn past_index<'a>(reader: &Reader<'a>, record: &mut Record) -> Option<Reader<'a>> {
    let &[low, high] = &record.operands[..] else { return None };
    let mut reader = reader.clone();
    reader.seek(reader.position().checked_add(usize::try_from(high << 32 | low).ok()?)?);
    (reader.next_entry_if(record, |_| false).ok()? == Entry::Record && record.code == code::INDEX)
        .then_some(reader)
}

/// For sizing an arena ahead, so that it is seldom moved. Pages that stay unused cost nothing.
const TYPICAL_ITEM_BYTES: usize = 12;

/// Reads a block of a body's own metadata.
pub(super) fn read_local_metadata(
    decoder: &mut Decoder<'_>,
    span: &Span,
    items: &mut Arena<MetadataId, Metadata>,
) -> Result<()> {
    decoder.for_each_record(span, |decoder| read_item(decoder, items))?;
    items.mark_as_read();
    limits::IDS.check(items.len())
}

#[inline(always)]
fn read_item(decoder: &mut Decoder<'_>, items: &mut Arena<MetadataId, Metadata>) -> Result<()> {
    match decoder.code() {
        code::STRINGS => return read_strings(decoder, items),
        code::KIND
        | code::NAME
        | code::NAMED_NODE
        | code::GLOBAL_ATTACHMENT
        | code::INDEX_OFFSET
        | code::INDEX => {
            return Err(Error::unsupported("a record that belongs to another block"));
        }
        _ => {}
    }
    let id = Metadata::decode_then(
        decoder,
        #[inline(always)]
        |_, item| Ok(items.push(item)),
    )?;
    if !decoder.remaining().is_empty() {
        items.unknown_operands.extend(id, decoder.remaining().iter().copied());
    }
    Ok(())
}

/// The blob holds the lengths of the strings, and from `text_offset` on their bytes.
fn read_strings(decoder: &mut Decoder<'_>, items: &mut Arena<MetadataId, Metadata>) -> Result<()> {
    let (count, text_offset) = (decoder.operand()?, decoder.operand()?);
    let blob = decoder
        .record
        .blob
        .clone()
        .ok_or_else(|| Error::malformed("strings without their bytes"))?;
    ensure!(
        text_offset <= blob.len() as u64 && count <= text_offset * 8 / 6,
        "more strings than lengths"
    );
    let bytes = &decoder.source.bytes;
    let mut start = blob.start + text_offset as usize;
    let mut lengths = BitReader::new(&bytes[blob.start..start], 0);
    for _ in 0..count {
        let length = lengths.vbr(6);
        let is_inside =
            lengths.position as u64 <= text_offset * 8 && length <= (blob.end - start) as u64;
        ensure!(is_inside, "a string runs past the end of its blob");
        items.push(Metadata::String(bytes.slice(start..start + length as usize).into()));
        start += length as usize;
    }
    Ok(())
}
