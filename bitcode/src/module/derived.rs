//! Bringing what is derived from a module up to date, just before it is written.

use foldhash::{HashSet, HashSetExt};

use super::Module;
use crate::collections::SideTable;
use crate::ir::*;
use crate::{Error, Name, Result, parallel};

/// With fewer, checking them takes less time than handing them to another thread.
const MANY_COMDATS: usize = 1024;

impl Module {
    /// Checks the new names, and refreshes the stored GUIDs.
    pub(crate) fn settle(&mut self) -> Result<()> {
        self.require_editable()?;
        let changed = self.globals.ids_where(Global::has_new_identity);
        if !changed.is_empty() {
            self.check_names()?;
        }
        if self.source.derived.guid_list {
            self.refresh_guids(&changed)?;
        }
        Ok(())
    }

    /// LLVM would quietly append `.1` to one of two equal names.
    fn check_names(&self) -> Result<()> {
        let (globals, comdats) = (&self.globals, &self.comdats);
        let named = globals.values().map(Global::name).filter(|name| !name.is_empty());
        let of_comdats = comdats.values().map(|comdat| &comdat.name);
        let (first, second) = parallel::join(
            comdats.len() >= MANY_COMDATS,
            || require_distinct("globals", globals.len(), named),
            || require_distinct("comdats", comdats.len(), of_comdats),
        );
        first.and(second)
    }

    /// LLVM 23 stores each GUID in a list, and a definition's again as `!guid`. They must agree.
    fn refresh_guids(&mut self, changed: &[GlobalId]) -> Result<()> {
        let mut nodes = SideTable::default();
        let kind = self.header.kinds.find("guid");
        for &id in changed {
            let (global, guid) = (&self.globals[id], self.guid(id));
            let is_stored =
                global.origin.guid != 0 || (self.summary_kind().is_some() && !global.is_reserved());
            if !is_stored || global.origin.guid == guid {
                continue;
            }
            if kind.is_some()
                && !global.is_declaration()
                && !matches!(global.kind, GlobalKind::Alias(_))
            {
                let ty = self.types()?.integer(64);
                let number = self.add_constant(ty, ConstantKind::Integer(guid as i64))?;
                let items = &mut self.metadata_mut()?.items;
                let wrapped = items.push(Metadata::Value(number));
                nodes.insert(id, items.push(Metadata::tuple([wrapped])));
            }
            self.globals[id].origin.guid = guid;
        }
        let Some(kind) = kind.filter(|_| !nodes.is_empty()) else { return Ok(()) };

        let replaced = |attachments: &[Attachment], node| {
            let others = attachments.iter().copied().filter(|attachment| attachment.kind != kind);
            others.chain([Attachment { kind, node }]).collect::<Vec<_>>()
        };
        for &id in changed {
            if let Some(&node) = nodes.get(id).filter(|_| self.bodies.get(id).is_none()) {
                let attachments = &mut self.metadata_mut()?.attachments;
                attachments.set(id, replaced(attachments.get(id), node));
            }
        }
        self.edit_bodies(
            |function| nodes.get(function).is_some(),
            |function| {
                let node =
                    *nodes.get(function.id()).expect("only functions with a node are selected");
                function.body_mut().function_attachments =
                    replaced(&function.body().function_attachments, node);
                Ok::<_, Error>(())
            },
        )?;
        Ok(())
    }
}

fn require_distinct<'a>(
    what: &str,
    count: usize,
    mut names: impl Iterator<Item = &'a Name>,
) -> Result<()> {
    let mut seen = HashSet::with_capacity(count);
    match names.find(|&name| !seen.insert(name)) {
        Some(name) => Err(Error::invalid_edit(format_args!("two {what} are named `{name}`"))),
        None => Ok(()),
    }
}
