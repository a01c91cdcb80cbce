//! Reading the body of a function.

use super::metadata::read_local_metadata;
use super::tables::read_constants;
use crate::bitstream::{Entry, Span};
use crate::codec::Decoder;
use crate::codec::coding::{Plain, Rest, unknown};
use crate::codec::decoder::Counts;
use crate::codec::layout::Layout;
use crate::codec::records::instructions::decode_location;
use crate::codes::{self, block, function as code};
use crate::collections::Id;
use crate::error::ensure;
use crate::ir::*;
use crate::{Error, Result};

/// For sizing a body ahead, so that its tables are seldom moved.
const TYPICAL_INSTRUCTION_BYTES: usize = 6;

/// Decodes bodies, one after another with the same buffers.
pub(crate) struct BodyReader<'a> {
    pub(super) decoder: Decoder<'a>,
    progress: Progress<'a>,
}

/// How far the current body has got.
struct Progress<'a> {
    view: View<'a>,
    /// The block that the next instruction joins.
    block: usize,
    last_instruction: Option<InstructionId>,
    last_location: Option<Location>,
    /// They precede their call.
    bundles: Vec<Bundle>,
    /// Instructions that use later ones.
    unresolved: Vec<InstructionId>,
    attachments: Vec<(usize, Attachment)>,
}

impl<'a> BodyReader<'a> {
    pub fn new(view: View<'a>) -> Self {
        let counts = Counts {
            attribute_lists: view.attributes.lists.slots(),
            metadata: view.metadata.items.read_count(),
            ..view.module.counts(view.types, view.constants)
        };
        Self {
            decoder: Decoder::new(&view.module.source, counts, Some(view.types)),
            progress: Progress {
                view,
                block: 0,
                last_instruction: None,
                last_location: None,
                bundles: Vec::new(),
                unresolved: Vec::new(),
                attachments: Vec::new(),
            },
        }
    }

    /// Decodes the body at `span` into `body`, which must be empty and know its signature.
    pub fn read(&mut self, function: GlobalId, span: &Span, body: &mut Body) -> Result<()> {
        let outcome = self.start(body).and_then(|()| self.read_entries(span, body));
        let outcome = outcome.and_then(|()| self.finish(body));
        outcome
            .map_err(|error| self.progress.view.module.blame(function, error.at_bit(span.header)))
    }

    pub(super) fn start(&mut self, body: &Body) -> Result<()> {
        let progress = &mut self.progress;
        let signature = progress.view.types.signature(body.signature);
        self.decoder.start_body(
            signature.ok_or_else(|| Error::malformed("no function type"))?.parameters.len(),
        );
        (progress.block, progress.last_instruction, progress.last_location) = (0, None, None);
        progress.bundles.clear();
        progress.unresolved.clear();
        progress.attachments.clear();
        Ok(())
    }

    fn read_entries(&mut self, span: &Span, body: &mut Body) -> Result<()> {
        let mut reader = self.decoder.reader(span);
        loop {
            match reader.next_entry(&mut self.decoder.record)? {
                Entry::Record => {
                    let room = reader.bits_left();
                    self.decoder.decode_record(
                        block::FUNCTION,
                        #[inline(always)]
                        |decoder| self.progress.record(decoder, room, body),
                    )?;
                }
                Entry::Block(inner) => self.read_block(&inner, body)?,
                Entry::End => return Ok(()),
            }
        }
    }

    #[inline(never)]
    pub(super) fn read_block(&mut self, span: &Span, body: &mut Body) -> Result<()> {
        let decoder = &mut self.decoder;
        match span.id {
            block::CONSTANTS => read_constants(decoder, span, &mut body.constants)?,
            block::METADATA => read_local_metadata(decoder, span, &mut body.metadata)?,
            block::VALUE_NAMES => {
                decoder.for_each_record(span, |decoder| read_name(decoder, &mut body.names))?
            }
            block::METADATA_ATTACHMENTS => decoder.for_each_record(span, |decoder| {
                let instruction = attachment_subject(decoder)?;
                while !decoder.remaining().is_empty() {
                    let attachment = decoder.read::<Plain, _>()?;
                    match instruction {
                        Some(index) => self.progress.attachments.push((index, attachment)),
                        None => body.function_attachments.push(attachment),
                    }
                }
                Ok(())
            })?,
            // The order of uses affects no meaning, and any edit would make it stale.
            block::USE_LISTS => {}
            other => return Err(unknown("kind of block", other.into()).at_bit(span.header)),
        }
        Ok(())
    }

