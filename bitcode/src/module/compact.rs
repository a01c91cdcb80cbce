//! Shrinking the tables that otherwise only grow: types, attribute lists and names of kinds.

use foldhash::{HashMap, HashSet};

use super::{Lazy, Module};
use crate::collections::Id;
use crate::ir::*;
use crate::{Error, Result};

impl Module {
    /// Removes the types, attribute lists, kinds of attachment and bundle tags that nothing uses.
    ///
    /// Unlike any other edit, this gives new ids to types and attribute lists. It decodes and
    /// keeps every body.
    pub fn compact(&mut self) -> Result<()> {
        let mut bodies =
            self.inspect_bodies(|function| Ok::<_, Error>((function.id, function.body.clone())))?;
        if self.holds_unknown(&bodies)? {
            return Err(Error::unsupported("records of unknown meaning may use any type"));
        }
        self.compact_names(&bodies)?;
        self.compact_attributes(&mut bodies)?;
        self.compact_types(&mut bodies)?;
        bodies.into_iter().for_each(|(function, body)| self.set_body(function, Some(body)));
        self.reencode()
    }

    fn holds_unknown(&self, bodies: &[(GlobalId, Body)]) -> Result<bool> {
        let view = self.view()?;
        let local = bodies.iter().flat_map(|(_, body)| body.constants.values());
        let mut constants = view.constants.values().chain(local);
        Ok(self.has_unknown_header()
            || !view.types.unknown_operands.is_empty()
            || view.types.read.iter().any(|ty| matches!(ty, Type::Unknown(_)))
            || constants.any(|constant| matches!(constant.kind, ConstantKind::Unknown(_))))
    }

    fn compact_names(&mut self, bodies: &[(GlobalId, Body)]) -> Result<()> {
        let bodies = bodies.iter().map(|(_, body)| body);
        let in_bodies = bodies
            .clone()
            .flat_map(|body| body.attachments.values().chain(&body.function_attachments));
        let attachments = self.metadata()?.attachments.values().chain(in_bodies);
        let kinds: HashSet<_> = attachments.map(|attachment| attachment.kind).collect();
        let has_bundles = bodies.flat_map(|body| body.instructions.values()).any(|instruction| {
            instruction.op.as_call().is_some_and(|call| !call.bundles.is_empty())
        });

        let header = self.header_mut();
        header.kinds.0.retain(|(kind, _)| kinds.contains(kind));
        // Tags are numbered by their place, so they can only go together.
        if !has_bundles {
            header.bundle_tags.0.clear();
        }
        Ok(())
    }

    fn compact_attributes(&mut self, bodies: &mut [(GlobalId, Body)]) -> Result<()> {
        let old = std::mem::take(self.attributes_mut()?);
        let (new, mut copies) = (self.attributes.edit(), HashMap::default());
        let instructions = bodies.iter_mut().flat_map(|(_, body)| body.instructions.iter_mut());
        let of_calls = instructions
            .filter_map(|(_, instruction)| Some(&mut instruction.op.as_call_mut()?.attributes));
        let of_globals = self.globals.iter_mut().map(|(_, global)| &mut global.attributes);
        for list in of_globals.chain(of_calls) {
            *list = *copies.entry(*list).or_insert_with(|| {
                old.groups(*list).fold(None, |copy, group| {
                    new.edited(copy, group.slot, |own| own.extend_from_slice(&group.attributes))
                })
            });
        }
        Ok(())
    }

    fn compact_types(&mut self, bodies: &mut [(GlobalId, Body)]) -> Result<()> {
        let mut pending = Vec::new();
        self.for_each_type_mut(bodies, &mut |ty| pending.push(*ty));
        let types = self.types()?;
        let all = (0..types.count()).map(TypeId::from_index);
        // Records state these without the IR naming them.
        let is_implied = |&id: &TypeId| matches!(types[id], Type::Label | Type::Metadata);
        pending.extend(all.clone().filter(is_implied));
        let mut used = HashSet::default();
        while let Some(id) = pending.pop() {
            if used.insert(id) {
                types[id].for_each_type(|part| pending.push(part));
            }
        }

        let kept: Vec<_> = all.filter(|id| used.contains(id)).collect();
        let renumber = &mut |id: &mut TypeId| {
            *id = TypeId::from_index(kept.partition_point(|earlier| earlier < id));
        };
        let mut table: Vec<_> = kept.iter().map(|&id| types[id].clone()).collect();
        visit_types(&mut table, renumber);
        self.types = Lazy::edited(Types::new(table, types.has_typed_pointers()));
        self.for_each_type_mut(bodies, renumber);
        Ok(())
    }

    /// Offers every type id outside the type table. All tables have been decoded.
    fn for_each_type_mut(
        &mut self,
        bodies: &mut [(GlobalId, Body)],
        visit: &mut impl FnMut(&mut TypeId),
    ) {
        self.globals.iter_mut().for_each(|(_, global)| visit_types(global, visit));
        let groups = self.attributes.edit().groups.iter_mut();
        for attribute in groups.flat_map(|(_, group)| &mut group.attributes) {
            if let Attribute::Type(_, Some(ty)) = attribute {
                visit(ty);
            }
        }
        for (_, constant) in self.constants.edit().iter_mut() {
            visit(&mut constant.ty);
            visit_types(&mut constant.kind, visit);
        }
        for (_, body) in bodies {
            visit(&mut body.signature);
            visit_types(body, visit);
            body.constants.iter_mut().for_each(|(_, constant)| visit(&mut constant.ty));
            body.instructions.iter_mut().for_each(|(_, own)| visit_types(&mut own.ty, visit));
        }
    }
}

fn visit_types(holder: &mut impl Visit, visit: &mut impl FnMut(&mut TypeId)) {
    holder.visit_mut(&mut |reference| {
        if let ReferenceMut::Type(ty) = reference {
            visit(ty);
        }
    });
}
