//! Writing a summary.

use crate::Result;
use crate::bitstream::{BlockStyle, BlockWriter};
use crate::codec::Encoder;
use crate::codec::records::summary::{encode_detail, encode_entry, encode_guid};
use crate::codes::summary as code;
use crate::ir::*;

pub(super) fn write_summary(
    parent: &mut BlockWriter<'_>,
    style: &BlockStyle,
    encoder: &mut Encoder<'_>,
    summary: &Summary,
) -> Result<()> {
    let version = summary.version;
    let mut block = parent.enter(style);
    block.record(code::VERSION, &[version.into()]);
    let write_details =
        |block: &mut BlockWriter<'_>, encoder: &mut Encoder<'_>, details: &[SummaryDetail]| {
            details.iter().try_for_each(|detail| {
                encoder.record(block, 0, |encoder| encode_detail(detail, encoder))
            })
        };
    // A linker looks for the flags straight after the version.
    let leading = summary
        .details
        .iter()
        .take_while(|detail| matches!(detail, SummaryDetail::Plain { .. }))
        .count();
    write_details(&mut block, encoder, &summary.details[..leading])?;

    // Those without a global take numbers that no global has.
    for target in summary.targets() {
        let next = u64::from(encoder.numbering.globals.end()) + encoder.guids.len() as u64;
        if let SummaryTarget::Guid(guid) = target
            && *encoder.guids.entry(guid).or_insert(next) == next
        {
            encoder.record(&mut block, code::VALUE_GUID, |encoder| {
                encode_guid(version, guid, encoder)
            })?;
        }
    }
    for entry in &summary.entries {
        if let EntryKind::Function(function) = &entry.kind {
            write_details(&mut block, encoder, &function.details)?;
        }
        encoder.record(&mut block, 0, |encoder| encode_entry(version, entry, encoder))?;
    }
    write_details(&mut block, encoder, &summary.details[leading..])?;
    block.finish();
    Ok(())
}
