//! The records of a per-module summary.

use std::ops::RangeInclusive;

use crate::codec::coding::*;
use crate::codec::{Decoder, Encoder};
use crate::codes::summary as code;
use crate::error::ensure;
use crate::ir::*;
use crate::{Error, Result};

/// The versions whose layouts are known: those of LLVM 4 to 23.
pub(in crate::codec) const VERSIONS: RangeInclusive<u32> = 2..=14;
const HAS_FUNCTION_FLAGS: u32 = 4;
const HAS_READ_ONLY_REFERENCES: u32 = 5;
const HAS_WRITE_ONLY_REFERENCES: u32 = 7;
const HAS_SPLIT_GUIDS: u32 = 11;

/// A summary numbers linkages in its own way: by their place here.
const LINKAGES: [Linkage; 11] = {
    use Linkage::*;
    [
        External,
        AvailableExternally,
        LinkOnce,
        LinkOnceOdr,
        Weak,
        WeakOdr,
        Appending,
        Internal,
        Private,
        ExternalWeak,
        Common,
    ]
};
const LINKAGE_MASK: u64 = 0xf;
const VISIBILITY_SHIFT: u32 = 8;
const VISIBILITY_MASK: u64 = 3 << VISIBILITY_SHIFT;

coding!(Plain as SummaryTarget {
    decode(decoder) {
        let number = decoder.operand()?;
        match decoder.guids.get(&number) {
            Some(&guid) => Ok(SummaryTarget::Guid(guid)),
            None => GlobalId::from_number(number, decoder).map(SummaryTarget::Global),
        }
    }
    encode(target, encoder) {
        match target {
            SummaryTarget::Global(id) => encoder.write::<Plain, _>(id)?,
            SummaryTarget::Guid(guid) => encoder.push(encoder.guids[guid]),
        }
    }
});

/// Like `struct_layout`, for structs that passes never visit.
macro_rules! summary_layout {
    ($name:ident $fields:tt) => {
        coding!(Plain as $name {
            decode(decoder) { Ok(crate::codec::layout::variant!(decode decoder, $name, $fields)) }
            encode(crate::codec::layout::variant!(pattern $name, $fields), encoder) {
                crate::codec::layout::variant!(encode encoder, $fields);
            }
        });
    };
}

summary_layout!(AtOffset { target, offset });
summary_layout!(CallEdge { callee, weight });
summary_layout!(ParameterAccess { parameter, start: Signed, end: Signed, calls: Counted });
summary_layout!(PassedParameter { parameter, callee, start: Signed, end: Signed });

/// A type's vtables have the offset first.
struct OffsetFirst;

coding!(OffsetFirst as AtOffset {
    decode(decoder) {
        Ok(AtOffset { offset: decoder.operand()?, target: decoder.read::<Plain, _>()? })
    }
    encode(vtable, encoder) {
        encoder.push(vtable.offset);
        encoder.write::<Plain, _>(&vtable.target)?;
    }
});

/// What a record of a summary block holds.
pub(in crate::codec) enum SummaryRecord {
    Entry(SummaryEntry),
    /// An entry that was not asked for.
    Unwanted,
    /// It qualifies the next function's entry.
    FunctionDetail(SummaryDetail),
    ModuleDetail(SummaryDetail),
    /// It gives a number to a GUID.
    Guid {
        number: u64,
        guid: u64,
    },
}

