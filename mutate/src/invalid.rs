//! Files that a reader must refuse, though their blocks and records are well framed.

use std::collections::BTreeMap;
use std::ops::Range;

use bitsmith_bitcode::bitstream::{Event, walk};
use bitsmith_bitcode::codes::block;
use bitsmith_bitcode::ir::*;
use bitsmith_bitcode::{self as bitcode, Bitcode, Bytes, ErrorKind, Stream};
use fastrand::Rng;

use crate::error::{Miss, Outcome};
use crate::operands::free_operands;
use crate::site::{Choose, Site};
use crate::strategies::Action::{Bits, InPlace};
use crate::strategies::strategy;
use crate::{Error, Specimen, Strategy};

pub(crate) static STRATEGIES: &[Strategy] = &[
    strategy("flip-bit", 8, Bits(flip_bit), "Flip one bit of a record"),
    strategy("fill-bits", 8, Bits(fill_bits), "Set or clear a run of bits in a record"),
    strategy(
        "stray-operand",
        2,
        InPlace(stray_operand),
        "Use any result, whatever its type and place",
    ),
    strategy("stray-edge", 1, InPlace(stray_edge), "Lead an edge or a phi's entry to any block"),
];

/// Whether the bitstream can be walked, and yet the module is damaged or breaks a rule.
pub(crate) fn is_framed_but_invalid(bytes: &Bytes) -> bool {
    let is_invalid = match Specimen::new(bytes.clone()) {
        Err(Error::Invalid(_)) => true,
        // What is merely unknown here, LLVM may well accept.
        Err(Error::Bitcode(error)) => error.kind() == ErrorKind::Malformed,
        _ => false,
    };
    is_invalid && Stream::parse(bytes).and_then(|stream| records_by_kind(&stream)).is_ok()
}

/// The block and the code of a record.
type RecordKind = (u32, u32);

/// The bits of each record but the last of its block, whose end is not reported.
fn records_by_kind(stream: &Stream) -> bitcode::Result<BTreeMap<RecordKind, Vec<Range<usize>>>> {
    let (mut kinds, mut open) = (BTreeMap::<_, Vec<_>>::new(), None);
    for span in &stream.blocks {
        walk(&stream.bytes, span, &mut |event| {
            let (end, next) = match event {
                Event::Record(span, record) => {
                    (Some(record.position), Some(((span.id, record.code), record.position)))
                }
                Event::Enter(span) => (Some(span.header), None),
                Event::Leave(_) => (None, None),
            };
            if let Some(((kind, start), end)) = std::mem::replace(&mut open, next).zip(end) {
                kinds.entry(kind).or_default().push(start..end);
            }
            Ok::<_, bitcode::Error>(())
        })?;
    }
    Ok(kinds)
}

/// The bits of a record, counted from the start of the file. Rare kinds get their fair share.
///
/// Damage is done in place: were anything to move, a reader would stop at the first stale offset.
fn pick_record(file: &Bitcode, rng: &mut Rng) -> Outcome<Range<usize>> {
    // Without its producer, a module would be judged by the rules of another release.
    let kinds = records_by_kind(file.stream())?.into_iter();
    let (_, records) = rng.pick(kinds.filter(|((id, _), _)| *id != block::IDENTIFICATION))?;
    let (record, wrapper) = (rng.pick(records)?, file.stream().wrapper.len() * 8);
    Ok(wrapper + record.start..wrapper + record.end)
}

fn flip_bit(file: &Bitcode, rng: &mut Rng) -> Outcome<Bytes> {
    let record = pick_record(file, rng)?;
    let bit = rng.choice(record).ok_or(Miss::Inapplicable)?;
    let mut bytes = file.original().to_vec();
    bytes[bit / 8] ^= 1 << (bit % 8);
    Ok(bytes.into())
}

fn fill_bits(file: &Bitcode, rng: &mut Rng) -> Outcome<Bytes> {
    const LONGEST_RUN: usize = 36;
    let record = pick_record(file, rng)?;
    let start = rng.choice(record.clone()).ok_or(Miss::Inapplicable)?;
    let (mut bytes, filling) = (file.original().to_vec(), u8::from(rng.bool()));
    for bit in (start..record.end).take(rng.usize(2..=LONGEST_RUN)) {
        bytes[bit / 8] = bytes[bit / 8] & !(1 << (bit % 8)) | filling << (bit % 8);
    }
    Ok(bytes.into())
}

fn stray_operand(site: &mut Site<'_, '_>) -> Outcome {
    site.alter(
        |_, _| true,
        |site, _, op| {
            let function = site.editor.view();
            let results = function.body.instructions().filter(|&id| function[id].ty.is_some());
            *site.rng.pick(free_operands(*function, op))? = site.rng.pick(results)?.into();
            Ok(())
        },
    )
}

fn stray_edge(site: &mut Site<'_, '_>) -> Outcome {
    site.alter(
        |_, op| matches!(op, Op::Branch { .. } | Op::BranchIf { .. } | Op::Phi { .. }),
        |site, _, op| {
            let edge = match op {
                Op::Branch { target } | Op::BranchIf { if_true: target, .. } => target,
                Op::Phi { incoming, .. } => &mut site.rng.pick(incoming)?.block,
                _ => return Err(Miss::Inapplicable),
            };
            *edge = site.rng.pick(site.editor.body().blocks())?;
            Ok(())
        },
    )
}