    /// Checks that everything used is defined, and replaces the stand-ins for later values.
    fn finish(&mut self, body: &mut Body) -> Result<()> {
        let (decoder, progress) = (&self.decoder, &mut self.progress);
        ensure!(body.block_count() > 0, "a body without blocks");
        ensure!(progress.block == body.block_count(), "block {} has no terminator", progress.block);
        ensure!(progress.bundles.is_empty(), "an operand bundle without a call");
        decoder.check_values()?;
        decoder.check_metadata(decoder.counts.metadata + body.metadata.len())?;

        let resolve = |value: &mut Value| *value = decoder.resolved(*value);
        for &id in &progress.unresolved {
            body[id].op.for_each_value_mut(resolve);
            body.debug_records
                .get_mut(id)
                .iter_mut()
                .for_each(|record| record.for_each_value_mut(resolve));
        }
        for (_, item) in body.metadata.iter_mut() {
            if let Metadata::Value(value) = item {
                resolve(value);
            }
        }
        let view = View { locals: Some(body), ..progress.view };
        let agrees = |(&value, &ty)| view.type_of(decoder.resolved(value)) == Some(ty);
        ensure!(
            decoder.forward_types.iter().all(agrees),
            "a value is used ahead of its definition with another type"
        );

        // In order, so that each list grows only while it is the last in its pool.
        progress.attachments.sort_by_key(|(index, _)| *index);
        for &(index, attachment) in &progress.attachments {
            ensure!(
                index < body.instruction_count(),
                "metadata is attached to instruction {index}, which is not there"
            );
            body.attachments.push(InstructionId::from_index(index), attachment);
        }
        body.instructions.mark_as_read();
        Ok(())
    }
}

impl Progress<'_> {
    /// `room` is the number of bits left in the body.
    #[inline(always)]
    fn record(&mut self, decoder: &mut Decoder<'_>, room: usize, body: &mut Body) -> Result<()> {
        let annotated = || {
            self.last_instruction
                .ok_or_else(|| Error::malformed("debug info before any instruction"))
        };
        match decoder.code() {
            code::DEBUG_LOC => {
                let location = decode_location(decoder)?;
                body.location_fields = decoder.record.operands.len().try_into().unwrap_or(u8::MAX);
                body.locations.insert(annotated()?, location);
                self.last_location = Some(location);
            }
            code::DEBUG_LOC_AGAIN => *body.locations.entry(annotated()?) = self.last_location,
            // LLVM reads such a record only to drop it as broken debug info.
            code::DEBUG_VALUE..=code::DEBUG_DECLARE_VALUE if has_null_metadata(decoder) => {}
            code::DEBUG_VALUE..=code::DEBUG_DECLARE_VALUE => {
                let instruction = annotated()?;
                body.debug_records.push(instruction, DebugRecord::decode(decoder)?);
                decoder.finish()?;
                self.note_forward_uses(decoder, instruction);
            }
            code::OPERAND_BUNDLE => {
                let bundle: Bundle = decoder.read::<Plain, _>()?;
                ensure!(
                    self.view.header().bundle_tags.get(bundle.tag).is_some(),
                    "an undefined tag"
                );
                self.bundles.push(bundle);
            }
            code::BLOCK_ADDRESS_USERS => body.block_address_users = decoder.read::<Rest, _>()?,
            code::DECLARE_BLOCKS => {
                let count = decoder.operand()?;
                ensure!(body.block_count() == 0, "the blocks are counted twice");
                ensure!(count <= room as u64 / 2, "more blocks than the body can hold");
                decoder.counts.blocks = count as usize;
                body.reserve(room / 8 / TYPICAL_INSTRUCTION_BYTES, decoder.counts.blocks);
                (0..count).for_each(|_| _ = body.insert_block(None));
            }
            _ => self.instruction(decoder, body)?,
        }
        Ok(())
    }

    #[inline(always)]
    fn instruction(&mut self, decoder: &mut Decoder<'_>, body: &mut Body) -> Result<()> {
        ensure!(self.block < decoder.counts.blocks, "an instruction after the last block");
        let (id, ty, ends_block) = Op::decode_then(
            decoder,
            #[inline(always)]
            |decoder, op| {
                let view = View { locals: Some(body), ..self.view };
                let ty = view.infer(
                    &op,
                    #[inline(always)]
                    |value| match value {
                        Value::Instruction(id) if let Some(known) = body.get(id) => known.ty,
                        _ => type_of_other(&self.view, body, decoder, value),
                    },
                );
                let (ty, ends_block) = (ty.map_err(Error::malformed)?, op.is_terminator());
                Ok((body.instructions.push(Instruction { op, ty }), ty, ends_block))
            },
        )?;
        if !self.bundles.is_empty() {
            let call = body[id]
                .op
                .as_call_mut()
                .ok_or_else(|| Error::malformed("an operand bundle without a call"))?;
            call.bundles = std::mem::take(&mut self.bundles);
        }
        body.link_read(id, BlockId::from_index(self.block), ends_block);
        self.block += usize::from(ends_block);
        if ty.is_some() {
            decoder.defined.push(id.into());
        }
        if !decoder.remaining().is_empty() {
            body.instructions.unknown_operands.extend(id, decoder.remaining().iter().copied());
        }
        self.last_instruction = Some(id);
        self.note_forward_uses(decoder, id);
        Ok(())
    }

    #[inline(always)]
    fn note_forward_uses(&mut self, decoder: &mut Decoder<'_>, id: InstructionId) {
        if std::mem::take(&mut decoder.saw_forward) && self.unresolved.last() != Some(&id) {
            self.unresolved.push(id);
        }
    }
}