pub(in crate::codec) fn decode_record(
    version: u32,
    decoder: &mut Decoder<'_>,
    wanted: impl Fn(GlobalId) -> bool,
) -> Result<SummaryRecord> {
    use SummaryRecord::*;
    let plain = |decoder: &mut Decoder<'_>| {
        Ok::<_, Error>(SummaryDetail::Plain {
            code: decoder.code(),
            operands: decoder.read::<Rest, _>()?,
        })
    };
    let record = match decoder.code() {
        code::FUNCTION
        | code::FUNCTION_WITH_HOTNESS
        | code::FUNCTION_WITH_FREQUENCY
        | code::VARIABLE
        | code::VTABLE
        | code::ALIAS => match decoder.read::<Plain, _>()? {
            global if wanted(global) => Entry(decode_entry(version, global, decoder)?),
            _ => return Ok(Unwanted),
        },
        code::VALUE_GUID if version >= HAS_SPLIT_GUIDS => {
            Guid { number: decoder.operand()?, guid: decoder.read::<Halves, _>()? }
        }
        code::VALUE_GUID => Guid { number: decoder.operand()?, guid: decoder.operand()? },
        code::TYPE_ID_VTABLES => ModuleDetail(SummaryDetail::TypeVtables {
            type_id: decoder.read::<InStringTable, _>()?,
            vtables: decoder.read::<Rest<OffsetFirst>, _>()?,
        }),
        code::CALLSITE => FunctionDetail(SummaryDetail::Callsite {
            callee: decoder.read::<Plain, _>()?,
            stack: decoder.read::<Rest, _>()?,
        }),
        code::PARAMETER_ACCESS => {
            FunctionDetail(SummaryDetail::ParameterAccess(decoder.read::<Rest, _>()?))
        }
        code::TYPE_TESTS..=code::TYPE_CHECKED_LOAD_CONST_VCALL
        | code::ALLOCATION
        | code::ALLOCATION_CONTEXT_IDS => FunctionDetail(plain(decoder)?),
        code::FLAGS | code::BLOCK_COUNT | code::STACK_IDS | code::CONTEXT_RADIX_TREE => {
            ModuleDetail(plain(decoder)?)
        }
        other => return Err(unknown("kind of record", other.into())),
    };
    decoder.finish()?;
    Ok(record)
}

pub(in crate::codec) fn encode_guid(
    version: u32,
    guid: u64,
    encoder: &mut Encoder<'_>,
) -> Result<()> {
    encoder.push(encoder.guids[&guid]);
    match version >= HAS_SPLIT_GUIDS {
        true => encoder.write::<Halves, _>(&guid),
        false => encoder.write::<Plain, _>(&guid),
    }
}

pub(in crate::codec) fn encode_detail(
    detail: &SummaryDetail,
    encoder: &mut Encoder<'_>,
) -> Result<()> {
    match detail {
        SummaryDetail::TypeVtables { type_id, vtables } => {
            encoder.code = code::TYPE_ID_VTABLES;
            encoder.write::<InStringTable, _>(type_id)?;
            encoder.write::<Rest<OffsetFirst>, _>(vtables)
        }
        SummaryDetail::Callsite { callee, stack } => {
            encoder.code = code::CALLSITE;
            encoder.write::<Plain, _>(callee)?;
            encoder.write::<Rest, _>(stack)
        }
        SummaryDetail::ParameterAccess(accesses) => {
            encoder.code = code::PARAMETER_ACCESS;
            encoder.write::<Rest, _>(accesses)
        }
        SummaryDetail::Plain { code, operands } => {
            encoder.code = *code;
            encoder.write::<Rest, _>(operands)
        }
    }
}

fn decode_entry(version: u32, global: GlobalId, decoder: &mut Decoder<'_>) -> Result<SummaryEntry> {
    let packed = decoder.operand()?;
    let linkage = packed & LINKAGE_MASK;
    let mut references = Vec::new();
    let kind = match decoder.code() {
        code::ALIAS => EntryKind::Alias(decoder.read::<Plain, _>()?),
        code @ (code::VARIABLE | code::VTABLE) => {
            let flags = from_version(HAS_READ_ONLY_REFERENCES, version, decoder)?;
            let count = if code == code::VTABLE {
                decoder.operand()?
            } else {
                decoder.remaining().len() as u64
            };
            references = decode_references([count, 0, 0], decoder)?;
            EntryKind::Variable { flags, virtual_functions: decoder.read::<Rest, _>()? }
        }
        code => {
            let instruction_count = decoder.read::<Plain, _>()?;
            let flags = from_version(HAS_FUNCTION_FLAGS, version, decoder)?;
            let counts = [
                decoder.operand()?,
                from_version(HAS_READ_ONLY_REFERENCES, version, decoder)?,
                from_version(HAS_WRITE_ONLY_REFERENCES, version, decoder)?,
            ];
            references = decode_references(counts, decoder)?;
            let (weights, calls) = match code {
                code::FUNCTION_WITH_HOTNESS => (Weights::Hotness, decoder.read::<Rest, _>()?),
                code::FUNCTION_WITH_FREQUENCY => {
                    (Weights::RelativeFrequency, decoder.read::<Rest, _>()?)
                }
                _ => {
                    let callees = decoder.read::<Rest, Vec<_>>()?.into_iter();
                    (Weights::None, callees.map(|callee| CallEdge { callee, weight: 0 }).collect())
                }
            };
            EntryKind::Function(FunctionSummary {
                instruction_count,
                flags,
                weights,
                calls,
                details: Vec::new(),
            })
        }
    };
    Ok(SummaryEntry {
        global,
        linkage: *LINKAGES.get(linkage as usize).ok_or_else(|| unknown("linkage", linkage))?,
        visibility: Numbered::from_number((packed & VISIBILITY_MASK) >> VISIBILITY_SHIFT, decoder)?,
        flags: EntryFlags::from_bits_retain(narrow(packed & !(LINKAGE_MASK | VISIBILITY_MASK))?),
        references,
        kind,
    })
}

