//! Giving a module its own ids for the types, constants and globals of a donor.

use bitsmith_bitcode::Module;
use bitsmith_bitcode::collections::Id;
use bitsmith_bitcode::ir::*;
use foldhash::HashMap;

use crate::error::{Miss, Outcome};

/// What is nested more deeply is not worth importing, and could exhaust the stack.
const DEEPEST: usize = 64;

/// Replaces each id in a piece of IR, up to the first that cannot be replaced.
pub(super) fn translate(
    holder: &mut impl Visit,
    mut replace: impl FnMut(ReferenceMut<'_>) -> Outcome,
) -> Outcome {
    let mut outcome = Ok(());
    holder.visit_mut(&mut |reference| {
        if outcome.is_ok() {
            outcome = replace(reference);
        }
    });
    outcome
}

/// Imports types. A named struct becomes the module's own of that name, if it has one.
pub(super) struct TypeImporter<'a> {
    donor: &'a Types,
    /// `None` while a type's parts are being imported.
    known: HashMap<TypeId, Option<TypeId>>,
    depth: usize,
}

impl<'a> TypeImporter<'a> {
    pub fn new(donor: &'a Types) -> Self {
        Self { donor, known: HashMap::default(), depth: 0 }
    }

    pub fn import(&mut self, own: &Types, id: TypeId) -> Outcome<TypeId> {
        if let Some(&known) = self.known.get(&id) {
            // A struct that points to itself cannot be built from its parts.
            return known.ok_or(Miss::Inapplicable);
        }
        let mut ty = self.donor[id].clone();
        if self.depth == DEEPEST || matches!(ty, Type::Unknown(_)) {
            return Err(Miss::Inapplicable);
        }
        if let Some(namesake) = namesake(own, &ty) {
            self.known.insert(id, Some(namesake));
            return Ok(namesake);
        }
        self.known.insert(id, None);
        self.depth += 1;
        let parts = translate(&mut ty, |part| match part {
            ReferenceMut::Type(part) => self.import(own, *part).map(|new| *part = new),
            _ => Ok(()),
        });
        self.depth -= 1;
        let imported = parts.map(|()| own.intern(ty))?;
        self.known.insert(id, Some(imported));
        Ok(imported)
    }
}

fn namesake(types: &Types, ty: &Type) -> Option<TypeId> {
    fn name(ty: &Type) -> Option<&[u8]> {
        match ty {
            Type::NamedStruct { name, .. } | Type::OpaqueStruct { name } if !name.is_empty() => {
                Some(name)
            }
            _ => None,
        }
    }
    let wanted = name(ty)?;
    (0..types.count()).map(TypeId::from_index).find(|&id| name(&types[id]) == Some(wanted))
}

/// Imports what a function of the donor refers to. Globals arrive as declarations.
pub(super) struct Importer<'a> {
    pub module: &'a mut Module,
    donor: View<'a>,
    types: TypeImporter<'a>,
    values: HashMap<Value, Value>,
    depth: usize,
}

impl<'a> Importer<'a> {
    pub fn new(module: &'a mut Module, donor: View<'a>) -> Self {
        let types = TypeImporter::new(donor.types);
        Self { module, donor, types, values: HashMap::default(), depth: 0 }
    }

    pub fn ty(&mut self, id: TypeId) -> Outcome<TypeId> {
        self.types.import(self.module.types()?, id)
    }

    /// Says what one of the donor's values has become.
    pub fn bind(&mut self, old: Value, new: Value) {
        self.values.insert(old, new);
    }

    /// Imports the types and the values that a piece of IR refers to.
    pub fn references(&mut self, holder: &mut impl Visit) -> Outcome {
        translate(holder, |reference| match reference {
            ReferenceMut::Type(ty) => self.ty(*ty).map(|new| *ty = new),
            ReferenceMut::Value(value) => self.value(*value).map(|new| *value = new),
            ReferenceMut::Block(block) => match self.values.get(&Value::Block(*block)) {
                Some(&Value::Block(new)) => {
                    *block = new;
                    Ok(())
                }
                _ => Err(Miss::Inapplicable),
            },
            ReferenceMut::Metadata(_) => Err(Miss::Inapplicable),
        })
    }

    pub fn attributes(&mut self, list: Option<AttributesId>) -> Outcome<Option<AttributesId>> {
        let mut copy = None;
        for group in self.donor.attributes.groups(list) {
            let mut attributes = group.attributes.clone();
            for attribute in &mut attributes {
                if let Attribute::Type(_, Some(ty)) = attribute {
                    *ty = self.ty(*ty)?;
                }
            }
            copy = self.module.attributes_mut()?.edited(copy, group.slot, |own| *own = attributes);
        }
        Ok(copy)
    }

    fn value(&mut self, value: Value) -> Outcome<Value> {
        let imported = match value {
            _ if let Some(&known) = self.values.get(&value) => known,
            Value::Argument(_) => value,
            Value::Global(id) => self.global(id)?.into(),
            Value::Constant(id) if self.depth < DEEPEST => self.constant(id)?,
            _ => return Err(Miss::Inapplicable),
        };
        self.bind(value, imported);
        Ok(imported)
    }

    fn constant(&mut self, id: ConstantId) -> Outcome<Value> {
        use ConstantKind::*;
        let Constant { ty, mut kind } = self.donor[id].clone();
        if matches!(kind, BlockAddress(_) | InlineAsm(_) | Unknown(_)) {
            return Err(Miss::Inapplicable);
        }
        self.depth += 1;
        self.references(&mut kind)?;
        self.depth -= 1;
        let ty = self.ty(ty)?;
        Ok(self.module.add_constant(ty, kind)?)
    }

    fn global(&mut self, id: GlobalId) -> Outcome<GlobalId> {
        let model = &self.donor.globals()[id];
        let mut declaration = self.declaration(id)?;
        let namesake = self.module.find_global(model.name());
        if let Some(own) = namesake.filter(|_| !model.name().is_empty()) {
            let global = &self.module.globals()[own];
            if global.value_type == declaration.value_type && global.can_merge_with(&declaration) {
                return Ok(own);
            }
        }
        if namesake.is_some() || model.name().is_empty() {
            declaration.set_name(self.module.fresh_name("spliced"));
        }
        Ok(self.module.add_global(declaration))
    }

    /// An external declaration of one of the donor's globals, not yet added to the module.
    pub fn declaration(&mut self, id: GlobalId) -> Outcome<Global> {
        let model = &self.donor.globals()[id];
        let kind = match self.donor[model.value_type] {
            Type::Function { .. } => GlobalKind::Function(Function::default()),
            _ => GlobalKind::Variable(Variable::default()),
        };
        let mut global = Global::new(model.name().clone(), self.ty(model.value_type)?, kind);
        (global.address_space, global.thread_local) = (model.address_space, model.thread_local);
        global.attributes = self.attributes(model.attributes)?;
        if let (Some(own), Some(model)) = (global.as_function_mut(), model.as_function()) {
            own.convention = model.convention;
        }
        Ok(global)
    }
}
