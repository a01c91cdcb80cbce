//! Reading a summary.

use super::Source;
use crate::bitstream::Span;
use crate::codec::Decoder;
use crate::codec::coding::Plain;
use crate::codec::decoder::Counts;
use crate::codec::records::summary::{SummaryRecord, VERSIONS, decode_record};
use crate::error::ensure;
use crate::ir::{EntryKind, GlobalId, Summary};
use crate::{Error, Result, codes};

/// Reads a summary, but of its entries only those of `wanted` globals.
pub(crate) fn read_summary(
    source: &Source,
    span: &Span,
    wanted: impl Fn(GlobalId) -> bool,
) -> Result<Summary> {
    let mut decoder =
        Decoder::new(source, Counts { globals: source.global_count, ..Counts::default() }, None);
    let mut summary = Summary { version: 0, entries: Vec::new(), details: Vec::new() };
    let mut function_details = Vec::new();
    decoder.for_each_record(span, |decoder| {
        if decoder.code() == codes::summary::VERSION {
            summary.version = decoder.read::<Plain, _>()?;
        }
        if !VERSIONS.contains(&summary.version) {
            return Err(Error::unsupported(format_args!(
                "a summary of version {}",
                summary.version
            )));
        }
        if decoder.code() == codes::summary::VERSION {
            return Ok(());
        }
        match decode_record(summary.version, decoder, &wanted)? {
            SummaryRecord::Guid { number, guid } => _ = decoder.guids.insert(number, guid),
            SummaryRecord::ModuleDetail(detail) => summary.details.push(detail),
            SummaryRecord::FunctionDetail(detail) => function_details.push(detail),
            SummaryRecord::Unwanted => function_details.clear(),
            SummaryRecord::Entry(mut entry) => {
                if let EntryKind::Function(function) = &mut entry.kind {
                    function.details = std::mem::take(&mut function_details);
                }
                summary.entries.push(entry);
            }
        }
        Ok(())
    })?;
    ensure!(function_details.is_empty(), "a summary ends in the middle of a function");
    if summary.version == 0 {
        return Err(Error::unsupported("a summary without a version"));
    }
    Ok(summary)
}