/// The type of a value that is no earlier instruction.
#[inline(never)]
fn type_of_other(
    view: &View<'_>,
    body: &Body,
    decoder: &Decoder<'_>,
    value: Value,
) -> Option<TypeId> {
    let view = View { locals: Some(body), ..*view };
    view.type_of(value).or_else(|| decoder.forward_types.get(&value).copied())
}

/// Whether a debug record lacks a node, as it can if it was written without being verified.
#[inline(always)]
fn has_null_metadata(decoder: &Decoder<'_>) -> bool {
    const NULL: u64 = u32::MAX as u64;
    // The short record goes on with a value, for which that number is an ordinary distance.
    let nodes = if decoder.code() == code::DEBUG_VALUE_SIMPLE { 3 } else { usize::MAX };
    decoder.remaining().iter().take(nodes).any(|&operand| operand == NULL)
}

/// The index of the instruction that a record's attachments belong to, or `None` for the function.
#[inline(always)]
pub(super) fn attachment_subject(decoder: &mut Decoder<'_>) -> Result<Option<usize>> {
    if decoder.code() != codes::metadata::ATTACHMENT {
        return Err(unknown("kind of record", decoder.code().into()));
    }
    let has_subject = decoder.remaining().len() % 2 == 1;
    has_subject.then(|| Ok(decoder.read::<Plain, u32>()? as usize)).transpose()
}

fn read_name(decoder: &mut Decoder<'_>, names: &mut LocalNames) -> Result<()> {
    let subject = match decoder.code() {
        codes::value_name::BLOCK => Value::Block(decoder.read::<Plain, _>()?),
        codes::value_name::VALUE => decoder.read::<Plain, _>()?,
        other => return Err(unknown("kind of record", other.into())),
    };
    let name = decoder.remaining().iter().map(|&byte| byte as u8);
    match subject {
        Value::Block(block) => names.blocks.set(block, name),
        Value::Argument(index) if name.len() == 0 => _ = names.arguments.remove(&index),
        Value::Argument(index) => {
            _ = names.arguments.insert(index, name.collect::<Vec<_>>().into())
        }
        Value::Instruction(id) if id.index() < Counts::UNKNOWN => names.instructions.set(id, name),
        _ => return Err(Error::malformed("a name for something that cannot have one")),
    }
    Ok(())
}
