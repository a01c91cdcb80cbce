//! Finding inline assembly, without decoding anything else.

use crate::bitstream::{Entry, Span};
use crate::codec::records::constants::decode_asm_text;
use crate::codec::records::instructions::RecordClass;
use crate::codec::{Counts, Decoder};
use crate::codes::block;
use crate::codes::constant::{INLINE_ASM, INLINE_ASM_OLD2, INLINE_ASM_OLD3};
use crate::ir::AsmFlags;
use crate::{Name, Result};

/// Skims blocks for inline assembly, one after another with the same buffers.
pub(crate) struct AsmSkimmer<'a>(Decoder<'a>);

impl<'a> AsmSkimmer<'a> {
    pub fn new(source: &'a super::Source) -> Self {
        Self(Decoder::new(source, Counts::default(), None))
    }

    /// A body's constants precede its instructions, so the skim ends at the first of those.
    pub fn body(&mut self, span: &Span, found: &mut impl FnMut(AsmFlags, Name)) -> Result<()> {
        let mut reader = self.0.reader(span);
        loop {
            match reader.next_entry_if(&mut self.0.record, |_| false)? {
                Entry::Block(inner) if inner.id == block::CONSTANTS => {
                    self.constants(&inner, found)?
                }
                Entry::Block(_) => {}
                Entry::Record if RecordClass::of(self.0.code()) == RecordClass::NoInstruction => {}
                Entry::Record | Entry::End => return Ok(()),
            }
        }
    }

    pub fn constants(&mut self, span: &Span, found: &mut impl FnMut(AsmFlags, Name)) -> Result<()> {
        let is_assembly = |code| matches!(code, INLINE_ASM | INLINE_ASM_OLD2 | INLINE_ASM_OLD3);
        let mut reader = self.0.reader(span);
        loop {
            match reader.next_entry_if(&mut self.0.record, is_assembly)? {
                Entry::Record if is_assembly(self.0.code()) => {
                    let (flags, text) = self.0.decode_record(span.id, |decoder| {
                        decoder.take((decoder.code() == INLINE_ASM).into())?;
                        decode_asm_text(decoder)
                    })?;
                    found(flags, text);
                }
                Entry::End => return Ok(()),
                _ => {}
            }
        }
    }
}
