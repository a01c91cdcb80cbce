//! Reading the blocks that name metadata kinds, bundle tags, synchronisation scopes and globals.

use super::Source;
use crate::codec::Decoder;
use crate::codec::coding::{Plain, unknown};
use crate::codec::decoder::Counts;
use crate::codes::{block, metadata, name_list, value_name};
use crate::collections::Arena;
use crate::error::ensure;
use crate::ir::{Global, GlobalId};
use crate::{Header, Result};

pub(super) fn read_names(
    source: &Source,
    header: &mut Header,
    globals: &mut Arena<GlobalId, Global>,
) -> Result<()> {
    let counts = Counts { globals: globals.len(), ..Counts::default() };
    let mut decoder = Decoder::new(source, counts, None);
    for span in &source.blocks.names {
        // With a string table, this block holds only the offsets of the bodies.
        if span.id != block::VALUE_NAMES || !source.has_string_table() {
            decoder
                .for_each_record(span, |decoder| read_name(decoder, span.id, header, globals))?;
        }
    }
    let kinds = &mut header.kinds.0;
    kinds.sort_by_key(|(id, _)| *id);
    let are_distinct = kinds.is_sorted_by(|(left, _), (right, _)| left < right);
    ensure!(are_distinct, "two metadata kinds share a number");
    Ok(())
}

fn read_name(
    decoder: &mut Decoder<'_>,
    block: u32,
    header: &mut Header,
    globals: &mut Arena<GlobalId, Global>,
) -> Result<()> {
    match (block, decoder.code()) {
        (block::METADATA_KINDS | block::METADATA, metadata::KIND) => {
            let id = decoder.read::<Plain, _>()?;
            header.kinds.0.push((id, decoder.read::<Plain, _>()?));
        }
        (block::BUNDLE_TAGS, name_list::NAME) => {
            header.bundle_tags.push(decoder.read::<Plain, _>()?);
        }
        (block::SYNC_SCOPES, name_list::NAME) => {
            header.sync_scopes.push(decoder.read::<Plain, _>()?);
        }
        (block::VALUE_NAMES, code @ (value_name::VALUE | value_name::FUNCTION)) => {
            let id: GlobalId = decoder.read::<Plain, _>()?;
            if code == value_name::FUNCTION {
                let _body_offset = decoder.operand()?;
            }
            globals[id].name = decoder.read::<Plain, _>()?;
        }
        // Only a summary of LLVM 4 or earlier uses it, and such a one is dropped.
        (block::VALUE_NAMES, value_name::COMBINED) => {}
        (_, code) => return Err(unknown("kind of record", code.into())),
    }
    Ok(())
}
