//! `.eh_frame`: how to leave each frame, and whom to ask about exceptions on the way.

use bitsmith_bitcode::ir::GlobalId;
use foldhash::HashMap;
use gimli::write::{
    CallFrameInstruction, CieId, CommonInformationEntry, EhFrame, FrameDescriptionEntry, FrameTable,
};
use gimli::{DW_EH_PE_indirect, DW_EH_PE_pcrel, DW_EH_PE_sdata4, DwEhPe};

use super::TableWriter;
use crate::Result;
use crate::image::{Chunk, Contents, Image, Position, Referent};
use crate::target::Target;

const RELATIVE: DwEhPe = DwEhPe(DW_EH_PE_pcrel.0 | DW_EH_PE_sdata4.0);
/// The distance to a word that holds the address, which suits a symbol of any shared object.
pub const RELATIVE_INDIRECT: DwEhPe = DwEhPe(RELATIVE.0 | DW_EH_PE_indirect.0);

/// The unwinding rules of the functions placed so far.
pub struct UnwindTables {
    table: FrameTable,
    entry_frame: CommonInformationEntry,
    /// By personality routine.
    common_entries: HashMap<Option<GlobalId>, CieId>,
}

impl UnwindTables {
    pub fn new(target: &dyn Target) -> Self {
        let mut entry_frame = target.entry_frame();
        entry_frame.fde_address_encoding = RELATIVE;
        Self { table: FrameTable::default(), entry_frame, common_entries: HashMap::default() }
    }

    /// `handling` is the personality routine and the table that it will read.
    pub fn add(
        &mut self,
        image: &mut Image,
        start: Position,
        size: u32,
        steps: Vec<(u32, CallFrameInstruction)>,
        handling: Option<(GlobalId, Box<Chunk>)>,
    ) {
        let (personality, exception_table) = handling.unzip();
        let common = *self.common_entries.entry(personality).or_insert_with(|| {
            let mut common = self.entry_frame.clone();
            if let Some(routine) = personality {
                let pointer = image.append(
                    Contents::RelocatedReadOnly,
                    Chunk::pointer(Referent::Global(routine), 0),
                    8,
                );
                image.personalities.push((routine, pointer));
                common.personality = Some((RELATIVE_INDIRECT, pointer.into()));
                common.lsda_encoding = Some(RELATIVE);
            }
            self.table.add_cie(common)
        });
        let mut entry = FrameDescriptionEntry::new(start.into(), size);
        entry.lsda =
            exception_table.map(|table| image.append(Contents::ExceptionTables, *table, 4).into());
        for (offset, step) in steps.into_iter().filter(|(offset, _)| *offset < size) {
            entry.add_instruction(offset, step);
        }
        self.table.add_fde(common, entry);
    }

    pub fn finish(self, image: &mut Image) -> Result<()> {
        let mut section = EhFrame(TableWriter::new());
        self.table.write_eh_frame(&mut section)?;
        section.0.move_into(image, Contents::UnwindTables, 8);
        Ok(())
    }
}
