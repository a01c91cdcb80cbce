//! Writing a module: its own records, and each of its blocks as a copy or afresh.

use super::body::write_bodies;
use super::hash::module_hash;
use super::metadata::write_module_metadata;
use super::numbering::global_order;
use super::summary::write_summary;
use super::tables::{write_attributes, write_constants, write_names, write_types};
use super::{Numbering, StringTable, Styles, styles};
use crate::bitstream::{BitWriter, BlockWriter, Pieces, Span, TOP_LEVEL_WIDTH};
use crate::codec::coding::{Halves, Plain};
use crate::codec::encoder::cannot_renumber;
use crate::codec::read::{NAMES_OFFSET_WIDTH, Source};
use crate::codec::records::globals::{encode_comdat, encode_global};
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

struct ModuleWriter<'a> {
    module: &'a Module,
    source: &'a Source,
    styles: &'a Styles,
    encoder: Encoder<'a>,
    /// Whether no block that holds ids may be copied.
    afresh: bool,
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
        let ((summary, names_offset), (metadata, bodies)) = parallel::join(
            is_parallel,
            || {
                (
                    (!has_edited_bodies).then(|| plan_summary(SideTable::default())),
                    self.write_front(&mut block),
                )
            },
            || {
                parallel::join(
                    is_parallel,
                    || metadata_block(module, numbering, styles, view, afresh),
                    || write_bodies(module, numbering, styles, view, afresh, edit),
                )
            },
        );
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
            batch
                .starts
                .iter()
                .for_each(|&(function, start)| body_offsets.insert(function, base + start as u64));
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
        let (module, source) = (self.module, self.source);
        block.record(code::VERSION, &[source.version]);
        self.copy(block, &source.blocks.info);

        match module
            .types
            .decoded()
            .filter(|_| module.reencodes || !self.encoder.numbering.added_type_order.is_empty())
        {
            Some(types) => write_types(block, source, &mut self.encoder, types)?,
            None => self.copy(block, &source.blocks.types),
        }
        match module
            .attributes
            .decoded()
            .filter(|_| module.reencodes || module.attributes.is_edited())
        {
            Some(attributes) => write_attributes(block, source, &mut self.encoder, attributes)?,
            None => self.copy(
                block,
                source.blocks.attribute_groups.iter().chain(&source.blocks.attribute_lists),
            ),
        }
        self.write_records(block)?;
        let names_offset = source.derived.names_offset.then(|| block.bits().position() - NAMES_OFFSET_WIDTH as usize);
        match module.constants.decoded().filter(|_| self.afresh || module.constants.is_edited()) {
            Some(constants) => {
                let abbreviations =
                    styles::module_constants(self.encoder.numbering.constants.end() as usize);
                write_constants(
                    block,
                    &source.style(block::CONSTANTS, abbreviations),
                    &mut self.encoder,
                    constants,
                )?;
            }
            None => self.copy(block, &source.blocks.constants),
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

    /// Writes the header and the globals, and last any place for the offset of their names.
    fn write_records(&mut self, block: &mut BlockWriter<'_>) -> Result<()> {
        let source = self.source;
        let can_copy = !(self.module.symbols_edited || self.afresh || self.encoder.renumbered)
            && self.styles.module.width() == source.module.width
            && block.bits().position().is_multiple_of(32);
        if let Some(records) = source.records.clone().filter(|_| can_copy) {
            // They define abbreviations of their own, so no later record may use one of the style's.
            block.bits().copy_bits(&source.bytes, records);
            block.bits().fixed(0, NAMES_OFFSET_WIDTH);
            return Ok(());
        }
        self.write_header(block)?;
        self.write_globals(block)?;
        if source.derived.names_offset {
            block.record(code::VST_OFFSET, &[0]);
        }
        Ok(())
    }

    fn write_names(&self, block: &mut BlockWriter<'_>, id: u32, names: &Names<impl Id>) {
        let mut spans = self.source.blocks.names.iter().filter(|span| span.id == id).peekable();
        if self.module.header_edited || self.module.reencodes || spans.peek().is_none() {
            write_names(block, self.source, id, names);
        } else {
            self.copy(block, spans);
        }
    }

    fn write_header(&mut self, block: &mut BlockWriter<'_>) -> Result<()> {
        let header = self.module.header();
        let mut text = |code, text: &[u8]| block.text_record(code, text);
        for (code, value) in
            [(code::TRIPLE, &header.triple), (code::DATA_LAYOUT, &header.data_layout)]
        {
            if !value.is_empty() {
                text(code, value);
            }
        }
        for assembly in &header.assembly {
            assembly.properties.iter().for_each(|property| text(code::ASM_PROPERTY, property));
            text(code::ASM, &assembly.text);
        }
        header
            .dependent_libraries
            .iter()
            .for_each(|library| text(code::DEPENDENT_LIBRARY, library));
        header.sections.iter().for_each(|(_, name)| text(code::SECTION_NAME, name));
        header.collectors.iter().for_each(|(_, name)| text(code::GC_NAME, name));
        header.source_filename.iter().for_each(|name| text(code::SOURCE_FILENAME, name));

        for record in &self.source.unknown_records {
            if self.encoder.renumbered {
                return Err(cannot_renumber(block::MODULE, record.code));
            }
            block.record(record.code, &record.operands);
        }
        if let Some(count) = self.source.derived.metadata_count {
            let renumbered = self.afresh.then(|| self.encoder.numbering.metadata.count().into());
            block.record(code::METADATA_COUNT, &[renumbered.unwrap_or(count)]);
        }
        Ok(())
    }

    fn write_globals(&mut self, block: &mut BlockWriter<'_>) -> Result<()> {
        let (globals, comdats) = (self.module.globals(), self.module.comdats());
        let has_string_table = self.source.has_string_table();
        let encoder = &mut self.encoder;
        if self.source.derived.guid_list {
            // It has an entry for each of the module's values, but a constant's is never read.
            let constants = self.module.constants.decoded().map_or(0, |constants| constants.len());
            encoder.record(block, code::GUID_LIST, |encoder| {
                let guids = global_order(globals).map(|id| globals[id].origin.guid);
                guids
                    .chain(std::iter::repeat_n(0, constants))
                    .try_for_each(|guid| encoder.write::<Halves, _>(&guid))
            })?;
        }
        if !encoder.strings.extends(&self.source.strings) {
            encoder.strings.reserve(globals.values().map(|global| global.name.len()).sum());
        }
        // A comdat is most often named after one of its members, and the two can share their bytes.
        let mut comdat_names = SideTable::default();
        for (id, comdat) in comdats.iter() {
            encoder.record(block, code::COMDAT, |encoder| {
                encode_comdat(comdat, has_string_table, encoder)?;
                comdat_names.insert(id, encoder.operands[0]);
                encoder.carry(block::MODULE, comdats.unknown_operands.get(id))
            })?;
        }
        for id in global_order(globals) {
            let global = &globals[id];
            encoder.record(block, 0, |encoder| {
                if has_string_table {
                    match global.comdat.filter(|&comdat| {
                        comdats.get(comdat).is_some_and(|comdat| comdat.name == global.name)
                    }) {
                        Some(comdat) => encoder.operands.extend(comdat_names.get(comdat).copied()),
                        None => encoder.operands.push(encoder.strings.place(&global.name) as u64),
                    }
                    encoder.push(global.name.len() as u64);
                }
                encoder.followed_by(block::MODULE, globals.unknown_operands.get(id), |encoder| {
                    encode_global(global, encoder)
                })
            })?;
        }
        Ok(())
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
                write_summary(
                    block,
                    &self.source.style(span.id, styles::summary()),
                    &mut self.encoder,
                    summary,
                )?;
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
            write_module_metadata(
                outer_width,
                &style,
                &mut Encoder::new(numbering, Some(view)),
                view.metadata,
                &mut bits,
            )?;
        }
        None => spans.iter().for_each(|span| bits.copy_block(outer_width, &source.bytes, span)),
    }
    Ok(bits.finish())
}
