//! Writing a module's own records: its target, its comdats and its globals.

use super::module::ModuleWriter;
use super::numbering::global_order;
use crate::Result;
use crate::bitstream::BlockWriter;
use crate::codec::coding::Halves;
use crate::codec::encoder::cannot_renumber;
use crate::codec::read::NAMES_OFFSET_WIDTH;
use crate::codec::records::globals::{encode_comdat, encode_global};
use crate::codes::{block, module as code};
use crate::collections::SideTable;

impl ModuleWriter<'_> {
    /// Writes the header and the globals, and last any place for the offset of their names.
    pub fn write_records(&mut self, block: &mut BlockWriter<'_>) -> Result<()> {
        let source = self.source;
        let can_copy = !(self.module.symbols_edited || self.afresh || self.encoder.renumbered)
            && self.styles.module.width() == source.module.width
            && block.bits().position().is_multiple_of(32);
        if let Some(records) = source.records.clone().filter(|_| can_copy) {
            // They define abbreviations of their own, so no later record may be abbreviated.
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

    fn write_header(&mut self, block: &mut BlockWriter<'_>) -> Result<()> {
        let header = self.module.header();
        let mut text = |code, text: &[u8]| block.text_record(code, text);
        let target = [(code::TRIPLE, &header.triple), (code::DATA_LAYOUT, &header.data_layout)];
        for (code, value) in target.into_iter().filter(|(_, value)| !value.is_empty()) {
            text(code, value);
        }
        for assembly in &header.assembly {
            assembly.properties.iter().for_each(|property| text(code::ASM_PROPERTY, property));
            text(code::ASM, &assembly.text);
        }
        for library in &header.dependent_libraries {
            text(code::DEPENDENT_LIBRARY, library);
        }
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
            let is_namesake =
                |&id: &_| comdats.get(id).is_some_and(|comdat| comdat.name == global.name);
            encoder.record(block, 0, |encoder| {
                if has_string_table {
                    match global.comdat.filter(is_namesake) {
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
}
