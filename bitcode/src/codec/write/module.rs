//! Writing a module: each of its blocks as a copy or afresh.

use super::body::write_bodies;
use super::hash::module_hash;
use super::metadata::write_module_metadata;
use super::summary::write_summary;
use super::tables::{write_attributes, write_constants, write_names, write_types};
use super::{Numbering, StringTable, Styles, styles};
use crate::bitstream::{BitWriter, BlockWriter, Pieces, Span, TOP_LEVEL_WIDTH};
use crate::codec::coding::Plain;
use crate::codec::read::{NAMES_OFFSET_WIDTH, Source};
use crate::codec::{Encoder, TYPICAL_OPERANDS};
use crate::codes::{self, block, module as code};
use crate::collections::{Id, SideTable};
use crate::ir::*;
use crate::module::{BodyEdit, SummaryPlan};
use crate::{Error, Module, Result, parallel};

/// Enough for all of a small module. A large one is mostly written in pieces.
const FIRST_BUFFER: usize = 32 << 10;

/// Writes a module's identification and its block. Its names are added to `strings`.
pub(crate) fn write_module(
    module: &Module,
    edit: Option<&BodyEdit>,
    strings: &mut StringTable,
    warnings: &mut Vec<String>,
) -> Result<Pieces> {
    let source = &*module.source;
    source.require_editable()?;
    let has_edited_bodies = edit.is_some() || module.has_edited_bodies();
    let moves_anything = module.reencodes || module.is_reshaped() || has_edited_bodies;
    let view = (moves_anything || module.constants.is_edited() || module.metadata.is_edited())
        .then(|| module.view())
        .transpose()?;
    if let Some(view) = view {
        // Records state the type of a global's address, so it must have a number.
        module.globals().ids().for_each(|global| _ = view.type_of(global.into()));
    }
    let numbering = Numbering::new(module, edit.is_some());
    let view = if numbering.renumbered { Some(module.view()?) } else { view };

    let mut encoder = Encoder::new(&numbering, view);
    encoder.operands.reserve(TYPICAL_OPERANDS);
    encoder.renumbered |= !strings.extends(&source.strings);
    encoder.strings = std::mem::take(strings);
    let (styles, afresh) = (&Styles::new(source), module.reencodes || numbering.renumbered);
    let mut writer = ModuleWriter { module, source, styles, encoder, afresh, has_edited_bodies };
    let written = writer.write(edit, warnings);
    *strings = writer.encoder.strings;
    written
}

pub(super) struct ModuleWriter<'a> {
    pub module: &'a Module,
    pub source: &'a Source,
    pub styles: &'a Styles,
    pub encoder: Encoder<'a>,
    /// Whether no block that holds ids may be copied.
    pub afresh: bool,
    has_edited_bodies: bool,
}

/// The word at which something starts, counted from one word before the identification block.
fn word_offset(block: &mut BlockWriter<'_>) -> u64 {
    block.bits().position() as u64 / 32 + 1
}