fn from_version<T: Numbered + Default>(
    first: u32,
    version: u32,
    decoder: &mut Decoder<'_>,
) -> Result<T> {
    if version >= first { decoder.read::<Plain, T>() } else { Ok(T::default()) }
}

/// Read-only and then write-only references come last.
fn decode_references(
    [all, read_only, write_only]: [u64; 3],
    decoder: &mut Decoder<'_>,
) -> Result<Vec<SummaryReference>> {
    ensure!(read_only.saturating_add(write_only) <= all, "more special references than references");
    let access = |index: u64| match all - index {
        left if left <= write_only => Access::WriteOnly,
        left if left <= write_only + read_only => Access::ReadOnly,
        _ => Access::Any,
    };
    (0..all)
        .map(|index| {
            Ok(SummaryReference { target: decoder.read::<Plain, _>()?, access: access(index) })
        })
        .collect()
}

/// The references must be sorted by their access.
pub(in crate::codec) fn encode_entry(
    version: u32,
    entry: &SummaryEntry,
    encoder: &mut Encoder<'_>,
) -> Result<()> {
    let linkage = LINKAGES.iter().take_while(|&&linkage| linkage != entry.linkage).count() as u64;
    encoder.write::<Plain, _>(&entry.global)?;
    encoder.push(
        linkage | u64::from(entry.flags.bits()) | (entry.visibility as u64) << VISIBILITY_SHIFT,
    );

    let from_version = |first: u32, operand: u64, encoder: &mut Encoder<'_>| {
        encoder.operands.extend((version >= first).then_some(operand));
    };
    let count = |access| {
        entry.references.iter().filter(|reference| reference.access == access).count() as u64
    };
    let references = |encoder: &mut Encoder<'_>| {
        entry
            .references
            .iter()
            .try_for_each(|reference| encoder.write::<Plain, _>(&reference.target))
    };
    match &entry.kind {
        EntryKind::Alias(aliasee) => {
            encoder.code = code::ALIAS;
            encoder.write::<Plain, _>(aliasee)
        }
        EntryKind::Variable { flags, virtual_functions } => {
            encoder.code = if virtual_functions.is_empty() { code::VARIABLE } else { code::VTABLE };
            from_version(HAS_READ_ONLY_REFERENCES, flags.bits().into(), encoder);
            encoder
                .operands
                .extend((encoder.code == code::VTABLE).then_some(entry.references.len() as u64));
            references(encoder)?;
            encoder.write::<Rest, _>(virtual_functions)
        }
        EntryKind::Function(function) => {
            encoder.push(function.instruction_count);
            from_version(HAS_FUNCTION_FLAGS, function.flags.bits().into(), encoder);
            encoder.push(entry.references.len() as u64);
            from_version(HAS_READ_ONLY_REFERENCES, count(Access::ReadOnly), encoder);
            from_version(HAS_WRITE_ONLY_REFERENCES, count(Access::WriteOnly), encoder);
            references(encoder)?;
            encoder.code = match function.weights {
                Weights::Hotness => code::FUNCTION_WITH_HOTNESS,
                Weights::RelativeFrequency => code::FUNCTION_WITH_FREQUENCY,
                Weights::None => code::FUNCTION,
            };
            function.calls.iter().try_for_each(|call| match function.weights {
                Weights::None => encoder.write::<Plain, _>(&call.callee),
                _ => encoder.write::<Plain, _>(call),
            })
        }
    }
}
