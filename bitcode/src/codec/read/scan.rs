//! Finding what is attached to instructions, without decoding the instructions.

use super::body::attachment_subject;
use super::{BodyReader, Source};
use crate::bitstream::{Entry, Span};
use crate::codec::Decoder;
use crate::codec::coding::{Plain, unknown};
use crate::codec::decoder::Counts;
use crate::codec::records::instructions::RecordClass;
use crate::codes::block;
use crate::collections::Id;
use crate::ir::*;
use crate::{Error, Result};

/// An attachment, and as much of its instruction as is known without decoding it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct AttachmentUse {
    /// The attachment.
    pub attachment: Attachment,
    /// See [`Op::is_memory_access`].
    pub on_memory_access: bool,
}

/// What skimming a body finds.
#[derive(Default)]
pub(crate) struct Outline {
    /// Until [`BodyReader::complete`], each node's id is merely its number in the file.
    pub uses: Vec<AttachmentUse>,
    /// The blocks of constants and metadata.
    tables: Vec<Span>,
}

impl Outline {
    /// The outline of a body that is already decoded. It needs no completing.
    pub fn of(body: &Body, kinds: &[KindId]) -> Self {
        let uses = body.instructions().flat_map(|id| {
            let wanted = body
                .attachments
                .get(id)
                .iter()
                .filter(|attachment| kinds.contains(&attachment.kind));
            wanted.map(move |&attachment| AttachmentUse {
                attachment,
                on_memory_access: body[id].op.is_memory_access(),
            })
        });
        Self { uses: uses.collect(), tables: Vec::new() }
    }

    /// A function that skims bodies for attachments of some kinds, with the same buffers.
    pub fn skimmer<'a>(
        source: &'a Source,
        kinds: &'a [KindId],
    ) -> impl FnMut(&Span) -> Result<Self> + 'a {
        let mut decoder = Decoder::new(source, Counts::default(), None);
        let mut is_memory_access = Vec::new();
        move |span| {
            is_memory_access.clear();
            Self::skim(&mut decoder, span, kinds, &mut is_memory_access)
        }
    }

    fn skim(
        decoder: &mut Decoder<'_>,
        span: &Span,
        kinds: &[KindId],
        is_memory_access: &mut Vec<bool>,
    ) -> Result<Self> {
        let mut outline = Self::default();
        let mut reader = decoder.reader(span);
        loop {
            match reader.next_entry_if(&mut decoder.record, |_| false)? {
                Entry::Record => match RecordClass::of(decoder.code()) {
                    RecordClass::NoInstruction => {}
                    RecordClass::Unknown => {
                        return decoder.decode_record(span.id, |decoder| {
                            Err(unknown("kind of record", decoder.code().into()))
                        });
                    }
                    class => is_memory_access.push(class == RecordClass::MemoryAccess),
                },
                Entry::Block(inner) => match inner.id {
                    block::CONSTANTS | block::METADATA => outline.tables.push(inner),
                    block::METADATA_ATTACHMENTS => {
                        decoder.for_each_record(&inner, |decoder| {
                            outline.note(decoder, kinds, is_memory_access)
                        })?;
                    }
                    _ => {}
                },
                Entry::End => return decoder.check_metadata(Counts::UNKNOWN).map(|()| outline),
            }
        }
    }

    #[inline(always)]
    fn note(
        &mut self,
        decoder: &mut Decoder<'_>,
        kinds: &[KindId],
        is_memory_access: &[bool],
    ) -> Result<()> {
        let Some(index) = attachment_subject(decoder)? else { return Ok(()) };
        let &on_memory_access =
            is_memory_access.get(index).ok_or_else(|| Error::malformed("no such instruction"))?;
        while !decoder.remaining().is_empty() {
            let attachment: Attachment = decoder.read::<Plain, _>()?;
            if kinds.contains(&attachment.kind) {
                self.uses.push(AttachmentUse { attachment, on_memory_access });
            }
        }
        Ok(())
    }
}

impl BodyReader<'_> {
    /// Gives an outline's nodes their ids. If any is the body's own, decodes the body's constants
    /// and metadata into `tables`, which must be empty and know its signature.
    pub fn complete(&mut self, outline: &mut Outline, tables: &mut Body) -> Result<()> {
        self.start(tables)?;
        for found in &mut outline.uses {
            found.attachment.node = self.decoder.metadata(found.attachment.node.index() as u64);
        }
        if outline.uses.iter().any(|found| found.attachment.node.is_local()) {
            outline.tables.iter().try_for_each(|span| self.read_block(span, tables))?;
        }
        self.decoder.check_metadata(self.decoder.counts.metadata + tables.metadata.len())
    }
}
