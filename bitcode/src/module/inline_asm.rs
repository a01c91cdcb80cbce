//! Listing a module's inline assembly.

use super::Module;
use crate::codec::read::AsmSkimmer;
use crate::collections::Arena;
use crate::ir::*;
use crate::{Name, Result, parallel};

/// The template of some inline assembly.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct InlineText {
    /// The function among whose constants it is, or `None` for the module's.
    pub function: Option<GlobalId>,
    /// Its keywords.
    pub flags: AsmFlags,
    /// The template.
    pub text: Name,
}

/// Only the start of each body is read.
const SKIMMED_SHARE: usize = 8;

impl Module {
    /// All of its inline assembly. This decodes no body, and takes a small part of the time.
    pub fn inline_assembly(&self) -> Result<Vec<InlineText>> {
        let is_current = |found: &&InlineText| match found.function {
            Some(function) => {
                self.bodies.get(function).is_some_and(|slot| slot.unedited_span().is_some())
            }
            None => !self.constants.is_edited(),
        };
        let read = self.decode(&self.inline_assembly, || self.skim_inline_assembly())?;
        let mut all: Vec<_> = read.iter().filter(is_current).cloned().collect();
        let mut add = |function, constants: &Arena<ConstantId, Constant>| {
            all.extend(constants.values().filter_map(|constant| match &constant.kind {
                ConstantKind::InlineAsm(asm) => {
                    Some(InlineText { function, flags: asm.flags, text: asm.text.clone() })
                }
                _ => None,
            }));
        };
        if self.constants.is_edited() {
            add(None, self.constants()?);
        }
        self.edited_bodies().for_each(|(function, body)| add(Some(function), &body.constants));
        Ok(all)
    }

    fn skim_inline_assembly(&self) -> Result<Vec<InlineText>> {
        let constants = self.source.blocks.constants.iter().map(|span| (None, span));
        let bodies =
            self.body_slots().filter_map(|slot| Some((Some(slot.function), slot.unedited_span()?)));
        let mut blocks: Vec<_> = constants.chain(bodies).collect();
        let weight = |(_, span): &(_, &crate::bitstream::Span)| span.contents.len() / SKIMMED_SHARE;
        let batches = parallel::map_batches(&mut blocks, weight, |blocks| {
            let (mut skimmer, mut found) = (AsmSkimmer::new(&self.source), Vec::new());
            for &mut (function, span) in blocks {
                let add = &mut |flags, text| found.push(InlineText { function, flags, text });
                match function {
                    Some(function) => {
                        skimmer.body(span, add).map_err(|error| self.blame(function, error))?
                    }
                    None => skimmer.constants(span, add)?,
                }
            }
            Ok(found)
        });
        batches.map(|batches| batches.concat())
    }
}
