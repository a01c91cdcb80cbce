//! Writing the bodies of functions.

use std::ops::Range;

use super::metadata::write_local_metadata;
use super::tables::write_constants;
use super::{LocalNumbers, Numbering, Styles};
use crate::bitstream::{BitWriter, BlockWriter, Pieces, Span};
use crate::codec::coding::{Plain, write_each};
use crate::codec::records::instructions::encode_location;
use crate::codec::{Encoder, TYPICAL_OPERANDS};
use crate::codes::{self, block, function as code};
use crate::ir::*;
use crate::module::{BodyEdit, BodySlot, Facts, Loader};
use crate::{Error, Module, Result, parallel};

/// Consecutive bodies, ready to be placed in the module's block.
pub(super) struct Batch {
    pub bytes: Pieces,
    /// Each function, and the word at which its block starts within the batch.
    pub starts: Vec<(GlobalId, usize)>,
    /// What the summary needs of those that were edited, taken while they were in the cache.
    pub facts: Vec<(GlobalId, Facts)>,
}

/// Writes every body, in parallel. `view` is needed if any body is encoded, as all are if `afresh`.
/// `edit` is made in those that are not kept.
pub(super) fn write_bodies(
    module: &Module,
    numbering: &Numbering,
    styles: &Styles,
    view: Option<View<'_>>,
    afresh: bool,
    edit: Option<&BodyEdit>,
) -> Result<Vec<Batch>> {
    let source = &*module.source;
    let outer_width = styles.module.width();
    let copied = |slot: &BodySlot| slot.unedited_span().filter(|_| !afresh).cloned();
    let has_same_header =
        |span: &Span| outer_width == source.module.width && span.header.is_multiple_of(32);

    let mut slots: Vec<&BodySlot> = module.body_slots().collect();
    let weight = |slot: &&BodySlot| if copied(slot).is_some() { 0 } else { slot.size() };
    parallel::map_batches(&mut slots, weight, |slots| {
        let mut bits = BitWriter::with_capacity(slots.iter().map(weight).sum::<usize>() * 9 / 8);
        let mut starts = Vec::with_capacity(slots.len());
        let mut facts = Vec::new();
        let mut tools = view.map(|view| (Loader::new(view), BodyWriter::new(numbering, styles)));
        // Neighbours in the input that are copied together, headers and all.
        let mut run: Range<usize> = 0..0;
        for slot in slots {
            let span = copied(slot);
            let start =
                span.as_ref().filter(|span| has_same_header(span)).map(|span| span.header / 8);
            if start != Some(run.end) {
                bits.aligned_pieces([source.bytes.slice(run)]);
                run = start.unwrap_or(0)..start.unwrap_or(0);
            }
            starts.push((slot.function, bits.position() / 32 + run.len() / 4));
            match (span, &mut tools) {
                (Some(span), _) if start.is_some() => run.end = span.contents.end,
                (Some(span), _) => bits.copy_block(outer_width, &source.bytes, &span),
                (None, Some((loader, writer))) => {
                    let (function, is_edited) = match edit.filter(|_| !slot.is_kept()) {
                        Some(edit) => loader.load_edited(slot, edit)?,
                        None => (loader.load(slot)?, slot.unedited_span().is_none()),
                    };
                    if is_edited && module.keeps_summary() {
                        facts.push((slot.function, Facts::of(function)));
                    }
                    let block = bits.enter_within(outer_width, &styles.function);
                    let outcome = writer.write(block, function, is_edited);
                    outcome.map_err(|error| module.blame(slot.function, error))?;
                }
                (None, None) => {
                    unreachable!("the caller decodes the module if any body is encoded")
                }
            }
        }
        bits.aligned_pieces([source.bytes.slice(run)]);
        Ok(Batch { bytes: bits.finish(), starts, facts })
    })
}

/// Encodes bodies, one after another with the same buffers.
struct BodyWriter<'a> {
    numbering: &'a Numbering,
    styles: &'a Styles,
    operands: Vec<u64>,
    locals: LocalNumbers,
    /// The instructions that have attachments, each with its place in the body.
    attached: Vec<(InstructionId, u64)>,
}

impl<'a> BodyWriter<'a> {
    fn new(numbering: &'a Numbering, styles: &'a Styles) -> Self {
        Self {
            numbering,
            styles,
            operands: Vec::with_capacity(TYPICAL_OPERANDS),
            locals: LocalNumbers::default(),
            attached: Vec::new(),
        }
    }

    fn write(
        &mut self,
        mut block: BlockWriter<'_>,
        function: FunctionView<'_>,
        is_edited: bool,
    ) -> Result<()> {
        let body = function.body;
        let signature = function
            .types
            .signature(body.signature)
            .filter(|_| body.signature == function.global().value_type);
        let signature = signature
            .ok_or_else(|| Error::invalid_edit("the function's type is not that of its body"))?;
        if is_edited {
            check_terminators(body)?;
        }
        self.locals.set(self.numbering, body, signature.parameters.len());

        let mut encoder = Encoder::new(self.numbering, Some(*function));
        std::mem::swap(&mut encoder.operands, &mut self.operands);
        std::mem::swap(&mut encoder.locals, &mut self.locals);
        encoder.renumbered |= is_edited && !body.keeps_numbers();

        block.record(code::DECLARE_BLOCKS, &[body.block_count() as u64]);
        write_constants(&mut block, &self.styles.local_constants, &mut encoder, &body.constants)?;
        write_local_metadata(
            &mut block,
            &self.styles.local_metadata,
            &mut encoder,
            &body.metadata,
        )?;
        write_instructions(&mut block, &mut encoder, body, &mut self.attached)?;
        let users = body.block_address_users.iter();
        let users = users.filter_map(|&user| encoder.value(user.into()).ok());
        if let users @ [_, ..] = &Vec::from_iter(users.map(u64::from))[..] {
            block.record(code::BLOCK_ADDRESS_USERS, users);
        }
        self.write_names(&mut block, &mut encoder, body)?;
        self.write_attachments(&mut block, &mut encoder, body)?;
        block.finish();
        (self.operands, self.locals) = (encoder.operands, encoder.locals);
        Ok(())
    }