impl ModuleWriter<'_> {
    fn write(&mut self, edit: Option<&BodyEdit>, warnings: &mut Vec<String>) -> Result<Pieces> {
        let Self { module, source, styles, afresh, has_edited_bodies, .. } = *self;
        let Encoder { numbering, view, .. } = self.encoder;
        let is_parallel = afresh && source.module.contents.len() > parallel::LEAST_BATCH;
        let mut bits = BitWriter::with_capacity(source.module.contents.len().min(FIRST_BUFFER));
        if let Some(identification) = &source.identification {
            bits.copy_block(TOP_LEVEL_WIDTH, &source.bytes, identification);
        }
        let mut block = bits.enter(&styles.module);
        // The summary must wait for the facts of edited bodies, if there are any.
        let mut plan_summary = |facts| module.plan_summary(facts, warnings);
        let front = || {
            let summary = (!has_edited_bodies).then(|| plan_summary(SideTable::default()));
            (summary, self.write_front(&mut block))
        };
        let metadata = || metadata_block(module, numbering, styles, view, afresh);
        let bodies = || write_bodies(module, numbering, styles, view, afresh, edit);
        let ((summary, names_offset), (metadata, bodies)) =
            parallel::join(is_parallel, front, || parallel::join(is_parallel, metadata, bodies));
        let (summary, names_offset) = (summary.transpose()?, names_offset?);
        block.bits().aligned_pieces(metadata?);
        self.write_name_lists(&mut block)?;

        // A reader that is not told where the names are expects them before the bodies.
        if names_offset.is_none() && !source.has_string_table() {
            self.write_global_names(&mut block, &SideTable::default())?;
        }
        let (mut body_offsets, mut facts) = (SideTable::default(), SideTable::default());
        for batch in bodies? {
            let base = word_offset(&mut block);
            for (function, start) in batch.starts {
                body_offsets.insert(function, base + start as u64);
            }
            block.bits().aligned_pieces(batch.bytes);
            batch.facts.into_iter().for_each(|(function, found)| facts.insert(function, found));
        }
        let summary = summary.map_or_else(|| plan_summary(facts), Ok)?;
        self.write_summary(&mut block, &summary)?;
        if let Some(placeholder) = names_offset {
            let offset = word_offset(&mut block);
            block.bits().patch(placeholder, offset as u32);
            self.write_global_names(&mut block, &body_offsets)?;
        }
        if source.derived.hash {
            let strings = self.encoder.strings.contents();
            let hash = module_hash(strings.into_iter().chain(block.bits().written()));
            block.record(code::HASH, &hash);
        }
        block.finish();
        Ok(bits.finish())
    }

    fn copy<'s>(&self, block: &mut BlockWriter<'_>, spans: impl IntoIterator<Item = &'s Span>) {
        spans.into_iter().for_each(|span| block.copy_block(&self.source.bytes, span));
    }

    /// Writes all that precedes the metadata. Gives the bit at which the offset of the globals'
    /// names is to be filled in.
    fn write_front(&mut self, block: &mut BlockWriter<'_>) -> Result<Option<usize>> {
        let (module, source, blocks) = (self.module, self.source, &self.source.blocks);
        block.record(code::VERSION, &[source.version]);
        self.copy(block, &blocks.info);

        let has_new_types = !self.encoder.numbering.added_type_order.is_empty();
        match module.types.decoded().filter(|_| module.reencodes || has_new_types) {
            Some(types) => write_types(block, source, &mut self.encoder, types)?,
            None => self.copy(block, &blocks.types),
        }
        let has_new_attributes = module.attributes.is_edited();
        match module.attributes.decoded().filter(|_| module.reencodes || has_new_attributes) {
            Some(attributes) => write_attributes(block, source, &mut self.encoder, attributes)?,
            None => self.copy(block, blocks.attribute_groups.iter().chain(&blocks.attribute_lists)),
        }
        self.write_records(block)?;
        let end = block.bits().position();
        let names_offset = source.derived.names_offset.then(|| end - NAMES_OFFSET_WIDTH as usize);
        match module.constants.decoded().filter(|_| self.afresh || module.constants.is_edited()) {
            Some(constants) => {
                let value_count = self.encoder.numbering.constants.end() as usize;
                let style = source.style(block::CONSTANTS, styles::module_constants(value_count));
                write_constants(block, &style, &mut self.encoder, constants)?;
            }
            None => self.copy(block, &blocks.constants),
        }
        // Written even if empty: it leaves the stream on a word boundary, where bodies must start.
        let kinds = if source.derived.kinds_in_metadata_block {
            block::METADATA
        } else {
            block::METADATA_KINDS
        };
        self.write_names(block, kinds, &module.header().kinds);
        Ok(names_offset)
    }

    fn write_names(&self, block: &mut BlockWriter<'_>, id: u32, names: &Names<impl Id>) {
        let mut spans = self.source.blocks.names.iter().filter(|span| span.id == id).peekable();
        if self.module.header_edited || self.module.reencodes || spans.peek().is_none() {
            write_names(block, self.source, id, names);
        } else {
            self.copy(block, spans);
        }
    }

    fn write_name_lists(&mut self, block: &mut BlockWriter<'_>) -> Result<()> {
        let (header, source) = (self.module.header(), self.source);
        if !self.afresh && !self.has_edited_bodies && !self.module.has_edited_tables() {
            self.copy(block, &source.blocks.use_lists);
        }
        if header.bundle_tags.bound() > 0 {
            self.write_names(block, block::BUNDLE_TAGS, &header.bundle_tags);
        }
        if header.sync_scopes.bound() > 0 {
            self.write_names(block, block::SYNC_SCOPES, &header.sync_scopes);
        }
        if let Some(unknown) = source.blocks.unknown.first().filter(|_| self.encoder.renumbered) {
            if unknown.id == block::MODULE_PATHS {
                return Err(Error::unsupported(
                    "this is the index of a ThinLTO link, not a module",
                ));
            }
            return Err(Error::unsupported(format_args!(
                "this edit renumbers the module, but it holds a block of kind {}, \
                 which this version of bitsmith does not know",
                unknown.id
            )));
        }
        self.copy(block, &source.blocks.unknown);
        Ok(())
    }

    fn write_summary(&mut self, block: &mut BlockWriter<'_>, plan: &SummaryPlan) -> Result<()> {
        match (plan, &self.source.blocks.summary) {
            (SummaryPlan::Write(summary), Some(span)) => {
                let style = self.source.style(span.id, styles::summary());
                write_summary(block, &style, &mut self.encoder, summary)?;
            }
            (SummaryPlan::Copy, span) => self.copy(block, span),
            _ => {}
        }
        Ok(())
    }

    /// Writes where each body lies and, without a string table, what each global is called.
    fn write_global_names(
        &mut self,
        parent: &mut BlockWriter<'_>,
        body_offsets: &SideTable<GlobalId, u64>,
    ) -> Result<()> {
        let mut block = parent.enter(&self.styles.value_names);
        for (id, global) in self.module.globals().iter() {
            let name = if self.source.has_string_table() { &[][..] } else { &global.name };
            let offset = body_offsets.get(id);
            let code = if offset.is_some() {
                codes::value_name::FUNCTION
            } else {
                codes::value_name::VALUE
            };
            if offset.is_some() || !name.is_empty() {
                self.encoder.record(&mut block, code, |encoder| {
                    encoder.write::<Plain, _>(&id)?;
                    encoder.operands.extend(offset);
                    encoder.push_bytes(name);
                    Ok(())
                })?;
            }
        }
        block.finish();
        Ok(())
    }
}

/// The module's metadata, encoded apart from the rest so that it can take its own thread.
fn metadata_block(
    module: &Module,
    numbering: &Numbering,
    styles: &Styles,
    view: Option<View<'_>>,
    afresh: bool,
) -> Result<Pieces> {
    let source = &*module.source;
    let outer_width = styles.module.width();
    let spans = &source.blocks.metadata;
    let mut bits = BitWriter::default();
    match view.filter(|_| afresh || module.metadata.is_edited()) {
        Some(view) => {
            bits = BitWriter::with_capacity(spans.iter().map(|span| span.contents.len()).sum());
            let style = source.style(block::METADATA, styles::module_metadata());
            let encoder = &mut Encoder::new(numbering, Some(view));
            write_module_metadata(outer_width, &style, encoder, view.metadata, &mut bits)?;
        }
        None => spans.iter().for_each(|span| bits.copy_block(outer_width, &source.bytes, span)),
    }
    Ok(bits.finish())
}
