//! Whether every id names something that its holder may use.

use super::Topic;
use super::checker::{Checker, Verdict, fail, require};
use crate::collections::{Arena, Id};
use crate::ir::*;

impl Checker<'_> {
    /// Checks the ids outside the bodies. `is_as_read` spares those that the reader has checked.
    pub(super) fn check_module_ids(&self, is_as_read: bool) {
        for id in (0..self.types.read.len()).map(TypeId::from_index) {
            self.note(Topic::Types, None, self.check_type(id));
        }
        if is_as_read || self.has_findings() {
            return;
        }
        for group in self.attributes.groups.values() {
            for attribute in &group.attributes {
                if let Attribute::Type(_, Some(ty)) = *attribute {
                    self.note(Topic::Ids, None, self.check_type(ty));
                }
            }
        }
        for (id, global) in self.globals().iter() {
            self.note(Topic::Ids, id, self.check_global_ids(global));
            let attachments = self.metadata.attachments.get(id);
            self.note(Topic::Ids, id, self.check_attachment_ids(attachments));
        }
        self.check_table_ids(self.constants, &self.metadata.items, None);
        for list in &self.metadata.named {
            let name = format_args!("!{}", list.name);
            self.note(
                Topic::Ids,
                None,
                self.check_ids(&list.nodes).map_err(|fault| fault.within(name)),
            );
        }
    }

    /// Checks the ids in the constants and the metadata of the module, or of one function.
    pub(super) fn check_table_ids(
        &self,
        constants: &Arena<ConstantId, Constant>,
        metadata: &Arena<MetadataId, Metadata>,
        owner: Option<GlobalId>,
    ) {
        for (id, constant) in constants.iter() {
            let verdict =
                self.check_type(constant.ty).and_then(|()| self.check_ids(&constant.kind));
            self.note(Topic::Ids, owner, verdict.map_err(|fault| fault.within(self.show(id))));
        }
        for (id, item) in metadata.iter() {
            let verdict = self.check_ids(item).and_then(|()| self.check_wrapping(item));
            self.note(Topic::Ids, owner, verdict.map_err(|fault| fault.within(self.show(id))));
        }
    }

    /// Checks the ids that a piece of IR holds directly.
    #[inline]
    pub(super) fn check_ids(&self, holder: &impl Visit) -> Verdict {
        let mut verdict = Ok(());
        holder.visit(&mut |reference| {
            if verdict.is_ok() {
                verdict = self.check_reference(reference);
            }
        });
        verdict
    }

    pub(super) fn check_attachment_ids(&self, attachments: &[Attachment]) -> Verdict {
        for attachment in attachments {
            let kind = self.header().kinds.get(attachment.kind);
            require!(kind.is_some(), "an attachment is of a kind that the module does not know");
            self.check_ids(&attachment.node)?;
        }
        Ok(())
    }

    pub(super) fn check_attributes_id(&self, list: Option<AttributesId>) -> Verdict {
        let exists = list.is_none_or(|list| self.attributes.lists.get(list).is_some());
        require!(exists, "the attribute list belongs to another module");
        Ok(())
    }

    fn check_reference(&self, reference: Reference) -> Verdict {
        let (exists, what) = match reference {
            Reference::Type(id) => return self.check_type(id),
            Reference::Block(id) | Reference::Value(Value::Block(id)) => {
                (self.locals.is_some_and(|body| body.has_block(id)), "a block")
            }
            Reference::Metadata(id) | Reference::Value(Value::Metadata(id)) => {
                (self.item(id).is_some(), "metadata")
            }
            Reference::Value(Value::Global(id)) => (self.globals().get(id).is_some(), "a global"),
            Reference::Value(Value::Constant(id)) => (self.constant(id).is_some(), "a constant"),
            Reference::Value(value @ Value::Argument(_)) => {
                (self.type_of(value).is_some(), "an argument")
            }
            Reference::Value(Value::Instruction(id)) => {
                match self.locals.and_then(|body| body.get(id)) {
                    Some(Instruction { ty: None, .. }) => {
                        fail!("uses `{}`, which has no result", self.show(id))
                    }
                    found => (found.is_some(), "an instruction"),
                }
            }
        };
        require!(exists, "uses {what} that was removed, or belongs to another function");
        Ok(())
    }

    /// Values of a function can be passed as metadata, but cannot be part of a node.
    fn check_wrapping(&self, item: &Metadata) -> Verdict {
        let mut holds_local = false;
        if item.is_node() && self.locals.is_some() {
            item.for_each_metadata(|operand| {
                holds_local |= matches!(
                    self.wrapped(operand),
                    Some(Value::Argument(_) | Value::Instruction(_))
                );
            });
        }
        require!(!holds_local, "a node holds an argument or the result of an instruction");
        require!(!matches!(item, Metadata::Value(Value::Metadata(_))), "metadata is wrapped twice");
        Ok(())
    }

    fn check_global_ids(&self, global: &Global) -> Verdict {
        let header = self.header();
        self.check_ids(global)?;
        self.check_attributes_id(global.attributes)?;
        require!(
            global.comdat.is_none_or(|id| self.module.comdats().get(id).is_some()),
            "its comdat was removed"
        );
        require!(
            global.section.is_none_or(|id| header.sections.get(id).is_some()),
            "its section belongs to another module"
        );
        if let Some(function) = global.as_function() {
            require!(
                self.types.signature(global.value_type).is_some(),
                "`{}` is no function type",
                self.show(global.value_type)
            );
            require!(
                function.collector.is_none_or(|id| header.collectors.get(id).is_some()),
                "its garbage collector belongs to another module"
            );
        }
        Ok(())
    }
}