    fn write_names(
        &self,
        parent: &mut BlockWriter<'_>,
        encoder: &mut Encoder<'_>,
        body: &Body,
    ) -> Result<()> {
        let LocalNames { arguments, instructions, blocks } = &body.names;
        if arguments.is_empty() && instructions.is_empty() && blocks.is_empty() {
            return Ok(());
        }
        let arguments = arguments.iter().map(|(&index, name)| (Value::Argument(index), &name[..]));
        let blocks = body.blocks().map(|block| (Value::Block(block), blocks.get(block)));
        let results = body
            .instructions()
            .filter(|&id| body[id].ty.is_some())
            .map(|id| (id.into(), instructions.get(id)));

        let mut block = parent.enter(&self.styles.value_names);
        for (subject, name) in
            arguments.chain(blocks).chain(results).filter(|(_, name)| !name.is_empty())
        {
            encoder.record(&mut block, codes::value_name::VALUE, |encoder| {
                if let Value::Block(id) = subject {
                    encoder.code = codes::value_name::BLOCK;
                    encoder.write::<Plain, _>(&id)?;
                } else {
                    encoder.write::<Plain, _>(&subject)?;
                }
                encoder.push_bytes(name);
                Ok(())
            })?;
        }
        block.finish();
        Ok(())
    }

    fn write_attachments(
        &self,
        parent: &mut BlockWriter<'_>,
        encoder: &mut Encoder<'_>,
        body: &Body,
    ) -> Result<()> {
        let (of_function, of_instructions) = (&body.function_attachments, &body.attachments);
        if of_function.is_empty() && self.attached.is_empty() {
            return Ok(());
        }
        let mut block = parent.enter(&self.styles.attachments);
        let mut write = |subject: Option<u64>, attachments: &[Attachment]| {
            encoder.record(&mut block, codes::metadata::ATTACHMENT, |encoder| {
                encoder.operands.extend(subject);
                write_each::<Plain, _>(attachments, encoder)
            })
        };
        if !of_function.is_empty() {
            write(None, of_function)?;
        }
        for &(id, index) in &self.attached {
            write(Some(index), of_instructions.get(id))?;
        }
        block.finish();
        Ok(())
    }
}

/// The file marks the end of a block only by its terminator, so a misplaced one would move code.
fn check_terminators(body: &Body) -> Result<()> {
    // Counting runs through memory in order, which is far quicker than following each block.
    let terminators = body.instructions.values().filter(|each| each.op.is_terminator()).count();
    let all_end_in_one = || body.blocks.ids().all(|block| body.terminator(block).is_some());
    if terminators == body.block_count() && terminators > 0 && all_end_in_one() {
        return Ok(());
    }
    let is_well_formed = |block| {
        let first_terminator = body.instructions_of(block).find(|&id| body[id].op.is_terminator());
        first_terminator.is_some() && first_terminator == body.terminator(block)
    };
    match body.blocks().position(|block| !is_well_formed(block)) {
        Some(index) => Err(Error::invalid_edit(format_args!(
            "block {index} does not end in its only terminator"
        ))),
        None => Err(Error::invalid_edit("a body without blocks")),
    }
}

fn write_instructions(
    block: &mut BlockWriter<'_>,
    encoder: &mut Encoder<'_>,
    body: &Body,
    attached: &mut Vec<(InstructionId, u64)>,
) -> Result<()> {
    encoder.next_value = encoder.locals.constants.end();
    attached.clear();
    let mut last_location = None;
    for (id, index) in body.instructions().zip(0..) {
        let Instruction { op, ty } = &body[id];
        for bundle in op.as_call().map_or(&[][..], |call| &call.bundles) {
            encoder
                .record(block, code::OPERAND_BUNDLE, |encoder| encoder.write::<Plain, _>(bundle))?;
        }
        encoder.layout_record(
            block,
            block::FUNCTION,
            op,
            body.instructions.unknown_operands.get(id),
        )?;
        encoder.next_value += u32::from(ty.is_some());
        // Beside its operation, this branch is easier to predict than in a walk of its own.
        if !body.attachments.get(id).is_empty() {
            attached.push((id, index));
        }

        if let Some(location) = body.locations.get(id) {
            if last_location.replace(location) == Some(location) {
                block.record(code::DEBUG_LOC_AGAIN, &[]);
            } else {
                encoder.record(block, code::DEBUG_LOC, |encoder| {
                    encode_location(location, body.location_fields, encoder)
                })?;
            }
        }
        for record in body.debug_records.get(id) {
            encoder.layout_record(block, block::FUNCTION, record, &[])?;
        }
    }
    Ok(())
}
